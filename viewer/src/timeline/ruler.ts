// Draws what stays at the top: the whole trace in small, the ruler, and the measured interval.
import { max, ticks, tickStep } from "d3-array";
import { duration, exactTime } from "../format";
import { theme } from "../theme";
import { HEAD, OVERVIEW, type Scene } from "./scene";
import { type Interval, type TimeWindow, WHOLE } from "./window";

const TICK_SPACING = 130;
const MIDDLE = (OVERVIEW + HEAD) / 2;

function tickCount(window: TimeWindow): number {
  return Math.max(1, Math.min(window.pixels / TICK_SPACING, window.length));
}

export function tickTimes(window: TimeWindow): number[] {
  return ticks(window.from, window.to, tickCount(window));
}

/** The time that the overview has at `x`. */
export function overviewTime({ gutter, pixels }: TimeWindow, x: number): number {
  return WHOLE[0] + ((x - gutter) / pixels) * (WHOLE[1] - WHOLE[0]);
}

function drawOverview({ surface, window, pieces: { activity } }: Scene): void {
  const xOf = (ns: number): number => window.gutter + ((ns - WHOLE[0]) / (WHOLE[1] - WHOLE[0])) * window.pixels;
  const left = xOf(window.from);
  const width = Math.max(xOf(window.to) - left, 2);
  surface.box(theme.paper, left, 0, width, OVERVIEW);
  const busiest = max(activity) ?? 1;
  const binWidth = window.pixels / (activity.length - 1);
  surface.context.globalAlpha = 0.45;
  activity.forEach((events, bin) => {
    const height = Math.ceil(Math.sqrt(events / busiest) * (OVERVIEW - 6));
    const x = Math.round(window.gutter + bin * binWidth);
    surface.box(theme.muted, x, OVERVIEW - height, Math.round(window.gutter + (bin + 1) * binWidth) - x, height);
  });
  surface.context.globalAlpha = 1;
  if (window.length < WHOLE[1] - WHOLE[0]) surface.outline(theme.accent, left, 1, width, OVERVIEW - 2);
  surface.label(`${duration(window.length)} in view`, theme.text, 12, OVERVIEW / 2, window.gutter - 20);
}

/** Far into a trace, ticks count from a round time that stands at their left, so that they stay short. */
function drawRuler({ surface, window }: Scene): void {
  const round = 10 ** Math.ceil(Math.log10(tickStep(window.from, window.to, tickCount(window)) * 20));
  const origin = window.from > 10 * round ? Math.floor(window.from / round) * round : 0;
  if (origin) surface.label(`${exactTime(origin)} +`, theme.muted, 12, MIDDLE, window.gutter - 20);
  for (const time of tickTimes(window)) {
    const x = Math.round(window.xOf(time));
    const text = exactTime(time - origin, Math.max(window.to - origin, window.length));
    surface.box(theme.muted, x, HEAD - 8, 1, 8);
    if (x + surface.textWidth(text) + 4 < surface.width) surface.label(text, theme.muted, x + 4, MIDDLE);
  }
}

function drawMeasure({ surface, window }: Scene, [from, to]: Interval): void {
  if (to < window.from || from > window.to) return;
  const left = window.xOf(Math.max(from, window.from));
  const right = window.xOf(Math.min(to, window.to));
  surface.context.globalAlpha = 0.12;
  surface.box(theme.accent, left, OVERVIEW, right - left, surface.height);
  surface.context.globalAlpha = 1;
  for (const x of [left, right]) surface.box(theme.accent, Math.round(x), OVERVIEW, 1, surface.height);
  surface.box(theme.accent, left, HEAD - 2, right - left, 2);
  const text = duration(to - from);
  const width = surface.textWidth(text) + 14;
  const x = Math.min((left + right - width) / 2, surface.width - width);
  surface.box(theme.accent, x, OVERVIEW + 2, width, HEAD - OVERVIEW - 2);
  surface.label(text, theme.paper, x + 7, MIDDLE + 1);
}

export function drawHead(scene: Scene): void {
  const { surface } = scene;
  surface.box(theme.shade, 0, 0, surface.width, HEAD);
  drawOverview(scene);
  drawRuler(scene);
  for (const y of [OVERVIEW, HEAD - 1]) surface.box(theme.line, 0, y, surface.width, 1);
  if (scene.measured) drawMeasure(scene, scene.measured);
}
