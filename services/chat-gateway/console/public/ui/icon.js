import { html } from "../lib/preact.js";

/** Strokes on a grid of 16. */
const PATHS = {
  alert: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 8.8h3",
  bookmark: "M4 2h8v12l-4-3-4 3z",
  chart: "M2.5 2.5v11h11M5.5 10.5V8M8.5 10.5V4.5M11.5 10.5v-4",
  chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  check: "m3 8.5 3.2 3.2L13 4.5",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3.2l2 1.3",
  close: "m4 4 8 8M12 4l-8 8",
  code: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  document: "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4",
  edit: "m10.5 2.8 2.7 2.7-7.5 7.5-3.2.5.5-3.2z",
  folder: "M2 3.5h4.2L7.7 5H14v7.5H2z",
  key: "M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM7.7 8.3 13 3M11 5l2 2",
  leave: "M6.5 2.5h-4v11h4M10.5 5l3 3-3 3M13.5 8H6",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  pin: "M5.5 2.5h5M6.5 2.5v4L4 9.5h8l-2.5-3v-4M8 9.5V14",
  plus: "M8 3v10M3 8h10",
  replace: "M3 5.5h10L10.5 3M13 10.5H3L5.5 13",
  restore: "M2.5 3v3.5H6M2.8 6.5A5.4 5.4 0 1 1 3 10.2",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2",
  send: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  user: "M8 2.5a2.6 2.6 0 1 0 0 5.2 2.6 2.6 0 0 0 0-5.2zM3 13.5c.4-5 9.6-5 10 0",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {{ name: IconName }} props */
export const Icon = ({ name }) =>
  html`<svg class="icon ${name}-icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d=${PATHS[name]} />
  </svg>`;
