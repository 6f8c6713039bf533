// The flame graph's tab.
import type { Paint } from "../colors";
import { Bar, type Flame, type FlameNode, type ShownName, shownName } from "../data";
import { button, buttonGroup, type Child, element, facts, fill, hints, link, pressOnly, searchBox } from "../dom";
import { count, duration } from "../format";
import { leaveTrail, recall, recallNumber, remember } from "../fragment";
import { nameTag } from "../name";
import type { Panel } from "../panel";
import { namesMatching } from "../query";
import { Surface } from "../surface";
import { theme } from "../theme";
import { hideTooltip, showTooltip } from "../tooltip";
import { FlameGraph, ROOT } from "./graph";

/** One of the graphs that the tab offers. */
export interface FlameView {
  title: string;
  meaning: string;
  flame: Flame;
  paint(node: FlameNode): Paint;
  describe(node: FlameNode): [string, string][];
  /** What leads to the bar's row in the table, if it has one. */
  follow(node: FlameNode): (() => void) | undefined;
  /** In words, for a search. */
  timeIn(names: boolean[]): string;
  /** Says what its colours mean. */
  key?: string;
}

const ROW = 24;
const MARGIN = 12;
const HINTS: [string, string][] = [
  ["Click", "zoom in"], ["Esc", "zoom out"], ["Arrows", "move"], ["Enter", "zoom"], ["/", "search"],
];
const NOTES: Partial<Record<Bar, string>> = {
  [Bar.Range]: "range, which may overlap others", [Bar.Function]: "function, estimated from samples",
};

export class FlamePanel implements Panel {
  readonly root: HTMLElement;
  readonly search = searchBox("Highlight by name, domain or pattern", (highlight) => this.change({ highlight }));
  private readonly surface = new Surface("Flame graph. Arrows move, and Enter zooms.", () => this.draw());
  private readonly tally = element("output");
  private readonly notice = element("p", { class: "notice" });
  private readonly selection = element("div", { class: "selection", "aria-live": "polite" });
  private readonly choices: HTMLElement[];
  private view: FlameView;
  private graph: FlameGraph;
  private matches?: boolean[];
  private zoomed = ROOT;
  private cursor = ROOT;

