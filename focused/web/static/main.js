// Shows the view that the address names.

import { report } from "./api.js";
import { bookmarklet } from "./bookmarklet.js";
import { crawl } from "./crawl.js";
import { create } from "./create.js";
import { el, fill } from "./dom.js";
import { followLanguage, t } from "./i18n.js";
import { route } from "./links.js";
import { read } from "./read.js";
import { review } from "./review.js";
import { search, similar } from "./search.js";
import { currentTopic, waitForCrawl } from "./topic.js";
import { why } from "./why.js";

const TABS = { search: "Search", crawl: "Crawl", review: "Review" };
const TOOLS = { bookmarklet: "Bookmarklet", new: "New topic" };
const VIEWS = new Map([
  ["search", [search, "search"]],
  ["similar", [similar, "search"]],
  ["read", [read, "search"]],
  ["crawl", [crawl, "crawl"]],
  ["why", [why, "crawl"]],
  ["review", [review, "review"]],
  ["bookmarklet", [bookmarklet, "bookmarklet"]],
  ["new", [create, "new"]],
]);
let leaving = new AbortController();

function frame(current, topic) {
  const tab = ([name, label]) => el("a", { href: route(name), "aria-current": name === current && "page" }, t(label));
  const offered = (tabs) => Object.entries(tabs).filter(([name]) => topic.name || name === "new");
  fill(document.querySelector("nav"), offered(TABS).map(tab));
  fill(document.getElementById("tools"), offered(TOOLS).map(tab));
  fill(document.getElementById("topic"), topic.name ?? "focused");
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const params = Object.fromEntries(new URLSearchParams(search));
  // Each view has its own element, so a late answer cannot draw over the next one.
  const root = el("div.view");
  report(null);
  fill(document.querySelector("main"), root);
  try {
    const topic = await currentTopic(signal);
    if (!topic.name) history.replaceState(null, "", route("new"));
    const [view, tab] = VIEWS.get(topic.name ? name : "new") ?? VIEWS.get("search");
    frame(tab, topic);
    document.title = `${params.q || t(TABS[tab] ?? TOOLS[tab])} · focused`;
    if (tab in TABS && !topic.crawled) return waitForCrawl(root, topic, signal, show);
    root.classList.add(view.name);
    await view(root, params, signal);
  } catch (error) {
    root.append(el("p.error", { role: "alert" }, error.message));
  }
}

// The cookie holds the token by now; keep it out of bookmarks and the address bar.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
addEventListener("hashchange", show);
addEventListener("topicchange", show);
addEventListener("keydown", (event) => {
  const box = document.querySelector("input[name=q]");
  if (event.key === "/" && box && !event.target.matches("input")) {
    event.preventDefault();
    box.select();
  }
});
followLanguage(show);
