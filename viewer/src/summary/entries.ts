// The lists in the details: rows that lead somewhere, each with a bar for its amount.
import { button, type Child, element } from "../dom";
import { duration } from "../format";

export function section(id: string, title: string, items: Child[]): Child {
  return items.length > 0 && element("section", { id }, element("h3", {}, title), ...items);
}

export function amount(part: number, whole: number, text = duration(part)): HTMLElement {
  const made = element("span", { class: "amount", "data-value": String(part) }, text);
  made.style.setProperty("--share", `${Math.min(100, (100 * part) / (whole || 1))}%`);
  return made;
}

export function plainName(text: string): HTMLElement {
  return element("span", { class: "name" }, element("bdi", {}, text));
}

/** With no action, it is only text. */
export function entry(action: (() => void) | undefined, what: Child, note: string, ...amounts: Child[]): HTMLElement {
  const content = [what, element("span", { class: "note" }, note), ...amounts];
  return action ? button({ class: "entry" }, action, ...content) : element("p", { class: "entry" }, ...content);
}
