// The strip along the top of a thread's lane: how much of each moment it ran, was blocked or was preempted.
import { Kind } from "../data";
import { type Child, element, facts } from "../dom";
import { duration, exactTime } from "../format";
import { theme } from "../theme";
import { type Lane, STRIP } from "./lanes";
import { nearest, type Pieces, type Row, seek } from "./pieces";
import { type Scene, screenY } from "./scene";

/** By `Kind`. */
const PARTS: [title: string, ink: keyof typeof theme][] =
  [["CPU", "cpu"], ["Blocked", "blocked"], ["Preempted", "preempted"]];
const COLUMN_PIXELS = 2;

/** How long the row had been busy by then. Within a piece, its busy time is spread evenly. */
function busyUntil(pieces: Pieces, row: Row, ns: number): number {
  const { start, end } = pieces;
  const piece = Math.min(seek(end, ns, row.first, row.limit), row.limit - 1);
  const remaining = Math.max(0, Math.min((end[piece] - ns) / (end[piece] - start[piece] || 1), 1));
  return pieces.busySoFar[piece] - remaining * pieces.busyNs(row, piece, piece + 1);
}

export function drawStrip(scene: Scene, lane: Lane): void {
  const { surface, pieces, window } = scene;
  const columns = Math.ceil(window.pixels / COLUMN_PIXELS);
  const step = window.length / columns;
  const xOf = (column: number): number => window.gutter + Math.min(column * COLUMN_PIXELS, window.pixels);
  const filled = new Float64Array(columns + 1);
  for (const row of lane.usage) {
    let before = busyUntil(pieces, row, window.from);
    let [first, top, bottom] = [0, 0, 0];
    for (let column = 0; column <= columns; column++) {
      const busy = busyUntil(pieces, row, window.from + (column + 1) * step);
      const ownTop = Math.round(filled[column]);
      const ownBottom = Math.round((filled[column] += (STRIP * (busy - before)) / step));
      before = busy;
      if (ownTop === top && ownBottom === bottom && column < columns) continue;
      if (bottom > top) {
        surface.box(theme[PARTS[row.series[0]][1]], xOf(first), screenY(scene, lane.top) + 2 + top,
          xOf(column) - xOf(first), bottom - top);
      }
      [first, top, bottom] = [column, ownTop, ownBottom];
    }
  }
}

/** Of the stretch between two readings that holds the time. */
export function describeStrip({ pieces }: Scene, lane: Lane, ns: number): Child[] {
  const { start, end } = pieces;
  const there = lane.usage.map((row) => nearest(pieces, row, ns))
    .filter((piece) => start[piece] <= ns && ns <= end[piece]);
  if (there.length === 0) return [element("h2", {}, "No reading of the CPU covers this moment")];
  const [from, to] = [Math.min(...there.map((piece) => start[piece])), Math.max(...there.map((piece) => end[piece]))];
  const parts = [Kind.Cpu, Kind.Blocked, Kind.Preempted].map((kind): [string, string] => {
    const busy = lane.usage.filter(({ series }) => series[0] === kind)
      .reduce((sum, row) => sum + busyUntil(pieces, row, to) - busyUntil(pieces, row, from), 0);
    return [PARTS[kind][0], busy >= 1 ? duration(Math.round(busy)) : ""];
  });
  return [element("h2", {}, `${duration(to - from)} from ${exactTime(from)}`), facts("facts", parts)];
}
