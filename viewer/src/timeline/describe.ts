// One piece of the timeline in words, for the tooltip and the selection.
import { lookPaint } from "../colors";
import { type Instance, Kind, profile, slowCallOf, textOf, type Usage, whereRan } from "../data";
import { type Child, element, facts } from "../dom";
import { count, counted, duration, exactTime } from "../format";
import { briefName, nameTag } from "../name";
import { describeUsage } from "../usage";
import { Phase } from "./flows";
import { holderOf } from "./links";
import { type Extras, Flag } from "./pieces";
import type { Scene } from "./scene";

type Fact = [string, string];

const LEVELS = ["", "trace", "debug", "info", "warn", "error"];
const NOUNS: Partial<Record<Kind, string>> = {
  [Kind.Marks]: "mark", [Kind.Waits]: "lock wait", [Kind.Holds]: "lock held", [Kind.Intervals]: "interval",
  [Kind.Ranges]: "range", [Kind.Spans]: "span", [Kind.Track]: "interval", [Kind.Counter]: "counter",
  [Kind.Flows]: "flow", [Kind.Samples]: "sample",
};
const INSTANTS = [Kind.Marks, Kind.Counter, Kind.Flows, Kind.Samples];
const CALLS = [Kind.Scopes, Kind.Intervals, Kind.Ranges, Kind.Track];
const WARNINGS: [number, string][] = [
  [Flag.open, "It never ended. The bar stops at its last sign of life."],
  [Flag.lost, "Its end was lost, so it is in no figure."],
  [Flag.clipped, "It is clipped: the page's window of time cuts it, or it lies across a pause or a loss."],
  [Flag.failed, "The wait failed: it did not get the lock."],
];

function heading({ pieces }: Scene, piece: number, kind: Kind, events: number): HTMLElement {
  if (kind === Kind.Stalls) return element("h2", {}, "Lapse was writing the trace");
  const mostly = pieces.flags[piece] & Flag.mixed ? ", mostly" : " of";
  const noun = NOUNS[kind];
  return element("h2", {},
    events > 1 && `${counted(events, kind === Kind.Counter ? "change" : "short event")}${mostly} `,
    nameTag(pieces.nameOf(piece), lookPaint(pieces.look[piece])),
    noun !== undefined && element("span", { class: "note" }, noun));
}

/** Inside a run, the value at any one moment is unknown. */
function counterFacts({ values }: Extras, isAfter: boolean): Fact[] {
  const [last, lowest, highest] = values.map((value) => (Number.isInteger(value) ? count(value) : String(value)));
  if (values.length < 3) return values.length > 0 ? [["Value", last]] : [];
  return [["Value", isAfter || lowest === highest ? last : `between ${lowest} and ${highest}`], ["After them", last]];
}

function flowFacts({ pieces: { start }, flows }: Scene, piece: number, { note }: Extras): Fact[] {
  if (!note) return [];
  const points = flows.through(piece);
  const since = (other?: number): string =>
    (other === undefined ? "" : duration(Math.abs(start[piece] - start[other])));
  return [
    ["Point", `${Phase[note[2]].toLowerCase()}, ${points.indexOf(piece) + 1} of ${count(points.length)}`],
    ["Since the last", since(flows.previous.get(piece))], ["Until the next", since(flows.next.get(piece))],
  ];
}

function holderFacts(scene: Scene, piece: number): Fact[] {
  const holder = holderOf(scene, piece);
  if (!holder) return [["Held by", "no thread that the page knows of"]];
  return [
    ["Held by", whereRan(holder.thread) + (holder.hasOthers ? " for longest, and by others" : "")],
    ["Which was in", holder.scope === undefined ? "" : briefName(holder.scope)],
  ];
}

/** The piece as one call on a thread, if it is that. */
export function instanceOf({ pieces, lanes }: Scene, piece: number): Instance | undefined {
  const [kind, thread] = lanes.rowOf(piece).series;
  const isCall = (kind === Kind.Scopes || kind === Kind.Intervals) && !(pieces.flags[piece] & Flag.run);
  return isCall ? [thread, pieces.start[piece], pieces.end[piece] - pieces.start[piece]] : undefined;
}

/** `ns` is the moment that is pointed at. */
export function describePiece(scene: Scene, piece: number, ns = -Infinity): Child[] {
  const { pieces } = scene;
  const row = scene.lanes.rowOf(piece);
  const [kind, owner] = row.series;
  const extras = pieces.extras(piece, kind === Kind.Counter);
  const { fields, events, note } = extras;
  const [name, file, line, level, category] = profile.looks[pieces.look[piece]];
  const flags = pieces.flags[piece];
  const length = pieces.end[piece] - pieces.start[piece];
  const isInstant = INSTANTS.includes(kind);
  const instance = instanceOf(scene, piece);
  const ranThroughout = profile.has_usage && !(flags & Flag.notAllCpu) && events === 1;
  const usage = !CALLS.includes(kind) ? undefined : ranThroughout ? [length] : note;
  const own: Fact[] = [
    ...counterFacts(extras, ns >= pieces.end[piece]),
    events > 1 ? ["Spread over", duration(length)] : ["Duration", isInstant ? "" : exactTime(length)],
    ["Busy", events > 1 && !isInstant ? duration(pieces.busyNs(row, piece, piece + 1)) : ""],
    [isInstant && events === 1 ? "At" : "Start", exactTime(pieces.start[piece])],
    ["Thread", kind < Kind.Ranges ? whereRan(owner) : ""],
    ...(kind === Kind.Flows ? flowFacts(scene, piece, extras) : []),
    ...(kind === Kind.Waits && events === 1 ? holderFacts(scene, piece) : []),
    ["Category", textOf(category)],
    ["Level", LEVELS.at(level) ?? ""],
    ["Source", textOf(file) && `${textOf(file)}:${line}`],
    ["Slow because", (instance && slowCallOf(name, instance)?.[5].at(0)) ?? ""],
  ];
  return [
    heading(scene, piece, kind, events),
    ...WARNINGS.map(([flag, text]) => (flags & flag) > 0 && element("p", { class: "warning" }, text)),
    facts("facts", own),
    fields.length > 0 && facts("facts fields", fields.map(([key, value]) => [key, String(value ?? "none") || '""'])),
    usage !== undefined && describeUsage(usage as Usage, length),
  ];
}
