// The page: a header, and three tabs that are each built when first shown.
/*! Includes parts of d3, copyright Mike Bostock, under the ISC and BSD 3-Clause licences. */
import { profile } from "./data";
import { button, element, isShortcut } from "./dom";
import { FlamePanel } from "./flame/panel";
import { leaveTrail, onNavigation, recall, remember } from "./fragment";
import { describeRun } from "./header";
import type { Jumps, Panel } from "./panel";
import { SummaryPanel } from "./summary/panel";
import { applyTheme, toggleTheme } from "./theme";
import { TimelinePanel } from "./timeline/panel";
import { hideTooltip } from "./tooltip";

class Tab<Kind extends Panel> {
  readonly handle: HTMLElement;
  readonly page: HTMLElement;
  private made?: Kind;

  constructor(readonly id: string, title: string, private readonly make: () => Kind) {
    this.handle = button({ role: "tab", id: `${id}-tab`, "aria-controls": id }, () => this.visit(), title);
    this.page = element("section", { id, role: "tabpanel", "aria-labelledby": `${id}-tab` });
  }

  get panel(): Kind {
    if (!this.made) {
      this.made = this.make();
      this.page.append(this.made.root);
    }
    return this.made;
  }

  visit(): Kind {
    if (current() !== this) {
      leaveTrail();
      remember({ tab: this.id });
      show();
    }
    return this.panel;
  }
}

const jumps: Jumps = {
  toInstance: (name, instance) => timeline.visit().showInstance(name, instance),
  toOpenScope: (name) => timeline.visit().showOpenScope(name),
  toMatches: (query) => timeline.visit().showMatches(query),
  toSummary: (name) => summary.visit().showName(name),
};
const summary = new Tab("summary", "Summary", () => new SummaryPanel(jumps));
const timeline = new Tab("timeline", "Timeline", () => new TimelinePanel(jumps));
const tabs: Tab<Panel>[] = [summary, timeline, new Tab("flame", "Flame graph", () => new FlamePanel(jumps))];

function current(): Tab<Panel> {
  return tabs.find((tab) => tab.id === recall("tab")) ?? summary;
}

function show(): void {
  hideTooltip();
  for (const tab of tabs) {
    tab.page.hidden = tab !== current();
    tab.handle.setAttribute("aria-selected", String(!tab.page.hidden));
  }
  current().panel.restore();
}

function restore(): void {
  applyTheme();
  show();
}

function press(event: KeyboardEvent): boolean {
  const { panel } = current();
  const numbered = tabs.find((_, index) => event.key === String(index + 1));
  if (numbered) numbered.visit();
  else if (event.key === "/") panel.search.select();
  else return panel.press?.(event) ?? false;
  return true;
}

document.title = `${profile.title} · Lapse`;
document.body.prepend(
  element("header", {},
    element("span", { class: "logo" }, "Lapse"),
    describeRun(),
    element("nav", { role: "tablist" }, ...tabs.map((tab) => tab.handle)),
    button({ class: "theme", "aria-label": "Switch between light and dark", title: "Light or dark" }, toggleTheme)),
  element("main", {}, ...tabs.map((tab) => tab.page)));
addEventListener("keydown", (event) => {
  if (isShortcut(event) && press(event)) event.preventDefault();
});
onNavigation(restore);
restore();
