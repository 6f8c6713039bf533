// The mouse on the timeline: hovering, choosing, folding, measuring, panning and zooming.
import { Kind } from "../data";
import { element } from "../dom";
import { hideTooltip, showTooltip } from "../tooltip";
import { describePiece } from "./describe";
import { type Lane, ROW, STRIP } from "./lanes";
import { nearest, seek } from "./pieces";
import { overviewTime } from "./ruler";
import { HEAD, OVERVIEW, type Scene } from "./scene";
import { describeStrip } from "./strip";
import { type Interval, WHOLE } from "./window";

export interface Actions {
  select(piece: number): void;
  measure(interval?: Interval): void;
  /** After a lane was folded or opened. */
  rearrange(): void;
}

const DRAG_PIXELS = 4;
const REACH_PIXELS = 5;
const ZOOM_PER_WHEEL_PIXEL = 0.003;

function ordered(a: number, b: number): Interval {
  return a < b ? [a, b] : [b, a];
}

export class Pointer {
  /** Where the pointer is on the canvas, if it is there. Keys zoom around it. */
  x?: number;
  private pressed?: PointerEvent;
  private drag?: (event: PointerEvent) => void;

  constructor(private readonly scene: Scene, private readonly actions: Actions) {
    const { canvas } = scene.surface;
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button > 1) return;
      this.pressed = event;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => {
      if (this.pressed && !this.drag) this.click(event);
    });
    canvas.addEventListener("lostpointercapture", () => (this.pressed = this.drag = undefined));
    canvas.addEventListener("pointerleave", () => (this.x = undefined));
    canvas.addEventListener("dblclick", (event) => {
      const piece = this.pieceAt(event);
      if (piece >= 0) scene.window.frame([scene.pieces.start[piece], scene.pieces.end[piece]]);
    });
  }

  /** The wheel scrolls the lanes. It zooms with Ctrl, over the ruler, and when there is nothing to scroll. */
  private wheel(event: WheelEvent): void {
    const { window, surface } = this.scene;
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? ROW : 1));
    const isPinch = event.ctrlKey || event.metaKey;
    if (!isPinch && (event.shiftKey || Math.abs(dx) > Math.abs(dy))) window.pan(dx || dy);
    else if (isPinch || event.offsetY < HEAD || !surface.scrolls) {
      window.zoom(Math.exp(dy * ZOOM_PER_WHEEL_PIXEL * (Math.abs(dy) < 20 ? 3 : 1)), event.offsetX);
    } else return;
    event.preventDefault();
    hideTooltip();
  }

  private move(event: PointerEvent): void {
    const { pressed } = this;
    this.x = event.offsetX;
    if (!pressed) {
      this.hover(event);
      return;
    }
    hideTooltip();
    if (Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) >= DRAG_PIXELS) {
      this.drag ??= this.startDrag(pressed);
    }
    this.drag?.(event);
  }

  private startDrag(pressed: PointerEvent): (event: PointerEvent) => void {
    const { window, surface } = this.scene;
    const { from, to, nsPerPixel } = window;
    const { offsetX, offsetY } = pressed;
    if (offsetY < OVERVIEW) {
      const grabbed = overviewTime(window, offsetX);
      const isOnWindow = grabbed >= from && grabbed <= to && to - from < WHOLE[1] - WHOLE[0];
      return (event) => {
        const time = overviewTime(window, event.offsetX);
        window.glide(isOnWindow ? [from + time - grabbed, to + time - grabbed] : ordered(grabbed, time));
      };
    }
    if (pressed.shiftKey || pressed.button === 1 || pressed.pointerType === "touch" || offsetX < window.gutter) {
      const { top } = surface;
      return (event) => {
        const ns = (pressed.clientX - event.clientX) * nsPerPixel;
        window.glide([from + ns, to + ns]);
        surface.root.scrollTop = top + pressed.clientY - event.clientY;
      };
    }
    const timeAt = (x: number): number => Math.round(Math.max(WHOLE[0], Math.min(window.timeAt(x), WHOLE[1])));
    const anchor = timeAt(offsetX);
    this.actions.select(-1);
    return (event) => this.actions.measure(ordered(anchor, timeAt(event.offsetX)));
  }

  private click(event: PointerEvent): void {
    const { window, lanes } = this.scene;
    const lane = this.controlAt(event);
    if (event.offsetY < OVERVIEW) {
      const middle = overviewTime(window, event.offsetX);
      window.jump([middle - window.length / 2, middle + window.length / 2]);
    } else if (lane) {
      if (event.offsetX >= window.gutter && lanes.hiddenRows(lane)) lane.showsAll = true;
      else lane.isFolded = !lane.isFolded;
      this.actions.rearrange();
    } else {
      this.actions.measure(undefined);
      this.actions.select(this.pieceAt(event));
    }
  }

  private hover(event: PointerEvent): void {
    const { scene } = this;
    const { window, lanes } = scene;
    const [piece, lane, time] = [this.pieceAt(event), this.controlAt(event), window.timeAt(event.offsetX)];
    const under = lanes.laneAt(this.heightOf(event));
    const isOnStrip = under?.usage.length && this.heightOf(event) < under.top + STRIP + 4;
    scene.surface.canvas.style.cursor = event.offsetY < HEAD ? "ew-resize" : lane || piece >= 0 ? "pointer" : "";
    if (piece >= 0) showTooltip(event, ...describePiece(scene, piece, time));
    else if (lane && event.offsetX < window.gutter) {
      showTooltip(event, element("h2", {}, lane.title.join("")), lane.note);
    } else if (isOnStrip) showTooltip(event, ...describeStrip(scene, under, time));
    else hideTooltip();
  }

  private heightOf({ offsetY }: MouseEvent): number {
    return offsetY < HEAD ? -1 : offsetY - HEAD + this.scene.surface.top;
  }

  /** The lane whose title, or whose offer of more rows, is there. */
  private controlAt(event: MouseEvent): Lane | undefined {
    const { lanes, window } = this.scene;
    const y = this.heightOf(event);
    const lane = lanes.laneAt(y);
    if (!lane) return undefined;
    const isOnOffer = lanes.hiddenRows(lane) > 0 && y > lane.top + lane.height - ROW - 5;
    return event.offsetX < window.gutter || !lane.heading || isOnOffer ? lane : undefined;
  }

  private pieceAt(event: MouseEvent): number {
    const { pieces, lanes, window } = this.scene;
    const row = event.offsetX >= window.gutter ? lanes.rowAt(this.heightOf(event))?.row : undefined;
    if (!row) return -1;
    const time = window.timeAt(event.offsetX);
    if (row.series[0] === Kind.Counter) {
      const next = seek(pieces.start, time, row.first, row.limit);
      return next > row.first ? next - 1 : -1;
    }
    const piece = nearest(pieces, row, time);
    const distance = Math.max(pieces.start[piece] - time, time - pieces.end[piece]);
    return distance <= REACH_PIXELS * window.nsPerPixel ? piece : -1;
  }
}
