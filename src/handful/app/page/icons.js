// Small line drawings, each on a square of 16.

import { h } from "./view.js";

const PATHS = {
  blank: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM4.2 11.8l7.6-7.6",
  calendar: "M2.5 3.5h11v10h-11zM2.5 6.8h11M5.5 2v2.5M10.5 2v2.5",
  close: "M4 4l8 8M12 4l-8 8",
  dice: "M2.5 2.5h11v11h-11zM5.5 5.5h.01M8 8h.01M10.5 10.5h.01",
  down: "M3.5 6L8 10.5 12.5 6",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  find: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3",
  go: "M3 8h10M9 4l4 4-4 4",
  info: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 7.5v3M8 5.4h.01",
  left: "M10 3.5L5.5 8l4.5 4.5",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 015 0v2.5",
  merge: "M2.5 4h2l4 4-4 4h-2M8.5 8h5M11.5 5.8L13.7 8l-2.2 2.2",
  model: "M2.5 5V2.5H5M11 2.5h2.5V5M13.5 11v2.5H11M5 13.5H2.5V11",
  pen: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  plus: "M8 3v10M3 8h10",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 000 7H9",
  right: "M6 3.5L10.5 8 6 12.5",
  sheet: "M3 1.8h6.5L13 5.3v8.9H3zM3 8h10M3 11h10M6.5 8v6.2M9.5 1.8v3.5H13",
  talk: "M2.5 3h11v8H7.5l-3 2.5V11h-2zM5.5 7h5",
  tick: "M3 8.5l3.2 3.2L13 4.8",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 010 7H7",
  up: "M3.5 10L8 5.5 12.5 10",
  warning: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.3h.01",
};

export const icon = (name) =>
  h(
    "svg.icon",
    { key: name, viewBox: "0 0 16 16", "aria-hidden": "true" },
    h("path", { d: PATHS[name] }),
  );
