// A name as the page shows it: with its colour and its domain, and whole under the pointer.
import { namePaint, type Paint, swatch } from "./colors";
import { domainOf, nameOf, shownName } from "./data";
import { element, link } from "./dom";

/** For a sentence: a C++ name has only its class and function. */
export function briefName(name: number): string {
  const [before, main] = shownName(name);
  let plain = before;
  while (/<[^<>]*>/.test(plain)) plain = plain.replace(/<[^<>]*>/g, "");
  const owner = /(\w+)::$/.exec(plain)?.[1];
  return owner ? `${owner}::${main}` : main;
}

export function nameLink(name: number, action: () => void): HTMLElement {
  const made = link(action, element("bdi", {}, briefName(name)));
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
