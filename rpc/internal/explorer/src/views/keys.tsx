// Play keys: who acts for whom, in which systems and until when.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Hex } from "viem";
import { parseDraft } from "../data/input";
import { hasPlayKeys, type KeyList, type PlayKey, readGrantedKeys, readKey, readKeysOf, stateOf } from "../data/keys";
import { useLive } from "../data/live";
import { addressOf } from "../data/names";
import { onDevnet, status } from "../data/node";
import { invoke, useSender } from "../data/send";
import { functionOf, sameAddress, type World } from "../data/world";
import { useCell } from "../lib/cell";
import { useDraft } from "../lib/draft";
import { dateTime, messageOf, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { useCaller } from "../ui/call";
import { ScalarInput } from "../ui/inputs";
import { Button, Card, Empty, Form, Loaded, Problem, Table, View } from "../ui/layout";
import { Address, Addresses } from "../ui/values";
import type { ViewProps } from "./props";

const pageSize = 25;
const tones = { active: "tag good", expired: "tag", revoked: "tag bad" };

function KeyTable({ world, list, showMore }: { world: World; list: KeyList; showMore(): void }): JSX.Element {
  useCell(status); // a key expires as the clock runs, with no new block
  const sender = useSender();
  const caller = useCaller();
  const revoke = ({ key }: PlayKey): unknown =>
    caller.run(() => invoke(world.address, functionOf(world.contract, "revokePlayKey"), [key]));
  return (
    <>
      <Table class="flowing" label="Play keys" head={["Key", "Acts for", "State", "Systems", "Until", "Action"]}>
        {list.keys.map((each) => {
          const state = stateOf(each);
          return (
            <tr key={each.key}>
              <td>
                <Address of={each.key} />
              </td>
              <td data-label="for">
                <Address of={each.player} />
              </td>
              <td>
                <span class={tones[state]}>{state}</span>
              </td>
              <td class="whole" data-label="in">
                {state !== "revoked" && <Addresses of={each.systems} />}
              </td>
              <td class="stamp" data-label="until">
                {state !== "revoked" && dateTime(String(each.expires))}
              </td>
              <td>
                {state === "active" &&
                  (sameAddress(sender, each.player) ? (
                    <Button label={`Revoke ${shortHex(each.key)}`} busy={caller.busy} onClick={() => revoke(each)}>
                      Revoke
                    </Button>
                  ) : (
                    <span class="stamp">Its player may revoke it</span>
                  ))}
              </td>
            </tr>
          );
        })}
      </Table>
      {list.more && (
        <button type="button" class="more" onClick={showMore}>
          Older keys
        </button>
      )}
      <div class="pad composer ending">{caller.result}</div>
    </>
  );
}

/** What an address has to do with play keys: its own grant if it is one, and the keys that it granted. */
async function readKeysAround(world: World, address: Hex, limit: number): Promise<KeyList> {
  const [own, { keys, more }] = await Promise.all([readKey(world, address), readKeysOf(world, address, limit)]);
  return { keys: own ? [own, ...keys] : keys, more };
}

/** For an address's view. It shows nothing for one that has nothing to do with play keys. */
export function KeysOfAddress({ world, address }: { world: World; address: Hex }): JSX.Element | null {
  const [limit, setLimit] = useState(pageSize);
  const live = useLive(() => readKeysAround(world, address, limit), [world, address, limit]);
  if (!live.error && !live.data?.keys.length && !live.data?.more) return null;
  return (
    <Card title="Play keys">
      <Loaded live={live}>
        {(list) => <KeyTable world={world} list={list} showMore={() => setLimit(2 * limit)} />}
      </Loaded>
    </Card>
  );
}

function LookUp(): JSX.Element {
  const param = { name: "Player or key", type: "address" };
  const [text, setText] = useDraft("player or key", "");
  const [error, setError] = useState("");
  const open = (): void => {
    try {
      location.assign(href("address", String(parseDraft(param, text, addressOf))));
    } catch (failure) {
      setError(messageOf(failure));
    }
  };
  return (
    <Form class="filters" label="Look up" onSubmit={open}>
      <ScalarInput param={param} label={param.name} value={text} onChange={setText} />
      <Button>Look up a player or key</Button>
      <Problem>{error}</Problem>
    </Form>
  );
}

/** Only a devnet has the logs that list everyone's keys. */
function Granted({ world }: { world: World }): JSX.Element {
  const sender = useSender();
  const [limit, setLimit] = useState(pageSize);
  const live = useLive(async (): Promise<KeyList> => {
    if (onDevnet()) return readGrantedKeys(world, limit);
    return sender ? readKeysAround(world, sender, limit) : { keys: [], more: false };
  }, [world, limit, sender]);
  const title = !onDevnet() ? "Your wallet's keys" : status.value?.fork ? "Keys granted on this fork" : "All keys";
  return (
    <Card title={title}>
      <LookUp />
      <Loaded live={live}>
        {(list) =>
          list.keys.length > 0 || list.more ? (
            <KeyTable world={world} list={list} showMore={() => setLimit(2 * limit)} />
          ) : sender || onDevnet() ? (
            <Empty title="No play keys yet" run="tatami key grant SYSTEM --for 2h" />
          ) : (
            <Empty title="No wallet is connected">
              <a href={href("act")}>Connect one</a> to see and revoke its keys.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function KeysView({ world }: ViewProps): JSX.Element {
  return (
    <View
      title="Play keys"
      about="A play key acts for its player in some systems, so that a move needs no wallet prompt."
    >
      {hasPlayKeys(world) ? (
        <Granted world={world} />
      ) : (
        <Empty title="A world of version 1 has no play keys" run="tatami migrate">
          Its owner can upgrade it in place.
        </Empty>
      )}
    </View>
  );
}
