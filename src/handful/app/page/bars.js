// Shares with their intervals. With `open`, each bar is a button that leads to its rows.

import { counted, percent, quiet, words } from "./parts.js";
import { h } from "./view.js";

const hasInterval = ({ low, high }) => low !== null && low < high;
export const interval = (point) => (hasInterval(point) ? `${percent(point.low)} to ${percent(point.high)}` : "");

// Periods run across, and all else down.
export function bars({ points, highest, is_line: isAcross, left_out: leftOut }, open, withIntervals = false) {
  const [length, start] = isAcross ? ["height", "bottom"] : ["width", "left"];
  const part = (share) => percent(share / highest, 2), everyOther = Math.ceil(points.length / 8);
  const bar = (point, at) => {
    const said = [point.name, percent(point.share), interval(point), point.rows && `of ${counted(point.rows, "row")}`].filter(Boolean).join(", ");
    const kinds = `${point.is_marked ? ".marked" : ""}${point.is_child ? ".child" : ""}`;
    const isNamed = !isAcross || at % everyOther === 0;
    return h(`${open ? "button" : "div"}.bar${kinds}`, { key: point.label + point.name, title: said, ...(open && { type: "button", ariaLabel: said, onclick: () => open(point) }) },
      h("span.name", null, isNamed && words(isAcross ? point.name.split(" to ")[0] : point.name)),
      h("span.track", null, h("i", { style: `${length}: ${part(point.share)}` }),
        hasInterval(point) && h("u", { style: `${start}: ${part(point.low)}; ${length}: ${part(point.high - point.low)}` })),
      h("span.share", null, isNamed && percent(point.share)),
      withIntervals && h("span.range", null, interval(point)));
  };
  return [h(`div.bars${isAcross ? ".across" : ""}`, null, points.map(bar)), leftOut > 0 && quiet(`And ${leftOut} smaller.`)];
}
