// The tab that a comparison opens on: its conclusion, and a row for each verdict.
import { nameOf, profile } from "../data";
import { type Child, element, fill, joined, searchBox } from "../dom";
import { count, counted } from "../format";
import { leaveTrail, recall, recallNumber, remember } from "../fragment";
import { type Column, Grid } from "../grid";
import { briefName, nameLink } from "../name";
import type { Panel } from "../panel";
import { namesMatching } from "../query";
import { Split } from "../split";
import { problemPhrases, sentence } from "../summary/lead";
import { type Change, type Comparison, directionOf, growth, isInFlame } from "./data";
import { describeChange, titleOf, valueText } from "./describe";

const MOST_NAMES = 3;

function column(title: string, meaning: string, text: (row: Change) => string, size: (row: Change) => number):
Column<Change> {
  const key = title.toLowerCase();
  const isJudgement = key === "verdict" || key === "change";
  const cell = (row: Change): HTMLElement =>
    element("td", { class: `${key} ${isJudgement ? ["better", "", "worse"][directionOf(row) + 1] : ""}` }, text(row));
  return { key, title, meaning, cell, compare: (a, b) => size(b) - size(a) || 0 };
}

const COLUMNS: Column<Change>[] = [
  {
    key: "name", title: "Name", meaning: "At first in the order of lapse diff", ascends: true,
    cell: (row) => element("th", { scope: "row" }, element("span", { class: "name" }, ...titleOf(row))),
    compare: (a, b) => nameOf(a.name).localeCompare(nameOf(b.name)),
  },
  column("Verdict", "Whether it changed beyond the noise", (row) => row.verdict, directionOf),
  column("Figure", "What the verdict is about", (row) => row.figure, (row) => -row.figure.charCodeAt(0)),
  column("Change", "Of that figure", (row) => growth(row.value), ({ value }) => value[1] / value[0] || 0),
  ...[0, 1].map((side) => column(side ? "New" : "Old", "That figure, as a mean over the runs",
    (row) => valueText(row, row.value[side]), (row) => row.value[side])),
];

export class VerdictsPanel implements Panel {
  readonly root: HTMLElement;
  readonly search = searchBox("Filter by name, domain or pattern", (filter) => this.change({ filter }));
  private readonly changes: Change[];
  private readonly grid = new Grid<Change>("Verdicts", COLUMNS,
    (row) => this.change({ row: this.changes.indexOf(row) }),
    (sort) => this.change({ sort, row: this.changes.indexOf(this.grid.chosenRow ?? this.changes[0]) }));
  private readonly tally = element("output");
  private readonly split: Split;

  constructor(comparison: Comparison, private readonly showInFlame: (name: number) => void) {
    this.changes = comparison.changes.flat();
    const leftOut = comparison.changes_left_out;
    const conclusion = this.changes.filter(({ fails }) => fails).reduce(
      (text, { name }) => text.split(nameOf(name)).join(briefName(name)), comparison.conclusion.replaceAll("\n", " "));
    this.split = new Split(element("div", { class: "column" },
      element("div", { class: "toolbar" }, this.search, this.tally), this.grid.root,
      leftOut > 0 &&
        element("p", { class: "notice" }, `${counted(leftOut, "more row")} did not fit, or came after --top.`)));
    this.root = element("div", { class: "column" },
      element("dl", { id: "lead" },
        sentence(comparison.fails ? "failed" : "conclusion", "Verdict", [conclusion]),
        sentence("worse", "Worse", this.mention(1)), sentence("better", "Better", this.mention(-1)),
        sentence("problems", "Doubts", profile.problems.length > 0 ? problemPhrases() : [])),
      this.split.root);
  }

  restore(): void {
    const { grid, changes } = this;
    const filter = (this.search.value = recall("filter"));
    const matches = filter ? namesMatching(filter) : undefined;
    grid.arrange(changes.filter(({ name }) => matches?.[name] ?? true), recall("sort"));
    this.tally.value = (filter ? `${count(grid.rows.length)} of ` : "") + counted(changes.length, "row");
    this.split.restore();
    grid.show(Math.max(0, grid.rows.indexOf(changes[recallNumber("row", -1)])));
    const chosen = grid.chosenRow;
    fill(this.split.details, ...(chosen ? describeChange(chosen, () => this.showInFlame(chosen.name)) : []));
  }

  focus(): void {
    this.grid.focus();
  }

  press({ key, target }: KeyboardEvent): boolean {
    return !this.split.details.contains(target as Node) && this.grid.press(key);
  }

  /** Chooses the row of a name's calls, or of a function. */
  showName(name: number): void {
    this.change({ filter: "", row: this.changes.findIndex((row) => row.name === name && isInFlame(row)) });
  }

  private change(changes: Record<string, string | number>): void {
    remember(changes);
    this.restore();
  }

  private mention(direction: number): Child[] {
    // A name that went is no better: the program may have died in it, or stopped doing that work.
    const rows = this.changes.filter((row) => row.name > 0 && row.verdict !== "went" && directionOf(row) === direction);
    const phrases = rows.slice(0, MOST_NAMES).map((row) => [
      nameLink(row.name, () => {
        leaveTrail();
        this.change({ filter: "", row: this.changes.indexOf(row) });
      }),
      ` (${[row.kind !== "calls" && row.kind, growth(row.value), row.cause].filter(Boolean).join(", ")})`,
    ]);
    return [...joined(phrases, ", "), rows.length > MOST_NAMES && ` and ${count(rows.length - MOST_NAMES)} more`];
  }
}
