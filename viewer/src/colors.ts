// A name has one colour all over the page: its annotation's, or else one that reads well on both themes.
import { hcl, rgb, type RGBColor } from "d3-color";
import { profile } from "./data";
import { element } from "./dom";

export interface Paint {
  fill: string;
  /** For text on the fill. */
  ink: string;
  /** As a pixel of ImageData, with no alpha. */
  pixel: number;
}

const GOLDEN_ANGLE = 137.508;
const paints = new Map<number, Paint>();
const annotated = new Map<number, number>();
for (const [name, , , , , argb] of profile.looks) {
  if (argb && !annotated.has(name)) annotated.set(name, argb);
}

export function paintOf(color: RGBColor | string): Paint {
  const { r, g, b } = rgb(color.toString());
  return { fill: color.toString(), ink: hcl(rgb(r, g, b)).l > 50 ? "#000" : "#fff", pixel: r | (g << 8) | (b << 16) };
}

/** Names are numbered by their total time, so the golden angle sets the ones that matter furthest apart. */
function paintFor(name: number, argb: number): Paint {
  const key = argb || -name;
  let paint = paints.get(key);
  if (!paint) {
    paint = paintOf(argb ? rgb((argb >> 16) & 255, (argb >> 8) & 255, argb & 255)
      : hcl(120 + name * GOLDEN_ANGLE, 36, name % 2 ? 73 : 79).rgb());
    paints.set(key, paint);
  }
  return paint;
}

export function namePaint(name: number): Paint {
  return paintFor(name, annotated.get(name) ?? 0);
}

const lookPaints = new Array<Paint | undefined>(profile.looks.length);

export function lookPaint(look: number): Paint {
  return (lookPaints[look] ??= paintFor(profile.looks[look][0], profile.looks[look][5]));
}

export function swatch(paint: Paint): HTMLElement {
  const dot = element("span", { class: "swatch" });
  dot.style.background = paint.fill;
  return dot;
}
