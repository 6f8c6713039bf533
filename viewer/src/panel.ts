// What the page's tabs have in common, and how one leads to another.
import type { Instance } from "./data";

export interface Panel {
  readonly root: HTMLElement;
  readonly search: HTMLInputElement;
  /** Takes its view from the URL's fragment. The panel is on screen. */
  restore(): void;
  /** Takes the keyboard from its search box. */
  focus(): void;
  /** Returns whether the key meant anything. */
  press?(event: KeyboardEvent): boolean;
}

export interface Jumps {
  toInstance(name: number, instance: Instance): void;
  /** To the instance of that name that was open for longest. */
  toOpenScope(name: number): void;
  toMatches(query: string): void;
  toSummary(name: number): void;
  /** To a call beside a typical one. */
  toComparison(name: number, instance: Instance): void;
  toStacks(): void;
  toTimeline(): void;
  toSampledFunction(name: number): void;
}
