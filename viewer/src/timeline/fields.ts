// An event's fields, as src/output/page/fields.h describes them.
import { textOf } from "../data";
import type { Cursor } from "./cursor";

/** The fewest digits that give back the same 32-bit float. */
function singlePrecision(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

function signed(zigzag: bigint): string {
  return String((zigzag >> 1n) ^ -(zigzag & 1n));
}

/** By `enum lapse_type`. */
const READERS: ((cursor: Cursor) => string)[] = [
  () => "none",
  (cursor) => signed(cursor.bigNumber()),
  (cursor) => String(cursor.bigNumber()),
  (cursor) => String(cursor.real()),
  (cursor) => signed(cursor.bigNumber()),
  (cursor) => String(cursor.bigNumber()),
  (cursor) => singlePrecision(cursor.real()),
  (cursor) => String(cursor.number() !== 0),
  (cursor) => cursor.text(),
];

export function readFields(cursor: Cursor): [string, string][] {
  const fields: [string, string][] = [];
  const end = cursor.number() + cursor.at;
  while (cursor.at < end) fields.push([textOf(cursor.number()), READERS[cursor.number()](cursor)]);
  return fields;
}
