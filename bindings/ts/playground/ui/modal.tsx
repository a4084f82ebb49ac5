import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, IconButton } from "./icon.js";

interface ModalProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** The browser traps the focus in it, closes it on Escape, and gives the focus back. */
export function Modal({ title, onClose, children }: ModalProps): VNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const node = ref.current;
    node?.showModal();
    return () => node?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-labelledby={id}
      onClose={(e) => e.currentTarget.isConnected && onClose()}
    >
      <h2 id={id}>{title}</h2>
      {children}
      <IconButton icon="close" label="Close" onClick={onClose} />
    </dialog>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [outcome, setOutcome] = useState<string>();
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Select the text to copy it");
    }
  }
  return (
    <button type="button" class="primary" aria-live="polite" onClick={copy}>
      {outcome === "Copied" && <Icon name="check" />}
      {outcome ?? label}
    </button>
  );
}

export function Fault({ message }: { message: string | undefined }): VNode | null {
  if (!message) return null;
  return (
    <p class="fault" role="alert">
      {message}
    </p>
  );
}
