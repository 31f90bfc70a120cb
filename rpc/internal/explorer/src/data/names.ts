// Names for addresses, both ways. A system's name holds no space, so none can pass for an account.
import { getAddress, type Hex } from "viem";
import { briefName, contractAt } from "./contracts";
import { accounts, status } from "./node";
import { wallet } from "./wallet";
import { findContract, sameAddress, world } from "./world";

export function nameOf(address: string): string | undefined {
  const index = accounts.value.indexOf(address.toLowerCase() as Hex);
  if (index >= 0) return `account ${index}`;
  if (sameAddress(address, wallet.value)) return "my wallet";
  if (sameAddress(address, status.value?.info.executor)) return "the executor";
  const current = world.value.data;
  if (sameAddress(address, current?.address)) return "world";
  const name = current?.systems.find((system) => sameAddress(address, system.address))?.name;
  return name?.toLowerCase() === "world" ? `${name} (a system)` : name || contractName(address);
}

/** One contract is often deployed many times, so its name comes with the start of its address. */
function contractName(address: string): string | undefined {
  const name = contractAt(address)?.name;
  return name && `${briefName(name)} ${getAddress(address).slice(0, 6)}`;
}

export function addressOf(typed: string): Hex | undefined {
  const name = typed.toLowerCase();
  const index = /^account ?(\d+)$/.exec(name)?.[1];
  if (index !== undefined) return accounts.value[Number(index)];
  if (name === "my wallet") return wallet.value;
  const current = world.value.data;
  if (!current || name.startsWith("0x")) return undefined;
  return name === "world" ? current.address : findContract(current, name)?.address;
}
