// The timeline's tab: its state, its keys, and the ways into it from the other tabs.
import { greatest } from "d3-array";
import { figuresOf, type Instance, Kind, profile, slowCallOf } from "../data";
import { divider } from "../divider";
import { button, buttonGroup, type Child, element, facts, fill, hints, link, searchBox } from "../dom";
import { count, counted, exactTime } from "../format";
import { recall, recallNumber, recallNumbers, remember } from "../fragment";
import type { Jumps, Panel } from "../panel";
import { Surface } from "../surface";
import { describeSamples } from "../usage";
import { describePiece, instanceOf } from "./describe";
import { drawTimeline } from "./draw";
import { Flight } from "./flight";
import { Flows } from "./flows";
import { type Lane, Lanes } from "./lanes";
import { flowPointOf, holderOf } from "./links";
import { Matches } from "./matches";
import { Flag, nearest, Pieces } from "./pieces";
import { type Actions, Pointer } from "./pointer";
import { HEAD, type Scene } from "./scene";
import { ThinningNotice } from "./thinning";
import { type Interval, TimeWindow, USUAL_GUTTER, WHOLE } from "./window";

const HINTS: [string, string][] = [
  ["W S", "zoom"], ["Ctrl wheel", "zoom"], ["A D", "pan"], ["Shift drag", "pan"], ["Drag", "measure"],
  ["Arrows", "select"], ["F", "fit"], ["0", "fit all"], ["C", "fold"], ["[ ]", "follow a flow"], ["/", "search"],
];
const NARROWEST_MATCH_PIXELS = 6;
const NARROWEST_GUTTER = 80;

function usageKey(): HTMLElement {
  return element("p", { class: "usage", title: "The strip along the top of each thread" },
    ...["CPU", "Blocked", "Preempted"].map((title) =>
      element("span", {}, element("span", { class: `swatch part ${title.toLowerCase()}` }), ` ${title}`)));
}

export class TimelinePanel implements Panel, Scene, Actions {
  readonly root: HTMLElement;
  readonly search = searchBox("Find a name, a thread, or key>value", (query) => {
    this.find(query);
    if (!this.matches?.count && this.matches?.threads.length) this.scrollTo(this.matches.threads[0]);
  });
  readonly surface = new Surface("Timeline. W, A, S and D zoom and pan, and arrows select.", () => drawTimeline(this));
  readonly pieces = new Pieces();
  readonly lanes = new Lanes(this.pieces.rows);
  readonly flows = new Flows(this.pieces);
  readonly window: TimeWindow = new TimeWindow(this.surface, () => this.moved());
  matches?: Matches;
  selected = -1;
  measured?: Interval;
  private readonly pointer = new Pointer(this, this);
  private readonly flight = new Flight(this.window, () => this.pointer.x);
  private readonly thinning = new ThinningNotice(this.pieces.eventsInRuns);
  private readonly tally = element("output");
  private readonly selection = element("div", { class: "selection", "aria-live": "polite" });
  private readonly divider = divider("Width of the lanes' titles", () => this.window.gutter, (x) => {
    remember({ titles: x });
    this.placeDivider();
  });

