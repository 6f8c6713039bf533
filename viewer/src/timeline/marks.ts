// Draws a row of moments: marks, the points of flows, or samples.
import { lookPaint } from "../colors";
import { Kind, shownName } from "../data";
import { theme } from "../theme";
import type { PlacedRow } from "./lanes";
import { Flag, seek } from "./pieces";
import { type Scene, screenY } from "./scene";

const HALF_WIDTH = 4;
/** The corners of each kind's sign: pixels from its moment, and parts of its height. */
export const SHAPES: Partial<Record<Kind, [x: number, y: number][]>> = {
  [Kind.Marks]: [[0, 1], [-5, 0], [5, 0]],
  [Kind.Flows]: [[0, 0], [4, 0.5], [0, 1], [-4, 0.5]],
  [Kind.Samples]: [[-1, 0], [2, 0], [2, 1], [-1, 1]],
};

export function drawMarks(scene: Scene, { row, top, height }: PlacedRow): void {
  const { surface, pieces, window, matches } = scene;
  const { context } = surface;
  const y = screenY(scene, top);
  const shape = SHAPES[row.series[0]] ?? [];
  const edge = window.gutter + window.pixels;
  let piece = seek(pieces.end, window.from, row.first, row.limit);
  while (piece < row.limit && pieces.start[piece] <= window.to) {
    const x = Math.max(window.xOf(pieces.start[piece]), window.gutter);
    const limit = seek(pieces.start, window.timeAt(x + HALF_WIDTH), piece + 1, row.limit);
    const right = Math.min(window.xOf(pieces.end[limit - 1]), edge);
    const shown = matches ? matches.firstIn(piece, limit) : piece;
    const isAlone = limit === piece + 1 && !(pieces.flags[piece] & Flag.run);
    context.fillStyle = shown < 0 ? theme.line : lookPaint(pieces.look[shown]).fill;
    if (isAlone) {
      context.beginPath();
      for (const [across, down] of shape) context.lineTo(x + across, y + 2 + down * (height - 4));
      context.fill();
      const room = (limit < row.limit ? Math.min(window.xOf(pieces.start[limit]), edge) : edge) - x - 16;
      const isUnderArrow = scene.flows.next.get(piece) === limit;
      if (room > 40 && !isUnderArrow) {
        surface.name(shownName(pieces.nameOf(piece)), theme.muted, x + 8, y + height / 2 - 1, room);
      }
    } else {
      context.fillRect(x, y + 2, Math.max(right - x, HALF_WIDTH - 1), height - 6);
    }
    piece = limit;
  }
}
