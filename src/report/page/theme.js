import { el } from "./dom.js";

const root = document.documentElement;

/** For canvases, which cannot use the variables of page.css. */
export const colourOf = (name) => getComputedStyle(root).getPropertyValue(`--${name}`);

/** The theme follows the system's, until this is pressed. */
export function themeButton() {
  const button = el("button", { onclick: () => setDark(root.dataset.theme !== "dark") });
  const setDark = (isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    button.textContent = isDark ? "Light theme" : "Dark theme";
    for (const canvas of document.querySelectorAll("canvas"))
      canvas.dispatchEvent(new Event("theme"));
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", () => setDark(system.matches));
  setDark(system.matches);
  return button;
}
