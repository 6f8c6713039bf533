// W, A, S and D: a tap takes one step, and holding a key moves smoothly.
import { type TimeWindow } from "./window";

const TAP_MS = 90;
const ZOOM_PER_MS = 0.0035;
const PAN_PIXELS_PER_MS = 1.1;
/** By where the key lies, whatever the keyboard's layout. */
const MOVES: Partial<Record<string, [zoom: number, pan: number]>> = {
  KeyW: [-1, 0], KeyS: [1, 0], KeyA: [0, -1], KeyD: [0, 1],
};

export class Flight {
  /** For each key that is down, the time up to which it has been acted on. */
  private readonly held = new Map<string, number>();
  private frame = 0;

  constructor(private readonly window: TimeWindow, private readonly anchorX: () => number | undefined) {
    addEventListener("keyup", ({ code }) => this.held.delete(code));
    addEventListener("blur", () => this.held.clear());
  }

  press({ code }: KeyboardEvent): boolean {
    if (!MOVES[code]) return false;
    if (!this.held.has(code)) {
      this.held.set(code, performance.now() + TAP_MS);
      this.move(code, TAP_MS);
      this.fly();
    }
    return true;
  }

  private move(code: string, ms: number): void {
    const { window } = this;
    const [zoom, pan] = MOVES[code] ?? [0, 0];
    if (zoom) window.zoom(Math.exp(zoom * ms * ZOOM_PER_MS), this.anchorX() ?? window.gutter + window.pixels / 2);
    else window.pan(pan * ms * PAN_PIXELS_PER_MS);
  }

  private fly(): void {
    const now = performance.now();
    for (const [code, done] of this.held) {
      if (now <= done) continue;
      this.move(code, Math.min(now - done, TAP_MS));
      this.held.set(code, now);
    }
    cancelAnimationFrame(this.frame);
    if (this.held.size > 0) this.frame = requestAnimationFrame(() => this.fly());
  }
}
