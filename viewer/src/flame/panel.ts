// The flame graph's tab.
import { namePaint } from "../colors";
import { namesMatching, profile, type ShownName, shownName } from "../data";
import { button, type Child, element, facts, fill, hints, searchBox } from "../dom";
import { count, duration, percent } from "../format";
import { recall, recallNumber, remember } from "../fragment";
import { nameTag } from "../name";
import type { Jumps, Panel } from "../panel";
import { Surface } from "../surface";
import { theme } from "../theme";
import { hideTooltip, showTooltip } from "../tooltip";
import { FlameGraph, ROOT } from "./graph";

const ROW = 24;
const MARGIN = 12;
const HINTS: [string, string][] = [
  ["Click", "zoom in"], ["Esc", "zoom out"], ["Arrows", "move"], ["Enter", "zoom"], ["/", "search"],
];

export class FlamePanel implements Panel {
  readonly root: HTMLElement;
  readonly search = searchBox("Highlight by name or domain", (highlight) => this.change({ highlight }));
  private readonly surface = new Surface("Flame graph. Arrows move, and Enter zooms.", () => this.draw());
  private readonly tally = element("output");
  private readonly notice = element("p", { class: "notice" });
  private readonly selection = element("div", { class: "selection", "aria-live": "polite" });
  private readonly directions = [
    button({ title: "Callers above what they call" }, () => this.change({ up: "", node: "" }), "Top-down"),
    button({ title: "Self time, above its callers" }, () => this.change({ up: 1, node: "" }), "Bottom-up"),
  ];
  private graph = new FlameGraph(profile.top_down);
  private matches?: boolean[];
  private zoomed = ROOT;
  private cursor = ROOT;

  constructor(private readonly jumps: Jumps) {
    this.root = element("div", { class: "column" },
      element("div", { class: "toolbar" }, element("div", { class: "choice" }, ...this.directions), this.search,
        this.tally),
      this.notice, this.surface.root, this.selection, hints(HINTS));
    this.surface.canvas.addEventListener("pointermove", (event) => {
      const node = this.nodeAt(event);
      this.surface.canvas.style.cursor = node === undefined ? "" : "pointer";
      if (node === undefined || node === ROOT) hideTooltip();
      else showTooltip(event, ...this.describe(node));
    });
    this.surface.canvas.addEventListener("click", (event) => {
      const node = this.nodeAt(event);
      if (node !== undefined) this.zoom(node);
    });
  }

  restore(): void {
    const isUp = recall("up") !== "";
    const flame = isUp ? profile.bottom_up : profile.top_down;
    const { nodes, is_whole: isWhole } = flame;
    if (flame !== this.graph.flame) this.graph = new FlameGraph(flame);
    this.directions.forEach((choice, index) => (choice.ariaPressed = String(index === Number(isUp))));
    this.notice.hidden = isWhole && nodes.length > 0;
    fill(this.notice, isWhole ? "No scope in this trace ended after any time, so there is no flame graph."
      : `This graph counts every event, and draws its ${count(nodes.length)} widest bars.`);
    this.surface.setContentHeight((this.graph.levels.length + 1) * ROW + 2 * MARGIN);
    const query = (this.search.value = recall("highlight"));
    this.matches = query ? namesMatching(query) : undefined;
    const matched = this.matches ? this.graph.timeIn(this.matches) : 0;
    this.tally.value = query ? `${duration(matched)} · ${percent(matched, flame.total_ns)} of all` : "";
    const node = recallNumber("node", ROOT);
    this.zoomed = node in nodes ? node : ROOT;
    this.moveTo(this.zoomed);
  }

  press({ key, target }: KeyboardEvent): boolean {
    const { graph, cursor } = this;
    if (key === "Escape") this.zoom(graph.parentOf(this.zoomed));
    else if (key === "Enter" && !(target instanceof HTMLButtonElement)) this.zoom(cursor);
    else if (key === "ArrowUp") this.moveTo(graph.parentOf(cursor));
    else if (key === "ArrowDown") this.moveTo(graph.heaviestChild(cursor) ?? cursor);
    else if (key === "ArrowLeft") this.moveTo(graph.beside(cursor, -1) ?? cursor);
    else if (key === "ArrowRight") this.moveTo(graph.beside(cursor, 1) ?? cursor);
    else return false;
    return true;
  }

