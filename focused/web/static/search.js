// Search results, and pages like a given one.

import { get, repeat, report } from "./api.js";
import { orient } from "./direction.js";
import { el, marked } from "./dom.js";
import { clock, decimal, fetched, languageName, t } from "./i18n.js";
import { link, outside, readable, route } from "./links.js";
import { facts, fieldList, form, KINDS, verdictBadge } from "./parts.js";
import { savedSearches } from "./saved.js";

const FILTERS = ["site", "language", "after", "before", "until", "category", "kind", "concept", "rising", "sort"];
const FILTER_EXAMPLES = ["site:example.org", "lang:zh", "kind:thread", "after:2025-01-31", "until:2025-06", "price:<50", "sort:price"];
const FIELDS_IN_A_HIT = 4;

export const filtersIn = (params) => Object.fromEntries(FILTERS.filter((name) => params[name]).map((name) => [name, params[name]]));

export async function search(root, params, signal, topic) {
  const controls = searchForm("search", params);
  root.append(controls);
  // On a phone, focus would cover the results with the keyboard.
  if (!params.q && matchMedia("(hover: hover)").matches) controls.elements.q.focus({ preventScroll: true });
  offerCategories(controls, params, signal).catch(report);
  const filters = filtersIn(params);
  // A feed is of one topic, so a search of all topics is not offered for saving.
  const [q, savable] = params.all ? ["", {}] : [params.q ?? "", filters];
  // The view must have its whole height before the way back scrolls it.
  const [found, saved] = await Promise.all([
    onAPage("search", params, signal),
    savedSearches(q, savable, topic.read_only, signal),
  ]);
  offerLanguages(controls, found.hits);
  const narrowed = ["q", ...FILTERS].some((name) => params[name]);
  const summary = narrowed ? "{n} {result|results}" : "{n} {page|pages}, the best first";
  const empty = narrowed ? "Nothing matches. Try fewer words or filters." : "No page has been kept yet.";
  const draw = (answer) => results(answer, "search", params, topic, summary, empty);
  const shown = draw(found);
  root.append(shown, saved);
  if (!narrowed && !found.total) waitForItems(params, signal, (first) => shown.replaceWith(draw(first)));
}

/** Calls `then` with the first results that have a hit. A crawl that has only just begun has none. */
function waitForItems(params, signal, then) {
  const arrived = new AbortController();
  signal.addEventListener("abort", () => arrived.abort());
  async function look() {
    const found = await get("search", params, signal);
    if (!found.total) return;
    arrived.abort();
    then(found);
  }
  if (!signal.aborted) repeat(look, 2, arrived.signal);
}

export async function similar(root, params, signal, topic) {
  const { url } = params;
  const controls = searchForm("similar", params);
  const [source, found] = await Promise.all([get("page", { url }, signal), onAPage("similar", params, signal)]);
  offerCategories(controls, params, signal).catch(report);
  root.append(
    el("h1", t("More like this"), " · ", link("read", { url }, source.title || readable(source.url))),
    controls,
    results(found, "similar", params, topic, "{n} {result|results}", "No other page is like it."),
  );
}

/** A page past the end gives the last one. */
async function onAPage(view, params, signal) {
  const found = await get(view, params, signal);
  if (!found.total || found.page <= found.pages) return found;
  const last = { ...params, page: found.pages };
  history.replaceState(null, "", route(view, last));
  return get(view, last, signal);
}

/** Adds the languages of the hits to those that the filter offers. */
function offerLanguages(controls, hits) {
  const select = controls.querySelector("select[name=language]");
  const offered = [...select.options].map((option) => option.value);
  for (const code of new Set(hits.map((hit) => hit.language))) {
    if (!offered.includes(code)) select.append(el("option", { value: code }, languageName(code)));
  }
}

/** A topic with no taxonomy gets no such filter. */
export async function offerCategories(controls, { category = "" }, signal) {
  const known = Object.keys((await get("categories", {}, signal)).categories);
  const paths = [...new Set(["", ...known, category].flatMap(withParents))].sort();
  if (paths.length < 2) return;
  const option = (path) => el("option", { value: path, selected: path === category && "" }, path || t("Any"));
  const select = el("select", { name: "category", change: () => controls.requestSubmit() }, paths.map(option));
  controls.querySelector("input[name=category]").remove();
  controls.querySelector(".filters").prepend(el("label", t("Category"), select));
}

const withParents = (path) => path.split("/").map((_, depth, parts) => parts.slice(0, depth + 1).join("/"));

