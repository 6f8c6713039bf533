// A name as the page shows it: with its colour and its domain, and whole under the pointer.
import { namePaint, type Paint, swatch } from "./colors";
import { domainOf, nameOf, shownName } from "./data";
import { element, link } from "./dom";

/** For a sentence: a C++ name has only its class and function. */
export function nameLink(name: number, action: () => void): HTMLElement {
  const [before, main] = shownName(name);
  const owner = /(\w+)(<.*>)?::$/.exec(before)?.[1];
  const made = link(action, element("bdi", {}, owner ? `${owner}::${main}` : main));
  made.title = nameOf(name);
  return made;
}

export function nameTag(name: number, paint: Paint = namePaint(name)): HTMLElement {
  const domain = domainOf(name);
  const [before, main, after] = shownName(name);
  return element("span", { class: "name", title: nameOf(name) },
    swatch(paint),
    before === "" ? element("bdi", {}, main) : element("bdi", { class: "qualified" },
      element("span", { class: "before" }, element("bdi", { dir: "ltr" }, before)),
      element("span", {}, main),
      element("span", { class: "after" }, after)),
    domain !== "" && element("bdi", { class: "domain" }, domain));
}
