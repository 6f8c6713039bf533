// Numbers as people read them.

type Unit = [name: string, ns: number];

const UNITS: Unit[] = [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9], ["min", 60e9], ["h", 3600e9]];
const DECIMAL_UNITS = UNITS.slice(0, 4);
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 9 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function unitFor(ns: number, units = UNITS): Unit {
  return units.find(([, size]) => Math.abs(ns) < size * 999.5) ?? units[units.length - 1];
}

/** Three significant digits and a unit, as `lapse report` has them. */
export function duration(ns: number): string {
  const [unit, size] = unitFor(ns);
  const amount = ns / size;
  const decimals = Math.abs(amount) >= 99.95 || (size === 1 && Number.isInteger(ns)) ? 0
    : Math.abs(amount) >= 9.995 ? 1 : 2;
  return `${amount.toFixed(decimals)} ${unit}`;
}

/** With as many more digits as it takes to tell the times apart. */
export function distinctDurations(times: number[]): string[] {
  let texts = times.map(duration);
  for (let digits = 4; digits < 16 && new Set(texts).size < new Set(times).size; digits++) {
    texts = times.map((ns) => `${(ns / unitFor(ns)[1]).toPrecision(digits)} ${unitFor(ns)[0]}`);
  }
  return texts;
}

/** Reads such as "16.7ms" or "2 s". A bare number is in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = /^\s*(\d*\.?\d+)\s*(\S*)\s*$/.exec(text) ?? [];
  const size = UNITS.find(([name]) => name === (unit === "us" ? "µs" : unit || "ms"))?.[1];
  return amount && size ? Number(amount) * size : undefined;
}

/** Every digit, in the unit that suits `scaleNs`. */
export function exactTime(ns: number, scaleNs = ns): string {
  const [unit, size] = unitFor(scaleNs, DECIMAL_UNITS);
  return `${grouped.format(Math.round(ns) / size)} ${unit}`;
}

export function count(amount: number): string {
  return grouped.format(amount);
}

export function roughly(amount: number): string {
  return Math.abs(amount) < 1e15 ? compact.format(amount) : amount.toPrecision(3);
}

export function counted(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

export function percent(part: number, whole: number): string {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}
