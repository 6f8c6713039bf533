// The tab that the page opens on: its answer in words, and the tables of scopes and of marks.
import { domainOf, type Figures, type Instance, nameOf, profile } from "../data";
import { button, buttonGroup, type Child, element, fill, link, pressOnly, searchBox } from "../dom";
import { count, counted } from "../format";
import { recall, recallNumbers, remember } from "../fragment";
import { Grid } from "../grid";
import { nameTag } from "../name";
import type { Jumps, Panel } from "../panel";
import { fieldTest, namesMatching } from "../query";
import { Split } from "../split";
import { describeCall } from "./call";
import { type Mark, markColumns, scopeColumns } from "./columns";
import { describeName } from "./details";
import { lead } from "./lead";
import { describeStacks } from "./stacks";

function noScopes(): string {
  return profile.events > 0
    ? `There are no scopes or ranges here. The timeline shows the ${counted(profile.events, "other event")}.`
    : profile.filters ? `No event matches ${profile.filters}.` : "This trace holds no events.";
}

/** What the fragment says of a chosen name. */
function choiceOf(name: number): Record<string, string> {
  return { scope: nameOf(name), domain: domainOf(name), call: "", open: "" };
}

export class SummaryPanel implements Panel {
  readonly root: HTMLElement;
  readonly search = searchBox("Filter by name, domain or pattern", (filter) => this.change({ filter }));
  private readonly scopes = new Grid<Figures>("Scopes", scopeColumns(), ([name]) => this.change(choiceOf(name)),
    (sort) => this.change({ sort }));
  private readonly marks = new Grid<Mark>("Marks", markColumns(), ([name]) => this.change(choiceOf(name)),
    (order) => this.change({ order }));
  private readonly lists = [
    button({}, () => this.change({ list: "" }), "Scopes"),
    button({}, () => this.change({ list: "marks" }), `Marks (${count(profile.marks.length)})`),
  ];
  private readonly tally = element("output");
  private readonly empty = element("p", { class: "empty" });
  private readonly split: Split;

  constructor(private readonly jumps: Jumps) {
    const leftOut = `${counted(profile.scopes_left_out, "name")} with less time did not fit in this page.`;
    const hasBoth = profile.scopes.length > 0 && profile.marks.length > 0;
    this.scopes.root.classList.toggle("with-usage", profile.scopes.some((row) => row[11] !== undefined));
    this.split = new Split(element("div", { class: "column" },
      element("div", { class: "toolbar" }, hasBoth && buttonGroup(this.lists), this.search, this.tally),
      this.empty, this.scopes.root, this.marks.root,
      profile.scopes_left_out > 0 && element("p", { class: "notice" }, leftOut)));
    this.root = element("div", { class: "column" }, lead(jumps), this.split.root);
  }

  private get grid(): Grid<Figures> | Grid<Mark> {
    return profile.marks.length > 0 && (recall("list") === "marks" || profile.scopes.length === 0)
      ? this.marks : this.scopes;
  }

  restore(): void {
    const { grid, scopes, marks } = this;
    const filter = (this.search.value = recall("filter"));
    const matches = filter ? namesMatching(filter) : undefined;
    const passes = ([name]: Figures | Mark): boolean => matches?.[name] ?? true;
    const [all, noun] = grid === scopes ? [profile.scopes, "scope"] : [profile.marks, "mark"];
    if (grid === scopes) scopes.arrange(profile.scopes.filter(passes), recall("sort") || "total");
    else marks.arrange(profile.marks.filter(passes), recall("order") || "count");
    for (const one of [scopes, marks]) one.root.hidden = one !== grid || grid.rows.length === 0;
    pressOnly(this.lists, Number(grid === marks));
    this.tally.value = (filter ? `${count(grid.rows.length)} of ` : "") + counted(all.length, noun);
    this.empty.hidden = grid.rows.length > 0;
    fill(this.empty, ...(all.length === 0 ? [noScopes()] : this.noMatch(filter)));
    this.split.restore();
    const [scope, domain] = [recall("scope"), recall("domain")];
    const chosen = Math.max(0, grid.rows.findIndex(([name]) => nameOf(name) === scope && domainOf(name) === domain));
    grid.show(chosen);
    fill(this.split.details, ...this.describe(chosen));
  }

  focus(): void {
    this.grid.focus();
  }

  press({ key, target }: KeyboardEvent): boolean {
    if (key === "Escape" && (recall("call") || recall("open"))) this.change({ call: "", open: "" });
    else return !this.split.details.contains(target as Node) && this.grid.press(key);
    this.focus();
    return true;
  }

  /** With an instance, sets that call beside a typical one. */
  showName(name: number, instance?: Instance): void {
    const filter = namesMatching(recall("filter"))[name] ? recall("filter") : "";
    this.changeDetails({ ...choiceOf(name), filter, list: "", call: instance?.join("_") ?? "" });
  }

  showStacks(): void {
    this.changeDetails({ open: "1" });
  }

  /** The keyboard goes on from the top of the details, since what it was on may be gone. */
  private changeDetails(changes: Record<string, string>): void {
    this.change(changes);
    this.split.details.querySelector("button")?.focus({ preventScroll: true });
    if (!recall("call") && !recall("open")) this.focus();
  }

  private change(changes: Record<string, string>): void {
    const { grid } = this;
    const shown = grid.chosenRow;
    // A new order keeps the row that is on show, even if that was only the first.
    remember({ ...(shown && ("sort" in changes || "order" in changes) ? choiceOf(shown[0]) : {}), ...changes });
    this.restore();
    this.split.details.scrollTop = 0;
  }

  private noMatch(filter: string): Child[] {
    const what = fieldTest(filter) ? "Fields belong to single events. " : "No name matches. ";
    return [what, link(() => this.jumps.toMatches(filter), "Search the timeline")];
  }

  private describe(row: number): Child[] {
    const { jumps } = this;
    if (recall("open")) return describeStacks(jumps);
    if (row >= this.grid.rows.length) return [];
    if (this.grid === this.marks) {
      const [name, times] = this.marks.rows[row];
      return [element("h2", {}, nameTag(name)), element("p", {}, `It happened ${counted(times, "time")}. `,
        link(() => jumps.toMatches(nameOf(name)), "Find it in the timeline"))];
    }
    const figures = this.scopes.rows[row];
    const call = recallNumbers("call");
    return call.length === 3 && nameOf(figures[0]) === recall("scope")
      ? describeCall(figures, call as Instance, jumps) : describeName(figures, jumps);
  }
}