  private change(changes: Record<string, string | number>): void {
    remember(changes);
    this.restore();
  }

  private zoom(node: number): void {
    hideTooltip();
    this.change({ node: node === ROOT ? "" : node });
  }

  private moveTo(node: number): void {
    const { graph } = this;
    const offset = graph.leftOf(node) - graph.leftOf(this.zoomed);
    if (offset >= graph.widthOf(this.zoomed) || offset + graph.widthOf(node) <= 0) {
      this.zoomed = graph.parentOf(node);
      remember({ node: this.zoomed });
    }
    this.cursor = node;
    this.selection.hidden = node === ROOT;
    if (node !== ROOT) {
      const showInSummary = (): void => this.jumps.toSummary(graph.nodes[node][1]);
      fill(this.selection, ...this.describe(node), button({ class: "link" }, showInSummary, "Show in the summary"));
    }
    this.surface.reveal(MARGIN + graph.rowOf(node) * ROW, ROW);
    this.surface.redraw();
  }

  private describe(node: number): Child[] {
    const { flame } = this.graph;
    const [, name, calls, total, self, open] = flame.nodes[node];
    const share = (ns: number): string => `${duration(ns)} · ${percent(ns, flame.total_ns)}`;
    const times: [string, string][] = flame === profile.bottom_up ? [["Self, on this path", share(total)]]
      : [["Total", share(total)], ["Self", share(self)]];
    return [element("h2", {}, nameTag(name)),
      facts("facts", [...times, ["Count", count(calls)], ["Never ended", open ? count(open) : ""]])];
  }

  private get pixelsPerNs(): number {
    return (this.surface.width - 2 * MARGIN) / (this.graph.widthOf(this.zoomed) || 1);
  }

  private nodeAt({ offsetX, offsetY }: MouseEvent): number | undefined {
    const row = Math.floor((offsetY + this.surface.top - MARGIN) / ROW);
    if (row < 0 || offsetX < MARGIN || offsetX > this.surface.width - MARGIN) return undefined;
    return this.graph.at(row, this.graph.leftOf(this.zoomed) + (offsetX - MARGIN) / this.pixelsPerNs);
  }

  private draw(): void {
    const { surface, graph } = this;
    if (graph.nodes.length === 0) return;
    this.drawBar(ROOT);
    const first = Math.max(0, Math.floor(surface.top / ROW) - 2);
    for (const level of graph.levels.slice(first, first + surface.height / ROW + 3)) {
      for (const node of level) this.drawBar(node);
    }
    const [x, y, width] = this.placeOf(this.cursor);
    if (this.cursor !== ROOT) surface.outline(theme.text, x, y, Math.max(width - 1, 1), ROW - 1);
  }

  private placeOf(node: number): [x: number, y: number, width: number] {
    const { graph, surface, pixelsPerNs } = this;
    const left = (graph.leftOf(node) - graph.leftOf(this.zoomed)) * pixelsPerNs;
    const right = Math.min(left + graph.widthOf(node) * pixelsPerNs, surface.width - 2 * MARGIN);
    const x = Math.max(left, 0);
    return [MARGIN + x, MARGIN + graph.rowOf(node) * ROW - surface.top, right - x];
  }

  private drawBar(node: number): void {
    const { graph, surface } = this;
    const [x, y, width] = this.placeOf(node);
    if (width < 0.25) return;
    const name = node === ROOT ? undefined : graph.nodes[node][1];
    const isLit = name !== undefined && (this.matches?.[name] ?? graph.rowOf(node) >= graph.rowOf(this.zoomed));
    const { fill: color, ink } = isLit ? namePaint(name) : { fill: theme.line, ink: theme.text };
    surface.box(color, x, y, width > 2 ? width - 1 : width, ROW - 1);
    if (width < 28) return;
    const text: ShownName = name === undefined ? ["", "All threads", ""] : shownName(name);
    const taken = surface.name(text, ink, x + 6, y + ROW / 2, width - 12);
    const time = duration(node === ROOT ? graph.flame.total_ns : graph.nodes[node][3]);
    if (width - taken > 84) surface.label(time, ink, x + width - 7 - surface.textWidth(time), y + ROW / 2);
  }
}