export function searchForm(view, params) {
  const change = (event) => event.target.form.requestSubmit();
  const field = (label, control) => el("label", t(label), control);
  const input = (name, more) => el("input", { name, value: params[name], ...more });
  const option = (code) =>
    el("option", { value: code, selected: code === params.language && "" }, languageName(code) || t("Any"));
  const own = navigator.languages.map((tag) => tag.split("-")[0]).filter((code) => code.length === 2);
  const languages = [...new Set(["", ...own, "en", "zh", params.language ?? ""])];
  const kinds = Object.entries({ "": "Any", ...KINDS }).map(([kind, label]) =>
    el("option", { value: kind, selected: kind === params.kind && "" }, t(label)),
  );
  const scopes = [el("option", { value: "" }, t("This topic")), el("option", { value: "true", selected: Boolean(params.all) && "" }, t("All topics"))];
  const box = input("q", { type: "search", placeholder: t("Search the collection"), "aria-label": t("Search") });
  return form(
    view,
    view !== "similar"
      ? el("div.bar", { role: "search" }, box, el("button.primary", t("Search")))
      : input("url", { type: "hidden" }),
    el(
      "details",
      { open: ["all", ...FILTERS].some((name) => params[name] && !(name === "sort" && view === "records")) && "" },
      el("summary", t(view !== "similar" ? "Filters and syntax" : "Filters")),
      el(
        "div.filters",
        field("Site", input("site", { placeholder: "example.org", autocapitalize: "off" })),
        field("Language", el("select", { name: "language", change }, languages.map(option))),
        field("Kind", el("select", { name: "kind", change }, kinds)),
        field("From", input("after", { type: "date" })),
        field("Until", input("until", { type: "date" })),
        params.before && field("Before", input("before")),
        params.rising && field("New pages on", input("rising")),
        params.concept && field("Concept", input("concept")),
        params.sort && field("Sorted by", input("sort")),
        view === "search" && field("Search in", el("select", { name: "all", change }, scopes)),
        input("category", { type: "hidden" }),
      ),
      view !== "similar"
        ? el(
            "p.syntax",
            [t('"exact phrase"'), "a OR b", t("-without"), ...FILTER_EXAMPLES].map((example) => el("code", example)),
          )
        : el("button", t("Apply")),
    ),
  );
}

function results(found, view, params, topic, summary, empty) {
  if (!found.total) return el("p.empty", found.notice || t(empty));
  const dropped = { words: found.dropped.join(", ") };
  const telling = { words: found.telling_words.join(", ") };
  const asked = Object.fromEntries(["q", ...FILTERS].map((name) => [name, params[name]]));
  const hasRecords = view === "search" && !params.all && found.hits.some((one) => one.record_count || Object.keys(one.fields ?? {}).length);
  const mayExport = view === "search" && !topic.read_only && !params.all && Object.values(asked).some(Boolean);
  return el(
    "section",
    telling.words && el("p.note", t("Searched for pages with most of these words: {words}", telling)),
    Object.entries(found.failed ?? {}).map(([name, cause]) => el("p.dropped", t("{name} was not searched. {cause}", { name, cause }))),
    dropped.words && el("p.dropped", t("No page has all of the query, so this was dropped: {words}", dropped)),
    el("div.above", el("p.count", { role: "status" }, t(summary, { n: found.total })), hasRecords && el("small", link("records", asked, t("Show as a table")))),
    el("ol.hits", found.hits.map((one) => hit(one, view, params, topic, Boolean(telling.words)))),
    mayExport && el("p", link("export", asked, t("Export these results"))),
    pager(found, (page, label) => link(view, { ...params, page }, label)),
  );
}

function hit(page, view, params, { read_only: readOnly }, isQuestion) {
  const { url } = page;
  const own = page.topic ? { url, topic: page.topic } : { url };
  const title = page.title ? marked(page.title, page.title_marks) : readable(url);
  const narrowed = (filter) => ({ ...params, page: null, ...filter });
  return el(
    "li",
    outside(url),
    el("h2", { lang: page.language }, link("read", { ...own, q: params.q }, title)),
    isQuestion && page.passages.length
      ? page.passages.map((one) => passage(one, page.language))
      : el("p.snippet", { lang: page.language }, marked(page.snippet, page.marks)),
    fieldList({ ...page.fields, ...page.records?.[0] }, FIELDS_IN_A_HIT),
    facts(
      page.topic && el("span.badge", page.topic),
      page.category && link(view, narrowed({ category: page.category }), el("span.badge", page.category)),
      !page.has_words && t("close in meaning"),
      page.time != null && t("at {time}", { time: clock(page.time) }),
      page.published ?? fetched(page.fetched_at),
      page.site_name,
      page.author,
      page.kind && page.kind !== "article" && t(KINDS[page.kind]),
      t("score {score}", { score: decimal(page.score) }),
      page.in_degree && t("{n} {link|links} in", { n: page.in_degree }),
      page.record_count > 1 && t("{n} {record|records}", { n: page.record_count }),
      page.copies && t("{n} {copy|copies}", { n: page.copies }),
      link("similar", narrowed({ ...own, all: null, q: null, rising: null, sort: null }), t("More like this")),
      link(view, narrowed({ site: page.host }), t("Only this site")),
      !readOnly && link("why", own, t("Why?")),
      verdictBadge(page.verdict),
    ),
  );
}

function passage({ url, headings, text, marks }, lang) {
  const heading = headings.length > 0 && outside(url, headings.slice(-2).join(" › "));
  return orient(el("div.passage", { lang }, heading, el("p.snippet", marked(text, marks))));
}

export function pager({ page, pages }, to) {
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
