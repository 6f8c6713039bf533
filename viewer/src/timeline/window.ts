// The part of the trace's time that is on screen, and its scale.
import { profile } from "../data";
import { leaveTrail } from "../fragment";

export const USUAL_GUTTER = 196;
/** Zooms and pans that follow one another within this time are one step for the Back button. */
const GESTURE_MS = 600;
const RIGHT_MARGIN = 10;
const SHORTEST_NS = 10;

export type Interval = [from: number, to: number];

export const WHOLE: Interval = [profile.from_ns, Math.max(profile.to_ns, profile.from_ns + SHORTEST_NS)];

export class TimeWindow {
  from = WHOLE[0];
  to = WHOLE[1];
  /** The width of the lanes' titles, at the left. */
  gutter = USUAL_GUTTER;
  private movedAt = -Infinity;

  constructor(private readonly canvas: { width: number }, private readonly changed: () => void) {}

  get length(): number {
    return this.to - this.from;
  }

  get pixels(): number {
    return Math.max(this.canvas.width - this.gutter - RIGHT_MARGIN, 1);
  }

  get nsPerPixel(): number {
    return this.length / this.pixels;
  }

  xOf(ns: number): number {
    return this.gutter + (ns - this.from) / this.nsPerPixel;
  }

  timeAt(x: number): number {
    return this.from + (x - this.gutter) * this.nsPerPixel;
  }

  /** Moves as near to the interval as the trace allows. */
  set([from, to]: Interval): void {
    const length = this.allowed(to - from);
    this.from = Math.max(WHOLE[0], Math.min((from + to - length) / 2, WHOLE[1] - length));
    this.to = this.from + length;
    this.changed();
  }

  /** The same, as a step that Back undoes. */
  jump(interval: Interval): void {
    leaveTrail();
    this.movedAt = -Infinity;
    this.set(interval);
  }

  /** The same, as a part of one gesture. */
  glide(interval: Interval): void {
    if (performance.now() - this.movedAt > GESTURE_MS) leaveTrail();
    this.movedAt = performance.now();
    this.set(interval);
  }

  /** Shows the interval with room on each side. */
  frame([from, to]: Interval): void {
    const margin = to > from ? (to - from) / 2 : this.length / 2;
    this.jump([from - margin, to + margin]);
  }

  pan(pixels: number): void {
    const ns = pixels * this.nsPerPixel;
    this.glide([this.from + ns, this.to + ns]);
  }

  /** The time at `x` stays there. A factor below 1 zooms in. */
  zoom(factor: number, x: number): void {
    const fraction = Math.max(0, Math.min(1, (x - this.gutter) / this.pixels));
    const length = this.allowed(this.length * factor);
    const from = this.from + (this.length - length) * fraction;
    this.glide([from, from + length]);
  }

  private allowed(length: number): number {
    const resolvable = Math.max(-WHOLE[0], WHOLE[1]) * 1e-14;
    return Math.max(SHORTEST_NS, resolvable, Math.min(length, WHOLE[1] - WHOLE[0]));
  }
}
