// The columns of the table of scopes, and of the table of marks.
import { domainOf, type Figures, nameOf, profile } from "../data";
import { element } from "../dom";
import { count, duration } from "../format";
import type { Column } from "../grid";
import { nameTag } from "../name";

export type Mark = (typeof profile.marks)[0];

function nameColumn<Row extends [number, ...unknown[]]>(title: string): Column<Row> {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return {
    key: "name", title, meaning: "One row for each name, over all threads", ascends: true,
    cell: ([name]) => element("th", { scope: "row" }, nameTag(name)),
    compare: ([a], [b]) => compare(nameOf(a), nameOf(b)) || compare(domainOf(a), domainOf(b)),
  };
}

/** A figure that `show` makes no text of leaves its cell blank. `barNs` is the time that would fill the cell. */
function figureColumn<Row>(
  title: string, meaning: string, valueOf: (row: Row) => number | undefined,
  show: (value: number, row: Row) => string, barNs?: number,
): Column<Row> {
  const key = title.toLowerCase();
  const cell = (row: Row): HTMLElement => {
    const value = valueOf(row);
    const made = element("td", { class: key, "data-value": String(value) },
      value === undefined ? "" : show(value, row));
    if (barNs) made.style.setProperty("--share", `${(100 * (value ?? 0)) / barNs}%`);
    return made;
  };
  return { key, title, meaning, cell, compare: (a, b) => (valueOf(b) ?? -1) - (valueOf(a) ?? -1) };
}

export function scopeColumns(): Column<Figures>[] {
  const { scopes } = profile;
  const longestNs = scopes.reduce((most, [, , , total]) => Math.max(most, total), 1);
  const time = (title: string, meaning: string, valueOf: (row: Figures) => number | undefined, barNs?: number):
    Column<Figures> => figureColumn(title, meaning, valueOf, (ns, [, ended]) => (ended ? duration(ns) : ""), barNs);
  const open = figureColumn<Figures>("Open", "Instances that never ended", (row) => row[2], (n) => (n ? count(n) : ""));
  const usage = [
    time("CPU", "Of the total: running", (row) => row[11]?.[0]),
    time("Blocked", "Of the total: asleep, or waiting for a lock or a device", (row) => row[11]?.[1]),
    time("Preempted", "Of the total: ready to run, but without a core", (row) => row[11]?.[2]),
  ];
  return [
    nameColumn("Scope"),
    time("Total", "Time inside it, counting recursion once", (row) => row[3], longestNs),
    time("Self", "Time inside it and in no scope below", (row) => row[4], longestNs),
    figureColumn("Count", "Instances that ended", (row) => row[1], count),
    ...(scopes.some((row) => row[2] > 0) ? [open] : []),
    ...usage.filter((_, part) => scopes.some((row) => row[11]?.[part] !== undefined)),
    time("Mean", "The mean duration", (row) => row[5]),
    time("Median", "The median duration, within 1%", (row) => row[7]),
    time("P99", "The 99th percentile, within 1%", (row) => row[9]),
    time("Max", "The longest duration", (row) => row[10]),
  ];
}

export function markColumns(): Column<Mark>[] {
  return [nameColumn("Mark"), figureColumn("Count", "How often it happened", ([, times]) => times, count)];
}
