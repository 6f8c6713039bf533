// What src/output/page/ writes into the page. Times are nanoseconds. A `name`, `text` or `look` is an index.

export type Figures = [
  name: number, count: number, open: number, total: number, self: number,
  mean: number, min: number, median: number, p90: number, p99: number, max: number,
];
export type Link = [name: number, count: number, total: number, open: number];
export type Instance = [thread: number, start: number, duration: number];
/** The histogram's bins divide the span from the minimum to the maximum evenly, on the scale of log(1 + duration). */
export type Details = [histogram: number[], callers: Link[], callees: Link[], slowest: Instance[]];
/** A node comes after its parent, and after its heavier siblings. A root's parent is -1. */
export type FlameNode = [parent: number, name: number, count: number, total: number, self: number, open: number];
export type Look = [name: number, file: number, line: number, level: number, category: number, argb: number];
export type Process = [name: string, host: string, pid: number, rank: number, finished: number, running: number];
export type Thread = [name: string, process: number, tid: number, isMain: number];

/** As `enum row_kind` in rows.h. A thread owns the kinds before `Ranges`, and a process the rest. */
export enum Kind { Marks, Scopes, Waits, Holds, Stalls, Intervals, Ranges, Spans, Track, Counter }

/** The key is a depth for scopes, a domain's text for ranges, and a name for a track or a counter. */
export type Series = [kind: Kind, owner: number, key: number, pieces: number];

/** A name as people read it. Where room is short, a C++ name loses what is after its function, then what is before. */
export type ShownName = [before: string, main: string, after: string];

export interface Flame {
  nodes: FlameNode[];
  total_ns: number;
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
  /** What killed the program, in words; or empty. */
  signal: string;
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
  marks: [name: number, count: number][];
  top_down: Flame;
  bottom_up: Flame;
  series: Series[];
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

/** Which names hold `query`, in their text or their domain, whatever the case. */
export function namesMatching(query: string): boolean[] {
  const wanted = query.toLowerCase();
  const texts = profile.texts.map(([whole, ...parts]) =>
    [whole, parts.join("")].some((text) => text.toLowerCase().includes(wanted)));
  return profile.names.map(([domain, text]) => texts[text] || texts[domain]);
}

export function threadTitle(thread: number): string {
  if (thread >= profile.threads.length) return "a thread that was left out";
  const [name, , tid, isMain] = profile.threads[thread];
  return name || (isMain ? "main" : `thread ${tid}`);
}

export function processTitle(process: number): string {
  const [name, , pid, rank] = profile.processes[process];
  const title = name || `process ${pid}`;
  return rank < 0 ? title : `rank ${rank} · ${title}`;
}
