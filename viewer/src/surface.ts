// A canvas the size of its place on screen, in front of content of any height that scrolls the browser's own way.
import type { ShownName } from "./data";
import { element } from "./dom";
import { onThemeChange, theme } from "./theme";
import { hideTooltip } from "./tooltip";

const LABEL_PX = 11.5;
const characterWidths = new Map<string, number>();

export class Surface {
  readonly canvas = element("canvas");
  readonly context = this.canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
  readonly root: HTMLElement;
  width = 0;
  height = 0;
  private readonly content = element("div", {}, this.canvas);
  private isDue = false;

  constructor(description: string, private readonly draw: () => void) {
    const attributes = { class: "surface", tabindex: "0", role: "application", "aria-label": description };
    this.root = element("div", attributes, this.content);
    this.root.addEventListener("scroll", () => this.redraw());
    this.canvas.addEventListener("pointerleave", hideTooltip);
    new ResizeObserver(() => this.paint()).observe(this.root);
    onThemeChange(() => this.redraw());
  }

  get top(): number {
    return this.root.scrollTop;
  }

  get scrolls(): boolean {
    return this.root.scrollHeight > this.root.clientHeight;
  }

  setContentHeight(height: number): void {
    this.content.style.height = `${height}px`;
    this.redraw();
  }

  /** Scrolls, if it must, until that part of the content is in sight. `covered` is hidden at the top. */
  reveal(top: number, height: number, covered = 0): void {
    const visible = this.root.clientHeight;
    if (top < this.top + covered || top + height > this.top + visible) this.root.scrollTop = top - visible / 2;
  }

  /** Draws before the next frame, once however often it is asked. */
  redraw(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.paint();
    });
  }

  box(color: string, x: number, y: number, width: number, height: number): void {
    this.context.fillStyle = color;
    this.context.fillRect(x, y, width, height);
  }

  outline(color: string, x: number, y: number, width: number, height: number): void {
    this.context.strokeStyle = color;
    this.context.lineWidth = 2;
    this.context.strokeRect(x, y, width, height);
  }

  setWeight(weight: "normal" | "bold"): void {
    this.context.font = `${weight} ${LABEL_PX}px ${theme.font}`;
  }

  /** Writes as much of the text as fits in `room`, centred on `y`. Returns the width that it took. */
  label(text: string, color: string, x: number, y: number, room = Infinity): number {
    const ellipsis = this.widthOf("…");
    let width = 0;
    let fitting = 0;
    for (const character of text) {
      width += this.widthOf(character);
      if (width > room) break;
      if (width + ellipsis <= room) fitting += character.length;
    }
    if (width > room && fitting < 2) return room;
    this.context.fillStyle = color;
    this.context.fillText(width > room ? `${text.slice(0, fitting)}…` : text, x, y + 0.5, room < 1e6 ? room : 1e6);
    return Math.min(width, room);
  }

  /**
   * The same for a name. A C++ one keeps its function, and as much as fits of the end of what is before that. Another
   * loses its middle, since names of one family differ at either end.
   */
  name([before, main, after]: ShownName, color: string, x: number, y: number, room: number): number {
    if (before === "") return this.label(this.withoutMiddle(main, room), color, x, y, room);
    const characters = Array.from(before);
    let spare = room;
    for (const character of `…${main}${after && "…"}`) spare -= this.widthOf(character);
    if (spare < 0) return this.label(main, color, x, y, room);
    let first = characters.length;
    while (first > 0 && (spare -= this.widthOf(characters[first - 1])) > 0) first--;
    return this.label(`${first > 0 ? "…" : ""}${characters.slice(first).join("")}${main}${after}`, color, x, y, room);
  }

  textWidth(text: string): number {
    return this.context.measureText(text).width;
  }

  private withoutMiddle(text: string, room: number): string {
    const characters = Array.from(text);
    let [head, tail, spare] = [0, characters.length, room];
    while (head < tail) {
      const isHeadsTurn = head <= characters.length - tail;
      spare -= this.widthOf(characters[isHeadsTurn ? head++ : --tail]);
      if (spare < 0) return head < 5 ? text : `${characters.slice(0, head - 1).join("")}…${
        characters.slice(tail + 2).join("")}`;
    }
    return text;
  }

  private widthOf(character: string): number {
    let width = characterWidths.get(character);
    if (width === undefined) characterWidths.set(character, (width = this.textWidth(character)));
    return width;
  }

  private paint(): void {
    const { canvas, context, root } = this;
    if (!root.clientWidth) return;
    this.width = root.clientWidth;
    this.height = root.clientHeight;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${this.width}px`, height: `${this.height}px` });
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.textBaseline = "middle";
    context.imageSmoothingEnabled = false;
    this.setWeight("normal");
    this.box(theme.paper, 0, 0, this.width, this.height);
    this.draw();
  }
}
