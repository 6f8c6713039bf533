// The timeline's tab: its state, its keys, and the ways into it from the other tabs.
import { greatest } from "d3-array";
import { type Instance, Kind, profile } from "../data";
import { button, element, facts, fill, hints, searchBox } from "../dom";
import { count, counted, exactTime } from "../format";
import { recall, recallNumber, remember } from "../fragment";
import type { Jumps, Panel } from "../panel";
import { Surface } from "../surface";
import { describePiece } from "./describe";
import { drawTimeline } from "./draw";
import { Flight } from "./flight";
import { Lanes } from "./lanes";
import { Matches } from "./matches";
import { Flag, nearest, Pieces } from "./pieces";
import { type Actions, Pointer } from "./pointer";
import { HEAD, type Scene } from "./scene";
import { ThinningNotice } from "./thinning";
import { type Interval, TimeWindow, WHOLE } from "./window";

const HINTS: [string, string][] = [
  ["W S", "zoom"], ["Ctrl wheel", "zoom"], ["A D", "pan"], ["Shift drag", "pan"], ["Drag", "measure"],
  ["Arrows", "select"], ["F", "fit the selection"], ["0", "fit all"], ["/", "search"],
];
const NARROWEST_MATCH_PIXELS = 6;

export class TimelinePanel implements Panel, Scene, Actions {
  readonly root: HTMLElement;
  readonly search = searchBox("Find a name, or key=value", (query) => this.find(query));
  readonly surface = new Surface("Timeline. W, A, S and D zoom and pan, and arrows select.", () => drawTimeline(this));
  readonly pieces = new Pieces();
  readonly lanes = new Lanes(this.pieces.rows);
  readonly window: TimeWindow = new TimeWindow(this.surface, () => this.moved());
  matches?: Matches;
  selected = -1;
  measured?: Interval;
  private readonly pointer = new Pointer(this, this);
  private readonly flight = new Flight(this.window, () => this.pointer.x);
  private readonly thinning = new ThinningNotice(this.pieces.eventsInRuns);
  private readonly tally = element("output");
  private readonly selection = element("div", { class: "selection", "aria-live": "polite" });

