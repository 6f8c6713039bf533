// All about one name: its figures, histogram, slowest instances, callers and callees.
import { type Details, type Figures, type Instance, type Link, processTitle, profile, textOf, threadTitle }
  from "../data";
import { button, type Child, element, facts } from "../dom";
import { count, counted, duration, roughly } from "../format";
import { nameTag } from "../name";
import type { Jumps } from "../panel";
import { histogram } from "./histogram";

const MOST_SITES = 3;

function section(id: string, title: string, items: HTMLElement[]): Child {
  return items.length > 0 && element("section", { id }, element("h3", {}, title), ...items);
}

function entry(
  action: () => void, part: number, whole: number, what: Child, note: string, amount = duration(part),
): HTMLElement {
  const made = button({ class: "entry" }, action, what, element("span", { class: "note" }, note),
    element("span", { class: "amount", "data-value": String(part) }, amount));
  made.style.setProperty("--share", `${Math.min(100, (100 * part) / (whole || 1))}%`);
  return made;
}

function whereRan(thread: number): string {
  const isAmbiguous = profile.processes.length > 1 && thread < profile.threads.length;
  return isAmbiguous ? `${processTitle(profile.threads[thread][1])} · ${threadTitle(thread)}` : threadTitle(thread);
}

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

function relations(figures: Figures, [bins, callers, callees, slowest]: Details, jumps: Jumps): Child[] {
  const [name, , , total, , , , , , , max] = figures;
  const link = ([other, calls, ns, open]: Link): HTMLElement =>
    entry(() => jumps.toSummary(other), ns, total, nameTag(other), `${roughly(calls + open)}×`,
      calls === 0 ? "never ended" : other === name ? "recursion" : duration(ns));
  const instance = (one: Instance): HTMLElement => entry(() => jumps.toInstance(name, one), one[2], max,
    element("span", { class: "name" }, element("bdi", {}, whereRan(one[0]))), `at ${duration(one[1])}`);
  return [
    bins.length > 0 && histogram(figures, bins),
    section("callers", "Called from", callers.map(link)),
    section("callees", "Calls", callees.map(link)),
    section("slowest", "Slowest instances", slowest.map(instance)),
  ];
}

export function describeName(figures: Figures, jumps: Jumps): Child[] {
  const [name, ended, open] = figures;
  const details = profile.details.at(profile.scopes.indexOf(figures));
  return [
    element("h2", {}, nameTag(name)),
    element("p", { class: "sites" }, sites(name)),
    open > 0 && element("p", { class: "problem" }, `${counted(open, "instance")} never ended. `,
      button({ class: "link" }, () => jumps.toOpenScope(name), "Show in the timeline")),
    ended > 0 && statistics(figures),
    ...(details ? relations(figures, details, jumps)
      : [element("p", { class: "notice" }, "The page has no room for more on this name. Write one with --name.")]),
  ];
}
