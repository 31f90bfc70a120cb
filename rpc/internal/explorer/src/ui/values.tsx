// Values from the chain, which anyone may have written. They reach the page only as text nodes.
import { type ComponentChildren, Fragment, type JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { getAddress, type Hex, zeroAddress } from "viem";
import {
  type Decoded,
  elementOf,
  type Field,
  nameIn,
  type Param,
  panicReasons,
  typeName,
  type Value,
} from "../data/abi";
import { briefName } from "../data/contracts";
import { decodeCall, decodeCreation, decodeRevert, initCodeOf } from "../data/decode";
import { nameOf } from "../data/names";
import { isRemote } from "../data/node";
import { briefTime, dateTime, escaped, grouped, shortHex, visible } from "../lib/format";
import { href } from "../lib/router";
import { Icon } from "./icon";
import { useFirst } from "./layout";

export function Swatch({ of }: { of: string }): JSX.Element {
  return <span class="swatch" style={{ "--hue": String(Number.parseInt(of.slice(-6), 16) % 360) }} />;
}

export function Address({ of }: { of: string }): JSX.Element {
  if (of === zeroAddress) return <span class="mono muted">0x0</span>;
  const [address, name] = [getAddress(of), nameOf(of)];
  return (
    <a class={name && name.length > 24 ? "address long" : "address"} href={href("address", address)} title={address}>
      <Swatch of={address} />
      {name ?? <span class="mono">{shortHex(address)}</span>}
    </a>
  );
}

export function Addresses({ of }: { of: Hex[] }): JSX.Element {
  const [shown, more] = useFirst(of, 10);
  return (
    <span class="row">
      {shown.map((address) => (
        <Address key={address} of={address} />
      ))}
      {of.length === 0 && <span class="muted">None</span>}
      {more}
    </span>
  );
}

export function TxLink({ hash }: { hash: Hex }): JSX.Element {
  return (
    <a class="mono" href={href("tx", hash)} title={hash}>
      {shortHex(hash)}
    </a>
  );
}

/** On a fork, marks what happened in a block of the remote chain. */
export function Remote({ block }: { block?: number | Hex }): JSX.Element | null {
  if (block === undefined || !isRemote(block)) return null;
  return (
    <>
      {" "}
      <span class="tag remote" title="From the remote chain, up to the fork's pin">
        remote
      </span>
    </>
  );
}

export function BlockLink({ number }: { number: number | Hex }): JSX.Element {
  return (
    <span class="nowrap">
      <a href={href("block", Number(number))}>{grouped(number)}</a>
      <Remote block={number} />
    </span>
  );
}

/** The time of a write, as a link to its transaction. Genesis has none. */
export function Stamp({ seconds, hash }: { seconds: number | string; hash?: Hex | null }): JSX.Element {
  return (
    <a class="stamp" href={hash ? href("tx", hash) : undefined} title={dateTime(seconds)}>
      {briefTime(seconds)}
    </a>
  );
}

/** Hex in full, with a button that copies it. Browsers give a clipboard only to a local or HTTPS page. */
export function Copyable({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <span class="mono">
      <Text of={text} />
      {navigator.clipboard && (
        <button type="button" class="bare" onClick={copy}>
          <Icon name={copied ? "done" : "copy"} label={copied ? "Copied" : "Copy"} />
        </button>
      )}
    </span>
  );
}

/** Text of any length, cut short until more is asked for. */
export function Text({ of, length = 200, quoted }: { of: string; length?: number; quoted?: boolean }): JSX.Element {
  const [limit, setLimit] = useState(length);
  const start = of.slice(0, limit);
  return (
    <>
      {quoted && '"'}
      <bdi>{visible(quoted ? escaped(start) : start)}</bdi>
      {quoted && (of.length > limit ? '…"' : '"')}
      {of.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(20 * limit)}>
          {grouped(of.length - limit)} more
        </button>
      )}
    </>
  );
}

function List({ element, values }: { element: Param; values: Value[] }): JSX.Element {
  const [shown, more] = useFirst(values, 12);
  return (
    <span>
      [<Fields of={shown.map((value) => ({ param: { ...element, name: "" }, value }))} />
      {more}]
    </span>
  );
}

interface ValueProps extends Field {
  /** For a line that sums something up: long values are cut shorter. */
  brief?: boolean;
  /** For a value among others: a string is in quotes, as the commands print it. */
  quoted?: boolean;
}

