// A header with tabs that are each built when first shown, and the keys that work in all of them.
import { button, element, isShortcut } from "./dom";
import { leaveTrail, onNavigation, recall, remember } from "./fragment";
import type { Panel } from "./panel";
import { applyTheme, toggleTheme } from "./theme";
import { hideTooltip } from "./tooltip";

const tabs: Tab<Panel>[] = [];

/** Tabs stand in the order in which they are made. */
export class Tab<Kind extends Panel> {
  readonly handle: HTMLElement;
  readonly page: HTMLElement;
  private made?: Kind;

  constructor(readonly id: string, title: string, private readonly make: () => Kind) {
    this.handle = button({ role: "tab", id: `${id}-tab`, "aria-controls": id }, () => this.visit(), title);
    this.page = element("section", { id, role: "tabpanel", "aria-labelledby": `${id}-tab` });
    tabs.push(this);
  }

  get panel(): Kind {
    if (!this.made) {
      this.made = this.make();
      this.page.append(this.made.root);
    }
    return this.made;
  }

  /** What the caller then does to the panel is part of the same step, for the Back button. */
  visit(): Kind {
    leaveTrail();
    if (current() !== this) {
      remember({ tab: this.id });
      show();
    }
    return this.panel;
  }
}

function current(): Tab<Panel> {
  return tabs.find((tab) => tab.id === recall("tab")) ?? tabs[0];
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

function endSearch(panel: Panel): void {
  if (panel.search.value) {
    panel.search.value = "";
    panel.search.dispatchEvent(new Event("input"));
  }
  panel.focus();
}

function press(event: KeyboardEvent): boolean {
  const { panel } = current();
  const numbered = tabs.find((_, index) => event.key === String(index + 1));
  if (event.key === "Escape") {
    if (event.target === panel.search) endSearch(panel);
    else if (!isShortcut(event)) panel.focus();
    else if (!panel.press?.(event)) endSearch(panel);
  } else if (!isShortcut(event) || event.defaultPrevented) return false;
  else if (numbered) numbered.visit();
  else if (event.key === "/") panel.search.select();
  else return panel.press?.(event) ?? false;
  return true;
}

export function showTabs(title: string, description: HTMLElement): void {
  document.title = `${title} · Lapse`;
  document.body.prepend(
    element("header", {},
      element("span", { class: "logo" }, "Lapse"),
      description,
      element("nav", { role: "tablist" }, ...tabs.map((tab) => tab.handle)),
      button({ class: "theme", "aria-label": "Switch between light and dark", title: "Light or dark" }, toggleTheme)),
    element("main", {}, ...tabs.map((tab) => tab.page)));
  addEventListener("keydown", (event) => {
    if (press(event)) event.preventDefault();
  });
  onNavigation(restore);
  restore();
}
