// A name's durations over the run, as a frame-time graph with a budget.
import { greatestIndex, leastIndex, sort } from "d3-array";
import { namePaint } from "../colors";
import { type ChartPoint, type Figures, type Instance, slowCallOf, whereRan } from "../data";
import { type Child, element, facts } from "../dom";
import { count, counted, distinctDurations, duration, parseDuration } from "../format";
import { recall, remember } from "../fragment";
import type { Jumps } from "../panel";
import { hideTooltip, showTooltip } from "../tooltip";

const SVG = "http://www.w3.org/2000/svg";
/** A click goes to the tallest bar within this many pixels, since a spike is hard to hit. */
const REACH_PIXELS = 4;
const LEAST_HEIGHT = 0.015;

class Chart {
  readonly root: HTMLElement;
  private readonly picture = document.createElementNS(SVG, "svg");
  private readonly plot =
    element("div", { class: "plot", tabindex: "0", role: "application",
      "aria-label": "Durations over the run. Left and right choose a call, and Enter opens it." });
  private readonly line = element("span", { class: "budget" });
  private readonly cursor = element("span", { class: "cursor", hidden: "" });
  private readonly ceiling = element("span", { class: "ceiling" });
  private readonly budget =
    element("input", { placeholder: "16.7ms", "aria-label": "Budget", spellcheck: "false", value: recall("budget") });
  private readonly verdict = element("output");
  private readonly points: ChartPoint[];
  private readonly isEveryCall: boolean;
  private chosen: number;

  constructor(private readonly figures: Figures, points: ChartPoint[], private readonly jumps: Jumps) {
    const { plot, budget, picture } = this;
    this.points = sort(points, ([, start]) => start);
    this.isEveryCall = points.length === figures[1];
    this.chosen = greatestIndex(this.points, ([, , length]) => length) ?? 0;
    picture.setAttribute("viewBox", "0 0 1 1");
    picture.setAttribute("preserveAspectRatio", "none");
    plot.append(picture, this.line, this.cursor, this.ceiling);
    const [from, to] = distinctDurations([this.points[0][1], this.points[points.length - 1][1]]);
    const note = this.isEveryCall ? "" : "the longest call of each stretch";
    this.root = element("section", { id: "chart" },
      element("h3", {}, "Over the run", element("label", {}, this.verdict, "Budget", budget)), plot,
      element("div", { class: "axis" }, ...[from, note, to].map((text) => element("span", {}, text))));
    budget.addEventListener("input", () => {
      remember({ budget: budget.value });
      this.draw();
    });
    this.listen();
    this.draw();
  }

  private listen(): void {
    const { plot } = this;
    plot.addEventListener("pointermove", (event) => showTooltip(event, ...this.describe(this.indexAt(event))));
    plot.addEventListener("pointerleave", hideTooltip);
    plot.addEventListener("click", (event) => this.open(this.indexAt(event)));
    plot.addEventListener("focus", () => this.choose(this.chosen));
    plot.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.open(this.chosen);
      else if (event.key === "ArrowLeft") this.choose(Math.max(this.chosen - 1, 0));
      else if (event.key === "ArrowRight") this.choose(Math.min(this.chosen + 1, this.points.length - 1));
      else return;
      event.preventDefault();
    });
  }

  /** From 0 to 1, with room at the sides. */
  private placeOf([, start]: ChartPoint): number {
    const [first, last] = [this.points[0][1], this.points[this.points.length - 1][1]];
    return 0.01 + (0.98 * (start - first)) / (last - first || 1);
  }

  private indexAt({ clientX }: MouseEvent): number {
    const { left, width } = this.plot.getBoundingClientRect();
    return leastIndex(this.points, (point) => {
      const distance = Math.abs(left + this.placeOf(point) * width - clientX);
      return distance <= REACH_PIXELS ? -point[2] : distance;
    }) ?? 0;
  }

  private choose(index: number): void {
    this.chosen = index;
    this.cursor.hidden = false;
    this.cursor.style.left = `${100 * this.placeOf(this.points[index])}%`;
    this.cursor.textContent = duration(this.points[index][2]);
  }

  private open(index: number): void {
    hideTooltip();
    this.jumps.toComparison(this.figures[0], this.points[index].slice(0, 3) as Instance);
  }

  private describe(index: number): Child[] {
    const [thread, start, length, calls, mean = 0] = this.points[index];
    return [element("h2", {}, duration(length)), facts("facts", [
      ["At", duration(start)], ["Thread", whereRan(thread)],
      ["Longest of", calls ? `${count(calls)} calls, with a mean of ${duration(mean)}` : ""],
      ["Why", slowCallOf(this.figures[0], this.points[index])?.[5].at(0) ?? ""],
    ])];
  }

  private draw(): void {
    const { points } = this;
    const [name, , , , , , , , , , longest] = this.figures;
    const budget = parseDuration(this.budget.value);
    const top = Math.max(longest, budget ?? 0, 1);
    const over = points.filter(([, , length]) => length > (budget ?? Infinity));
    const heightOf = ([, , length]: ChartPoint): number => Math.max(length / top, LEAST_HEIGHT);
    const bars = (some: ChartPoint[], color: string): Element => {
      const path = document.createElementNS(SVG, "path");
      path.setAttribute("d", some.map((point) => `M${this.placeOf(point)} 1V${1 - heightOf(point)}`).join(""));
      path.style.stroke = color;
      path.style.strokeWidth = `${Math.max(1.5, Math.min(200 / points.length, 7))}px`;
      return path;
    };
    this.picture.replaceChildren(bars(points, namePaint(name).fill), bars(over, "var(--danger)"));
    this.ceiling.textContent = duration(top);
    this.line.hidden = budget === undefined;
    this.line.style.bottom = `${(100 * (budget ?? 0)) / top}%`;
    const isExact = over.every(([, , , calls]) => !calls);
    this.verdict.value = budget === undefined ? ""
      : `${isExact ? "" : "at least "}${counted(over.length, "call")} over`;
  }
}

export function durationChart(figures: Figures, points: ChartPoint[], jumps: Jumps): HTMLElement {
  return new Chart(figures, points, jumps).root;
}
