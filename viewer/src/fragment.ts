// The view, kept in the URL's fragment, so that a reload, the Back button or a colleague gets the same one.

const WRITE_DELAY_MS = 150; // browsers refuse history updates that come too often
/** A page that is pasted into another, as in a notebook, has none of its own, and must leave the history alone. */
const HAS_ADDRESS = !["about:", "data:"].includes(location.protocol);

let values = new URLSearchParams(location.hash.slice(1));
let timer = 0;
let isNewStep = false;

function write(): void {
  clearTimeout(timer);
  const fragment = values.toString();
  if (!HAS_ADDRESS || fragment === location.hash.slice(1)) return;
  if (isNewStep) history.pushState(null, "", `#${fragment}`);
  else history.replaceState(null, "", `#${fragment}`);
}

export function recall(key: string): string {
  return values.get(key) ?? "";
}

export function recallNumber(key: string, fallback: number): number {
  const number = Number.parseFloat(recall(key));
  return Number.isFinite(number) ? number : fallback;
}

export function recallNumbers(key: string): number[] {
  return recall(key).split("_").map(Number.parseFloat).filter(Number.isFinite);
}

/** An empty value removes its key. */
export function remember(changes: Record<string, string | number>): void {
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") values.delete(key);
    else values.set(key, String(value));
  }
  clearTimeout(timer);
  timer = setTimeout(write, WRITE_DELAY_MS);
}

/** Makes the present view one that Back returns to, if what is handling the present event goes on to change it. */
export function leaveTrail(): void {
  if (isNewStep) return;
  write();
  isNewStep = true;
  queueMicrotask(() => {
    write();
    isNewStep = false;
  });
}

export function onNavigation(restore: () => void): void {
  addEventListener("popstate", () => {
    clearTimeout(timer);
    values = new URLSearchParams(location.hash.slice(1));
    restore();
  });
}
