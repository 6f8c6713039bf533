// Everything about one name: its figures, charts, slowest instances, callers and callees.
import { sum } from "d3-array";
import { namePaint } from "../colors";
import { type Details, type Figures, type Instance, type Link, profile, slowCallOf, textOf, whereRan } from "../data";
import { type Child, element, facts, link } from "../dom";
import { count, counted, duration, roughly } from "../format";
import { histogram } from "../histogram";
import { nameTag } from "../name";
import type { Jumps } from "../panel";
import { describeUsage } from "../usage";
import { durationChart } from "./chart";
import { amount, entry, plainName, section } from "./entries";

const MOST_SITES = 3;
const ROWS_AT_FIRST = 5;

function sites(name: number): string {
  const looks = profile.looks.filter(([owner, file]) => owner === name && textOf(file));
  const places = [...new Set(looks.map(([, file, line]) => `${textOf(file)}:${line}`))];
  const rest = places.length > MOST_SITES ? [`and ${count(places.length - MOST_SITES)} more`] : [];
  return [...places.slice(0, MOST_SITES), ...rest].join(", ");
}

function statistics(figures: Figures): HTMLElement {
  const [, ended, , total, self, mean, min, median, p90, p99, max] = figures;
  const times = Object.entries({ Total: total, Self: self, Mean: mean, Min: min, Median: median, P90: p90, P99: p99,
    Max: max });
  const durations = times.map(([term, ns]): [string, string] => [term, duration(ns)]);
  return facts("figures", [["Count", count(ended)], ...durations]);
}

/** The first few rows, and one that opens the others. `summarise` says what those from an index on come to. */
function folded(rows: HTMLElement[], summarise: (first: number, open: () => void) => HTMLElement): HTMLElement[] {
  if (rows.length <= ROWS_AT_FIRST + 1) return rows;
  const opener = summarise(ROWS_AT_FIRST, () => {
    opener.replaceWith(...rows.slice(ROWS_AT_FIRST));
    rows[ROWS_AT_FIRST].focus();
  });
  return [...rows.slice(0, ROWS_AT_FIRST), opener];
}

function relatives([name, , , total]: Figures, links: Link[], jumps: Jumps): HTMLElement[] {
  const several = (some: Link[], open?: () => void): HTMLElement => entry(open,
    plainName(`${count(sum(some, (one) => one[4]))} more`), `${roughly(sum(some, (one) => one[1] + one[3]))}×`,
    amount(sum(some, (one) => one[2]), total));
  const rows = links.map((one) => {
    const [other, calls, ns, open, names] = one;
    const time = calls === 0 ? "never ended" : other === name ? "recursion" : duration(ns);
    return names > 1 ? several([one])
      : entry(() => jumps.toSummary(other), nameTag(other), `${roughly(calls + open)}×`, amount(ns, total, time));
  });
  return folded(rows, (first, open) => several(links.slice(first), open));
}

function slowestCalls(figures: Figures, slowest: Instance[], jumps: Jumps): HTMLElement[] {
  const [name, , , , , , , , , , max] = figures;
  const rows = slowest.map((one) => {
    const row = entry(() => jumps.toInstance(name, one), plainName(whereRan(one[0])), `at ${duration(one[1])}`,
      amount(one[2], max));
    const cause = slowCallOf(name, one)?.[5].at(0);
    if (cause) row.append(element("span", { class: "why" }, cause));
    return row;
  });
  return folded(rows, (first, open) => entry(open, plainName(`${rows.length - first} more`), ""));
}

function relations(figures: Figures, [bins, callers, callees, slowest]: Details, jumps: Jumps): Child[] {
  const [name, , , , , , min, median, , p99, max] = figures;
  return [
    section("slowest", "Slowest instances", slowestCalls(figures, slowest, jumps)),
    max > min && histogram([{ title: "", bins, color: namePaint(name).fill }], { median, p99 }),
    section("callers", "Called from", relatives(figures, callers, jumps)),
    section("callees", "Calls", relatives(figures, callees, jumps)),
  ];
}

export function describeName(figures: Figures, jumps: Jumps): Child[] {
  const [name, ended, open, total] = figures;
  const rank = profile.scopes.indexOf(figures);
  const details = profile.details.at(rank);
  const points = profile.charts.at(rank);
  const usage = figures[11];
  return [
    element("h2", {}, nameTag(name)),
    element("p", { class: "sites" }, sites(name)),
    open > 0 && element("p", { class: "problem" }, `${counted(open, "instance")} never ended. `,
      link(() => jumps.toOpenScope(name), "Show in the timeline")),
    ended > 0 && statistics(figures),
    ended > 0 && usage !== undefined && describeUsage(usage, total),
    ended > 1 && points !== undefined && durationChart(figures, points, jumps),
    ...(details ? relations(figures, details, jumps) : []),
    !(details && points) &&
      element("p", { class: "notice" }, "The page has no room for more on this name. Write one with --name."),
  ];
}