  constructor(private readonly jumps: Jumps) {
    this.root = element("div", { class: "column" },
      element("div", { class: "toolbar" }, this.search,
        buttonGroup([
          button({ title: "Shift+Enter", "aria-label": "Previous match" }, () => this.stepMatch(-1), "‹"),
          button({ title: "Enter", "aria-label": "Next match" }, () => this.stepMatch(1), "›")]),
        this.tally,
        profile.has_usage && usageKey(),
        buttonGroup([
          button({ "aria-label": "Zoom out" }, () => this.window.zoom(2, this.surface.width / 2), "−"),
          button({ "aria-label": "Zoom in" }, () => this.window.zoom(0.5, this.surface.width / 2), "+"),
          button({}, () => this.window.jump(WHOLE), "Fit all")])),
      this.thinning.root,
      this.lanes.all.every(({ rows }) => rows.length === 0) &&
        element("p", { class: "notice" }, "There are no events to show."),
      element("div", { class: "lanes" }, this.surface.root, this.divider), this.selection, hints(HINTS));
    this.search.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.stepMatch(shiftKey ? -1 : 1);
    });
    this.surface.root.addEventListener("scroll", () => remember({ y: Math.round(this.surface.top) || "" }));
  }

  restore(): void {
    const selected = recallNumber("event", -1);
    const [from, to] = recallNumbers("measure");
    this.selected = this.lanes.holds(selected) ? selected : -1;
    this.lanes.restore(recallNumbers("folded"), recallNumbers("deep"));
    this.lanes.arrange();
    this.placeDivider();
    if (this.selected >= 0) this.lanes.uncover(this.lanes.rowOf(selected));
    this.rearrange();
    this.window.set([recallNumber("from", WHOLE[0]), recallNumber("to", WHOLE[1])]);
    this.measure(from <= to ? [from, to] : undefined);
    this.find((this.search.value = recall("find")));
    this.surface.root.scrollTop = recallNumber("y", 0);
  }

  focus(): void {
    this.surface.root.focus();
  }

  press(event: KeyboardEvent): boolean {
    const { key } = event;
    const focus = this.selected < 0 ? this.measured : this.extentOf(this.selected);
    if (key === "0") this.window.jump(WHOLE);
    else if (key === "f" && focus) this.window.frame(focus);
    else if (key === "m" && this.selected >= 0) this.measure(this.extentOf(this.selected));
    else if (key === "c" && this.selected >= 0) this.foldSelection();
    else if (key === "h") this.goTo(holderOf(this, this.selected)?.piece);
    else if (key === "[" || key === "]") this.goTo(this.alongFlow(key === "]" ? "next" : "previous"));
    else if (key === "Escape" && this.selected >= 0) this.select(-1);
    else if (key === "Escape" && this.measured) this.measure(undefined);
    else if (key.startsWith("Arrow") && this.lanes.rows.length > 0) this.approach(this.neighbour(key));
    else return this.flight.press(event);
    return true;
  }

  select(piece: number): void {
    this.selected = piece;
    remember({ event: piece < 0 ? "" : piece });
    this.describe();
  }

  measure(interval?: Interval): void {
    this.measured = interval;
    remember({ measure: interval?.join("_") ?? "" });
    this.describe();
  }

  rearrange(): void {
    const { lanes } = this;
    lanes.arrange();
    remember({ folded: lanes.list("isFolded"), deep: lanes.list("showsAll") });
    this.surface.setContentHeight(HEAD + lanes.height);
  }

  showInstance(name: number, [thread, start, length]: Instance): void {
    const { pieces, lanes } = this;
    const twins = pieces.filter((piece) =>
      pieces.start[piece] === start && pieces.end[piece] === start + length && pieces.nameOf(piece) === name &&
      lanes.holds(piece));
    this.arrive(greatest(twins, (piece) => Number(lanes.rowOf(piece).series[1] === thread)));
    this.window.frame([start, start + length]);
  }

  showOpenScope(name: number): void {
    const isScope = (piece: number): boolean => this.lanes.rowOf(piece).series[0] === Kind.Scopes;
    const { pieces } = this;
    const open = pieces.filter((piece) =>
      (pieces.flags[piece] & Flag.open) > 0 && pieces.nameOf(piece) === name);
    const choices = open.some(isScope) ? open.filter(isScope) : open;
    const longest = greatest(choices, (piece) => pieces.end[piece] - pieces.start[piece]);
    this.arrive(longest);
    if (longest !== undefined) this.window.frame(this.extentOf(longest));
  }

  showMatches(query: string): void {
    this.window.set(WHOLE);
    this.select(-1);
    this.find((this.search.value = query));
    this.stepMatch(1);
  }

  private extentOf(piece: number): Interval {
    return [this.pieces.start[piece], this.pieces.end[piece]];
  }

  private placeDivider(): void {
    this.window.gutter = Math.max(NARROWEST_GUTTER, Math.min(recallNumber("titles", USUAL_GUTTER), innerWidth * 0.7));
    this.divider.style.left = `${this.window.gutter}px`;
    this.surface.redraw();
  }

  private foldSelection(): void {
    const { lanes, pieces, selected } = this;
    const { lane } = lanes.uncover(lanes.rowOf(selected));
    lane.isFolded = !lane.isFolded;
    this.select(nearest(pieces, lanes.outermost(lane), pieces.start[selected]));
    this.rearrange();
  }

  private alongFlow(direction: "next" | "previous"): number | undefined {
    const point = flowPointOf(this, this.selected);
    return point === undefined ? undefined : this.flows[direction].get(point) ?? point;
  }

  /** The keyboard goes to the picture, since the link that was used may be gone. */
  private goTo(piece?: number): void {
    if (piece === undefined) return;
    this.approach(piece);
    this.focus();
  }

  private scrollTo(lane: Lane): void {
    this.lanes.uncover(this.lanes.outermost(lane));
    this.rearrange();
    this.surface.reveal(HEAD + lane.top, Math.min(lane.height, this.surface.height / 2), HEAD);
  }

  private arrive(piece?: number): void {
    this.find((this.search.value = ""));
    this.measure(undefined);
    if (piece === undefined) this.select(-1);
    else this.approach(piece);
    this.focus();
  }

  /** Selects the piece, and scrolls and pans until it is in sight. */
  private approach(piece: number): void {
    const { window, lanes } = this;
    const { top, height } = lanes.uncover(lanes.rowOf(piece));
    const [start, end] = this.extentOf(piece);
    this.select(piece);
    this.rearrange();
    this.surface.reveal(HEAD + top, height, HEAD);
    if (end < window.from || start > window.to) window.set([start - window.length / 2, start + window.length / 2]);
  }

  private neighbour(key: string): number {
    const { pieces, lanes, window, selected } = this;
    if (selected < 0) {
      return nearest(pieces, lanes.rowsBetween(this.surface.top, Infinity).at(0)?.row ?? lanes.rows[0].row,
        window.from);
    }
    const row = lanes.rowOf(selected);
    if (key === "ArrowLeft") return Math.max(selected - 1, row.first);
    if (key === "ArrowRight") return Math.min(selected + 1, row.limit - 1);
    const placed = lanes.uncover(row);
    const step = key === "ArrowDown" ? 1 : -1;
    const siblings = placed.lane.rows;
    const inLane = siblings.indexOf(row) + step;
    const inAll = lanes.rows.indexOf(placed) + step;
    const next = inLane in siblings ? siblings[inLane] : inAll in lanes.rows ? lanes.rows[inAll].row : row;
    const [start, end] = this.extentOf(selected);
    return nearest(pieces, next, (Math.max(start, window.from) + Math.min(end, window.to)) / 2);
  }

  private find(query: string): void {
    this.matches = query ? new Matches(this.pieces, this.lanes, query) : undefined;
    remember({ find: query });
    this.describe();
  }

  private stepMatch(direction: 1 | -1): void {
    const { matches, window } = this;
    if (!matches?.count) {
      this.stepThread(direction);
      return;
    }
    const piece = matches.step(this.selected, direction > 0 ? window.from : window.to, direction);
    const [start, end] = this.extentOf(piece);
    this.approach(piece);
    if (end > start && end - start < NARROWEST_MATCH_PIXELS * window.nsPerPixel) {
      window.glide([start - 10 * (end - start), end + 10 * (end - start)]);
    }
  }

  private stepThread(direction: 1 | -1): void {
    const { lanes, selected } = this;
    const threads = this.matches?.threads ?? [];
    const present = selected < 0 ? -1 : threads.findIndex(({ rows }) => rows.includes(lanes.rowOf(selected)));
    const next = threads.at(present < 0 ? 0 : (present + direction) % threads.length);
    if (next) this.approach(nearest(this.pieces, lanes.outermost(next), this.window.from));
  }

  private moved(): void {
    const { from, to, length } = this.window;
    const isWhole = length >= WHOLE[1] - WHOLE[0];
    remember({ from: isWhole ? "" : Math.round(from), to: isWhole ? "" : Math.round(to) });
    this.surface.canvas.ariaLabel = `From ${count(Math.round(from))} to ${count(Math.round(to))} nanoseconds`;
    this.thinning.follow(this.window);
    this.surface.redraw();
  }

  private describe(): void {
    const { matches, selected, measured, selection } = this;
    const threads = matches?.threads.length ?? 0;
    fill(this.tally, threads > 0 && link(() => this.stepThread(1), counted(threads, "thread")),
      matches !== undefined && (matches.count > 0 || threads === 0) &&
        (threads ? " · " : "") + matches.describe(selected));
    selection.hidden = !measured && selected < 0;
    if (selected >= 0) fill(selection, ...this.describeSelected());
    else if (measured) fill(selection, ...this.describeMeasured(measured));
    this.surface.redraw();
  }

  private describeMeasured([from, to]: Interval): Child[] {
    return [
      element("div", {}, element("h2", {}, "Measured"),
        facts("facts", [["Duration", exactTime(to - from)], ["From", exactTime(from)], ["To", exactTime(to)]])),
      describeSamples(from, to),
      element("div", { class: "actions" }, link(() => this.window.jump([from, to]), "Zoom to it")),
    ];
  }

  private describeSelected(): Child[] {
    const { selected, jumps } = this;
    const name = this.pieces.nameOf(selected);
    const call = instanceOf(this, selected);
    const [hold, next] = [holderOf(this, selected)?.piece, this.alongFlow("next")];
    return [
      element("div", {}, ...describePiece(this, selected)),
      call !== undefined && describeSamples(...this.extentOf(selected), call[0]),
      element("div", { class: "actions" },
        figuresOf(name) !== undefined && link(() => jumps.toSummary(name), "Show in the summary"),
        call !== undefined && slowCallOf(name, call) !== undefined &&
          link(() => jumps.toComparison(name, call), "Beside a typical call"),
        hold !== undefined && link(() => this.goTo(hold), "Go to the holder (H)"),
        next !== undefined && next !== selected && link(() => this.goTo(next), "Follow the flow ( ] )")),
    ];
  }
}
