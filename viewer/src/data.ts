// What src/tool/output/page/ writes into the page. Times are nanoseconds. A `name`, `text` or `look` is an index.

/** Times that add up to a length, and a count. An imported file may tell only the first. */
export type Usage = [cpu: number, blocked?: number, preempted?: number, recorder?: number, pageFaults?: number];
export type Figures = [
  name: number, count: number, open: number, total: number, self: number,
  mean: number, min: number, median: number, p90: number, p99: number, max: number, usage?: Usage,
];
/** The last of a list may stand for several `names`. */
export type Link = [name: number, count: number, total: number, open: number, names: number];
export type Instance = [thread: number, start: number, duration: number];
/** The bins that hold anything, shortest first. Both limits are inclusive. */
export type Histogram = [low: number, high: number, count: number][];
export type Details = [histogram: Histogram, callers: Link[], callees: Link[], slowest: Instance[]];
/** One call, or the longest of several that began close together. */
export type ChartPoint = [...Instance, calls?: number, mean?: number];
export type SlowChild = [name: number, count: number, total: number, typicalTotal: number, typicalCount: number];
export type SlowCall = [
  name: number, ...Instance, typical: number, causes: string[], children: SlowChild[], usage?: Usage,
];
export enum Open { Scope, Range, Hold, Wait }
export type Unended = [name: number, ...Instance, kind: Open, depth: number];
/** Its innermost function, and the one that called that or 0. */
export type Sample = [thread: number, time: number, cpu: number, name: number, caller: number];

/** `Rest` is the page's own, for the children of a bar that were left out. */
export enum Bar { Scope, Range, Function, Rest }
/**
 * A node comes after its parent, and after its wider siblings. A root's parent is -1. `below` is the total of all its
 * children but ranges, written or not. In a comparison, `other` is its total on the other side.
 */
export type FlameNode = [
  parent: number, name: number, count: number, total: number, self: number, open: number, kind: Bar, below: number,
  other: number,
];
export type Look = [name: number, file: number, line: number, level: number, category: number, argb: number];
export type Process = [name: string, host: string, pid: number, rank: number, finished: number, running: number];
export type Thread = [name: string, process: number, tid: number, isMain: number, hasCrashed: number];

/** As `enum row_kind` in rows.h. A thread owns the kinds before `Ranges`, and a process the rest. */
export enum Kind {
  Cpu, Blocked, Preempted, Marks, Flows, Scopes, Waits, Holds, Stalls, Intervals, Samples,
  Ranges, Spans, Track, Counter,
}

/** The key is a depth for scopes, a domain's text for ranges, and a name for a track or a counter. */
export type Series = [kind: Kind, owner: number, key: number, pieces: number];

/** A name as people read it. Where room is short, a C++ name loses what is after its function, then what is before. */
export type ShownName = [before: string, main: string, after: string];

export interface Flame {
  nodes: FlameNode[];
  total_ns: number;
  below_ns: number;
  is_whole: boolean;
}

export interface Profile {
  title: string;
  /** The command that wrote the page, without its window of time or its output. */
  command: string;
  filters: string;
  wall_ms: number;
  duration_ns: number;
  exit_status: number;
  /** What killed the program, or 0. */
  signal: number;
  signal_name: string;
  /** The lines with which `lapse report` would end. */
  caveats: string;
  has_usage: boolean;
  problems: [count: number, message: string][];
  processes: Process[];
  threads: Thread[];
  thread_count: number;
  /** A C++ name also has a short form. */
  texts: ([whole: string] | [whole: string, ...ShownName])[];
  names: [domain: number, text: number][];
  looks: Look[];
  /** By total time, longest first. */
  scopes: Figures[];
  scopes_left_out: number;
  /** For the first rows of `scopes`, or all. */
  details: Details[];
  /** Likewise. */
  charts: ChartPoint[][];
  /** By how much longer than a typical call they took. */
  slow_calls: SlowCall[];
  unended: Unended[];
  unended_left_out: number;
  samples: Sample[];
  /** Each of those stands for this many. */
  sample_stride: number;
  marks: [name: number, count: number][];
  top_down: Flame;
  bottom_up: Flame;
  /** Bottom-up from the sampled functions. */
  functions?: Flame;
  series: Series[];
  /** How many events have each look, whether or not they are drawn as density. */
  look_events: number[];
  /** The timeline's first and last moments. */
  from_ns: number;
  to_ns: number;
  events: number;
  events_left_out: number;
  /** Events shorter than this may be drawn as density. */
  grain_ns: number;
}

export function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

export const profile = JSON.parse(embedded("profile")) as Profile;

export function textOf(text: number): string {
  return profile.texts[text][0];
}

export function nameOf(name: number): string {
  return textOf(profile.names[name][1]);
}

export function shownName(name: number): ShownName {
  const [whole, before = "", main = whole, after = ""] = profile.texts[profile.names[name][1]];
  return [before, main, after];
}

export function domainOf(name: number): string {
  return textOf(profile.names[name][0]);
}

export function threadTitle(thread: number): string {
  if (thread >= profile.threads.length) return "a thread that was left out";
  const [name, , tid, isMain] = profile.threads[thread];
  return name || (isMain ? "main" : `thread ${tid}`);
}

/** With its process, if there are several. Forked ones have the same title, so those have their pids too. */
export function whereRan(thread: number): string {
  if (profile.processes.length <= 1 || thread >= profile.threads.length) return threadTitle(thread);
  const process = profile.threads[thread][1];
  const [name, , pid, rank] = profile.processes[process];
  const hasTwin = name !== "" &&
    profile.processes.some((other, index) => index !== process && other[0] === name && other[3] === rank);
  return `${processTitle(process)}${hasTwin ? ` (pid ${pid})` : ""} · ${threadTitle(thread)}`;
}

export function figuresOf(name: number): Figures | undefined {
  return profile.scopes.find(([listed]) => listed === name);
}

export function slowCallOf(name: number, [thread, start, length]: Instance | ChartPoint): SlowCall | undefined {
  return profile.slow_calls.find((call) => [name, thread, start, length].every((value, at) => call[at] === value));
}

export function processTitle(process: number): string {
  const [name, , pid, rank] = profile.processes[process];
  const title = name || `process ${pid}`;
  return rank < 0 ? title : `rank ${rank} · ${title}`;
}
