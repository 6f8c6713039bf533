// What leads from one piece to another: the arrows of flows, and the line from a lock wait to its holder.
import { Kind } from "../data";
import { theme } from "../theme";
import type { PlacedRow } from "./lanes";
import { Flag, nearest, seek } from "./pieces";
import { type Scene, screenY } from "./scene";

/** With more points than this in sight, only the selected flow has arrows. */
const MOST_ARROWS = 60;
const ARROWHEAD = 7;

export interface Holder {
  thread: number;
  /** A moment of the wait at which it held the lock. */
  time: number;
  /** The name of the scope that it was in. */
  scope?: number;
  hasOthers: boolean;
  /** Its hold, if the page has that. */
  piece?: number;
}

/** Who held the lock for the longest part of a wait. */
export function holderOf({ pieces, lanes }: Scene, wait: number): Holder | undefined {
  const note = wait >= 0 && lanes.rowOf(wait).series[0] === Kind.Waits ? pieces.extras(wait).note : undefined;
  if (!note) return undefined;
  const [thread, offset, scope, hasOthers] = note;
  const time = pieces.start[wait] + offset;
  const holds = pieces.rows.filter(({ series }) => series[0] === Kind.Holds && series[1] === thread)
    .map((row) => nearest(pieces, row, time)).filter((hold) => pieces.start[hold] <= time && time <= pieces.end[hold]);
  const piece = holds.find((hold) => pieces.nameOf(hold) === pieces.nameOf(wait)) ??
    holds.find((hold) => pieces.flags[hold] & Flag.run);
  return { thread, time, scope: scope ? scope - 1 : undefined, hasOthers: hasOthers > 0, piece };
}

/** The piece itself if it is a flow's point; or the first such point inside a scope. */
export function flowPointOf({ pieces, lanes, flows }: Scene, piece: number): number | undefined {
  if (piece < 0) return undefined;
  const [kind, thread] = lanes.rowOf(piece).series;
  if (kind !== Kind.Scopes) return kind === Kind.Flows ? piece : undefined;
  for (const row of flows.rows.filter(({ series }) => series[1] === thread)) {
    const point = seek(pieces.start, pieces.start[piece], row.first, row.limit);
    if (point < row.limit && pieces.start[point] <= pieces.end[piece]) return point;
  }
  return undefined;
}

type End = [piece: number, ns: number];

function drawArrow(scene: Scene, from: End, to: End): void {
  const { surface: { context }, window, lanes } = scene;
  // Canvases drop lines with huge coordinates, which a deep zoom would give.
  const [[x, y], [tipX, tipY]] = [from, to].map(([piece, ns]) =>
    [Math.max(-1e5, Math.min(window.xOf(ns), 1e5)), screenY(scene, lanes.middleOf(lanes.rowOf(piece)))]);
  const angle = Math.atan2(tipY - y, tipX - x);
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(tipX, tipY);
  context.stroke();
  context.beginPath();
  context.moveTo(tipX, tipY);
  for (const side of [-0.45, 0.45]) {
    context.lineTo(tipX - ARROWHEAD * Math.cos(angle + side), tipY - ARROWHEAD * Math.sin(angle + side));
  }
  context.fill();
}

/** The points in sight, or none if they are too many. */
function visiblePoints({ pieces, window }: Scene, rows: PlacedRow[]): number[] {
  const points: number[] = [];
  for (const { row } of rows.filter((placed) => placed.row.series[0] === Kind.Flows)) {
    let point = seek(pieces.start, window.from, row.first, row.limit);
    for (; point < row.limit && pieces.start[point] <= window.to; point++) {
      if (points.push(point) > MOST_ARROWS) return [];
    }
  }
  return points;
}

export function drawLinks(scene: Scene, rows: PlacedRow[]): void {
  const { surface, window, pieces: { start }, flows, selected } = scene;
  const { context } = surface;
  const drawFrom = (points: Iterable<number | undefined>, color: string, width: number): void => {
    Object.assign(context, { strokeStyle: color, fillStyle: color, lineWidth: width });
    for (const point of points) {
      const next = flows.next.get(point ?? -1);
      if (point === undefined || next === undefined || start[next] < window.from || start[point] > window.to) continue;
      drawArrow(scene, [point, start[point]], [next, start[next]]);
    }
  };
  context.save();
  context.beginPath();
  context.rect(window.gutter, 0, surface.width, surface.height);
  context.clip();
  const inSight = visiblePoints(scene, rows).flatMap((point) => [flows.previous.get(point), point]);
  drawFrom(new Set(inSight), theme.muted, 0.75);
  const point = flowPointOf(scene, selected);
  drawFrom(point === undefined ? [] : flows.through(point), theme.accent, 2);
  const holder = holderOf(scene, selected);
  if (holder?.piece !== undefined) {
    const { end } = scene.pieces;
    const from = Math.max(start[selected], start[holder.piece], window.from);
    const to = Math.min(end[selected], end[holder.piece], window.to);
    const time = from <= to ? (from + to) / 2 : holder.time;
    Object.assign(context, { strokeStyle: theme.danger, fillStyle: theme.danger });
    drawArrow(scene, [selected, time], [holder.piece, time]);
  }
  context.restore();
}
