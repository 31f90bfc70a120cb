// The parts of the world's ABI that the library calls.
import { parseAbi } from "viem";

export const worldAbi = parseAbi([
  "function model(bytes32 name) view returns (address class, bytes schema)",
  "function entity(bytes32 model, bytes keys) view returns (bytes)",
  "function has(bytes32 model, bytes keys) view returns (bool)",
  "function systemAddress(bytes32 name) view returns (address)",
  "function systems(uint256 offset, uint256 limit) view returns (address[] deployed, uint256 total)",
  "function system(address deployed) view returns (address class, bytes32 name, string abiJson)",
  "function playKey(address key) view returns (address player, uint256 expires, address[] allowed, uint256 nonce)",
  "function grantPlayKey(address key, uint256 expires, address[] allowed, bytes consent) payable",
  "function revokePlayKey(address key)",
  "event WorldSpawned(address indexed owner, bytes32 name)",
  "event ModelRegistered(bytes32 indexed name, address class, address previous, bytes schema)",
  "event SystemDescribed(address indexed system, bytes32 name, string abiJson)",
]);
