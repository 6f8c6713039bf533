// The timeline's events, in columns. A piece is an index: one event, or a run of short ones drawn as density.
// src/tool/output/page/series.h describes the bytes.
import { bisectLeft } from "d3-array";
import { Kind, profile, type Series } from "../data";
import { Cursor } from "./cursor";
import { type Attachments, readAttachments } from "./fields";
import { pack } from "./packing";

/** As `enum piece_flag`, and then `run`. */
export const Flag = {
  pinned: 1, fields: 2, open: 4, lost: 8, clipped: 16, failed: 32, mixed: 64, notAllCpu: 128, partial: 256, run: 512,
} as const;

/** The pieces from `first` up to `limit`, which are in time order and do not overlap. */
export interface Row {
  series: Series;
  first: number;
  limit: number;
}

/** What is read only for the few pieces that need it. */
export interface Extras extends Attachments {
  events: number;
  /** A counter's last value, and for a run its lowest and highest. */
  values: number[];
}

const HAS_FLAGS = 1;
const IS_RUN = 2;
const ACTIVITY_BINS = 400;

export class Pieces {
  readonly count = profile.series.reduce((sum, [, , , pieces]) => sum + pieces, 0);
  readonly start = new Float64Array(this.count);
  readonly end = new Float64Array(this.count);
  readonly look = new Uint32Array(this.count);
  readonly flags = new Uint16Array(this.count);
  /** The time that the pieces before this one in its row were busy, and it too. */
  readonly busySoFar = new Float64Array(this.count);
  /** In the order of their pieces. */
  readonly rows: Row[] = [];
  /** How many events start in each part of the trace. */
  readonly activity = new Float64Array(ACTIVITY_BINS + 1);
  eventsInRuns = 0;
  private readonly offset = new Uint32Array(this.count);
  private readonly cursor = new Cursor();

  constructor() {
    let first = 0;
    for (const series of profile.series) {
      const limit = first + series[3];
      const isOneRow = this.decode(first, limit, series[0]);
      for (const size of isOneRow ? [limit - first] : this.untangle(first, limit)) {
        this.addRow({ series, first, limit: (first += size) });
      }
    }
  }

  nameOf(piece: number): number {
    return profile.looks[this.look[piece]][0];
  }

  filter(passes: (piece: number) => boolean): number[] {
    const found: number[] = [];
    for (let piece = 0; piece < this.count; piece++) {
      if (passes(piece)) found.push(piece);
    }
    return found;
  }

  /** Of the pieces from `first` up to `limit`, in one row. */
  busyNs(row: Row, first: number, limit: number): number {
    return this.busySoFar[limit - 1] - (first > row.first ? this.busySoFar[first - 1] : 0);
  }

  extras(piece: number, isCounter = false): Extras {
    const { cursor } = this;
    const isRun = this.flags[piece] & Flag.run;
    cursor.at = this.offset[piece];
    const { fields, note }: Attachments =
      this.flags[piece] & Flag.fields ? readAttachments(cursor) : { fields: [] };
    const events = isRun ? cursor.number() : 1;
    if (isRun) cursor.number();
    const values = !isCounter ? [] : isRun ? [cursor.value(), cursor.value(), cursor.value()] : [cursor.value()];
    return { fields, note, events, values };
  }

  /** Returns whether the pieces are already in order, with no overlap. */
  private decode(first: number, limit: number, kind: Kind): boolean {
    const isCounter = kind === Kind.Counter;
    const weight = Number(kind > Kind.Preempted && kind !== Kind.Stalls); // the others hold no events of the program's
    const { cursor, activity } = this;
    const fromNs = profile.from_ns;
    const binsPerNs = ACTIVITY_BINS / (profile.to_ns - fromNs || 1);
    let isOneRow = true;
    let time = 0;
    for (let piece = first; piece < limit; piece++) {
      const head = cursor.number();
      const gap = cursor.signed();
      let busy = cursor.number();
      if (gap < 0 && piece > first) isOneRow = false;
      const start = (this.start[piece] = time + gap);
      time = this.end[piece] = start + busy;
      this.look[piece] = head >>> 2;
      const flags = head & HAS_FLAGS ? cursor.number() : 0;
      this.flags[piece] = flags | (head & IS_RUN ? Flag.run : 0);
      this.offset[piece] = cursor.at;
      if (flags & Flag.fields) cursor.at = cursor.number() + cursor.at;
      let events = weight;
      if (head & IS_RUN) this.eventsInRuns += events *= cursor.number();
      if (head & IS_RUN || flags & Flag.partial) busy = cursor.number();
      for (let values = !isCounter ? 0 : head & IS_RUN ? 3 : 1; values > 0; values--) cursor.value();
      this.busySoFar[piece] = busy;
      activity[((start - fromNs) * binsPerNs) | 0] += events;
    }
    return isOneRow;
  }

  /** Reorders the pieces into rows, and returns the size of each. */
  private untangle(first: number, limit: number): number[] {
    const { order, sizes } = pack(this.start.subarray(first, limit), this.end.subarray(first, limit));
    for (const column of [this.start, this.end, this.look, this.flags, this.busySoFar, this.offset]) {
      const before = column.slice(first, limit);
      for (let i = 0; i < order.length; i++) column[first + i] = before[order[i]];
    }
    return sizes;
  }

  private addRow(row: Row): void {
    const { busySoFar } = this;
    for (let piece = row.first + 1; piece < row.limit; piece++) busySoFar[piece] += busySoFar[piece - 1];
    this.rows.push(row);
  }
}

/** The first index from `first` up to `limit` whose value is at least `value`; fastest when that is near `first`. */
export function seek(sorted: ArrayLike<number>, value: number, first: number, limit: number): number {
  let stride = 1;
  while (first + stride < limit && sorted[first + stride] < value) {
    first += stride;
    stride *= 2;
  }
  return bisectLeft(sorted, value, first, Math.min(first + stride, limit));
}

/** The piece of the row that holds that time, or else is closest to it. */
export function nearest({ start, end }: Pieces, row: Row, ns: number): number {
  const next = Math.min(seek(end, ns, row.first, row.limit), row.limit - 1);
  return next > row.first && ns - end[next - 1] < start[next] - ns ? next - 1 : next;
}
