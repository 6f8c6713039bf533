// What src/tool/output/page/comparison.c writes. Of a `Profile`, its page has only the title, problems and dictionary.
import { type Flame, type Histogram, profile } from "../data";

/** Means over the runs of a side. */
export type Pair = [old: number, fresh: number];
export type Durations = [bins: Histogram, median: number, p99: number, max: number];

/** A row of `lapse diff`, in its words. */
export interface Change {
  /** 0 for the whole run. */
  name: number;
  kind: string;
  verdict: string;
  cause: string;
  /** What the verdict is about, and its value. */
  figure: string;
  value: Pair;
  is_time: boolean;
  fails?: boolean;
  count?: Pair;
  total?: Pair;
  noise?: number;
  durations?: [old: Durations, fresh: Durations];
  /** The names that lead to most of the change. */
  path?: number[];
}

export interface Comparison {
  /** The lines with which `lapse diff` would end. */
  conclusion: string;
  fails: boolean;
  runs: Pair;
  changes: [Change][];
  changes_left_out: number;
  old: Flame;
  new: Flame;
}

/** Undefined in the page of one trace. */
export const embeddedComparison = (profile as { comparison?: Comparison }).comparison;

/** 1 for a change for the worse, -1 for the better, and 0 for what may be chance. */
export function directionOf({ verdict }: Change): number {
  return ["slower", "higher", "appeared"].includes(verdict) ? 1
    : ["faster", "lower", "went"].includes(verdict) ? -1 : 0;
}

export function isInFlame({ kind }: Change): boolean {
  return ["calls", "turns", "function"].includes(kind);
}

export function growth([old, fresh]: Pair): string {
  if (old === 0) return fresh === 0 ? "" : "new";
  return `${fresh > old ? "+" : ""}${((100 * (fresh - old)) / Math.abs(old)).toFixed(1)}%`;
}
