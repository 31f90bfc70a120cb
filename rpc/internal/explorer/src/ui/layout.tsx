// The parts that every view is laid out with.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Page } from "../data/graphql";
import type { Live } from "../data/live";
import { world } from "../data/world";
import { counted, grouped } from "../lib/format";
import { hrefWith, route } from "../lib/router";

interface Parent {
  children?: ComponentChildren;
}

interface ViewProps extends Parent {
  title: string;
  kind?: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
}

export function View({ title, kind, about, actions, children }: ViewProps): JSX.Element {
  const worldName = world.value.data?.name;
  useEffect(() => {
    document.title = [...new Set([title, worldName ?? title, "Tatami"])].join(" · ");
  }, [title, worldName]);
  return (
    <div class="view">
      <header class="view-head">
        <div>
          {kind && <p class="kind">{kind}</p>}
          <h1>{title}</h1>
          {about && <div class="about">{about}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps extends Parent {
  title: string;
  note?: ComponentChildren;
  /** Among tiles, it takes a row for itself. */
  whole?: boolean;
}

export function Card({ title, note, whole, children }: CardProps): JSX.Element {
  return (
    <section class={whole ? "card whole" : "card"} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note !== undefined && <span class="muted">{note}</span>}
      </header>
      {children}
    </section>
  );
}

/** A wide column, and a narrow one that moves below it in a small window, or when the first needs the `whole` width. */
export function Columns({ side, whole, children }: Parent & { side: ComponentChildren; whole?: boolean }): JSX.Element {
  return (
    <div class={whole ? "stack" : "columns"}>
      <div class="stack">{children}</div>
      <div class={whole ? "tiles below" : "stack"}>{side}</div>
    </div>
  );
}

export function Empty({ title, run, children }: Parent & { title: string; run?: string }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {run && <pre>{run}</pre>}
    </div>
  );
}

export function Problem({ children }: Parent): JSX.Element | null {
  return children ? (
    <div class="notice bad" role="alert">
      {children}
    </div>
  ) : null;
}

/** A link may outlive its field, its cursor or its chain. These drop the parts of it that can be at fault. */
function StartOver(): JSX.Element {
  const parts = {
    "Go to the first page": ["after", "before"],
    "Clear the order": ["sort"],
    "Clear the filters": ["where"],
  };
  const present = Object.entries(parts).filter(([, names]) => names.some((name) => route.value.query.has(name)));
  return (
    <span class="row">
      {present.map(([label, [name = ""]]) => (
        <a key={label} href={hrefWith({ [name]: "", after: "", before: "" })}>
          {label}
        </a>
      ))}
    </span>
  );
}

interface LoadedProps<T> {
  live: Live<T>;
  /** What is missing without the index, in the plural. */
  what?: string;
  children(data: T): ComponentChildren;
}

export function Loaded<T>({ live, what = "These", children }: LoadedProps<T>): JSX.Element {
  if (live.noIndex) {
    return (
      <Empty title={`${what} need the index`}>
        This node runs with <code>--no-index</code>. Start it without that flag to see them.
      </Empty>
    );
  }
  if (live.error) {
    return (
      <Problem>
        {live.error} <StartOver />
      </Problem>
    );
  }
  if (live.data === undefined) return <p class="empty loading">Loading…</p>;
  return <>{children(live.data)}</>;
}

/** Labelled values. One that is undefined or false is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  const shown = Object.entries(of).filter(([, value]) => value !== undefined && value !== false);
  return (
    <dl class="facts">
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table(props: Parent & { label: string; class?: string; head: ComponentChildren[] }): JSX.Element {
  const { label, head, children } = props;
  return (
    <div class="scroll">
      <table class={props.class} aria-label={label}>
        <thead>
          <tr>{head.map((cell) => (typeof cell === "string" ? <th key={cell}>{cell}</th> : cell))}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** The start of a list that has no bound, and a button that shows more of it. */
export function useFirst<T>(all: T[], step = 50): [T[], JSX.Element | false] {
  const [count, setCount] = useState(step);
  const more = all.length > count && (
    <button type="button" class="more" onClick={() => setCount(2 * count)}>
      {grouped(all.length - count)} more
    </button>
  );
  return [all.slice(0, count), more];
}

/** Links to other pages, by their labels. One that is false cannot be followed from here. */
export function Pager({ links, children }: Parent & { links: Record<string, string | false> }): JSX.Element {
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">{children}</span>
      {Object.values(links).some(Boolean) &&
        Object.entries(links).map(([label, href]) => (
          <a key={label} class="button" href={href || undefined} aria-disabled={!href}>
            {label}
          </a>
        ))}
    </nav>
  );
}

export function CursorPager({ page, noun }: { page: Page<unknown>; noun: string }): JSX.Element {
  const to = (after = "", before = ""): string => hrefWith({ after, before });
  const lost = page.nodes.length === 0 && page.total > 0;
  const links = {
    First: (lost || !!page.previous) && to(),
    Previous: !!page.previous && to("", page.previous),
    Next: !!page.next && to(page.next),
    Last: !!page.next && to("", "end"),
  };
  return <Pager links={links}>{counted(page.total, noun)}</Pager>;
}

/** The ids from `first` up to but not including `end`: the `size` that come before `before`, or else the newest. */
export function idsBefore(before: number | undefined, total: number, size: number): { first: number; end: number } {
  const end = Math.min(before ?? total, total);
  return { first: Math.max(end - size, 0), end };
}

interface IdPagerProps {
  total: number;
  first: number;
  end: number;
  size: number;
  noun: string;
}

/** Pages through things that are numbered from 0, newest first. */
export function IdPager({ total, first, end, size, noun }: IdPagerProps): JSX.Element {
  const to = (before: number): string => hrefWith({ before: before >= total ? "" : before });
  const links = {
    Newest: end < total && to(total),
    Newer: end < total && to(end + size),
    Older: first > 0 && to(first),
    Oldest: first > 0 && to(size),
  };
  return <Pager links={links}>{counted(total, noun)}</Pager>;
}

export function Tabs({ links, current }: { links: Record<string, string>; current: string }): JSX.Element {
  return (
    <nav class="tabs" aria-label="Tabs">
      {Object.entries(links).map(([label, href]) => (
        <a key={label} href={href} aria-current={label === current && "page"}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** A form that the page handles itself. */
export function Form(props: Parent & { label: string; class?: string; onSubmit(): unknown }): JSX.Element {
  const submit = (event: Event): void => {
    event.preventDefault();
    props.onSubmit();
  };
  return (
    <form class={props.class} aria-label={props.label} onSubmit={submit}>
      {props.children}
    </form>
  );
}

interface ButtonProps extends Parent {
  primary?: boolean;
  busy?: boolean;
  /** Each click of a double click counts. */
  repeats?: boolean;
  label?: string;
  /** Without it, the button submits its form. */
  onClick?(): unknown;
}

/** A busy button is not `disabled`, which would take the keyboard's focus from it. */
export function Button({ primary, busy, repeats, label, onClick, children }: ButtonProps): JSX.Element {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={primary ? "button primary" : "button"}
      aria-label={label}
      aria-disabled={busy}
      data-repeats={repeats}
      onClick={(event) => (busy ? event.preventDefault() : onClick?.())}
    >
      {children}
    </button>
  );
}
