// Draws a counter as steps. A pixel that holds many samples shows their lowest and their highest.
import { lookPaint } from "../colors";
import { roughly } from "../format";
import { theme } from "../theme";
import type { PlacedRow } from "./lanes";
import { type Pieces, type Row, seek } from "./pieces";
import { type Scene, screenY } from "./scene";

const FAN_OUT = 16;

/** Finds the greatest of any stretch of values quickly. Those that are not finite count for nothing. */
class Peaks {
  private readonly above?: Peaks;

  constructor(private readonly values: Float64Array) {
    if (values.length <= FAN_OUT) return;
    const blocks = new Float64Array(Math.floor(values.length / FAN_OUT));
    this.above = new Peaks(blocks.map((_, block) => this.scan(block * FAN_OUT, (block + 1) * FAN_OUT)));
  }

  greatest(first: number, limit: number): number {
    const [firstBlock, limitBlock] = [Math.ceil(first / FAN_OUT), Math.floor(limit / FAN_OUT)];
    if (!this.above || firstBlock >= limitBlock) return this.scan(first, limit);
    return Math.max(this.scan(first, firstBlock * FAN_OUT), this.above.greatest(firstBlock, limitBlock),
      this.scan(limitBlock * FAN_OUT, limit));
  }

  private scan(first: number, limit: number): number {
    let most = -Infinity;
    for (let i = first; i < limit; i++) {
      if (this.values[i] > most && this.values[i] < Infinity) most = this.values[i];
    }
    return most;
  }
}

/** Indexed from the row's first piece. */
class Samples {
  readonly last: Float64Array;
  private readonly highs: Peaks;
  private readonly negatedLows: Peaks;

  constructor(pieces: Pieces, row: Row) {
    const [last, lows, highs] = [0, 1, 2].map(() => new Float64Array(row.limit - row.first));
    for (let i = 0; i < last.length; i++) {
      const { values } = pieces.extras(row.first + i, true);
      last[i] = values[0];
      lows[i] = -values[values.length > 1 ? 1 : 0];
      highs[i] = values[values.length - 1];
    }
    this.last = last;
    this.highs = new Peaks(highs);
    this.negatedLows = new Peaks(lows);
  }

  extent(first: number, limit: number): [low: number, high: number] {
    return [-this.negatedLows.greatest(first, limit), this.highs.greatest(first, limit)];
  }
}

const samplesByRow = new Map<Row, Samples>();

export function drawCounter(scene: Scene, { row, top, height, lane }: PlacedRow): void {
  const { surface, pieces, window } = scene;
  const { context } = surface;
  const samples = samplesByRow.get(row) ?? new Samples(pieces, row);
  samplesByRow.set(row, samples);
  const [least, most] = samples.extent(0, samples.last.length);
  const [floor, ceiling] = [Math.min(least, 0), Math.max(most, 0)];
  const bottom = screenY(scene, top) + height;
  const yOf = (value: number): number => bottom - 1 - ((value - floor) / (ceiling - floor || 1)) * (height - 2);
  const step = (left: number, right: number, low: number, high: number): void => {
    if (!(low <= high) || right <= left) return;
    context.globalAlpha = 0.35;
    context.fillRect(left, yOf(0), right - left, yOf(low) - yOf(0));
    context.globalAlpha = 1;
    context.fillRect(left, yOf(high) - 1, right - left, yOf(low) - yOf(high) + 2);
  };
  const edge = window.gutter + window.pixels;
  const xOf = (ns: number): number => Math.round(Math.max(window.gutter, Math.min(window.xOf(ns), edge)));
  context.fillStyle = lookPaint(pieces.look[row.first]).fill;
  let piece = Math.max(row.first, seek(pieces.start, window.from, row.first, row.limit) - 1);
  while (piece < row.limit && pieces.start[piece] <= window.to) {
    const left = xOf(pieces.start[piece]);
    const isCarriedIn = pieces.end[piece] < window.from;
    const limit = isCarriedIn ? piece + 1 : seek(pieces.start, window.timeAt(left + 1.5), piece + 1, row.limit);
    const next = limit < row.limit ? xOf(pieces.start[limit]) : edge;
    const right = isCarriedIn ? left : Math.max(xOf(pieces.end[limit - 1]), Math.min(left + 2, next));
    const last = samples.last[limit - 1 - row.first];
    step(left, right, ...samples.extent(piece - row.first, limit - row.first));
    step(right, next, last, last);
    piece = limit;
  }
  if (!lane.isFolded && least <= most) {
    surface.label(`${roughly(least)} to ${roughly(most)}`, theme.muted, 26, bottom - 12, window.gutter - 34);
  }
}
