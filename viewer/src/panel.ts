// What the page's three tabs have in common, and how one leads to another.
import type { Instance } from "./data";

export interface Panel {
  readonly root: HTMLElement;
  readonly search: HTMLInputElement;
  /** Takes its view from the URL's fragment. The panel is on screen. */
  restore(): void;
  /** Returns whether the key meant anything. */
  press?(event: KeyboardEvent): boolean;
}

export interface Jumps {
  toInstance(name: number, instance: Instance): void;
  /** To the innermost scope that never ended: of that name, or of any. */
  toOpenScope(name?: number): void;
  toMatches(query: string): void;
  toSummary(name: number): void;
}
