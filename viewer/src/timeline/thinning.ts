// Says when the timeline does not hold every event, and how to get the ones that it lacks.
import { profile } from "../data";
import { button, element } from "../dom";
import { count, counted, duration } from "../format";
import type { TimeWindow } from "./window";

export class ThinningNotice {
  readonly root: HTMLElement;
  private readonly command = element("code");

  constructor(eventsInRuns: number) {
    const density = `To fit the page, ${count(eventsInRuns)} events shorter than ${duration(profile.grain_ns)} ` +
      "are drawn as density, without fields or arrows. The other tabs count them all. ";
    const leftOut = `${counted(profile.events_left_out, "event")} are in rows or threads that did not fit. `;
    this.root = element("p", { id: "thinning", class: "notice" },
      eventsInRuns > 0 && density,
      eventsInRuns === 0 && profile.grain_ns > 0 && "To fit the page, fields were left out. ",
      profile.events_left_out > 0 && leftOut,
      element("span", { class: "command" }, "This window in detail:", this.command,
        button({ class: "link" }, () => void navigator.clipboard.writeText(this.command.textContent), "Copy")));
    this.root.hidden = profile.grain_ns === 0 && profile.events_left_out === 0;
  }

  follow({ from, to }: TimeWindow): void {
    if (this.root.hidden) return;
    this.command.textContent = `${profile.command} --from ${Math.max(0, Math.floor(from))}ns --to ${Math.ceil(to)}ns`;
  }
}
