// A table of any length, with a chosen row. Only the rows that are in sight are in the document.
import { button, element, fill } from "./dom";

export interface Column<Row> {
  key: string;
  title: string;
  meaning: string;
  cell(row: Row): HTMLElement;
  /** The order that a first click on its heading gives. */
  compare(a: Row, b: Row): number;
  /** Whether that order ascends, as for names. Figures descend. */
  ascends?: boolean;
}

/** As in style.css. */
const ROW = 29;
const SPARE_ROWS = 20;

export class Grid<Row> {
  readonly root: HTMLElement;
  rows: Row[] = [];
  private readonly headings: HTMLElement[];
  private readonly body = element("tbody");
  private readonly table: HTMLElement;
  private readonly content = element("div", { class: "rows" });
  private order = "";
  private chosen = -1;
  private first = 0;

  /** An order is a column's key, after "-" if it runs against that column's own direction. */
  constructor(
    label: string, private readonly columns: Column<Row>[], private readonly onChoice: (row: Row) => void,
    onOrder: (order: string) => void,
  ) {
    this.headings = columns.map(({ key, title, meaning }) => element("th", { scope: "col", class: key },
      button({ title: meaning }, () => onOrder(this.order === key ? `-${key}` : key), title)));
    this.table = element("table", { class: "scopes", role: "grid", "aria-label": label, tabindex: "0" },
      element("thead", {}, element("tr", {}, ...this.headings)), this.body);
    this.content.append(this.table);
    this.root = element("div", { class: "scroller" }, this.content);
    this.body.addEventListener("click", ({ target }) => {
      const row = (target as Element).closest("tr");
      if (row) onChoice(this.rows[this.first + row.sectionRowIndex]);
    });
    this.root.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.root);
  }

  get chosenRow(): Row | undefined {
    return this.rows.at(this.chosen);
  }

  /** An order that is no column's leaves the rows as they are. */
  arrange(rows: Row[], order: string): void {
    const column = this.columns.find(({ key }) => key === order.replace("-", ""));
    const isReversed = order.startsWith("-");
    this.order = order;
    this.rows = column ? rows.sort((a, b) => (isReversed ? column.compare(b, a) : column.compare(a, b))) : rows;
    this.headings.forEach((heading, index) => {
      const direction = Boolean(column?.ascends) !== isReversed ? "ascending" : "descending";
      heading.ariaSort = this.columns[index] === column ? direction : null;
    });
    this.table.ariaRowCount = String(rows.length + 1);
    this.content.style.height = `${(rows.length + 1) * ROW}px`;
  }

  /** Marks a row, and scrolls to it. */
  show(index: number): void {
    const { root } = this;
    this.chosen = index;
    root.scrollTop = Math.min(Math.max(root.scrollTop, (index + 2) * ROW - root.clientHeight), index * ROW);
    this.draw();
  }

  focus(): void {
    this.table.focus({ preventScroll: true });
  }

  /** Returns whether the key is one that moves. */
  press(key: string): boolean {
    const page = Math.floor(this.root.clientHeight / ROW) - 1;
    const steps: Partial<Record<string, number>> =
      { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = steps[key];
    if (step === undefined || this.rows.length === 0) return false;
    this.onChoice(this.rows[Math.max(0, Math.min(this.chosen + step, this.rows.length - 1))]);
    return true;
  }

  private draw(): void {
    const { root } = this;
    this.first = Math.max(0, Math.floor(root.scrollTop / ROW) - SPARE_ROWS);
    const shown = this.rows.slice(this.first, this.first + root.clientHeight / ROW + 2 * SPARE_ROWS);
    this.content.style.paddingTop = `${this.first * ROW}px`;
    fill(this.body, ...shown.map((row, index) => {
      const made = element("tr", { "aria-rowindex": String(this.first + index + 2) },
        ...this.columns.map((column) => column.cell(row)));
      if (this.first + index === this.chosen) made.ariaSelected = "true";
      return made;
    }));
  }
}
