// Builds elements. A string child always becomes a text node, so nothing from a trace is ever parsed as markup.

export type Child = Node | string | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, attributes: Record<string, string> = {}, ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false));
}

export function button(attributes: Record<string, string>, action: () => void, ...children: Child[]): HTMLElement {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

export function searchBox(hint: string, changed: (query: string) => void): HTMLInputElement {
  const box = element("input", { type: "search", placeholder: hint, "aria-label": hint, spellcheck: "false" });
  box.addEventListener("input", () => changed(box.value));
  return box;
}

export function link(action: () => void, ...children: Child[]): HTMLElement {
  return button({ class: "link" }, action, ...children);
}

export function buttonGroup(buttons: HTMLElement[]): HTMLElement {
  return element("div", { class: "choice" }, ...buttons);
}

export function pressOnly(buttons: HTMLElement[], pressed: number): void {
  buttons.forEach((one, index) => (one.ariaPressed = String(index === pressed)));
}

/** The items with `separator` between them. */
export function joined(items: Child[][], separator: string): Child[] {
  return items.flatMap((item, index) => [index > 0 && separator, ...item]);
}

/** A list of terms and their values. Those with an empty value are left out. */
export function facts(className: string, pairs: [string, string][]): HTMLElement {
  const items = pairs.filter(([, value]) => value !== "");
  return element("dl", { class: className },
    ...items.map(([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value))));
}

/** A line of keys and what they do. */
export function hints(pairs: [string, string][]): HTMLElement {
  return element("p", { class: "hints" },
    ...pairs.map(([keys, effect]) => element("span", {}, element("kbd", {}, keys), ` ${effect}`)));
}

/** Whether a key is a shortcut of the page's, rather than typing or one of the browser's. */
export function isShortcut(event: KeyboardEvent): boolean {
  return !(event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey);
}
