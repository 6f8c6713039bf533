// What was run, for how long, and how it ended.
import { profile } from "./data";
import { element } from "./dom";
import { counted, duration } from "./format";

function outcome(): HTMLElement | false {
  const badge = (tone: string, text: string): HTMLElement => element("span", { class: `badge ${tone}` }, text);
  if (profile.signal) return badge("bad", `Killed by signal ${profile.signal}`);
  if (profile.processes.some(([, , , , , running]) => running)) return badge("", "Still running");
  if (profile.exit_status > 0) return badge("bad", `Exit status ${profile.exit_status}`);
  const unfinished = profile.processes.filter(([, , , , finished]) => !finished).length;
  return unfinished > 0 && badge("bad", `${counted(unfinished, "process", "processes")} did not finish`);
}

export function describeRun(): HTMLElement {
  const hosts = [...new Set(profile.processes.map(([, host]) => host).filter(Boolean))];
  const started = new Date(profile.wall_ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const details = [
    counted(profile.events, "event"),
    counted(profile.thread_count, "thread"),
    profile.processes.length > 1 && counted(profile.processes.length, "process", "processes"),
    hosts.length > 1 ? counted(hosts.length, "host") : hosts.join(),
    profile.wall_ms > 0 && started,
    profile.filters && `with ${profile.filters}`,
  ];
  return element("div", { class: "run" },
    element("h1", { title: profile.title }, profile.title),
    element("p", {}, element("strong", {}, duration(profile.duration_ns)), outcome(),
      element("span", {}, details.filter(Boolean).join(" · "))));
}
