// Why a URL was fetched, kept, dropped or is still waiting.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { decimal, signed, t } from "./i18n.js";
import { link, outside, readable } from "./links.js";
import { facts, gauge, outcomeBadge, table, whyForm } from "./parts.js";

export async function why(root, { url }, signal) {
  root.append(whyForm(url));
  if (url) root.append(fill(el("div.stack"), explanation(await get("explain", { url }, signal))));
}

function explanation(page) {
  const { url, words = [], copies = [], evidence } = page;
  const chosen = "Priority {priority} by the {strategy} strategy, at depth {depth}, with {n} {link|links} in.";
  const gains = "It gains {gain} because links like it led to on-topic pages.";
  const loses = "Its priority is multiplied by {factor} because pages like it brought nothing new.";
  const values = { ...page, priority: decimal(page.priority), n: page.in_links };
  const around = page.neighbours ? [{ word: t("The pages around it in the crawl"), effect: page.neighbours }] : [];
  const step = (one) => [
    [link("why", { url: one.url }, readable(one.url)), one.anchor && el("small", one.anchor)],
    decimal(one.score),
  ];
  return [
    el(
      "section.card",
      outside(url),
      page.title && el("h1", page.title),
      facts(
        outcomeBadge(page.outcome),
        gauge(page),
        "score" in page && link("read", { url }, t("Read the stored text")),
      ),
      page.reason && el("p.reason", t(page.reason)),
      el("p", page.depth ? t(chosen, values) : t("It is a seed.")),
      page.leads_on > 0 && el("p", t(gains, { gain: page.leads_on })),
      page.trap_factor < 1 && el("p", t(loses, { factor: page.trap_factor })),
    ),
    el(
      "div.grid",
      table("The path from a seed", ["Score"], page.path.map(step)),
      table("The words that weighed most", ["", "Effect"], effects([...words, ...around], (row) => row.word)),
      table("The link's evidence", ["", "Effect"], effects(evidence, (row) => t(row.signal))),
      table("Redirected from", [], page.redirected_from.map((source) => [outside(source)])),
      table("Copies", [], copies.map((copy) => [outside(copy)])),
    ),
  ];
}

function effects(rows, name) {
  const largest = Math.max(0.001, ...rows.map((row) => Math.abs(row.effect)));
  return rows.map((row) => {
    const bar = el(row.effect < 0 ? "i.effect.off" : "i.effect.on");
    bar.style.width = `${(4 * Math.abs(row.effect)) / largest}rem`;
    return [name(row), bar, signed(row.effect)];
  });
}
