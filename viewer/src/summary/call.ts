// One call beside a typical call of its name, and why it took longer.
import { type Figures, type Instance, type SlowChild, slowCallOf, whereRan } from "../data";
import { type Child, element, link } from "../dom";
import { count, duration } from "../format";
import { nameTag } from "../name";
import type { Jumps } from "../panel";
import { describeSamples, describeUsage } from "../usage";
import { amount, entry, plainName, section } from "./entries";

function unexplained(length: number, typical: number): Child[] {
  return [element("p", {}, length <= typical * 1.1 ? "This call is no slower than is usual."
    : "The page has causes only for the slowest calls. lapse report --view why sums up those of all slow ones.")];
}

export function describeCall(figures: Figures, instance: Instance, jumps: Jumps): Child[] {
  const [name, , , , , , , median] = figures;
  const [thread, start, length] = instance;
  const [, , , , typical = median, causes = [], children = [], usage] = slowCallOf(name, instance) ?? [];
  const whole = Math.max(length, typical);
  const child = ([other, calls, ns, typicalNs, typicalCalls]: SlowChild): HTMLElement =>
    entry(() => jumps.toSummary(other), nameTag(other),
      calls === typicalCalls ? "" : `${count(calls)}× for ${count(typicalCalls)}×`,
      amount(ns, whole), amount(typicalNs, whole, typicalCalls ? duration(typicalNs) : "none"));
  const headings = ["This call", "Typical"].map((title) => amount(0, 1, title));
  return [
    link(() => jumps.toSummary(name), "‹ All its calls"),
    element("h2", {}, nameTag(name)),
    element("p", {}, `At ${duration(start)} on ${whereRan(thread)}. `,
      link(() => jumps.toInstance(name, instance), "Show in the timeline")),
    section("causes", "Why", causes.length > 0 ? causes.map((cause) => element("p", {}, cause))
      : unexplained(length, typical)),
    usage !== undefined && describeUsage(usage, length),
    element("section", { id: "beside" }, entry(undefined, plainName(""), "", ...headings),
      entry(undefined, plainName("In all"), "", amount(length, whole), amount(typical, whole)), ...children.map(child)),
    describeSamples(start, start + length, thread),
  ];
}
