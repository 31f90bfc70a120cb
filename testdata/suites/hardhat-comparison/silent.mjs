// Reverts with no data, whose cause Hardhat's node works out from the sources and Tatami from the opcodes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encodeFunctionData, pad } from "viem";
import { testdata } from "../../harness/paths.mjs";
import { compileStandardJson } from "../../harness/solc-cache.mjs";
import { alice, bob } from "../anvil-comparison/fixtures.mjs";

const sources = { "Silent.sol": { content: readFileSync(join(testdata, "contracts/Silent.sol"), "utf8") } };
const outputSelection = {
  "*": { "*": ["abi", "evm.bytecode", "evm.deployedBytecode", "evm.methodIdentifiers"], "": ["ast"] },
};

/** Each is {name, input, output}. Hardhat's node must be given them before the steps below. */
export const builds = Object.entries({
  plain: { optimizer: { enabled: false } },
  optimized: { optimizer: { enabled: true, runs: 200 } },
  "through IR": { optimizer: { enabled: true, runs: 200 }, viaIR: true },
}).map(([name, settings]) => {
  const input = { language: "Solidity", sources, settings: { ...settings, outputSelection } };
  return { name, input, output: JSON.parse(compileStandardJson(JSON.stringify(input))) };
});

export async function silentReverts(ask) {
  for (const [build, { name, output }] of builds.entries()) {
    const contracts = output.contracts["Silent.sol"];
    const at = {};
    for (const [i, contract] of ["Plain", "Falling", "Silent"].entries()) {
      at[contract] = pad(`0x5${build}${i}0`, { size: 20 });
      const code = `0x${contracts[contract].evm.deployedBytecode.object}`;
      await ask(`${contract}, ${name}`, "hardhat_setCode", at[contract], code);
    }
    const call = (contract, functionName, ...args) => ({
      to: at[contract],
      data: encodeFunctionData({ abi: contracts[contract].abi, functionName, args }),
    });
    const value = "0x5";
    const requests = {
      "an unknown selector": { to: at.Plain, data: "0x12345678" },
      "an unknown selector with ether": { to: at.Plain, data: "0x12345678", value },
      "an unknown selector with ether, beside a payable function": { to: at.Silent, data: "0x12345678", value },
      "no input": { to: at.Plain },
      "only ether": { to: at.Plain, value },
      "ether where nothing is payable": { ...call("Plain", "add"), value },
      "ether for a function": { ...call("Silent", "add"), value },
      "ether for a fallback": { to: at.Falling, data: "0x12345678", value },
      "only ether for a fallback": { to: at.Falling, value },
      "a call to an account": call("Silent", "callAbsent", bob.address),
      "an unknown selector further in": call("Silent", "callAbsent", at.Plain),
      "a missing answer": call("Silent", "askFor", bob.address),
      "a call short of gas": call("Silent", "starve"),
      "a bare revert": call("Plain", "refuse"),
      "a fallback's require": { to: at.Falling, data: "0x12345678" },
      "a require of the value": { ...call("Silent", "pay"), value },
      "a require of an answer": call("Silent", "askFor", at.Silent),
      "a require of a call's success": call("Silent", "tryAbsent", at.Plain),
    };
    for (const [label, request] of Object.entries(requests)) await ask(`${label}, ${name}`, "eth_call", request);
    const request = { from: alice.address, ...requests["an unknown selector further in"] };
    for (const method of ["eth_estimateGas", "eth_sendTransaction"]) await ask(`silent, ${name}`, method, request);
  }
}
