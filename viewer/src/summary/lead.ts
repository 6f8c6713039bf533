// The sentences that the page opens on: where the time went, what was slow and why, and what is doubtful.
import { greatest, sort, sum } from "d3-array";
import { Bar, figuresOf, Open, profile, type SlowCall, whereRan } from "../data";
import { type Child, element, joined, link } from "../dom";
import { count, duration, percent } from "../format";
import { nameLink } from "../name";
import type { Jumps } from "../panel";
import { rankFunctions } from "../usage";
import { hasCrashed, innermost, stacks } from "./stacks";

const MOST_NAMES = 3;
const MOST_SLOW_CALLS = 2;
const MOST_CANDIDATES = 100;
/** Of the first slow call's excess, for another to be worth a line. */
const NOTABLE_SHARE = 0.05;

export function sentence(id: string, title: string, content: Child[]): Child {
  return content.some(Boolean) && element("div", { id }, element("dt", {}, title), element("dd", {}, ...content));
}

/** Says so if a name's time was mostly not on the CPU. */
function waiting(name: number): string {
  const [, , , total = 0, self = 0, , , , , , , usage] = figuresOf(name) ?? [];
  const [cpu = total, blocked, preempted = 0] = usage ?? [];
  // Usage divides the total, so it tells of the self time only if the children can't have had most of the wait.
  const isMostly = (ns: number): boolean => ns - (total - self) > self / 2;
  if (blocked === undefined) return isMostly(total - cpu) ? ", mostly off the CPU" : "";
  return isMostly(blocked) ? ", mostly blocked" : isMostly(preempted) ? ", mostly preempted" : "";
}

function whereTimeWent(jumps: Jumps): Child[] {
  const { nodes, total_ns: whole } = profile.bottom_up;
  const roots = nodes.filter(([parent]) => parent < 0);
  const scopes = roots.filter((node) => node[6] === Bar.Scope);
  const top = (scopes.length > 0 ? scopes : roots).slice(0, MOST_NAMES).filter((node) => node[3] >= whole / 200);
  const shares = top.map(([, name, , ns]) =>
    [nameLink(name, () => jumps.toSummary(name)), ` (${percent(ns, whole)}${waiting(name)})`]);
  const first = profile.scopes.at(0);
  if (top.length > 0) {
    const kind = scopes.length > 0 ? "scopes" : "ranges";
    return [`Of ${duration(whole)} in ${kind} on all threads, the most self time is in `,
      ...joined(shares, ", "), ". "];
  }
  if (!first?.[3]) return [];
  return ["No name has much self time. ", nameLink(first[0], () => jumps.toSummary(first[0])), " has most in all. "];
}

function whatRan(jumps: Jumps): Child[] {
  const functions = rankFunctions(profile.samples);
  const whole = sum(functions, ([, { ns }]) => ns);
  const shares = functions.slice(0, MOST_NAMES).map(([name, { ns }]) =>
    [nameLink(name, () => jumps.toSampledFunction(name)), ` (${percent(ns, whole)})`]);
  return whole > 0 ? ["Samples found the CPU in ", ...joined(shares, ", "), "."] : [];
}

/** A slow call makes those around it slow too. The outermost has the whole story, since its cause leads down. */
function outermostAround(call: SlowCall): SlowCall {
  const [, thread, start, length, typical] = call;
  const around = profile.slow_calls.filter(([, itsThread, itsStart, itsLength, itsTypical]) => itsThread === thread &&
    itsStart <= start && itsStart + itsLength >= start + length && itsLength - itsTypical > (length - typical) / 2);
  return greatest(around, (one) => one[3]) ?? call;
}

/** Calls of different names that don't overlap on a thread. */
function worstCalls(): SlowCall[] {
  const chosen: SlowCall[] = [];
  const candidates = profile.slow_calls.slice(0, MOST_CANDIDATES).map(outermostAround);
  for (const call of sort(candidates, ([, , , length, typical]) => typical - length)) {
    const [name, thread, start, length, typical] = call;
    if (chosen.length > 0 && length - typical < (chosen[0][3] - chosen[0][4]) * NOTABLE_SHARE) break;
    const isRepeat = chosen.some(([other, itsThread, itsStart, itsLength]) =>
      other === name || (itsThread === thread && start < itsStart + itsLength && itsStart < start + length));
    if (!isRepeat && chosen.push(call) === MOST_SLOW_CALLS) break;
  }
  return chosen;
}

function whatWasSlow(jumps: Jumps): Child[] {
  const calls = worstCalls().map(([name, thread, start, length, typical, causes]) => element("p", {},
    "A call of ", nameLink(name, () => jumps.toComparison(name, [thread, start, length])),
    ` took ${duration(length)}, where ${duration(typical)} is typical`, causes.length > 0 && `: ${causes[0]}`, "."));
  const longest = greatest(profile.scopes, (row) => row[10]);
  if (calls.length > 0 || !longest?.[1]) return calls;
  return ["No call took much longer than is typical of its name. The longest was ",
    nameLink(longest[0], () => jumps.toSummary(longest[0])), `, at ${duration(longest[10])}.`];
}

function howItEnded(jumps: Jumps): Child[] {
  const all = stacks();
  if (all.length === 0) return [];
  const [thread, items] = all.find(([one]) => hasCrashed(one)) ?? all[0];
  const [name, , start, length] = innermost(items);
  const wait = items.find((one) => one[4] === Open.Wait && one[0] !== name);
  return [
    `${whereRan(thread)} ${hasCrashed(thread) ? "crashed after" : "had spent"} ${duration(length)} in `,
    nameLink(name, () => jumps.toInstance(name, [thread, start, length])),
    ...(wait ? [", waiting for ", nameLink(wait[0], () => jumps.toInstance(wait[0], [thread, wait[2], wait[3]]))] : []),
    ". ", link(() => jumps.toStacks(), "Show what was open"),
  ];
}

export function problemPhrases(): Child[] {
  return profile.problems.flatMap(([times, message]) => [element("strong", {}, count(times)), ` ${message}. `]);
}

function doubts(jumps: Jumps): Child[] {
  // A line that ends with a flag has no full stop, which it needs once the lines are joined.
  const caveats = profile.caveats.split("\n").filter(Boolean).map((line) => line.replace(/[^.]$/, "$&.")).join(" ");
  const mostOpen = sort(profile.scopes, ([, , open]) => -open).at(0);
  const isThinned = profile.grain_ns > 0 || profile.events_left_out > 0;
  const problems = problemPhrases();
  const evidence = mostOpen?.[2] ? () => jumps.toOpenScope(mostOpen[0]) : () => jumps.toTimeline();
  return [
    ...problems,
    caveats !== "" && `${caveats} `,
    isThinned && "The timeline has no room for every event, though all are counted here. ",
    (problems.length > 0 || caveats !== "" || isThinned) && link(evidence, "See the timeline"),
  ];
}

export function lead(jumps: Jumps): HTMLElement {
  const doubtful = doubts(jumps);
  return element("dl", { id: "lead" },
    sentence("ending", "At the end", howItEnded(jumps)),
    sentence("time", "Time", [...whereTimeWent(jumps), ...whatRan(jumps)]),
    sentence("slow", "Slowest", whatWasSlow(jumps)),
    sentence("problems", "Doubts", doubtful) ||
      sentence("sound", "Doubts", ["None: the trace reports no loss or mistake."]));
}
