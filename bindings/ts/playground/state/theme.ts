import { computed, signal } from "@preact/signals";
import { stored } from "./storage.js";

const preference = matchMedia("(prefers-color-scheme: dark)");
const prefersDark = signal(preference.matches);
preference.addEventListener("change", ({ matches }) => {
  prefersDark.value = matches;
});

const chosen = stored<boolean | undefined>("localStorage", "dark", undefined);
export const dark = computed(() => chosen.value ?? prefersDark.value);
dark.subscribe((isDark) => {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
});

/** Choosing the system's own theme goes back to following it. */
export function toggleTheme(): void {
  chosen.value = dark.value === prefersDark.value ? !dark.value : undefined;
}
