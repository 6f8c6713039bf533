// A name as the page shows it: whole, with its colour and its domain. Only CSS shortens it.
import { namePaint, type Paint, swatch } from "./colors";
import { domainOf, nameOf } from "./data";
import { element } from "./dom";

export function nameTag(name: number, paint: Paint = namePaint(name)): HTMLElement {
  const domain = domainOf(name);
  return element("span", { class: "name", title: nameOf(name) },
    swatch(paint),
    element("bdi", {}, nameOf(name)),
    domain !== "" && element("bdi", { class: "domain" }, domain));
}
