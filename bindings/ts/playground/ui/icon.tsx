import type { VNode } from "preact";

const PATHS = {
  play: "M4.5 2.8v10.4l8.7-5.2z",
  stop: "M4 4h8v8H4z",
  format: "M2 3.5h12M5 6.5h9M5 9.5h6M2 12.5h9",
  link: "M6.5 9.5l3-3M7.2 4.3l1.1-1.1a3.1 3.1 0 014.5 4.5l-1.1 1.1M8.8 11.7l-1.1 1.1a3.1 3.1 0 01-4.5-4.5l1.1-1.1",
  sun: "M8 5.2a2.8 2.8 0 100 5.6 2.8 2.8 0 000-5.6M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1.1 1.1M11.9 11.9L13 13M3 13l1.1-1.1M11.9 4.1L13 3",
  moon: "M13.5 9.7A5.8 5.8 0 016.3 2.5a5.8 5.8 0 107.2 7.2z",
  keys: "M1.5 4h13v8.5h-13zM4 6.8h.1M6.7 6.8h.1M9.3 6.8h.1M12 6.8h.1M5 9.8h6",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.4 10.4l3.4 3.4",
  refresh: "M13.3 9a5.4 5.4 0 11-1.2-4.5l1.4 1.5M13.5 2.5V6H10",
  chevron: "M6 4l4 4-4 4",
  database: "M3 4c0-2.6 10-2.6 10 0S3 6.6 3 4v8c0 2.6 10 2.6 10 0V4M3 8c0 2.6 10 2.6 10 0",
  file: "M3.5 1.8h5.7l3.3 3.3v9.1h-9zM9 2v3.3h3.3",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  view: "M1.5 8c3-5.5 10-5.5 13 0-3 5.5-10 5.5-13 0M8 6.3a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4",
  key: "M5 6a3 3 0 100 6 3 3 0 000-6M7.2 6.9L12.5 2M10.7 3.8l2 2",
  column: "M8 7.3a.7.7 0 100 1.4.7.7 0 000-1.4",
  engine:
    "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5",
  download: "M8 2v8M4.7 7L8 10.3 11.3 7M2.5 13.5h11",
  check: "M3 8.5l3.2 3L13 4.5",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.6v.1",
  close: "M4 4l8 8M12 4l-8 8",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick: () => void;
}

export function IconButton({ icon, label, onClick }: IconButtonProps): VNode {
  return (
    <button type="button" class="quiet square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
