// Shows the view that the address names.

import { get, report } from "./api.js";
import { crawl } from "./crawl.js";
import { el, fill } from "./dom.js";
import { language, switchLanguage, t } from "./i18n.js";
import { route } from "./links.js";
import { read } from "./read.js";
import { review } from "./review.js";
import { search, similar } from "./search.js";
import { why } from "./why.js";

const TABS = { search: "Search", crawl: "Crawl", review: "Review" };
const VIEWS = new Map([
  ["search", [search, "search"]],
  ["similar", [similar, "search"]],
  ["read", [read, "search"]],
  ["crawl", [crawl, "crawl"]],
  ["why", [why, "crawl"]],
  ["review", [review, "review"]],
]);
const switcher = document.getElementById("language");
let leaving = new AbortController();

function frame(current) {
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  [switcher.textContent, switcher.lang] = language === "zh" ? ["English", "en"] : ["中文", "zh"];
  const tab = ([name, label]) => el("a", { href: route(name), "aria-current": name === current && "page" }, t(label));
  fill(document.querySelector("nav"), Object.entries(TABS).map(tab));
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [view, tab] = VIEWS.get(name) ?? VIEWS.get("search");
  const params = Object.fromEntries(new URLSearchParams(search));
  // Each view has its own element, so a late answer cannot draw over the next one.
  const root = el("div", { class: `view ${view.name}` });
  frame(tab);
  report(null);
  document.title = `${params.q || t(TABS[tab])} · focused`;
  fill(document.querySelector("main"), root);
  try {
    await view(root, params, signal);
  } catch (error) {
    root.append(el("p.error", { role: "alert" }, error.message));
  }
}

// The cookie holds the token by now; keep it out of bookmarks and the address bar.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const box = document.querySelector("input[name=q]");
  if (event.key === "/" && box && !event.target.matches("input")) {
    event.preventDefault();
    box.select();
  }
});
switcher.addEventListener("click", () => {
  switchLanguage();
  show();
});
show();
get("status", { top: 1 }).then(({ topic }) => fill(document.getElementById("topic"), topic), report);
