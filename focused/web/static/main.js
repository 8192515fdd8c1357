// Shows the view that the address names.

import { get, report } from "./api.js";
import { bookmarklet } from "./bookmarklet.js";
import { crawl } from "./crawl.js";
import { create } from "./create.js";
import { el, fill } from "./dom.js";
import { exports } from "./export.js";
import { keepTyped } from "./forms.js";
import { followLanguage, t } from "./i18n.js";
import { here, route } from "./links.js";
import { read } from "./read.js";
import { records } from "./records.js";
import { review } from "./review.js";
import { scrollToPlace } from "./scroll.js";
import { search, similar } from "./search.js";
import { settings } from "./settings.js";
import { currentTopic, waitForCrawl } from "./topic.js";
import { topics } from "./topics.js";
import { why } from "./why.js";

const TABS = { search: "Search", records: "Records", crawl: "Crawl", review: "Review", export: "Export", settings: "Settings" };
const TOOLS = { bookmarklet: "Bookmarklet", topics: "Topics", new: "New topic" };
const VIEWS = new Map([
  ["search", [search, "search"]],
  ["similar", [similar, "search"]],
  ["read", [read, "search"]],
  ["records", [records, "records"]],
  ["crawl", [crawl, "crawl"]],
  ["why", [why, "crawl"]],
  ["review", [review, "review"]],
  ["export", [exports, "export"]],
  ["settings", [settings, "settings"]],
  ["bookmarklet", [bookmarklet, "bookmarklet"]],
  ["topics", [topics, "topics"]],
  ["new", [create, "new"]],
]);
const OF_A_CRAWL = ["search", "records", "crawl", "review", "export"];
const FOR_READERS = ["search", "records", "topics"];
const SLOW_MS = 300;
let leaving = new AbortController();
let settledAt = null;

function offers(topic, tab) {
  if (tab === "new") return topic.can_create;
  return (topic.name || tab === "topics") && (!topic.read_only || FOR_READERS.includes(tab));
}

function frame(current, topic) {
  const tab = ([name, label]) => el("a", { href: route(name), "aria-current": name === current && "page" }, t(label));
  const offered = (tabs) => Object.entries(tabs).filter(([name]) => offers(topic, name));
  fill(document.querySelector("nav"), offered(TABS).map(tab));
  fill(document.getElementById("tools"), offered(TOOLS).map(tab));
  fill(document.getElementById("topic"), topic.name ?? "focused");
  document.querySelector(".brand").href = route("search");
}

/** The view that was asked for, if it is on offer, or else the nearest that is. */
async function viewFor(name, topic, signal) {
  if (VIEWS.has(name) && offers(topic, VIEWS.get(name)[1])) return name;
  if (topic.name) return "search";
  const other = !topic.can_create || (await get("topics", {}, signal)).topics.length ? "topics" : "new";
  history.replaceState(null, "", route(other));
  return other;
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const { view: name, params } = here();
  const scroll = history.state?.scroll;
  // Each view has its own element, so a late answer cannot draw over the next one.
  const root = el("div.view");
  const sign = el("p.waiting.live", { role: "status" }, t("Working"));
  const slow = setTimeout(() => root.after(sign), SLOW_MS);
  settledAt = null;
  report(null);
  fill(document.querySelector("main"), root);
  try {
    const topic = await currentTopic(signal);
    const [view, tab] = VIEWS.get(await viewFor(name, topic, signal));
    frame(tab, topic);
    document.title = `${params.q || t(TABS[tab] ?? TOOLS[tab])} · focused`;
    if (OF_A_CRAWL.includes(tab) && !topic.crawled) return waitForCrawl(root, topic, signal, show);
    root.classList.add(view.name);
    await view(root, params, signal, topic);
    if (!signal.aborted) scrollToPlace(root, scroll, signal);
  } catch (error) {
    root.append(el("p.error", { role: "alert" }, error.message));
    if (params.topic) root.append(el("a", { href: route("topics", { topic: "" }) }, t("Topics")));
  } finally {
    clearTimeout(slow);
    sign.remove();
    if (!signal.aborted) settledAt = location.hash;
  }
}

async function showInTheOtherLanguage() {
  noteScroll();
  const putBack = keepTyped();
  await show();
  putBack();
}

/** A view is drawn too late for the browser to restore this by itself. */
function noteScroll() {
  // The address changes a moment before the view does.
  if (settledAt === location.hash) history.replaceState({ scroll: scrollY }, "");
}

// The cookie holds the token by now; keep it out of bookmarks and the address bar.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
history.scrollRestoration = "manual";
for (const type of ["click", "submit", "scrollend", "pagehide"]) addEventListener(type, noteScroll, true);
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const box = document.querySelector("input[name=q]");
  if (event.key === "/" && box && !event.target.matches("input")) {
    event.preventDefault();
    box.select();
  }
});
followLanguage(showInTheOtherLanguage);
