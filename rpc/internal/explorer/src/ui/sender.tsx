import type { JSX } from "preact";
import type { Hex } from "viem";
import { readSenderKey } from "../data/keys";
import { useLive } from "../data/live";
import { world } from "../data/world";
import { Address } from "./values";

/** A transaction's sender, and its player if that address is now a play key. */
export function Sender({ of }: { of: Hex }): JSX.Element {
  const current = world.value.data;
  const { data } = useLive(async () => current && readSenderKey(current, of), [current, of]);
  return (
    <span>
      <Address of={of} />
      {data?.key === of && (
        <>
          <span class="muted"> key of </span>
          <Address of={data.player} />
        </>
      )}
    </span>
  );
}
