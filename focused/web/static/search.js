// Search results, and pages like a given one.

import { get, report } from "./api.js";
import { el, marked } from "./dom.js";
import { decimal, fetched, languageName, t } from "./i18n.js";
import { link, outside, readable } from "./links.js";
import { categoryLink, facts, fieldList, form, KINDS, verdictBadge } from "./parts.js";

const FILTERS = ["site", "language", "after", "before", "category", "kind", "concept"];
const FILTER_EXAMPLES = ["site:example.org", "lang:zh", "kind:thread", "after:2025-01-31"];
const FIELDS_IN_A_HIT = 4;
// The status of a large crawl costs more than a search, so it is not asked for with each one.
const CATEGORIES_KEEP_MS = 60_000;
let categories = { paths: [], seen: 0 };

export async function search(root, params, signal) {
  const controls = searchForm(params);
  root.append(controls);
  // On a phone, focus would cover the results with the keyboard.
  if (!params.q && matchMedia("(hover: hover)").matches) controls.elements.q.focus();
  offerCategories(controls, params, signal).catch(report);
  const found = await get("search", params, signal);
  const narrowed = ["q", ...FILTERS].some((name) => params[name]);
  const summary = narrowed ? "{n} {result|results}" : "{n} {page|pages}, the best first";
  const empty = narrowed ? "Nothing matches. Try fewer words or filters." : "No page has been kept yet.";
  root.append(results(found, "search", params, summary, empty));
}

export async function similar(root, params, signal) {
  const { url } = params;
  const [source, found] = await Promise.all([get("page", { url }, signal), get("similar", params, signal)]);
  root.append(
    searchForm({}),
    el("h1", t("More like this"), " · ", link("read", { url }, source.title || readable(source.url))),
    results(found, "similar", params, "{n} {result|results}", "No other page is like it."),
  );
}

/** A topic with no taxonomy gets no such filter. */
async function offerCategories(controls, { category = "" }, signal) {
  if (Date.now() - categories.seen > CATEGORIES_KEEP_MS) {
    categories = { paths: Object.keys((await get("status", { top: 1 }, signal)).categories ?? {}), seen: Date.now() };
  }
  const paths = [...new Set(["", ...categories.paths, category].flatMap(withParents))].sort();
  if (paths.length < 2) return;
  const option = (path) => el("option", { value: path, selected: path === category && "" }, path || t("Any"));
  const select = el("select", { name: "category", change: () => controls.requestSubmit() }, paths.map(option));
  controls.querySelector("input[name=category]").remove();
  controls.querySelector(".filters").prepend(el("label", t("Category"), select));
}

const withParents = (path) => path.split("/").map((_, depth, parts) => parts.slice(0, depth + 1).join("/"));

function searchForm(params) {
  const change = (event) => event.target.form.requestSubmit();
  const field = (label, control) => el("label", t(label), control);
  const input = (name, more) => el("input", { name, value: params[name], ...more });
  const option = (code) =>
    el("option", { value: code, selected: code === params.language && "" }, languageName(code) || t("Any"));
  const languages = [...new Set(["", "en", "zh", params.language ?? ""])];
  const kinds = Object.entries({ "": "Any", ...KINDS }).map(([kind, label]) =>
    el("option", { value: kind, selected: kind === params.kind && "" }, t(label)),
  );
  const box = input("q", { type: "search", placeholder: t("Search the collection"), "aria-label": t("Search") });
  return form(
    "search",
    el("div.bar", { role: "search" }, box, el("button.primary", t("Search"))),
    el(
      "details",
      { open: FILTERS.some((name) => params[name]) && "" },
      el("summary", t("Filters and syntax")),
      el(
        "div.filters",
        field("Site", input("site", { placeholder: "example.org", autocapitalize: "off" })),
        field("Language", el("select", { name: "language", change }, languages.map(option))),
        field("Kind", el("select", { name: "kind", change }, kinds)),
        field("After", input("after", { type: "date" })),
        field("Before", input("before", { type: "date" })),
        params.concept && field("Concept", input("concept")),
        input("category", { type: "hidden" }),
      ),
      el(
        "p.syntax",
        [t('"exact phrase"'), "a OR b", t("-without"), ...FILTER_EXAMPLES].map((example) => el("code", example)),
      ),
    ),
  );
}

function results(found, view, params, summary, empty) {
  if (!found.total) return el("p.empty", t(empty));
  return el(
    "section",
    el("p.count", { role: "status" }, t(summary, { n: found.total })),
    el("ol.hits", found.hits.map((one) => hit(one, params))),
    pager(found, (page, label) => link(view, { ...params, page }, label)),
  );
}

function clock(seconds) {
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return (hours ? `${hours}:` : "") + rest.map((part) => String(part).padStart(2, "0")).join(":");
}

function hit(page, { q }) {
  const { url } = page;
  const title = page.title ? marked(page.title, page.title_marks) : readable(url);
  return el(
    "li",
    outside(url),
    el("h2", { lang: page.language }, link("read", { url }, title)),
    el("p.snippet", { lang: page.language }, marked(page.snippet, page.marks)),
    fieldList(page.fields, FIELDS_IN_A_HIT),
    facts(
      categoryLink(page.category, q),
      page.time != null && t("at {time}", { time: clock(page.time) }),
      page.published ?? fetched(page.fetched_at),
      page.site_name,
      page.author,
      page.kind && page.kind !== "article" && t(KINDS[page.kind]),
      t("score {score}", { score: decimal(page.score) }),
      page.in_degree && t("{n} {link|links} in", { n: page.in_degree }),
      page.copies && t("{n} {copy|copies}", { n: page.copies }),
      link("similar", { url }, t("More like this")),
      link("search", { q, site: page.host }, t("Only this site")),
      link("why", { url }, t("Why?")),
      verdictBadge(page.verdict),
    ),
  );
}

function pager({ page, pages }, to) {
  if (pages < 2 && page < 2) return null;
  const first = Math.max(1, Math.min(page - 2, pages - 4));
  const near = Array.from({ length: Math.min(5, pages) }, (_, index) => first + index);
  return el(
    "div.pager",
    page > 1 && to(Math.min(page - 1, pages), t("Previous")),
    near.map((other) => (other === page ? el("b", { "aria-current": "page" }, other) : to(other, other))),
    page < pages && to(page + 1, t("Next")),
  );
}
