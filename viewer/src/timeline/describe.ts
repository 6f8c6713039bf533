// One piece of the timeline in words, for the tooltip and the selection.
import { lookPaint } from "../colors";
import { Kind, profile, textOf } from "../data";
import { type Child, element, facts } from "../dom";
import { count, counted, duration, exactTime } from "../format";
import { nameTag } from "../name";
import { Flag } from "./pieces";
import type { Scene } from "./scene";

const LEVELS = ["", "trace", "debug", "info", "warn", "error"];
const NOUNS: Partial<Record<Kind, string>> = {
  [Kind.Marks]: "mark", [Kind.Waits]: "lock wait", [Kind.Holds]: "lock held", [Kind.Intervals]: "interval",
  [Kind.Ranges]: "range", [Kind.Spans]: "span", [Kind.Track]: "interval", [Kind.Counter]: "counter",
};
const WARNINGS: [number, string][] = [
  [Flag.open, "It never ended. The bar stops at its last sign of life."],
  [Flag.lost, "Its end was lost, so it is in no figure."],
  [Flag.clipped, "The page's window of time cuts it."],
  [Flag.failed, "The wait failed: it did not get the lock."],
];

function heading({ pieces }: Scene, piece: number, kind: Kind, events: number): HTMLElement {
  if (kind === Kind.Stalls) return element("h2", {}, "Lapse was writing the trace");
  const mostly = pieces.flags[piece] & Flag.mixed ? ", mostly" : " of";
  const noun = NOUNS[kind];
  return element("h2", {},
    events > 1 && `${counted(events, "short event")}${mostly} `,
    nameTag(pieces.nameOf(piece), lookPaint(pieces.look[piece])),
    noun !== undefined && element("span", { class: "note" }, noun));
}

export function describePiece(scene: Scene, piece: number): Child[] {
  const { pieces } = scene;
  const row = scene.lanes.rowOf(piece);
  const [kind] = row.series;
  const { fields, events, values } = pieces.extras(piece, kind === Kind.Counter);
  const [, file, line, level, category] = profile.looks[pieces.look[piece]];
  const length = pieces.end[piece] - pieces.start[piece];
  const isInstant = kind === Kind.Marks || kind === Kind.Counter;
  const own: [string, string][] = [
    ...values.map((value, index): [string, string] =>
      [["Value", "Lowest", "Highest"][index], Number.isInteger(value) ? count(value) : String(value)]),
    events > 1 ? ["Spread over", duration(length)] : ["Duration", isInstant ? "" : exactTime(length)],
    ["Busy", events > 1 && !isInstant ? duration(pieces.busyNs(row, piece, piece + 1)) : ""],
    [isInstant ? "At" : "Start", exactTime(pieces.start[piece])],
    ["Category", textOf(category)],
    ["Level", LEVELS.at(level) ?? ""],
    ["Source", textOf(file) && `${textOf(file)}:${line}`],
  ];
  return [
    heading(scene, piece, kind, events),
    ...WARNINGS.map(([flag, text]) => (pieces.flags[piece] & flag) > 0 && element("p", { class: "warning" }, text)),
    facts("facts", own),
    fields.length > 0 && facts("facts fields", fields.map(([key, value]) => [key, value || '""'])),
  ];
}
