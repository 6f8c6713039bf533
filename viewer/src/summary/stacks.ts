// What each thread was in when the trace ended.
import { greatest, groups, min, sort } from "d3-array";
import { Open, profile, type Unended, whereRan } from "../data";
import { type Child, element } from "../dom";
import { counted } from "../format";
import { nameTag } from "../name";
import type { Jumps } from "../panel";
import { amount, entry } from "./entries";

const MOST_THREADS = 200;
const MOST_ROWS = 40;
const OPEN_NOTES = { [Open.Scope]: "", [Open.Range]: "range", [Open.Hold]: "holding", [Open.Wait]: "waiting for" };

export function hasCrashed(thread: number): boolean {
  return profile.threads.at(thread)?.[4] === 1;
}

/** Each has its scopes from the outermost, then its ranges and locks. A thread that crashed is first, then the main. */
export function stacks(): [thread: number, items: Unended[]][] {
  const threads = groups(sort(profile.unended, (one) => one[4], (one) => one[5], (one) => one[2]), (one) => one[1]);
  return sort(threads, ([thread]) => -Number(hasCrashed(thread)), ([, items]) => min(items, (one) => one[4]),
    ([thread]) => -(profile.threads.at(thread)?.[3] ?? 0));
}

export function innermost(items: Unended[]): Unended {
  return greatest(items.filter((one) => one[4] === Open.Scope), (one) => one[5]) ?? items[0];
}

function describeStack(thread: number, items: Unended[], jumps: Jumps): HTMLElement {
  const longest = greatest(items, (one) => one[3])?.[3] ?? 0;
  const rows = items.slice(-MOST_ROWS).map(([name, , start, length, kind], index) => {
    const row = entry(() => jumps.toInstance(name, [thread, start, length]), nameTag(name), OPEN_NOTES[kind],
      amount(length, longest));
    row.style.paddingLeft = `${kind === Open.Scope ? Math.min(index, 10) * 8 : 0}px`;
    return row;
  });
  return element("section", { class: "stack" },
    element("h3", {}, whereRan(thread), hasCrashed(thread) && element("span", { class: "warning" }, "crashed")),
    items.length > MOST_ROWS && element("p", { class: "note" }, `${items.length - MOST_ROWS} more around these`),
    ...rows);
}

export function describeStacks(jumps: Jumps): Child[] {
  const all = stacks();
  const missing = profile.unended_left_out + all.slice(MOST_THREADS).flatMap(([, items]) => items).length;
  return [
    element("h2", {}, "Open at the end, and for how long"),
    ...all.slice(0, MOST_THREADS).map(([thread, items]) => describeStack(thread, items, jumps)),
    missing > 0 &&
      element("p", { class: "notice" }, `lapse report --view stacks also has the ${counted(missing, "other")}.`),
  ];
}
