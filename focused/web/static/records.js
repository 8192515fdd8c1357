// The records of a search as a table, which can be filtered, sorted and downloaded.

import { address, get, report } from "./api.js";
import { el } from "./dom.js";
import { grid } from "./grid.js";
import { t } from "./i18n.js";
import { link, readable, route } from "./links.js";
import { filtersIn, offerCategories, pager, searchForm } from "./search.js";

const ROWS = 50;
/** A column's filter is in the address under this and the column's name. */
const WHERE = "where.";
const FORMATS = { xlsx: "Excel", csv: "CSV", parquet: "Parquet", jsonl: "JSON Lines" };
const HINTS = { number: "<50, 10..20", date: ">=2026-03-01" };
const NUMBER = /^[-+]?\d+([.,]\d+)*$/;
const SIGNS = { "≤": "<=", "≥": ">=" };
const QUOTES = /["“”„「」『』]/;
/** Where the user was in the table. Each sort or filter draws the view anew. */
let place;

export async function records(root, params, signal, topic) {
  const controls = searchForm("records", params);
  controls.id = "narrowing";
  root.append(controls);
  offerCategories(controls, params, signal).catch(report);
  const filtered = Object.keys(params).filter((name) => name.startsWith(WHERE));
  const conditions = filtered.map((name) => conditionOf(name.slice(WHERE.length), params[name]));
  const asked = { ...filtersIn(params), q: [params.q, ...conditions].filter(Boolean).join(" ") };
  const found = await onAPage(asked, params, signal).catch((error) => ({ error, total: 0, rows: [] }));
  // With no row to show, the heading stays, since the filter to correct is in it.
  const { columns } = found.total ? found : await get("records", { count: 1 }, signal);
  if (!columns.length) return root.replaceChildren(howToGetRecords(topic));

  const unseen = filtered.map((name) => name.slice(WHERE.length)).filter((name) => !columns.some((one) => one.name === name));
  const shown = [...columns, ...unseen.map((name) => ({ name, type: "text" }))];
  const head = [
    el("tr", shown.map((column) => sorter(column, found.sort, params))),
    el("tr", shown.map((column) => filter(column, params))),
  ];
  const linked = (name, url) => name === "url" && link("read", { url }, readable(url));
  const table = grid(shown, found.rows, { head, linked });
  const download = ([format, name]) => el("a", { href: address("api/export", { ...asked, records: true, format }), download: "" }, name);
  root.append(
    el(
      "div.above",
      el(
        "p.facts",
        el("span.count", { role: "status" }, t("{n} {record|records}", { n: found.total })),
        Object.values({ ...asked, sort: "" }).some(Boolean) && el("span", link("records", { sort: params.sort }, t("Clear the filters"))),
      ),
      found.total > 0 && !topic.read_only && el("p.chips", el("span.count", t("Download as")), Object.entries(FORMATS).map(download)),
    ),
    found.error ? el("p.error", { role: "alert" }, found.error.message) : "",
    table,
    found.total || found.error ? "" : el("p.empty", t("Nothing matches. Try fewer words or filters.")),
    (found.total && pager(found, (page, label) => link("records", { ...params, page }, label))) || "",
    el("p.note", t("Press a heading to sort. Below it, type a part of a text, =all of it, <50 or 10..20, and press Enter.")),
  );
  // This listener comes before the form's own.
  controls.addEventListener("submit", () => spellOutNumbers(table), true);
  keepPlace(table, signal);
}

/** A page past the end gives the last one. */
async function onAPage(asked, params, signal) {
  const found = await get("records", { ...asked, page: params.page, count: ROWS }, signal);
  if (!found.total || found.page <= found.pages) return found;
  history.replaceState(null, "", route("records", { ...params, page: found.pages }));
  return get("records", { ...asked, page: found.pages, count: ROWS }, signal);
}

/** Returns what was typed below a heading in the syntax of a query. */
function conditionOf(name, typed) {
  const text = typed.normalize("NFKC").replace(/[≤≥]/, (sign) => SIGNS[sign]).trim();
  const condition = (sign, value) => (value.trim() ? `"${name}":${sign}"${value.trim()}"` : "");
  // A query has no way to write a quotation mark, as in 27" screen, so the parts around it are looked for.
  if (QUOTES.test(text)) return text.replace(/^=/, "").split(QUOTES).map((part) => condition("~", part)).join(" ");
  const [, least, most] = text.match(/^(\W?\d[^\s]*?)\s*\.\.\s*(\W?\d.*)$/) ?? [];
  if (least) return `${condition(">=", least)} ${condition("<=", most)}`;
  const [, sign = "~", value] = text.match(/^([<>]=?|=)?(.*)$/s);
  return condition(sign, value);
}

/** In a column of numbers, 5 means 5 and not each number with a 5 in it. */
function spellOutNumbers(table) {
  for (const box of table.querySelectorAll("td.number input")) {
    if (NUMBER.test(box.value.normalize("NFKC").trim())) box.value = `=${box.value.trim()}`;
  }
}

function sorter({ name, type }, sort, params) {
  const order = (sort === name && "ascending") || (sort === `-${name}` && "descending");
  const next = { ...params, page: null, sort: order === "ascending" ? `-${name}` : name };
  const control = el("a", { href: route("records", next), "data-place": `sort ${name}` }, name);
  return el(`th.${type}`, { scope: "col", "aria-sort": order }, control);
}

function filter({ name, type }, params) {
  const hints = { placeholder: HINTS[type] ?? t("contains"), "aria-label": t("Filter by {name}", { name }) };
  const box = { name: WHERE + name, value: params[WHERE + name], form: "narrowing", "data-place": `filter ${name}` };
  return el(`td.${type}`, el("input", { ...box, ...hints, size: 10, autocomplete: "off", autocapitalize: "off" }));
}

/** Puts the focus and the sideways scroll back where they were before a sort or a filter, and notes them for the next. */
function keepPlace(table, signal) {
  if (place) {
    table.scrollLeft = place.left;
    const control = [...table.querySelectorAll("[data-place]")].find((one) => one.dataset.place === place.control);
    control?.focus({ preventScroll: true });
    control?.setSelectionRange?.(control.value.length, control.value.length);
  }
  signal.addEventListener("abort", () => {
    place = { left: table.scrollLeft, control: document.activeElement.dataset.place };
  });
}

function howToGetRecords({ read_only: readOnly }) {
  const ways = [
    el("li", t("Say which kind of thing the pages are about, such as products or jobs:"), " ", link("settings", {}, t("Settings"))),
    el("li", t("Or open a page, select a value in its text and name it:"), " ", link("search", {}, t("Search"))),
  ];
  return el(
    "div.card.stack",
    el("h1", t("There are no records yet")),
    el("p", t("A record is a row of values from a page, such as a product's name and price. Nothing has to be fetched again.")),
    !readOnly && el("ul", ways),
  );
}
