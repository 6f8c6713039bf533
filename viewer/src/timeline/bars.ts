// Draws rows of scopes, ranges and the like, in time that follows the pixels and not the events.
//
// Each row is worked out as one line of pixels, and then stretched to its height. Events narrower than a pixel share
// it, and it is as opaque as they are busy.
import { lookPaint, type Paint, paintOf } from "../colors";
import { Kind, shownName } from "../data";
import { element } from "../dom";
import { counted, duration } from "../format";
import { theme } from "../theme";
import type { PlacedRow } from "./lanes";
import { Flag, type Row, seek } from "./pieces";
import { type Scene, screenY } from "./scene";

/** A piece that is wide enough for a label, or that never ended. */
interface Notable {
  piece: number;
  placed: PlacedRow;
  paint?: Paint;
}

const NARROW_PIXELS = 2;
const LABEL_WIDTH = 30;
const PREFIX_WIDTH = 120;
const FAINTEST = 0.3;
const UNMATCHED_ALPHA = 40;
const PREFIXES: Partial<Record<Kind, string>> = { [Kind.Waits]: "waiting for ", [Kind.Holds]: "holding " };

const lines = element("canvas");
let image = new ImageData(1, 1);

function alphaOf(busyNs: number, lengthNs: number): number {
  return Math.round(255 * (FAINTEST + (1 - FAINTEST) * Math.min(1, busyNs / (lengthNs || 1))));
}

function rowPaint({ series: [kind] }: Row): Paint | undefined {
  return kind === Kind.Waits ? paintOf(theme.waiting) : kind === Kind.Stalls ? paintOf(theme.muted) : undefined;
}

function scan(scene: Scene, placed: PlacedRow, line: Uint32Array, notables: Notable[]): void {
  const { pieces, matches, window: { from, to, length } } = scene;
  const { start, end, look, flags } = pieces;
  const { row } = placed;
  const nsPerPixel = length / line.length;
  const narrowNs = NARROW_PIXELS * nsPerPixel;
  const labelNs = LABEL_WIDTH * scene.window.nsPerPixel;
  const fixedPaint = rowPaint(row);
  let piece = seek(end, from, row.first, row.limit);
  while (piece < row.limit && start[piece] <= to) {
    const left = Math.max(0, Math.min(Math.floor((start[piece] - from) / nsPerPixel), line.length - 1));
    const isNarrow = end[piece] - start[piece] < narrowNs;
    let limit = piece + 1;
    if (isNarrow) {
      limit = seek(start, from + (left + 1) * nsPerPixel, limit, row.limit);
      if (end[limit - 1] - start[limit - 1] >= narrowNs) limit--;
    }
    let right = Math.max(left + 1, Math.min(Math.floor((end[limit - 1] - from) / nsPerPixel), line.length));
    const shown = matches ? matches.firstIn(piece, limit) : (piece + limit) >> 1;
    const paint = fixedPaint ?? lookPaint(look[shown < 0 ? piece : shown]);
    let alpha = 255;
    if (matches) alpha = shown < 0 ? UNMATCHED_ALPHA : 255;
    else if (isNarrow) alpha = alphaOf(pieces.busyNs(row, piece, limit), (right - left) * nsPerPixel);
    else if (flags[piece] & Flag.run) alpha = alphaOf(pieces.busyNs(row, piece, limit), end[piece] - start[piece]);
    if (right - left > 3 && !(flags[piece] & Flag.run)) right--; // a gap, to tell neighbours of one colour apart
    line.fill(paint.pixel | (alpha << 24), left, right);
    if (end[piece] - start[piece] >= labelNs || flags[limit - 1] & Flag.open) {
      notables.push({ piece: limit - 1, placed, paint: alpha > 200 ? paint : undefined });
    }
    piece = limit;
  }
}

/** Marks a scope that never ended with a red frame and a torn end, which do not depend on its colour. */
function markOpen({ surface }: Scene, left: number, right: number, y: number, height: number): void {
  const { context } = surface;
  const tip = Math.max(right, left + 3);
  surface.outline(theme.danger, left + 1, y + 1, tip - left - 2, height - 2);
  context.beginPath();
  context.moveTo(tip, y);
  context.lineTo(tip + 8, y + height / 2);
  context.lineTo(tip, y + height);
  context.fillStyle = theme.danger;
  context.fill();
}

function annotate(scene: Scene, { piece, placed, paint }: Notable): void {
  const { surface, pieces, window } = scene;
  const flags = pieces.flags[piece];
  const left = Math.max(window.xOf(pieces.start[piece]), window.gutter);
  const right = Math.min(window.xOf(pieces.end[piece]), window.gutter + window.pixels);
  const y = screenY(scene, placed.top);
  if (flags & Flag.open) markOpen(scene, left, right, y, placed.height - 1);
  if (right - left < LABEL_WIDTH || placed.row.series[0] === Kind.Stalls) return;
  const prefix = right - left > PREFIX_WIDTH && PREFIXES[placed.row.series[0]];
  const name = shownName(pieces.nameOf(piece));
  const text: typeof name = flags & Flag.run ? ["", counted(pieces.extras(piece).events, "short event"), ""]
    : prefix && !name[0] ? ["", prefix + name[1], ""] : name;
  const ink = paint?.ink ?? (scene.matches ? theme.muted : theme.text);
  const middle = y + (placed.height - 1) / 2;
  const taken = surface.name(text, ink, left + 4, middle, right - left - 8);
  if (right - left - taken < 96 || flags & Flag.run) return;
  const note = flags & Flag.open ? "never ended" : duration(pieces.end[piece] - pieces.start[piece]);
  surface.label(note, ink, right - 6 - surface.textWidth(note), middle);
}

export function drawBars(scene: Scene, rows: PlacedRow[]): void {
  const { surface, window } = scene;
  const width = Math.ceil(window.pixels * Math.min(devicePixelRatio, 2));
  if (image.width !== width || image.height < rows.length) {
    image = new ImageData(width, rows.length + 1);
    Object.assign(lines, { width, height: image.height });
  }
  const pixels = new Uint32Array(image.data.buffer).fill(0);
  const notables: Notable[] = [];
  rows.forEach((placed, index) => scan(scene, placed, pixels.subarray(index * width, (index + 1) * width), notables));
  lines.getContext("2d")?.putImageData(image, 0, 0);
  rows.forEach(({ top, height }, index) =>
    surface.context.drawImage(lines, 0, index, width, 1,
      window.gutter, screenY(scene, top), window.pixels, height - 1));
  for (const notable of notables) annotate(scene, notable);
}
