// How a time divides among the CPU and the waits, and which functions were sampled in it.
import { greatest, rollups, sort, sum } from "d3-array";
import { profile, type Sample, type Usage } from "./data";
import { type Child, element } from "./dom";
import { count, counted, duration, percent } from "./format";
import { briefName, nameTag } from "./name";

const MOST_FUNCTIONS = 5;

/** A bar in the timeline's colours, and its key. */
export function describeUsage([cpu, blocked, preempted = 0, recorder = 0, faults]: Usage, length: number): HTMLElement {
  const waits: [string, string, number][] = blocked === undefined ? [["blocked", "Off the CPU", length - cpu]]
    : [["blocked", "Blocked", blocked], ["preempted", "Preempted", preempted], ["recorder", "Recorder", recorder]];
  const parts: typeof waits = [["cpu", "CPU", cpu], ...waits.filter(([, , ns]) => ns > 0)];
  const bars = parts.map(([kind, , ns]) => {
    const bar = element("span", { class: `part ${kind}` });
    bar.style.flexGrow = String(ns / (length || 1));
    return bar;
  });
  return element("p", { class: "usage" }, element("span", { class: "parts" }, ...bars),
    ...parts.map(([kind, title, ns]) =>
      element("span", {}, element("span", { class: `swatch part ${kind}` }), ` ${title} ${duration(ns)}`)),
    Boolean(faults) && element("span", {}, counted(faults ?? 0, "page fault")));
}

/** The functions that were running, the one with the most CPU time first. */
export function rankFunctions(samples: Sample[]): [name: number, { ns: number; caller: number }][] {
  const cpuOf = (some: Sample[]): number => sum(some, ([, , cpu]) => cpu) * profile.sample_stride;
  const describe = (own: Sample[]): { ns: number; caller: number } =>
    ({ ns: cpuOf(own), caller: greatest(rollups(own, cpuOf, (sample) => sample[4]), ([, ns]) => ns)?.[0] ?? 0 });
  return sort(rollups(samples, describe, (sample) => sample[3]), ([, { ns }]) => -ns);
}

/** What ran between two times, on one thread or on all. */
export function describeSamples(from: number, to: number, thread?: number): Child {
  if (profile.samples.length === 0) return false;
  const samples = profile.samples.filter(([own, time]) => time >= from && time < to && (thread ?? own) === own);
  const functions = rankFunctions(samples);
  const whole = sum(functions, ([, { ns }]) => ns);
  const thinned = profile.sample_stride > 1 ? `, of which the page keeps one in ${count(profile.sample_stride)}` : "";
  return element("section", { class: "sampled" },
    element("h3", {}, `Functions, from ${counted(samples.length, "sample")}${thinned}`),
    ...functions.slice(0, MOST_FUNCTIONS).map(([name, { ns, caller }]) => element("p", { class: "entry" },
      nameTag(name), caller > 0 && element("span", { class: "note caller" }, `from ${briefName(caller)}`),
      element("span", { class: "note" }, `~${duration(ns)}`),
      element("span", { class: "amount" }, percent(ns, whole)))),
    functions.length > MOST_FUNCTIONS && element("p", { class: "note" }, `${functions.length - MOST_FUNCTIONS} more`));
}
