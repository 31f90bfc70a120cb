// Numbers as users type them. The commands read the same spellings, with internal/input.

const places = new Map(Object.entries({ wei: 0, gwei: 9, ether: 18, eth: 18 }));

/** The widest value, 2^256-1, has 78 digits. */
const longestText = 256;

const hexNumber = /^([+-]?)(0x[0-9a-f]+(?:_[0-9a-f]+)*)$/;
const decimalNumber = /^([+-]?)(?:(\d+(?:_\d+)*)?\.(?=\d)(\d+(?:_\d+)*)|(\d+(?:_\d+)*))(?:e([+-]?\d\d?))? *([a-z]*)$/;

/**
 * Reads 42, -7, 1_000, 1.5e18, 0x2a, or an amount such as 1ether, which it gives in wei. A number with no unit is in
 * `bare`. It gives undefined for anything else, and for a value that is not whole.
 */
export function readInteger(typed: string, bare: "wei" | "ether" = "wei"): bigint | undefined {
  const text = typed.trim().toLowerCase();
  if (text.length > longestText) return undefined;
  const [, hexSign, hex] = hexNumber.exec(text) ?? [];
  const [matched, sign = hexSign, whole = "", fraction = "", integer = "", exponent = "0", unit] =
    (hex ? null : decimalNumber.exec(text)) ?? [];
  const scale = places.get(unit || bare);
  if (!(hex || matched) || scale === undefined) return undefined;
  const digits = BigInt((hex ?? whole + fraction + integer).replaceAll("_", "")) * (sign === "-" ? -1n : 1n);
  const shift = scale + Number(exponent) - fraction.replaceAll("_", "").length;
  const power = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * power;
  return digits % power === 0n ? digits / power : undefined;
}
