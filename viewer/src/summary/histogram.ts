// How a name's durations are spread, on a logarithmic axis.
import { max } from "d3-array";
import { scaleLog } from "d3-scale";
import { namePaint } from "../colors";
import type { Figures } from "../data";
import { element } from "../dom";
import { counted, duration } from "../format";

export function histogram(figures: Figures, bins: number[]): HTMLElement {
  const [name, , , , , , shortest, median, , p99, longest] = figures;
  const scale = scaleLog().domain([shortest + 1, longest + 1]);
  const edge = (fraction: number): string => duration(Math.round(scale.invert(fraction) - 1));
  const tallest = max(bins) ?? 1;
  const bars = bins.map((instances, index) => {
    const span = `${edge(index / bins.length)} to ${edge((index + 1) / bins.length)}`;
    const bar = element("div");
    // One slow call among millions is what the reader came for, so no bar is too low to see.
    bar.style.height = instances ? `max(3px, ${(100 * instances) / tallest}%)` : "0";
    bar.style.background = namePaint(name).fill;
    return element("div", { title: `${span}: ${counted(instances, "instance")}`, "data-count": `${instances}` }, bar);
  });
  const markers = Object.entries({ median, p99 }).map(([title, ns]) => {
    const marker = element("span", { class: `marker ${title}` }, element("span", {}, title));
    marker.style.left = `${100 * (scale(ns + 1) ?? 0)}%`;
    return marker;
  });
  const description = `Durations from ${duration(shortest)} to ${duration(longest)}`;
  return element("figure", { class: "histogram", role: "img", "aria-label": description },
    element("div", { class: "bars" }, ...bars, ...markers),
    element("div", { class: "axis" }, ...[0, 0.25, 0.5, 0.75, 1].map((at) => element("span", {}, edge(at)))));
}
