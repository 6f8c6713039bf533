// Everything that a drawing of the timeline depends on.
import type { Surface } from "../surface";
import type { Flows } from "./flows";
import type { Lanes } from "./lanes";
import type { Matches } from "./matches";
import type { Pieces } from "./pieces";
import type { Interval, TimeWindow } from "./window";

/** The heights of the strip that shows the whole trace, and of it and the ruler together. They do not scroll. */
export const OVERVIEW = 30;
export const HEAD = OVERVIEW + 24;

export interface Scene {
  readonly surface: Surface;
  readonly pieces: Pieces;
  readonly lanes: Lanes;
  readonly flows: Flows;
  readonly window: TimeWindow;
  matches?: Matches;
  /** A piece, or -1. */
  selected: number;
  measured?: Interval;
}

/** Where on the canvas a height among the lanes lies. */
export function screenY({ surface }: Scene, top: number): number {
  return HEAD + top - Math.round(surface.top);
}
