// The harvest curve: pages kept against pages fetched.

import { svg } from "./dom.js";
import { number, t } from "./i18n.js";

const HEIGHT = 230;
const MARGIN = { top: 10, right: 22, bottom: 24, left: 52 };

/** Round values from 0 to just past `most`. */
function ticks(most, count) {
  const rough = Math.max(most / count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, index) => index * step);
}

/** Drawn at its real width, so that the labels keep their size on a phone. */
export function curve(points, width) {
  const [pages, items] = points.at(-1) ?? [0, 0];
  const [across, up] = [ticks(pages, width < 500 ? 4 : 10), ticks(items, 5)];
  const x = (value) => MARGIN.left + (value / across.at(-1)) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => HEIGHT - MARGIN.bottom - (value / up.at(-1)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const line = [[0, 0], ...points].map(([fetched, kept]) => `${x(fetched)},${y(kept)}`).join(" ");
  const label = t("{items} kept of {pages} fetched", { items, pages });
  return svg(
    "svg",
    { class: "curve", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label },
    up.map((value) => [
      svg("line", { x1: x(0), x2: x(across.at(-1)), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, number(value)),
    ]),
    across.map((value) => svg("text", { x: x(value), y: HEIGHT - 5, "text-anchor": "middle" }, number(value))),
    svg("polygon", { points: `${line} ${x(pages)},${y(0)}` }),
    svg("polyline", { points: line }),
    svg("circle", { cx: x(pages), cy: y(items), r: 4 }),
  );
}
