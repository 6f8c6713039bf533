// Light and dark. style.css holds the colours, and the canvases read them from it.
import { recall, remember } from "./fragment";

const INKS = ["paper", "shade", "line", "text", "muted", "accent", "danger", "waiting", "cpu", "blocked", "preempted",
  "chosen"] as const;
const system = matchMedia("(prefers-color-scheme: dark)");
const listeners: (() => void)[] = [];

export const theme = {} as Record<(typeof INKS)[number] | "font", string>;

export function applyTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = recall("theme") || (system.matches ? "dark" : "light");
  const style = getComputedStyle(root);
  for (const ink of INKS) theme[ink] = style.getPropertyValue(`--${ink}`).trim();
  theme.font = style.fontFamily;
  for (const listener of listeners) listener();
}

export function toggleTheme(): void {
  remember({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  applyTheme();
}

export function onThemeChange(listener: () => void): void {
  listeners.push(listener);
}

system.addEventListener("change", applyTheme);
