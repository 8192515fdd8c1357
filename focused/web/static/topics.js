// Every topic in the server's folder, with its state.

import { get, repeat } from "./api.js";
import { el, redraw } from "./dom.js";
import { t } from "./i18n.js";
import { freshness, stateBadges } from "./jobs.js";
import { link } from "./links.js";
import { facts } from "./parts.js";

export async function topics(root, params, signal) {
  const cards = el("div.stack");
  let shown;

  async function look() {
    const found = (await get("topics", {}, signal)).topics;
    if (shown === (shown = JSON.stringify(found))) return;
    redraw(cards, found.length ? found.map(card) : el("p.empty", t("There is no topic yet.")));
  }

  root.append(el("h1", t("Topics")), cards);
  await look();
  repeat(look, 2, signal);
}

/** A reader is told only the name and the size. */
function card(one) {
  const topic = one.name;
  const size = t("{n} {item|items}", { n: one.items });
  return el(
    "section.card.stack",
    el("h2", link(one.items || !one.state ? "search" : "crawl", { topic }, topic)),
    one.about && el("p", one.about),
    one.state
      ? facts(...stateBadges(one), size, ...freshness(one), link("crawl", { topic }, t("Crawl")), link("settings", { topic }, t("Settings")))
      : facts(size),
    one.error && el("p.error", one.error),
  );
}
