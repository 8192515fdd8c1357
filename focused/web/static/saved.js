// Saved searches, each with its feed.

import { address, get, post, report } from "./api.js";
import { el, fill } from "./dom.js";
import { t } from "./i18n.js";
import { link } from "./links.js";

/** A feed has only a query, so the boxes go into that. */
function asQuery({ q = "", site, language, kind, category, concept, after }) {
  const quoted = (value) => (value && /[\s()]/.test(value) ? `"${value}"` : value);
  const filters = Object.entries({ site, language, kind, category, concept, after }).filter(([, value]) => value);
  return [q, ...filters.map(([name, value]) => `${name}:${quoted(value)}`)].join(" ").trim();
}

export async function savedSearches(params, readOnly, signal) {
  const box = el("div.saved-searches");
  const current = asQuery(params);

  function draw({ searches }) {
    const save = (name, q) => post("searches", { name, q }).then(draw, report);
    const row = ([name, q]) =>
      el(
        "p.facts",
        link("search", { q }, name),
        el("a", { href: address("feed", { name }) }, t("Atom feed")),
        !readOnly && el("button", { click: () => save(name, null) }, t("Remove")),
      );
    const isNew = !readOnly && current && !Object.values(searches).includes(current);
    const saver = isNew && el("button", { click: () => save(current.slice(0, 100), current) }, t("Save this search"));
    const rows = Object.entries(searches).map(row);
    const hint = el("small", t("If this server asks for a token, add &token= and the read-only token to a feed's address."));
    fill(box, rows.length > 0 && [el("h2", t("Saved searches")), ...rows, hint], saver);
  }

  await get("searches", {}, signal).then(draw, report);
  return box;
}
