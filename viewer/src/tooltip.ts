// The one box that follows the pointer.
import { type Child, element, fill } from "./dom";

const GAP = 14;
const box = element("div", { class: "tooltip", role: "tooltip", hidden: "" });
document.body.append(box);
// After any of these, something else may be under the pointer.
for (const type of ["keydown", "pointerdown", "wheel", "scroll", "popstate"]) addEventListener(type, hideTooltip, true);

export function showTooltip(pointer: MouseEvent, ...content: Child[]): void {
  fill(box, ...content);
  box.hidden = false;
  const left = Math.min(pointer.clientX + GAP, innerWidth - box.offsetWidth - GAP);
  const fitsBelow = pointer.clientY + GAP + box.offsetHeight < innerHeight;
  const top = fitsBelow ? pointer.clientY + GAP : pointer.clientY - GAP - box.offsetHeight;
  box.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

export function hideTooltip(): void {
  box.hidden = true;
}
