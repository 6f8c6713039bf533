// The table of scopes: sorted, filtered, and grown as the reader scrolls.
import { domainOf, type Figures, nameOf, namesMatching, profile } from "../data";
import { button, element, fill } from "../dom";
import { count, duration } from "../format";
import { nameTag } from "../name";

interface Column {
  key: string;
  title: string;
  meaning: string;
  field: number;
  format?: (value: number) => string;
  hasBar?: boolean;
}

const ROWS_AT_ONCE = 250;
const COLUMNS: Column[] = [
  { key: "name", title: "Scope", meaning: "One row for each name, over all threads", field: 0 },
  { key: "total", title: "Total", meaning: "Time inside it, counting recursion once", field: 3, hasBar: true },
  { key: "self", title: "Self", meaning: "Time inside it and in no scope below", field: 4, hasBar: true },
  { key: "count", title: "Count", meaning: "Instances that ended", field: 1, format: count },
  { key: "open", title: "Open", meaning: "Instances that never ended", field: 2, format: count },
  { key: "mean", title: "Mean", meaning: "The mean duration", field: 5 },
  { key: "median", title: "Median", meaning: "The median duration, within 1%", field: 7 },
  { key: "p99", title: "P99", meaning: "The 99th percentile, within 1%", field: 9 },
  { key: "max", title: "Max", meaning: "The longest duration", field: 10 },
].filter(({ key }) => key !== "open" || profile.scopes.some(([, , open]) => open > 0));
const longestNs = profile.scopes.reduce((most, [, , , total]) => Math.max(most, total), 1);

function cell(figures: Figures, { key, field, format, hasBar }: Column): HTMLElement {
  if (key === "name") return element("th", { scope: "row" }, nameTag(figures[0]));
  const value = figures[field];
  const isBlank = key === "open" ? value === 0 : !format && figures[1] === 0;
  const made = element("td", { class: key, "data-value": String(value) }, isBlank ? "" : (format ?? duration)(value));
  if (hasBar) made.style.setProperty("--share", `${(100 * value) / longestNs}%`);
  return made;
}

function ascending({ key, field }: Column): (a: Figures, b: Figures) => number {
  if (key !== "name") return (a, b) => a[field] - b[field];
  const collator = new Intl.Collator(undefined, { numeric: true });
  return ([a], [b]) => collator.compare(nameOf(a), nameOf(b)) || collator.compare(domainOf(a), domainOf(b));
}

export class ScopeTable {
  readonly root: HTMLElement;
  rows: Figures[] = [];
  private readonly headings: HTMLElement[];
  private readonly body = element("tbody");
  private readonly more = button({ class: "more" }, () => this.grow(), "Show more");
  private order = "";
  private chosen?: HTMLTableRowElement;

  /** An order is a column's key, after "-" if it runs against that column's natural direction. */
  constructor(private readonly onChoice: (figures: Figures) => void, onOrder: (order: string) => void) {
    this.headings = COLUMNS.map(({ key, title, meaning }) => element("th", { scope: "col", class: key },
      button({ title: meaning }, () => onOrder(this.order === key ? `-${key}` : key), title)));
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    const table = element("table", { class: "scopes", role: "grid", "aria-label": "Scopes" }, head, this.body);
    this.root = element("div", {}, table, this.more);
    this.body.addEventListener("click", ({ target }) => {
      const row = (target as Element).closest("tr");
      if (row) this.choose(row.sectionRowIndex);
    });
    new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) this.grow();
    }, { rootMargin: "400px" }).observe(this.more);
  }

  arrange(order: string, query: string): void {
    const column = COLUMNS.find(({ key }) => key === order.replace("-", "")) ?? COLUMNS[1];
    const isAscending = (column.key === "name") !== order.startsWith("-");
    const compare = ascending(column);
    const matches = namesMatching(query);
    this.order = order || column.key;
    this.rows = profile.scopes.filter(([name]) => matches[name]);
    this.rows.sort(isAscending ? compare : (a, b) => compare(b, a));
    this.headings.forEach((heading, index) => {
      heading.ariaSort = COLUMNS[index] !== column ? null : isAscending ? "ascending" : "descending";
    });
    this.chosen = undefined;
    fill(this.body);
    this.grow();
  }

  /** Does nothing if there is no such row. */
  choose(index: number): void {
    if (index < 0 || index >= this.rows.length) return;
    while (index >= this.body.rows.length) this.grow();
    const hadFocus = this.body.contains(document.activeElement);
    this.chosen?.removeAttribute("aria-selected");
    this.chosen?.removeAttribute("tabindex");
    this.chosen = this.body.rows[index];
    this.chosen.ariaSelected = "true";
    this.chosen.tabIndex = 0;
    if (index > 0 || hadFocus) this.chosen.scrollIntoView({ block: "nearest" });
    if (hadFocus) this.chosen.focus();
    this.onChoice(this.rows[index]);
  }

  step(rows: number): void {
    this.choose((this.chosen?.sectionRowIndex ?? -1) + rows);
  }

  private grow(): void {
    const shown = this.body.rows.length;
    this.body.append(...this.rows.slice(shown, shown + ROWS_AT_ONCE)
      .map((figures) => element("tr", {}, ...COLUMNS.map((column) => cell(figures, column)))));
    this.more.hidden = this.body.rows.length === this.rows.length;
  }
}
