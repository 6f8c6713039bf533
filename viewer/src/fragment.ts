// The view, kept in the URL's fragment, so that a reload, the Back button or a colleague gets the same one.

const WRITE_DELAY_MS = 150; // browsers refuse history updates that come too often

let values = new URLSearchParams(location.hash.slice(1));
let timer = 0;

function write(): void {
  clearTimeout(timer);
  history.replaceState(null, "", `#${values.toString()}`);
}

export function recall(key: string): string {
  return values.get(key) ?? "";
}

export function recallNumber(key: string, fallback: number): number {
  const number = Number.parseFloat(recall(key));
  return Number.isFinite(number) ? number : fallback;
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

/** Makes the present view one that Back returns to. */
export function leaveTrail(): void {
  write();
  history.pushState(null, "");
}

export function onNavigation(restore: () => void): void {
  addEventListener("popstate", () => {
    clearTimeout(timer);
    values = new URLSearchParams(location.hash.slice(1));
    restore();
  });
}
