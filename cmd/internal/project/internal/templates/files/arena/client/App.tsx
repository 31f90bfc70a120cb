import { useCallback, useEffect, useState, useSyncExternalStore } from "react";
import { parseEther } from "viem";
import { findWallets, type Game, type Player, type Wallet } from "../generated/game.js";
import { useStatus } from "../generated/react.js";
import { Lobby } from "./Lobby.js";
import { Room } from "./Room.js";
import { type Act, ether, explain, SessionContext, shorten } from "./session.js";

/** What a wallet gives its play key, for fees and gas. Signing out returns what is left. */
const FUND = parseEther("0.02");
const NAMES = ["Crane", "Tiger", "Fox", "Carp", "Boar", "Heron", "Otter", "Monkey", "Badger", "Hare", "Owl"];
const STATES = { live: "Live", loading: "Catching up", offline: "Offline", closed: "Offline" };

function onHashChange(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The page: the lobby, or the room that the address names, as in /#3. */
export function App({ game }: { game: Game }) {
  const status = useStatus(game);
  const room = useSyncExternalStore(onHashChange, () => location.hash.match(/^#(\d{1,9})$/)?.[1]);
  const [me, setMe] = useState<Player>();
  const [wallets, setWallets] = useState<Wallet[]>();
  const [typed, setTyped] = useState(sessionStorage.getItem("name") ?? "");
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");

  const act: Act = useCallback((action) => {
    setBusy(true);
    setError("");
    action()
      .catch((error) => setError(explain(error)))
      .finally(() => setBusy(false));
  }, []);

  useEffect(() => {
    act(async () => {
      const found = await findWallets();
      try {
        // On a dev chain each tab gets an account of its own. With no wallet to choose, there is nothing to ask.
        setMe((await game.resume()) ?? (game.dev && found.length === 0 ? await game.signIn() : undefined));
      } finally {
        setWallets(found);
      }
    });
  }, [game, act]);

  const signIn = (wallet?: Wallet) => act(async () => setMe(await game.signIn(wallet && { wallet, fund: FUND })));
  const signOut = (player: Player) => act(() => player.signOut().then(() => setMe(undefined)));
  const rename = (name: string) => {
    sessionStorage.setItem("name", name);
    setTyped(name);
  };
  const name = typed.trim() || NAMES[Number(BigInt(me?.address ?? 0) % BigInt(NAMES.length))];

  return (
    <>
      <header>
        <a href="#lobby">Arena</a>
        <span role="status" className={`sync ${status.state}`}>
          {busy && me && status.state === "live" ? "Sending" : STATES[status.state]}
        </span>
        {me && <code title={me.address}>{shorten(me.address)}</code>}
        {me && me.sender !== me.address && (
          <button type="button" className="quiet" disabled={busy} onClick={() => signOut(me)}>
            Sign out
          </button>
        )}
      </header>

      {me ? (
        <SessionContext.Provider value={{ game, me, name, busy, act }}>
          {room ? <Room key={room} room={Number(room)} /> : <Lobby typed={typed} rename={rename} />}
        </SessionContext.Provider>
      ) : (
        wallets && (
          <main className="card notice">
            <h1>Step onto the mat</h1>
            <p>
              {wallets.length > 0 || game.dev
                ? `Your wallet is asked once. It gives this page a key to play with, and ${ether(FUND)} for fees and gas. Sign out to get back what is left.`
                : "You need a wallet in this browser to play. Install one, and load this page again."}
            </p>
            {wallets.map((wallet) => (
              <button type="button" key={wallet.id} disabled={busy} onClick={() => signIn(wallet)}>
                Play with {wallet.name}
              </button>
            ))}
            {game.dev && (
              <button type="button" className="quiet" disabled={busy} onClick={() => signIn()}>
                Use a dev account
              </button>
            )}
          </main>
        )
      )}

      <div className="alerts">
        {status.state === "offline" && <p role="alert">Reconnecting. {explain(status.error)}</p>}
        {error && (
          <p role="alert">
            {error}
            <button type="button" className="quiet" onClick={() => setError("")}>
              Dismiss
            </button>
          </p>
        )}
      </div>
    </>
  );
}

export function Connecting({ problem }: { problem?: string }) {
  return (
    <main className="card notice">
      <h1>Looking for the arena…</h1>
      {problem && <p role="alert">{problem}</p>}
      {problem && import.meta.env.DEV && <p>Is “tatami dev” running? This page keeps trying.</p>}
    </main>
  );
}
