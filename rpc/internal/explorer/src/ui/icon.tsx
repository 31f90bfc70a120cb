import type { JSX } from "preact";

// Strokes on a 16 by 16 grid.
const paths = {
  world: "M2.5 2.5h7v4h-7zM9.5 2.5h4v7h-4zM6.5 9.5h7v4h-7zM2.5 6.5h4v7h-4z",
  systems: "M4.5 4.5h7v7h-7zM6.5 2v2.5M9.5 2v2.5M6.5 11.5V14M9.5 11.5V14M2 6.5h2.5M2 9.5h2.5M11.5 6.5H14M11.5 9.5H14",
  act: "M4.5 2.5l8.5 5.5-8.5 5.5z",
  rooms: "M2.5 3h11v8h-6l-3 2.8V11h-2z",
  chain: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6",
  controls: "M2 5h12M2 11h12M5.5 3v4M10.5 9v4",
  query: "M5.5 4L2 8l3.5 4M10.5 4L14 8l-3.5 4",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.3 10.3L14 14",
  key: "M5 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM7.5 8H14M12.5 8v2.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  done: "M3 8.5l3.5 3.5L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  add: "M8 3v10M3 8h10",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  to: "M3 8h10M9 4l4 4-4 4",
};

export type IconName = keyof typeof paths;

/** Without a label, an icon is hidden from screen readers. */
export function Icon({ name, label }: { name: IconName; label?: string }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={!label}>
      <path d={paths[name]} />
    </svg>
  );
}
