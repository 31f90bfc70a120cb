import { createContext, useContext } from "react";
import { BaseError, formatEther, stringToHex } from "viem";
import { type Game, type Player, RevertError } from "../generated/game.js";

/** Runs something that may fail, and shows its error. The page is `busy` meanwhile. */
export type Act = (action: () => Promise<unknown>) => void;

/** What each screen needs once a player has signed in. */
export type Session = { game: Game; me: Player; name: string; busy: boolean; act: Act };

export const SessionContext = createContext<Session | null>(null);
export const useSession = () => useContext(SessionContext) as Session;

/** Pays the fee for a seat in a room, and goes there. */
export async function join({ me, name }: Session, room: number, fee: bigint) {
  await me.rooms.join(room, { value: fee, data: stringToHex(name) });
  location.hash = `${room}`;
}

export const ether = (wei: bigint) => `${formatEther(wei)} ETH`;
export const shorten = (address: string) => `${address.slice(0, 6)}…${address.slice(-4)}`;

// The errors that a player can meet by being a moment too late.
const refusals: Record<string, string> = {
  RoomFull: "That room is full.",
  RoomIsClosed: "That room has closed.",
  MatchUnderWay: "The match has already started.",
  NoMatchUnderWay: "The match is over.",
  TooFewPlayers: "A match needs two players.",
  NotYourTurn: "It is not your turn.",
  StillInTime: "That player still has time.",
};

export function explain(error: unknown) {
  if (error instanceof RevertError) return refusals[error.errorName ?? ""] ?? error.reason;
  if (error instanceof BaseError) return error.shortMessage;
  return error instanceof Error ? error.message : String(error);
}
