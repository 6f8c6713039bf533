// A list at the left and its details at the right, with a divider between them.
import { divider } from "./divider";
import { element } from "./dom";
import { recallNumber, remember } from "./fragment";

const NARROWEST = 240;

export class Split {
  readonly root: HTMLElement;
  readonly details = element("aside", { id: "details", "aria-label": "Details" });

  constructor(list: HTMLElement) {
    const handle = divider("Width of the details", () => this.details.getBoundingClientRect().left, (x) => {
      remember({ details: Math.max(NARROWEST, Math.min(innerWidth - x, innerWidth - NARROWEST)) });
      this.restore();
    });
    this.root = element("div", { class: "split" }, list, handle, this.details);
  }

  restore(): void {
    const width = recallNumber("details", 0);
    this.root.style.setProperty("--details", width ? `${width}px` : null);
  }
}