  constructor(private readonly jumps: Jumps) {
    this.root = element("div", { class: "column" },
      element("div", { class: "toolbar" }, this.search,
        element("div", { class: "choice" },
          button({ title: "Shift+Enter", "aria-label": "Previous match" }, () => this.stepMatch(-1), "‹"),
          button({ title: "Enter", "aria-label": "Next match" }, () => this.stepMatch(1), "›")),
        this.tally,
        element("div", { class: "choice" },
          button({ "aria-label": "Zoom out" }, () => this.window.zoom(2, this.surface.width / 2), "−"),
          button({ "aria-label": "Zoom in" }, () => this.window.zoom(0.5, this.surface.width / 2), "+"),
          button({}, () => this.window.set(WHOLE), "Fit all"))),
      this.thinning.root,
      this.pieces.count === 0 && element("p", { class: "notice" }, "There are no events to show."),
      this.surface.root, this.selection, hints(HINTS));
    this.search.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.stepMatch(shiftKey ? -1 : 1);
      if (key === "Escape") this.surface.root.focus();
    });
    this.surface.root.addEventListener("scroll", () => remember({ y: Math.round(this.surface.top) || "" }));
  }

  restore(): void {
    const selected = recallNumber("event", -1);
    const [from, to] = recall("measure").split("_").map(Number.parseFloat);
    this.selected = selected in this.pieces.start ? selected : -1;
    if (this.selected >= 0) this.lanes.uncover(this.lanes.rowOf(selected));
    this.rearrange();
    this.surface.root.scrollTop = recallNumber("y", 0);
    this.window.set([recallNumber("from", WHOLE[0]), recallNumber("to", WHOLE[1])]);
    this.measure(from <= to ? [from, to] : undefined);
    this.find((this.search.value = recall("find")));
  }

  press(event: KeyboardEvent): boolean {
    const { key } = event;
    const focus = this.measured ?? (this.selected < 0 ? undefined : this.extentOf(this.selected));
    if (key === "0") this.window.set(WHOLE);
    else if (key === "f" && focus) this.window.frame(focus);
    else if (key === "m" && this.selected >= 0) this.measure(this.extentOf(this.selected));
    else if (key === "Escape" && this.measured) this.measure(undefined);
    else if (key === "Escape") this.select(-1);
    else if (key.startsWith("Arrow") && this.pieces.count > 0) this.approach(this.neighbour(key));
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
    this.lanes.arrange();
    this.surface.setContentHeight(HEAD + this.lanes.height);
  }

  showInstance(name: number, [thread, start, length]: Instance): void {
    const { pieces, lanes } = this;
    const twins = pieces.filter((piece) =>
      pieces.start[piece] === start && pieces.end[piece] === start + length && pieces.nameOf(piece) === name);
    this.arrive(greatest(twins, (piece) => Number(lanes.rowOf(piece).series[1] === thread)));
    this.window.frame([start, start + length]);
  }

  showOpenScope(name?: number): void {
    const isScope = (piece: number): boolean => this.lanes.rowOf(piece).series[0] === Kind.Scopes;
    const { pieces } = this;
    const open = pieces.filter((piece) =>
      (pieces.flags[piece] & Flag.open) > 0 && (name === undefined || pieces.nameOf(piece) === name));
    const choices = open.some(isScope) ? open.filter(isScope) : open;
    const latest = greatest(choices, (piece) => pieces.start[piece]);
    this.arrive(latest);
    if (latest !== undefined) this.window.frame(this.extentOf(latest));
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

  private arrive(piece?: number): void {
    this.find((this.search.value = ""));
    this.measure(undefined);
    if (piece === undefined) this.select(-1);
    else this.approach(piece);
    this.surface.root.focus();
  }

  /** Selects the piece, and scrolls and pans until it is in sight. */
  private approach(piece: number): void {
    const { window, lanes } = this;
    const { top, height } = lanes.uncover(lanes.rowOf(piece));
    const [start, end] = this.extentOf(piece);
    this.select(piece);
    this.surface.setContentHeight(HEAD + lanes.height);
    this.surface.reveal(HEAD + top, height, HEAD);
    if (end < window.from || start > window.to) window.set([start - window.length / 2, start + window.length / 2]);
  }

  private neighbour(key: string): number {
    const { pieces, lanes, window, selected } = this;
    if (selected < 0) {
      return nearest(pieces, lanes.rowsBetween(this.surface.top, Infinity).at(0)?.row ?? pieces.rows[0], window.from);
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
    this.matches = query ? new Matches(this.pieces, query) : undefined;
    remember({ find: query });
    this.describe();
  }

  private stepMatch(direction: 1 | -1): void {
    const { matches, window } = this;
    if (!matches?.count) return;
    const piece = matches.step(this.selected, direction > 0 ? window.from : window.to, direction);
    const [start, end] = this.extentOf(piece);
    this.approach(piece);
    if (end > start && end - start < NARROWEST_MATCH_PIXELS * window.nsPerPixel) {
      window.set([start - 10 * (end - start), end + 10 * (end - start)]);
    }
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
    const rank = matches?.rankOf(selected);
    this.tally.value = !matches ? "" : (rank ? `${count(rank)} of ` : "") + counted(matches.count, "match", "matches");
    selection.hidden = !measured && selected < 0;
    if (measured) {
      const [from, to] = measured;
      fill(selection, element("h2", {}, "Measured"),
        facts("facts", [["Duration", exactTime(to - from)], ["From", exactTime(from)], ["To", exactTime(to)]]),
        button({ class: "link" }, () => this.window.set(measured), "Zoom to it"));
    } else if (selected >= 0) {
      const name = this.pieces.nameOf(selected);
      fill(selection, ...describePiece(this, selected), profile.scopes.some(([listed]) => listed === name) &&
        button({ class: "link" }, () => this.jumps.toSummary(name), "Show in the summary"));
    }
    this.surface.redraw();
  }
}
