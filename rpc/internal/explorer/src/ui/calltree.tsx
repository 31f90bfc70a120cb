// The calls that a transaction made, one inside another.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { tryDecode } from "../data/abi";
import { decodeCall } from "../data/decode";
import type { Sources } from "../data/failures";
import type { Frame } from "../data/rpc";
import { findContract, world } from "../data/world";
import { ether, grouped } from "../lib/format";
import { Failure, SourceLine } from "./failure";
import { useFirst } from "./layout";
import { Address, CallLine, Fields } from "./values";

/** Deeper calls start folded, so a tree of any size draws quickly. */
const openDepth = 2;

/** A Base hands its calldata on to its class. That step says nothing, unless it ends in another way than the Base does. */
function classFrame({ to, input, error, calls = [] }: Frame): Frame | undefined {
  const [only] = calls;
  const isBase = to && world.value.data && findContract(world.value.data, to);
  const handsOn = calls.length === 1 && only?.type === "DELEGATECALL" && only.input === input;
  return isBase && handsOn && only.error === error ? only : undefined;
}

function Call({ frame, depth, places }: { frame: Frame; depth: number; places: Sources["places"] }): JSX.Element {
  const running = classFrame(frame) ?? frame;
  const calls = running.calls ?? [];
  const [open, setOpen] = useState(depth < openDepth || !!frame.error);
  const [shown, more] = useFirst(calls, 20);
  // A failure is most often the last call, so it is not left behind the button.
  const last = more && frame.error && calls.at(-1)?.error ? calls.at(-1) : undefined;
  const creates = frame.type.startsWith("CREATE");
  const delegator = frame.type === "DELEGATECALL" ? frame.from : undefined;
  const call = creates ? undefined : decodeCall(frame.to, frame.input, delegator);
  const returned = call && !frame.error && tryDecode(call.item.outputs, frame.output ?? "0x");
  const place = places.get(running);
  return (
    <li>
      <div class="spread">
        <span>
          <span class="tag">{frame.type.toLowerCase()}</span>{" "}
          {creates && frame.to && !frame.error ? (
            <Address of={frame.to} />
          ) : (
            <CallLine to={creates ? null : frame.to} input={frame.input} delegator={delegator} />
          )}
          {!delegator && Number(frame.value ?? 0) > 0 && ` with ${ether(frame.value ?? "0")}`}
          {returned && returned.length > 0 && (
            <span>
              <span class="muted"> returns </span>
              <Fields of={returned} brief />
            </span>
          )}
          {frame.error && (
            <span class="failed">
              {" "}
              failed: <Failure frame={frame} cause={place?.cause} />
            </span>
          )}
          {calls.length > 0 && (
            <button type="button" class="more" aria-expanded={open} onClick={() => setOpen(!open)}>
              {open ? "Fold" : `Unfold ${grouped(calls.length)}`}
            </button>
          )}
        </span>
        <span class="stamp">{grouped(frame.gasUsed)} gas</span>
      </div>
      {place?.line && <SourceLine of={place} />}
      {open && calls.length > 0 && (
        <ul>
          {shown.map((inner, i) => (
            <Call key={i} frame={inner} depth={depth + 1} places={places} />
          ))}
          {more && <li key="more">{more}</li>}
          {last && <Call key="last" frame={last} depth={depth + 1} places={places} />}
        </ul>
      )}
    </li>
  );
}

export function CallTree({ frame, places }: { frame: Frame; places: Sources["places"] }): JSX.Element {
  return (
    <ul class="tree">
      <Call frame={frame} depth={0} places={places} />
    </ul>
  );
}
