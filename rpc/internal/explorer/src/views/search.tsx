// What a hash, address, number or name stands for. A lone match is opened at once.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { type Hex, isAddress, isHash, keccak256, maxUint256, numberToHex } from "viem";
import { readContracts } from "../data/contracts";
import { ifIndexed } from "../data/graphql";
import { useLive } from "../data/live";
import { addressOf } from "../data/names";
import { onDevnet, status } from "../data/node";
import { blocksSearched, findShortened } from "../data/recent";
import { readChanges } from "../data/records";
import { countRooms } from "../data/rooms";
import { readSent } from "../data/send";
import { findContract, type World } from "../data/world";
import { shortHex, visible } from "../lib/format";
import { readInteger } from "../lib/number";
import { href } from "../lib/router";
import { actLink } from "../ui/call";
import { Empty, Loaded, Table, useFirst, View } from "../ui/layout";
import { readBlock } from "./block";
import type { ChainViewProps } from "./props";

interface Match {
  kind: string;
  label: string;
  link: string;
}

const matchIf = (found: unknown, kind: string, label: string, link: string): Match[] =>
  found ? [{ kind, label, link }] : [];

async function hasHistory(world: World | undefined, entity: Hex): Promise<boolean> {
  return !!world && !!(await ifIndexed(readChanges(world.address, { entity }, { first: 1 })))?.total;
}

async function byHash(world: World | undefined, hash: Hex): Promise<Match[]> {
  const [{ transaction }, block, entity] = await Promise.all([
    readSent(hash),
    readBlock(hash),
    hasHistory(world, hash),
  ]);
  return [
    ...matchIf(transaction, "Transaction", shortHex(hash), href("tx", hash)),
    ...matchIf(block, "Block", shortHex(hash), href("block", hash)),
    ...matchIf(entity, "Entity", shortHex(hash), href("entities", hash)),
  ];
}

async function byNumber(world: World | undefined, number: bigint): Promise<Match[]> {
  if (number < 0n || number > maxUint256) return [];
  const id = keccak256(numberToHex(number, { size: 32 }));
  const [block, rooms, entity] = await Promise.all([
    readBlock(String(number)),
    world?.rooms ? countRooms(world.rooms) : 0,
    hasHistory(world, id),
  ]);
  return [
    ...matchIf(block, "Block", `Block ${number}`, href("block", number)),
    ...matchIf(number < rooms, "Room", `Room ${number}`, href("rooms", number)),
    ...matchIf(entity, "Entity", `The entity with the key ${number}`, href("entities", id)),
  ];
}

async function byName(world: World | undefined, text: string): Promise<Match[]> {
  const named = onDevnet() ? (await readContracts()).contracts : [];
  const address = addressOf(text);
  const all = [
    ...matchIf(address && !findContract(world, address), "Account", text, href("address", address ?? "")),
    ...(world?.models ?? []).map(({ name }) => ({ kind: "Model", label: name, link: href("models", name) })),
    ...(world ? [...world.systems, world.contract] : []).flatMap((contract) => [
      { kind: "System", label: contract.name, link: actLink(contract) },
      ...contract.abi
        .filter(({ type }) => type === "function")
        .map(({ name }) => ({ kind: `Function of ${contract.name}`, label: name, link: actLink(contract) })),
    ]),
    ...named
      .filter(({ address }) => !findContract(world, address))
      .map(({ name, address }) => ({
        kind: `Contract at ${shortHex(address)}`,
        label: name,
        link: href("address", address),
      })),
  ];
  const exact = all.filter(({ label }) => label.toLowerCase() === text.toLowerCase());
  return exact.length > 0 ? exact : all.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
}

const paths = { Address: "address", Block: "block", Transaction: "tx", Entity: "entities" };

/** `0x1234…cdef`, with three dots or two in place of the ellipsis, or the first six digits or more. */
async function byShortened(world: World | undefined, text: string): Promise<Match[]> {
  const [, start, end = ""] =
    /^(?:0x)?([0-9a-f]{2,})(?:…|\.{2,3})([0-9a-f]*)$/.exec(text) ?? /^(?:0x)?([0-9a-f]{6,})$/.exec(text) ?? [];
  // Digits alone are a number, far more often than they are the start of a hash.
  if (start === undefined || /^\d+$/.test(text)) return [];
  const found = await findShortened(world, start, end);
  return found.map(({ kind, hex }) => ({ kind, label: hex, link: href(paths[kind], hex) }));
}

async function byValue(world: World | undefined, typed: string): Promise<Match[]> {
  const text = typed.toLowerCase();
  const hex = text.startsWith("0x") ? text : `0x${text}`;
  if (isAddress(hex, { strict: false })) return [{ kind: "Address", label: hex, link: href("address", hex) }];
  if (isHash(hex)) return byHash(world, hex);
  if (text === "latest")
    return matchIf(true, "Block", "The latest block", href("block", Number(status.value?.head.number)));
  // The page itself writes 100000 as 100,000, and a message's id as #7.
  const number = readInteger(text.replace(/^#/, "").replaceAll(",", "_"));
  const found = await Promise.all([byShortened(world, text), number === undefined ? [] : byNumber(world, number)]);
  return [...found.flat(), ...(number === undefined ? await byName(world, typed) : [])];
}

/** A first word may say what is wanted, as in `block 12`. */
async function search(world: World | undefined, text: string): Promise<Match[]> {
  const [, word, rest] = /^(block|room|tx|transaction|entity|address|model|system):?\s+(.+)$/i.exec(text) ?? [];
  if (!word || !rest) return byValue(world, text);
  const wanted = word.toLowerCase().replace("tx", "transaction");
  return (await byValue(world, rest)).filter(({ kind }) => kind.toLowerCase().replace("account", "address") === wanted);
}

function Results({ world, text }: { world?: World; text: string }): JSX.Element {
  const live = useLive(() => search(world, text), [world]);
  const [shown, more] = useFirst(live.data ?? []);
  const only = live.data?.length === 1 ? live.data[0]?.link : undefined;
  useEffect(() => {
    if (only) location.replace(only);
  }, [only]);
  return (
    <Loaded live={live}>
      {(matches) =>
        matches.length === 0 ? (
          <Empty title="Nothing matches">
            Try a transaction, block or entity hash, an address, a block or room number, or the name of a model, system
            or function. A shortened hash is looked for in the last {blocksSearched()} blocks and the world's newest
            changes.
          </Empty>
        ) : (
          <>
            <Table label="Matches" head={["Match", "Kind"]}>
              {shown.map(({ kind, label, link }, i) => (
                <tr key={i}>
                  <td class="long">
                    <a href={link}>{visible(label)}</a>
                  </td>
                  <td class="muted">{kind}</td>
                </tr>
              ))}
            </Table>
            {more}
          </>
        )
      }
    </Loaded>
  );
}

export function SearchView({ world, query }: ChainViewProps): JSX.Element {
  const text = query.get("q") ?? "";
  return (
    <View title={visible(text) || "Search"} kind="Search">
      <div class="card">
        <Results key={text} world={world} text={text} />
      </div>
    </View>
  );
}
