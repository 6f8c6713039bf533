// One row of a comparison in words and pictures.
import { type Child, element, facts, joined, link } from "../dom";
import { count, duration, roughly } from "../format";
import { histogram } from "../histogram";
import { nameTag } from "../name";
import { entry, plainName, section } from "../summary/entries";
import { type Change, growth, isInFlame, type Pair } from "./data";

const SIDES = [{ title: "old", color: "var(--accent)" }, { title: "new", color: "var(--waiting)" }];

export function titleOf({ name, kind }: Change): Child[] {
  if (kind === "whole run") return [plainName("The whole run")];
  return [nameTag(name), kind !== "calls" && element("span", { class: "note" }, kind)];
}

export function valueText({ is_time: isTime }: Change, value: number): string {
  return isTime ? duration(value) : roughly(value);
}

function capitalised(text: string): string {
  return text[0].toUpperCase() + text.slice(1);
}

function cells(...texts: string[]): HTMLElement[] {
  return texts.map((text) => element("span", { class: "amount" }, text));
}

function figures(change: Change): HTMLElement {
  const { count: calls, total, durations } = change;
  const row = (title: string, pair: Pair | undefined, show: (value: number) => string = duration): Child =>
    pair !== undefined && entry(undefined, plainName(title), "", ...cells(...pair.map(show), growth(pair)));
  const each = (part: 1 | 2 | 3): Pair | undefined =>
    durations?.every(([bins]) => bins.length > 0) ? [durations[0][part], durations[1][part]] : undefined;
  return element("section", { id: "beside" }, entry(undefined, plainName(""), "", ...cells("Old", "New", "Change")),
    !["total", "count", "median", "p99"].includes(change.figure) &&
      row(capitalised(change.figure), change.value, (value) => valueText(change, value)),
    row("Total", total), row("Count", calls, (value) => count(Math.round(value * 100) / 100)),
    row("Median", each(1)), row("P99", each(2)), row("Max", each(3)));
}

function overlay({ durations }: Change): Child[] {
  if (!durations?.some(([bins]) => bins.length > 0)) return [];
  const key = SIDES.map(({ title, color }) => {
    const dot = element("span", { class: "swatch" });
    dot.style.background = color;
    return element("span", {}, dot, ` ${title}`);
  });
  return [element("p", { class: "usage" }, ...key),
    histogram(SIDES.map((side, index) => ({ ...side, bins: durations[index][0] })))];
}

export function describeChange(change: Change, showInFlame: () => void): Child[] {
  const { verdict, cause, fails, noise, path = [] } = change;
  const words = verdict === "noise" ? "Changed by no more than chance explains"
    : capitalised(verdict);
  return [
    element("h2", {}, ...titleOf(change)),
    element("p", { id: "verdict" }, element("strong", {}, words), cause && `, from ${cause}`, ". ",
      fails === true && element("span", { class: "warning" }, "It fails the gate. "),
      isInFlame(change) && link(showInFlame, "Show in the flame graph")),
    figures(change),
    facts("facts inline", [["Chance could move its time by", noise ? duration(noise) : ""]]),
    section("spread", "Durations", overlay(change)),
    section("path", "Mostly in", path.length > 1 ? joined(path.map((name) => [nameTag(name)]), " › ") : []),
  ];
}
