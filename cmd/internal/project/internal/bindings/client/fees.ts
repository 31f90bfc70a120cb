// What a transaction offers for its gas.
import type { Hex } from "viem";
import type { Chain } from "./chain.js";

export type Fees =
  { type: "legacy"; gasPrice: bigint } | { type: "eip1559"; maxFeePerGas: bigint; maxPriorityFeePerGas: bigint };

interface Offer {
  gasPrice?: bigint | undefined;
  maxFeePerGas?: bigint | undefined;
  maxPriorityFeePerGas?: bigint | undefined;
}

/** The latest block's gas limit, with its base fee and the tip that the node suggests, or else its one price. */
export type Market = { gasLimit: bigint } & ({ baseFee: bigint; tip: bigint } | { gasPrice: bigint });

export async function readMarket(chain: Chain): Promise<Market> {
  const [{ gasLimit, baseFeePerGas: baseFee }, tip] = await Promise.all([
    chain.client.getBlock(),
    chain.request<Hex>("eth_maxPriorityFeePerGas").then(BigInt, () => undefined),
  ]);
  if (baseFee === null || tip === undefined) return { gasLimit, gasPrice: await chain.client.getGasPrice() };
  return { gasLimit, baseFee, tip };
}

const capOf = (offer: Offer) => offer.maxFeePerGas ?? offer.gasPrice ?? 0n;

/** Whether the next block may ask for more. A base fee rises by an eighth at most. */
export function isUnderpriced(offer: Offer, market: Market): boolean {
  return capOf(offer) < ("baseFee" in market ? market.baseFee + market.baseFee / 8n : market.gasPrice);
}

/** Twice the base fee, and the tip. To replace an offer, a node wants each of its fees raised by a tenth or more. */
export function feesOf(market: Market, replaced?: Offer): Fees {
  const above = (old: bigint, fee: bigint) => (replaced && old + old / 8n >= fee ? old + old / 8n + 1n : fee);
  const cap = capOf(replaced ?? {});
  if ("gasPrice" in market) return { type: "legacy", gasPrice: above(cap, market.gasPrice) };
  const tip = above(replaced?.maxPriorityFeePerGas ?? replaced?.gasPrice ?? 0n, market.tip);
  return { type: "eip1559", maxFeePerGas: above(cap, market.baseFee * 2n + tip), maxPriorityFeePerGas: tip };
}
