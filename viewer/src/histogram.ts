// How durations are spread, on a logarithmic axis. The bins are the terminal's.
import { max, min, sum } from "d3-array";
import { scaleLog } from "d3-scale";
import type { Histogram } from "./data";
import { element } from "./dom";
import { counted, distinctDurations } from "./format";

export interface Layer {
  title: string;
  bins: Histogram;
  color: string;
}

/** Layers lie over one another, each with the same area. `marks` are durations to point out. */
export function histogram(layers: Layer[], marks: Record<string, number> = {}): HTMLElement {
  const all = layers.flatMap(({ bins }) => bins);
  const [shortest, longest] = [min(all, ([low]) => low) ?? 0, max(all, ([, high]) => high) ?? 0];
  const scale = scaleLog().domain([shortest + 1, longest + 2]);
  const placeOf = (ns: number): number => scale(ns + 1) ?? 0;
  const widthOf = ([low, high]: Histogram[0]): number => placeOf(high + 1) - placeOf(low);
  // Bins differ in width, so a bar's area is its count. A sliver at either end must not tower over the rest.
  const leastWidth = (max(all, widthOf) ?? 1) / 4;
  const heights = layers.map(({ bins }) => {
    const instances = sum(bins, (bin) => bin[2]);
    return bins.map((bin) => bin[2] / instances / Math.max(widthOf(bin), leastWidth));
  });
  const tallest = max(heights.flat()) ?? 1;
  const bars = layers.flatMap(({ title, bins, color }, layer) => bins.map((bin, index) => {
    const [low, high, instances] = bin;
    const span = distinctDurations([low, high]).join(" to ");
    const bar = element("div",
      { title: `${span}: ${counted(instances, "call")} ${title}`.trim(), "data-count": `${instances}`, class: title });
    // One slow call among millions is what the reader came for, so no bar is too small to see.
    bar.style.height = `max(3px, ${(100 * heights[layer][index]) / tallest}%)`;
    bar.style.width = `max(3px, ${100 * widthOf(bin)}%)`;
    bar.style.left = `min(100% - 3px, ${100 * placeOf(low)}%)`;
    bar.style.background = color;
    return bar;
  }));
  const markers = Object.entries(marks).map(([title, ns]) => {
    const marker = element("span", { class: `marker ${title}` }, element("span", {}, title));
    marker.style.left = `${100 * placeOf(ns)}%`;
    return marker;
  });
  const inner = longest - shortest < 8 ? [] : [1 / 3, 2 / 3].map((at) => Math.round(scale.invert(at) - 1));
  const labels = distinctDurations([...new Set([shortest, ...inner, longest])]);
  const description = `Durations from ${labels[0]} to ${labels[labels.length - 1]}`;
  return element("figure", { class: "histogram", role: "img", "aria-label": description },
    element("div", { class: "bars" }, ...bars, ...markers),
    element("div", { class: "axis" }, ...labels.map((label) => element("span", {}, label))));
}
