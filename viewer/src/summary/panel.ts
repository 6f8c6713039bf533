// The tab that the page opens on: the trace's problems, its scopes and its marks.
import { domainOf, type Figures, nameOf, namesMatching, profile } from "../data";
import { button, type Child, element, fill, searchBox } from "../dom";
import { count, counted } from "../format";
import { recall, remember } from "../fragment";
import { nameTag } from "../name";
import type { Jumps, Panel } from "../panel";
import { describeName } from "./details";
import { ScopeTable } from "./table";

const MOST_MARKS = 250;

function problems(jumps: Jumps): Child {
  const hasOpenScopes = profile.scopes.some(([, , open]) => open > 0);
  return profile.problems.length > 0 && element("div", { id: "problems", class: "problem" },
    element("ul", {}, ...profile.problems.map(([times, message]) =>
      element("li", {}, element("strong", {}, count(times)), ` ${message}`))),
    hasOpenScopes && button({ class: "link" }, () => jumps.toOpenScope(), "Show what was open"));
}

function noScopes(): HTMLElement {
  return element("p", { class: "empty" }, profile.events > 0
    ? `There are no scopes or ranges here. The timeline shows the ${counted(profile.events, "other event")}.`
    : profile.filters ? `No event matches ${profile.filters}.` : "This trace holds no events.");
}

export class SummaryPanel implements Panel {
  readonly root: HTMLElement;
  readonly search = searchBox("Filter by name or domain", (filter) => this.change({ filter }));
  private readonly table = new ScopeTable((figures) => this.describe(figures), (sort) => this.change({ sort }));
  private readonly tally = element("output");
  private readonly marks = element("section", { id: "marks" });
  private readonly details = element("aside", { id: "details", "aria-label": "The chosen scope" });

  constructor(private readonly jumps: Jumps) {
    const hasScopes = profile.scopes.length > 0;
    const leftOut = `${counted(profile.scopes_left_out, "name")} with less time did not fit in this page.`;
    this.root = element("div", { class: "summary" },
      element("div", { class: "column" },
        problems(jumps),
        element("div", { class: "toolbar" }, this.search, this.tally),
        element("div", { class: "scroller" },
          hasScopes ? this.table.root : noScopes(),
          profile.scopes_left_out > 0 && element("p", { class: "notice" }, leftOut),
          this.marks)),
      hasScopes && this.details);
  }

  restore(): void {
    const { table } = this;
    const filter = (this.search.value = recall("filter"));
    table.arrange(recall("sort"), filter);
    this.tally.value = (filter ? `${count(table.rows.length)} of ` : "") + counted(profile.scopes.length, "scope");
    const chosen = table.rows.findIndex(([name]) =>
      nameOf(name) === recall("scope") && domainOf(name) === recall("domain"));
    fill(this.details);
    table.choose(Math.max(chosen, 0));
    this.listMarks(filter);
  }

  press({ key }: KeyboardEvent): boolean {
    if (key !== "ArrowDown" && key !== "ArrowUp") return false;
    this.table.step(key === "ArrowDown" ? 1 : -1);
    return true;
  }

  showName(name: number): void {
    const filter = this.table.rows.some(([listed]) => listed === name) ? recall("filter") : "";
    this.change({ filter, scope: nameOf(name), domain: domainOf(name) });
  }

  private change(changes: Record<string, string>): void {
    remember({ scope: "", domain: "", ...changes });
    this.restore();
  }

  private describe(figures: Figures): void {
    remember({ scope: nameOf(figures[0]), domain: domainOf(figures[0]) });
    fill(this.details, ...describeName(figures, this.jumps));
  }

  private listMarks(filter: string): void {
    const matches = namesMatching(filter);
    const marks = profile.marks.filter(([name]) => matches[name]);
    const title = marks.length > MOST_MARKS ? `The ${MOST_MARKS} commonest marks` : "Marks";
    fill(this.marks, marks.length > 0 && element("h3", {}, title),
      ...marks.slice(0, MOST_MARKS).map(([name, times]) => button({ class: "entry" },
        () => this.jumps.toMatches(nameOf(name)), nameTag(name), element("span", { class: "amount" }, count(times)))));
  }
}
