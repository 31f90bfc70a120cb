import { stringToHex } from "viem";
import { readJson, root } from "./paths.mjs";

/** Reads an artifact, by its path in the repository without ".json". */
export const artifact = (path) => readJson(root, `${path}.json`);

export const worldAbi = artifact("world/solidity/artifacts/World").abi;
export const roomsAbi = artifact("world/solidity/artifacts/Rooms").abi;

/** The name of a model or a system, as the world takes it. */
export const nameId = (name) => stringToHex(name, { size: 32 });