export function ValueView({ param, value, brief, quoted }: ValueProps): JSX.Element {
  if (Array.isArray(value)) {
    const element = elementOf(param)?.element;
    if (element) return <List element={element} values={value} />;
    const fields = (param.components ?? []).map((inner, i) => ({ param: inner, value: value[i] as Value }));
    return (
      <span>
        {"{"}
        <Fields of={fields} brief={brief} />
        {"}"}
      </span>
    );
  }
  const text = String(value);
  if (param.variants) return <span class="variant">{visible(param.variants[Number(value)] ?? text)}</span>;
  if (param.type === "address") return <Address of={text} />;
  if (param.type === "string") {
    return (
      <span class="string">
        <Text of={text} length={brief ? 60 : 200} quoted={quoted || text === ""} />
      </span>
    );
  }
  if (!param.type.startsWith("bytes")) return <span class="mono number">{text}</span>;
  const name = param.type === "bytes32" && nameIn(text);
  return (
    <span class={name ? "string" : "mono"} title={text.slice(0, 200)}>
      {name || (brief ? shortHex(text) : <Text of={text} length={66} />)}
    </span>
  );
}

/** Fields on one line: `x: 1, y: 2`. */
export function Fields({ of, brief }: { of: Field[]; brief?: boolean }): JSX.Element {
  return (
    <>
      {of.map((field, i) => (
        <Fragment key={i}>
          {i > 0 && ", "}
          {field.param.name && <span class="muted">{visible(field.param.name)}: </span>}
          <ValueView {...field} brief={brief} quoted />
        </Fragment>
      ))}
    </>
  );
}

/** Fields one below another, with their types. */
export function FieldList({ of }: { of: Field[] }): JSX.Element {
  return (
    <dl class="facts">
      {of.map((field, i) => (
        <div key={i}>
          <dt>
            {visible(field.param.name)} <span class="type">{visible(typeName(field.param))}</span>
          </dt>
          <dd>
            <Flash on={String(field.value)}>
              <ValueView {...field} />
            </Flash>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Lights up for a moment when `on` changes. */
export function Flash({ on, children }: { on: string; children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLSpanElement>(null);
  const seen = useRef(on);
  useEffect(() => {
    if (seen.current !== on) element.current?.animate({ backgroundColor: ["var(--flash)", "transparent"] }, 1500);
    seen.current = on;
  }, [on]);
  return (
    <span class="flash" ref={element}>
      {children}
    </span>
  );
}

/** A call, event or error on one line: `move(direction: Right)`. */
export function Signature({ of, full }: { of: Decoded; full?: boolean }): JSX.Element {
  return (
    <span>
      <b>{visible(of.item.name)}</b>(<Fields of={of.fields} brief={!full} />)
    </span>
  );
}

/** What a message does: its decoded call, or else what can be told without an ABI. */
export function CallLine({ to, input, delegator }: { to?: Hex | null; input: Hex; delegator?: Hex }): JSX.Element {
  const created = decodeCreation(to, input);
  if (created) {
    return (
      <span>
        <b>Creates {briefName(created.name)}</b>
        {created.fields.length > 0 && (
          <>
            (<Fields of={created.fields} brief />)
          </>
        )}
      </span>
    );
  }
  if (!to || initCodeOf(to, input)) return <b>Creates a contract</b>;
  const decoded = decodeCall(to, input, delegator);
  return (
    <span>
      <Address of={to} />{" "}
      {decoded ? (
        <Signature of={decoded} />
      ) : (
        <span class="mono muted">{input === "0x" ? "transfer" : input.slice(0, 10)}</span>
      )}
    </span>
  );
}

/** Why a call reverted. */
export function Reason({ to, data }: { to?: Hex | null; data: Hex }): JSX.Element {
  const decoded = decodeRevert(to, data);
  if (!decoded) return data === "0x" ? <span>no reason given</span> : <Copyable text={data} />;
  const first = decoded.fields[0]?.value;
  if (decoded.item.signature === "Error(string)") return <Text of={String(first)} />;
  const panic = decoded.item.signature === "Panic(uint256)" && panicReasons[Number(first)];
  return panic ? <span>{panic}</span> : <Signature of={decoded} />;
}
