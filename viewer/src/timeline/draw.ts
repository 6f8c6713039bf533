// Draws the timeline: the lanes in sight, what is in them, and the ruler over all.
import { Kind } from "../data";
import { counted } from "../format";
import { theme } from "../theme";
import { drawBars } from "./bars";
import { drawCounter } from "./counters";
import { type Lane, type PlacedRow, ROW } from "./lanes";
import { drawLinks } from "./links";
import { drawMarks, SHAPES } from "./marks";
import { drawHead, tickTimes } from "./ruler";
import { HEAD, type Scene, screenY } from "./scene";
import { drawStrip } from "./strip";

const TITLE_X = 26;

function drawChevron({ surface: { context } }: Scene, y: number, isFolded: boolean): void {
  const corners = isFolded ? [[12, -4], [17, 0], [12, 4]] : [[10, -2], [14, 3], [18, -2]];
  context.beginPath();
  for (const [x, offset] of corners) context.lineTo(x, y + offset);
  context.fillStyle = theme.muted;
  context.fill();
}

function drawHeading(scene: Scene, lane: Lane): void {
  const { surface } = scene;
  const y = screenY(scene, lane.top);
  const middle = y + lane.height / 2;
  surface.box(theme.shade, 0, y, surface.width, lane.height);
  drawChevron(scene, middle, lane.isFolded);
  surface.setWeight("bold");
  surface.context.fillStyle = theme.text;
  surface.context.fillText(lane.title[1], TITLE_X, middle + 0.5);
  const width = surface.textWidth(lane.title[1]);
  surface.setWeight("normal");
  surface.label(lane.note, theme.muted, TITLE_X + width + 10, middle);
}

function drawTitle(scene: Scene, lane: Lane): void {
  const { surface, lanes, window, matches } = scene;
  const y = screenY(scene, lane.top);
  const room = window.gutter - TITLE_X - 8;
  // The title of a tall lane stays in sight while the lane does.
  const middle = Math.min(Math.max(y, HEAD) + 14, y + lane.height - 14);
  if (matches?.threads.includes(lane)) surface.box(theme.chosen, 0, y, window.gutter - 1, lane.height);
  if (lane.rows.length > 1) drawChevron(scene, middle, lane.isFolded);
  const taken = surface.name(lane.title, theme.text, TITLE_X, middle, room) + 7;
  if (taken + surface.textWidth(lane.note) <= room) surface.label(lane.note, theme.muted, TITLE_X + taken, middle);
  const hidden = lanes.hiddenRows(lane);
  const offer = `Show ${counted(hidden, "more row")}`;
  if (hidden) surface.label(offer, theme.accent, window.gutter + 4, y + lane.height - ROW + 4);
  drawStrip(scene, lane);
}

function drawSelection(scene: Scene, rows: PlacedRow[]): void {
  const { surface, pieces, window, selected } = scene;
  const placed = rows.find(({ row }) => selected >= row.first && selected < row.limit);
  if (!placed || pieces.end[selected] < window.from || pieces.start[selected] > window.to) return;
  const left = window.xOf(Math.max(pieces.start[selected], window.from));
  const width = window.xOf(Math.min(pieces.end[selected], window.to)) - left;
  const spread = width < 4 ? 6 : 0;
  surface.outline(theme.text, left - spread, screenY(scene, placed.top) - 1, width + 2 * spread, placed.height + 1);
}

export function drawTimeline(scene: Scene): void {
  const { surface, lanes, window } = scene;
  const bottom = surface.top + surface.height - HEAD;
  surface.context.globalAlpha = 0.55;
  for (const time of tickTimes(window)) surface.box(theme.line, Math.round(window.xOf(time)), HEAD, 1, surface.height);
  surface.context.globalAlpha = 1;
  surface.box(theme.line, window.gutter - 1, HEAD, 1, surface.height);
  for (const lane of lanes.lanesBetween(surface.top, bottom)) {
    (lane.heading ? drawTitle : drawHeading)(scene, lane);
    surface.box(theme.line, 0, screenY(scene, lane.top + lane.height) - 1, surface.width, 1);
  }
  const rows = lanes.rowsBetween(surface.top, bottom);
  const bars: PlacedRow[] = [];
  for (const placed of rows) {
    if (placed.row.series[0] in SHAPES) drawMarks(scene, placed);
    else if (placed.row.series[0] === Kind.Counter) drawCounter(scene, placed);
    else bars.push(placed);
  }
  drawBars(scene, bars);
  drawLinks(scene, rows);
  drawSelection(scene, rows);
  drawHead(scene);
}
