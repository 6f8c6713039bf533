// What a search box takes: part of a name, a pattern as for --name, or a comparison as for --where.
import { profile } from "./data";

/** A field's value: a whole number of any size, a float, a truth or a text. */
export type Value = bigint | number | boolean | string | null;

/** Whether a text holds the query in any case, or else is all matched by its `*` and `?`. */
export function textTest(query: string): (text: string) => boolean {
  const wanted = query.toLowerCase();
  const source = query.replace(/[\\^$.+()[\]{}|/]/g, "\\$&").replaceAll("?", ".").replace(/\*+/g, ".*");
  const pattern = /[*?]/.test(query) ? new RegExp(`^${source}$`, "su") : undefined;
  return (text) => text.toLowerCase().includes(wanted) || (pattern?.test(text) ?? false);
}

/** For each name, whether it matches: by its text, its domain, or as "domain/name". */
export function namesMatching(query: string): boolean[] {
  const test = textTest(query);
  const texts = profile.texts.map(([whole, ...parts]) => test(whole) || (parts.length > 0 && test(parts.join(""))));
  const isPattern = /[*?]/.test(query);
  const isQualified = query.includes("/");
  // As in the terminal, a pattern tries the domain only if it has a slash, or "d*" would match all of the domain "db".
  return profile.names.map(([domain, text], name) => name > 0 && (texts[text] || (!isPattern && texts[domain]) ||
    (isQualified && profile.texts[domain][0] !== "" && test(`${profile.texts[domain][0]}/${profile.texts[text][0]}`))));
}

function parseNumber(text: string): bigint | number {
  if (/^-?(\d+|0x[\da-f]+)$/i.test(text)) return text.startsWith("-") ? -BigInt(text.slice(1)) : BigInt(text);
  return text.trim() === "" ? NaN : Number(text);
}

/** Below zero, zero or above; NaN if they have no order. */
function compare(a: bigint | number, b: bigint | number): number {
  return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
}

const ACCEPTS: Record<string, (order: number) => boolean> = {
  "=": (order) => order === 0, "==": (order) => order === 0, "<": (order) => order < 0, "<=": (order) => order <= 0,
  ">": (order) => order > 0, ">=": (order) => order >= 0,
};

/** The test of an event's fields, if the query is a comparison. The rules are those of filters/conditions.c. */
export function fieldTest(query: string): ((fields: [string, Value][]) => boolean) | undefined {
  const parts = /^\s*([^<=>]*?[^<=>\s!])\s*(!=|<=|>=|==|=|<|>)\s*([^<=>\s].*?)\s*$/s.exec(query);
  if (!parts) return undefined;
  const [, key, sign, written] = parts;
  const quoted = /^(["'])(.*)\1$/s.exec(written)?.[2];
  const text = quoted ?? written;
  const number = quoted === undefined ? parseNumber(text) : NaN;
  const needsOrder = /[<>]/.test(sign);
  if (needsOrder && Number.isNaN(number)) return undefined;
  const orderOf = (value: Value): number => {
    if (typeof value === "string") return needsOrder ? compare(parseNumber(value), number) : value === text ? 0 : NaN;
    if (typeof value === "boolean") return String(value) === text ? 0 : compare(Number(value), number);
    return value === null ? NaN : compare(value, number);
  };
  return (fields) => {
    const orders = fields.filter(([own]) => own === key).map(([, value]) => orderOf(value));
    return sign === "!=" ? orders.length > 0 && !orders.includes(0) : orders.some(ACCEPTS[sign]);
  };
}
