// Numbers as people read them.

const UNITS: [string, number][] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 9 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function unitFor(ns: number): [string, number] {
  return UNITS.find(([, size]) => Math.abs(ns) >= size * 0.9995) ?? ["ns", 1];
}

/** Three significant digits and a unit, as `lapse report` has them. */
export function duration(ns: number): string {
  const [unit, size] = unitFor(ns);
  const amount = ns / size;
  const decimals = Math.abs(amount) >= 99.95 || (size === 1 && Number.isInteger(ns)) ? 0
    : Math.abs(amount) >= 9.995 ? 1 : 2;
  return `${amount.toFixed(decimals)} ${unit}`;
}

/** Every digit, in the unit that suits `scaleNs`. */
export function exactTime(ns: number, scaleNs = ns): string {
  const [unit, size] = unitFor(scaleNs);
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
