// An event's fields and its note, as src/tool/output/page/fields.h describes them.
import { textOf } from "../data";
import type { Value } from "../query";
import type { Cursor } from "./cursor";

/** As `enum note_kind`. */
export enum Note { Usage = 64, Holder, Flow }

export interface Attachments {
  fields: [string, Value][];
  /** The numbers of its note. The kind of row says which kind that is. */
  note?: number[];
}

/** The fewest digits that give back the same 32-bit float. */
function singlePrecision(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

function signed(zigzag: bigint): bigint {
  return (zigzag >> 1n) ^ -(zigzag & 1n);
}

/** By `enum lapse_type`. */
const READERS: ((cursor: Cursor) => Value)[] = [
  () => null,
  (cursor) => signed(cursor.bigNumber()),
  (cursor) => cursor.bigNumber(),
  (cursor) => cursor.real(),
  (cursor) => signed(cursor.bigNumber()),
  (cursor) => cursor.bigNumber(),
  (cursor) => singlePrecision(cursor.real()),
  (cursor) => cursor.number() !== 0,
  (cursor) => cursor.text(),
];

export function readAttachments(cursor: Cursor): Attachments {
  const found: Attachments = { fields: [] };
  const end = cursor.number() + cursor.at;
  while (cursor.at < end) {
    const [first, type] = [cursor.number(), cursor.number()];
    if (type in Note) found.note = Array.from({ length: first }, () => cursor.number());
    else found.fields.push([textOf(first), READERS[type](cursor)]);
  }
  return found;
}
