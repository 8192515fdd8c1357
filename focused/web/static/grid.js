// Draws records as a table.

import { el } from "./dom.js";
import { t } from "./i18n.js";
import { plain } from "./parts.js";

const MOST_DECIMALS = 6;

const decimalsOf = (value) => (typeof value === "number" ? (String(value).split(".")[1]?.length ?? 0) : 0);

/** Returns the function that writes a column's values. Its numbers all get the same decimals, so that they line up. */
function writer({ name, type }, rows) {
  const decimals = Math.max(0, ...rows.map((row) => decimalsOf(row[name])));
  return (value) => {
    if (typeof value === "boolean") return t(value ? "yes" : "no");
    const isAligned = type === "number" && typeof value === "number" && decimals > 0 && decimals <= MOST_DECIMALS;
    return isAligned ? value.toFixed(decimals) : plain(value);
  };
}

/**
 * `columns` have a `name` and a `type`. `head` has any rows to take the place of the plain heading, and `linked`
 * may give a link to show in place of a cell's text.
 */
export function grid(columns, rows, { head, linked } = {}) {
  const writers = columns.map((column) => writer(column, rows));
  const cell = (row) => ({ name, type }, index) => {
    const text = writers[index](Object.hasOwn(row, name) ? row[name] : null);
    return el(`td.${type}`, el("div", { title: text || null }, linked?.(name, text) || text));
  };
  const heading = head ?? el("tr", columns.map(({ name, type }) => el(`th.${type}`, { scope: "col" }, name)));
  const body = rows.map((row) => el("tr", columns.map(cell(row))));
  // It can be focused so that the arrow keys scroll it.
  const region = { role: "region", "aria-label": t("Records"), tabindex: 0 };
  return el("div.records-grid", region, el("table", el("thead", heading), el("tbody", body)));
}

/** Returns the columns of some records that came without any. */
export function columnsOf(rows) {
  const isNumeric = (name) => rows.every((row) => row[name] == null || typeof row[name] === "number");
  return [...new Set(rows.flatMap(Object.keys))].map((name) => ({ name, type: isNumeric(name) ? "number" : "text" }));
}
