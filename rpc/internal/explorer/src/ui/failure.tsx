// Why a call failed, and where. Source reaches the page only as text nodes.
import type { JSX } from "preact";
import { haltBelow, isRevert, type StackFrame } from "../data/failures";
import type { Frame } from "../data/rpc";
import { grouped, visible } from "../lib/format";
import { Address, Reason } from "./values";

/** Why a mined call failed. `cause` is that of its innermost frame, once the node has told. */
export function Failure({ frame, cause }: { frame: Frame; cause?: string }): JSX.Element {
  const halted = haltBelow(frame);
  if (halted) {
    // Under DELEGATECALL the code is a class's or an implementation's, and the contract is the caller.
    const contract = halted.type === "DELEGATECALL" ? halted.from : halted.to;
    return (
      <span>
        {halted.error} in {contract ? <Address of={contract} /> : "a deployment"}
      </span>
    );
  }
  if (cause) return <span>{cause}</span>;
  return isRevert(frame) ? <Reason to={frame.to} data={frame.output ?? "0x"} /> : <span>{frame.error}</span>;
}

/** Marks a transaction in a list, or a block with so many failures. */
export function FailedTag({ count }: { count?: number }): JSX.Element {
  return <span class="tag bad">{count ? `${grouped(count)} failed` : "failed"}</span>;
}

/** A function with its file, line and text, as far as they are known. */
export function SourceLine({ of }: { of: StackFrame }): JSX.Element {
  const name = [of.contract, of.function].filter(Boolean).join(".");
  return (
    <div class="source">
      <p class="row">
        {name ? <b class="mono">{visible(name)}</b> : <Address of={of.address} />}{" "}
        {of.line && <span class="mono muted">{visible(`${of.file}:${of.line}`)}</span>}
      </p>
      {of.line && <pre>{visible((of.text ?? "").replaceAll("\t", " "))}</pre>}
    </div>
  );
}

/** A stack of addresses alone says nothing. */
export const hasNames = (stack: StackFrame[]): boolean => stack.some((frame) => frame.contract);

export function Stack({ of }: { of: StackFrame[] }): JSX.Element | null {
  if (!hasNames(of)) return null;
  return (
    <ol class="frames" aria-label="Stack">
      {of.map((frame, i) => (
        <li key={i}>
          <SourceLine of={frame} />
        </li>
      ))}
    </ol>
  );
}
