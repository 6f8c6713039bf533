// A handle that a drag or the arrow keys move, to give one part of the page more room.
import { element } from "./dom";

const KEY_STEP = 24;

/** `place` gives the handle's distance from the left of the window, and `move` is asked for another. */
export function divider(label: string, place: () => number, move: (x: number) => void): HTMLElement {
  const handle = element("div",
    { class: "divider", role: "separator", "aria-orientation": "vertical", "aria-label": label, tabindex: "0" });
  handle.addEventListener("pointerdown", (event) => {
    handle.setPointerCapture(event.pointerId);
    event.preventDefault();
  });
  handle.addEventListener("pointermove", (event) => {
    if (handle.hasPointerCapture(event.pointerId)) move(Math.round(event.clientX));
  });
  handle.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    move(Math.round(place()) + (event.key === "ArrowLeft" ? -KEY_STEP : KEY_STEP));
    event.preventDefault();
  });
  return handle;
}
