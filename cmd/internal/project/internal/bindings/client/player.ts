// One who has signed in.
import {
  type Abi,
  type AbiParameterToPrimitiveType,
  type Address,
  type ContractFunctionName,
  type ContractFunctionParameters,
  encodeFunctionData,
  type Hash,
  type Hex,
  isAddressEqual,
  type LocalAccount,
  type TransactionReceipt,
  toEventSelector,
} from "viem";
import { type Call, type CallOptions, checkCall, methodsOf, type Writes, type Writing } from "./calls.js";
import { encodeMessage } from "./messages.js";
import { type Sponsor, senderOf } from "./sender.js";
import type { Session } from "./session.js";
import type { Systems } from "./types.js";

export interface Player<S extends Systems> {
  /** The player, as `player()` gives it to systems. */
  readonly address: Address;
  /** The account that signs and pays: the play key, if there is one. */
  readonly sender: Address;
  readonly systems: Writes<S>;
  readonly rooms: "rooms" extends keyof S ? Rooms<Exclude<keyof S & string, "rooms">> : undefined;
  /** Calls any other contract, such as a token, from `sender` and in the same queue. */
  write<const A extends Abi, F extends ContractFunctionName<A, Writing>>(
    call: ContractFunctionParameters<A, Writing, F>,
    options?: CallOptions,
  ): Promise<TransactionReceipt>;
  /** Refuses further calls. A play key is ended, and what it holds goes back to the wallet. */
  signOut(): Promise<void>;
}

type Values<Types extends readonly string[]> = {
  readonly [I in keyof Types]: AbiParameterToPrimitiveType<{ type: Types[I] }>;
};

export interface JoinOptions extends CallOptions {
  /** For the room's rules alone. */
  data?: Hex | undefined;
}

export interface SendOptions<Types extends readonly string[]> extends JoinOptions {
  /** The ids of members. */
  to?: readonly number[] | undefined;
  /** Solidity's names, such as "uint8". */
  types?: Types | undefined;
  values?: Values<Types> | undefined;
}

export interface Rooms<Rules extends string> {
  /** Resolves with the room's id. Its creator has not joined it. */
  create(rules?: Rules, options?: CallOptions): Promise<number>;
  join(room: number, options?: JoinOptions): Promise<TransactionReceipt>;
  send<const Types extends readonly string[] = []>(
    room: number,
    options: SendOptions<Types>,
  ): Promise<TransactionReceipt>;
  leave(room: number, options?: CallOptions): Promise<TransactionReceipt>;
  close(room: number, options?: CallOptions): Promise<TransactionReceipt>;
}

/** Who signs for a player, and how that ends. */
export interface Identity {
  player: Address;
  account: LocalAccount;
  sponsor?: Sponsor;
  end?(): Promise<void> | void;
}

type Write = (call: Call, options?: CallOptions, to?: Address) => Promise<TransactionReceipt>;

const roomCreated = toEventSelector("RoomCreated(uint256,address,address)");

export function createPlayer<S extends Systems>(session: Session, identity: Identity): Player<S> {
  const sender = senderOf(session, identity.account);
  let signedOut = false;

  const write: Write = async (call, { optimistic, value, gas, timeout } = {}, address) => {
    if (signedOut) throw new Error("The player has signed out.");
    checkCall(call, value);
    const [to, data] = [address ?? session.address(call.system), encodeFunctionData(call)];
    const guess = optimistic && session.follower.guess(optimistic);
    const onSigned = (hash: Hash) => guess?.hashes.push(hash);
    const name = `${call.system}.${call.functionName}`;
    try {
      return await sender.send({ name, to, data, abi: call.abi, value, gas, timeout, onSigned }, identity.sponsor);
    } finally {
      guess?.end();
    }
  };

  return {
    address: identity.player,
    sender: identity.account.address,
    systems: methodsOf<CallOptions>(session.project.systems, ["nonpayable", "payable"], write) as Writes<S>,
    rooms: roomsOf(session, write) as Player<S>["rooms"],
    write(call, options) {
      const { address, ...rest } = call as unknown as Omit<Call, "system"> & { address: Address };
      return write({ ...rest, system: address }, options, address);
    },
    async signOut() {
      signedOut = true;
      await sender.idle();
      try {
        await identity.end?.();
      } catch (error) {
        throw session.chain.failure("Signing out", error);
      }
    },
  };
}

function roomsOf(session: Session, write: Write): Rooms<string> | undefined {
  const { rooms: abi } = session.project.systems;
  if (!abi) return undefined;
  const call = (functionName: string, args: unknown[], options?: CallOptions) =>
    write({ system: "rooms", abi, functionName, args }, options);
  /** The plain function of the standard, or its variant that takes data and ether. */
  const callWith = (name: string, args: unknown[], { data, ...options }: JoinOptions) =>
    data || options.value ? call(`${name}With`, [...args, data ?? "0x"], options) : call(name, args, options);

  return {
    async create(rules, options) {
      const args = rules ? [session.address(rules)] : [];
      const { logs } = await call(rules ? "createRoomWithRules" : "createRoom", args, options);
      const rooms = session.address("rooms");
      return Number(logs.find((log) => log.topics[0] === roomCreated && isAddressEqual(log.address, rooms))?.topics[1]);
    },
    join: (room, options = {}) => callWith("joinRoom", [room], options),
    send: async (room, { to = [], types, values, ...options }) =>
      callWith("sendMessage", [room, to, ...encodeMessage(types ?? [], values ?? [])], options),
    leave: (room, options) => call("leaveRoom", [room], options),
    close: (room, options) => call("closeRoom", [room], options),
  };
}
