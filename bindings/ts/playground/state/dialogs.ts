import { signal } from "@preact/signals";

export const dialog = signal<"token" | "catalog" | "share" | "keys" | undefined>(undefined);

export function closeDialog(): void {
  dialog.value = undefined;
}