  constructor(private readonly views: FlameView[]) {
    this.view = views[0];
    this.graph = new FlameGraph(this.view.flame);
    this.choices = views.map(({ title, meaning }, index) => button({ title: meaning }, () => {
      leaveTrail();
      this.change({ up: index || "", node: "", bar: "" });
    }, title));
    this.root = element("div", { class: "column" },
      element("div", { class: "toolbar" }, buttonGroup(this.choices), this.search, this.tally),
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
    const view = (this.view = this.views.at(recallNumber("up", 0)) ?? this.views[0]);
    const { nodes, is_whole: isWhole } = view.flame;
    if (view.flame !== this.graph.flame) this.graph = new FlameGraph(view.flame);
    pressOnly(this.choices, this.views.indexOf(view));
    this.notice.hidden = isWhole && nodes.length > 0;
    fill(this.notice, isWhole ? "No scope here took any time, so there is no flame graph."
      : `This graph counts every event, and draws its ${count(nodes.length)} widest bars.`);
    this.surface.setContentHeight(this.graph.rows.length * ROW + 2 * MARGIN);
    const query = (this.search.value = recall("highlight"));
    this.matches = query ? namesMatching(query) : undefined;
    this.tally.value = this.matches ? view.timeIn(this.matches) : view.key ?? "";
    const [zoomed, cursor] = [recallNumber("node", ROOT), recallNumber("bar", NaN)];
    this.zoomed = zoomed in this.graph.nodes ? zoomed : ROOT;
    this.moveTo(cursor in this.graph.nodes || cursor === ROOT ? cursor : this.zoomed);
  }

  focus(): void {
    this.surface.root.focus();
  }

  press({ key, target }: KeyboardEvent): boolean {
    const { graph, cursor } = this;
    if (key === "Escape" && this.zoomed !== ROOT) this.zoom(graph.parentOf(this.zoomed));
    else if (key === "Enter" && !(target instanceof HTMLButtonElement)) this.zoom(cursor);
    else if (key === "ArrowUp") this.moveTo(graph.parentOf(cursor));
    else if (key === "ArrowDown") this.moveTo(graph.heaviestChild(cursor) ?? cursor);
    else if (key === "ArrowLeft") this.moveTo(graph.beside(cursor, -1) ?? cursor);
    else if (key === "ArrowRight") this.moveTo(graph.beside(cursor, 1) ?? cursor);
    else return false;
    return true;
  }

  change(changes: Record<string, string | number>): void {
    remember(changes);
    this.restore();
  }

  private zoom(node: number): void {
    leaveTrail();
    this.change({ node: node === ROOT ? "" : node, bar: "" });
  }

  private moveTo(node: number): void {
    const { graph } = this;
    const offset = graph.leftOf(node) - graph.leftOf(this.zoomed);
    if (offset >= graph.widthOf(this.zoomed) || offset + graph.widthOf(node) <= 0) this.zoomed = graph.parentOf(node);
    this.cursor = node;
    remember({ node: this.zoomed === ROOT ? "" : this.zoomed, bar: node === this.zoomed ? "" : node });
    this.selection.hidden = node === ROOT;
    if (node !== ROOT) {
      const follow = this.view.follow(graph.nodes[node]);
      fill(this.selection, element("div", {}, ...this.describe(node)),
        element("div", { class: "actions" }, follow !== undefined && link(follow, "Show in the summary")));
    }
    this.surface.reveal(MARGIN + graph.rowOf(node) * ROW, ROW);
    this.surface.redraw();
  }

  private describe(index: number): Child[] {
    const node = this.graph.nodes[index];
    const note = NOTES[node[6]];
    return [
      element("h2", {}, nameTag(node[1], this.view.paint(node)),
        note !== undefined && element("span", { class: "note" }, note)),
      facts("facts", this.view.describe(node)),
    ];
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
    const first = Math.max(0, Math.floor(surface.top / ROW) - 1);
    for (const row of graph.rows.slice(first, first + surface.height / ROW + 3)) this.drawRow(row);
    const [x, y, width] = this.placeOf(this.cursor);
    if (this.cursor !== ROOT) surface.outline(theme.text, x, y, Math.max(width - 1, 1), ROW - 1);
  }

  /** Bars narrower than a pixel add up, and the one that fills a pixel colours it. So only self time is left blank. */
  private drawRow(row: number[]): void {
    let owed = 0;
    for (const node of row) {
      const [x, y, width] = this.placeOf(node);
      if (width >= 1) this.drawBar(node, x, y, width);
      else if (width > 0 && (owed += width) >= 0.5) {
        this.surface.box(this.paintOf(node).fill, Math.floor(x + width), y, 1, ROW - 1);
        owed -= 0.5;
      }
    }
  }

  private placeOf(node: number): [x: number, y: number, width: number] {
    const { graph, surface, pixelsPerNs } = this;
    const left = (graph.leftOf(node) - graph.leftOf(this.zoomed)) * pixelsPerNs;
    const right = Math.min(left + graph.widthOf(node) * pixelsPerNs, surface.width - 2 * MARGIN);
    const x = Math.max(left, 0);
    return [MARGIN + x, MARGIN + graph.rowOf(node) * ROW - surface.top, right - x];
  }

  private paintOf(node: number): Pick<Paint, "fill" | "ink"> {
    const { graph } = this;
    const name = node === ROOT ? 0 : graph.nodes[node][1];
    const isLit = name !== 0 && (this.matches?.[name] ?? graph.rowOf(node) >= graph.rowOf(this.zoomed));
    return isLit ? this.view.paint(graph.nodes[node]) : { fill: theme.line, ink: theme.text };
  }

  /** A function is drawn pale, and a range as a frame. */
  private drawBar(node: number, x: number, y: number, width: number): void {
    const { graph, surface } = this;
    const [, name = 0, , total = graph.flame.total_ns, , open, kind] = node === ROOT ? [] : graph.nodes[node];
    const paint = this.paintOf(node);
    const inner = width > 4 ? width - 1 : width;
    const isFaint = kind === Bar.Function || kind === Bar.Range;
    surface.context.globalAlpha = isFaint ? 0.35 : 1;
    surface.box(paint.fill, x, y, inner, ROW - 1);
    surface.context.globalAlpha = 1;
    if (kind === Bar.Range && width > 4) surface.outline(paint.fill, x + 1, y + 1, inner - 2, ROW - 3);
    if (open) surface.box(theme.danger, x + inner - Math.min(3, inner), y, Math.min(3, inner), ROW - 1);
    if (width < 28) return;
    const ink = isFaint ? theme.text : paint.ink;
    const text: ShownName = node === ROOT ? ["", "All threads", ""] : shownName(name);
    const taken = surface.name(text, ink, x + 6, y + ROW / 2, width - 12);
    const time = (kind === Bar.Function ? "~" : "") + duration(total);
    if (width - taken > 84) surface.label(time, ink, x + width - 7 - surface.textWidth(time), y + ROW / 2);
  }
}
