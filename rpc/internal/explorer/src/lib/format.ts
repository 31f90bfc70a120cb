import { formatEther } from "viem";

const numbers = new Intl.NumberFormat("en");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const grouped = (value: number | bigint | string): string => numbers.format(BigInt(value));

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

export const shortHex = (hex: string): string => (hex.length > 14 ? `${hex.slice(0, 6)}…${hex.slice(-4)}` : hex);

export const ether = (wei: bigint | string): string => `${formatEther(BigInt(wei))} ETH`;

export const messageOf = (error: unknown): string =>
  String((error as { shortMessage?: string })?.shortMessage ?? (error as Error)?.message ?? error);

/** A chain's clock can be moved past the last date that JavaScript has. */
function formatted(format: Intl.DateTimeFormat, seconds: number | string): string {
  const date = new Date(Number(seconds) * 1000);
  return Number.isNaN(date.getTime()) ? "far in the future" : format.format(date);
}

export const dateTime = (seconds: number | string): string => formatted(dates, seconds);

/** The time of a moment of today, and the date of any other. */
export function briefTime(seconds: number | string): string {
  const day = formatted(days, seconds);
  return day === days.format() ? formatted(clocks, seconds) : day;
}

export const secondsOf = (iso: string): number => Date.parse(iso) / 1000;

/** Spells out control characters and the marks that reorder text, which could pass one string off as another. */
export function visible(text: string): string {
  return text.replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

const escapes = new Map(Object.entries({ '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" }));

/** A string as it stands between double quotes, so that it cannot pass for several values. */
export const escaped = (text: string): string => text.replace(/["\\\n\r\t]/g, (mark) => escapes.get(mark) ?? mark);
