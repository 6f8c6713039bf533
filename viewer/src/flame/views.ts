// The flame graphs of one trace, and what each says of a bar.
import { sum } from "d3-array";
import { namePaint } from "../colors";
import { Bar, figuresOf, type Flame, type FlameNode, profile } from "../data";
import { count, duration, percent } from "../format";
import type { Jumps } from "../panel";
import { FlameGraph } from "./graph";
import type { FlameView } from "./panel";

function describe(flame: Flame, [, , calls, total, self, open, kind]: FlameNode): [string, string][] {
  const isSampled = kind === Bar.Function || flame === profile.functions;
  const share = (ns: number): string => `${isSampled ? "~" : ""}${duration(ns)} · ${percent(ns, flame.total_ns)}`;
  if (kind === Bar.Rest) return [["Total", share(total)]];
  const times: [string, string][] = flame === profile.top_down
    ? [["Total", share(total)], ["Self", kind === Bar.Range ? "" : share(self)]]
    : [["Self, on this path", share(total)]];
  return [...times, [isSampled ? "Samples" : "Count", count(calls)],
    ["Never ended", open ? `${count(open)}, counted up to the last sign of life` : ""]];
}

let topDown: FlameGraph | undefined;

/** The table counts what the graph had no room for, and so narrows down how much time the names have there. */
function timeIn(names: boolean[]): string {
  const whole = profile.top_down.total_ns;
  const [drawn, unknown] = (topDown ??= new FlameGraph(profile.top_down)).timeIn(names);
  const rows = profile.scopes.filter(([name]) => names[name]);
  const isAllListed = profile.scopes_left_out === 0 && !profile.functions && rows.every(([, , open]) => open === 0);
  const most = Math.max(drawn, Math.min(drawn + unknown, isAllListed ? sum(rows, (row) => row[3]) : Infinity));
  const least = Math.min(most, Math.max(drawn, sum(rows, (row) => row[4]), rows.at(0)?.[3] ?? 0));
  const [from, to] = [least, most].map((ns) => percent(ns, whole));
  return from === to ? `${duration(least)} · ${from} of all`
    : `From ${from} to ${to} of all: the rest is in bars that were left out`;
}

export function traceViews(jumps: Jumps): FlameView[] {
  const view = (title: string, meaning: string, flame: Flame): FlameView => ({
    title, meaning, flame, timeIn,
    paint: ([, name]) => namePaint(name),
    describe: (node) => describe(flame, node),
    follow: ([, name]) => figuresOf(name) && (() => jumps.toSummary(name)),
  });
  return [
    view("Top-down", "Callers above what they call", profile.top_down),
    view("Bottom-up", "Self time, above its callers", profile.bottom_up),
    ...(profile.functions ? [view("Functions", "Sampled CPU time, above its callers", profile.functions)] : []),
  ];
}
