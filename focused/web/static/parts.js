// Pieces that several views share.

import { el } from "./dom.js";
import { decimal, number, t } from "./i18n.js";
import { go, link } from "./links.js";

export const KINDS = { article: "Article", list: "List", thread: "Thread", gallery: "Gallery", other: "Other" };

export const facts = (...items) => el("p.facts", items.filter(Boolean).map((item) => el("span", item)));

export const command = (line) => el("code.command", line);

export const outcomeBadge = (outcome) => el(outcome === "kept" ? "span.badge.on" : "span.badge", t(outcome));

export const verdictBadge = (verdict) =>
  verdict && el(`span.badge.${verdict}`, t(verdict === "on" ? "You marked it on topic" : "You marked it off topic"));

export const categoryLink = (category) => category && link("search", { category }, el("span.badge", category));

// JSON-LD's own keys, such as @type, tell a reader little.
const properties = (object) => Object.entries(object).filter(([name]) => !name.startsWith("@"));

export function plain(value) {
  if (Array.isArray(value)) return value.map(plain).join("; ");
  if (value === null || typeof value !== "object") return String(value ?? "");
  return properties(value).map(([name, inner]) => `${name}: ${plain(inner)}`).join(", ");
}

/** What a data pattern found on a page, or one of its records. */
export function fieldList(fields, most) {
  const shown = properties(fields ?? {}).filter(([, value]) => value !== null).slice(0, most);
  return shown.length > 0 && el("dl.fields", shown.map(([name, value]) => [el("dt", name), el("dd", plain(value))]));
}

export function paragraphs(text, title) {
  const lines = text.split("\n").filter((line) => line.trim());
  // The main text often opens with the title again, or with its parts.
  while (lines.length > 1 && title?.includes(lines[0].trim())) lines.shift();
  return lines.map((line) => el("p", line));
}

/** A titled table, or nothing if it has no rows. The first column is the one that may be long. */
export function table(title, headings, rows) {
  if (!rows.length) return null;
  const head = el("tr", el("th", el("h2", t(title))), headings.map((heading) => el("th", t(heading))));
  const cell = (value) => el("td", typeof value === "number" ? number(value) : value);
  const body = rows.map((values) => el("tr", values.map(cell)));
  return el("section.card", el("table", el("thead", head), el("tbody", body)));
}

/** Where a score lies against the threshold. */
export function gauge({ score, threshold }) {
  if (score == null || threshold == null) return null;
  const [bar, tick] = [el(score >= threshold ? "i.on" : "i"), el("b")];
  bar.style.width = `${100 * Math.min(Math.max(score, 0), 1)}%`;
  tick.style.left = `${100 * Math.min(Math.max(threshold, 0), 1)}%`;
  const words = t("score {score}, threshold {threshold}", { score: decimal(score), threshold: decimal(threshold) });
  return el("span.gauge", el("span", { "aria-hidden": "true" }, bar, tick), words);
}

export function form(view, ...children) {
  function submit(event) {
    event.preventDefault();
    go(view, Object.fromEntries(new FormData(event.currentTarget)));
  }
  return el("form", { submit }, children);
}

export function whyForm(url) {
  const label = t("Any URL that the crawl has met");
  const hints = { inputmode: "url", placeholder: label, "aria-label": label };
  const box = el("input", { name: "url", value: url, required: "", ...hints });
  return form("why", el("div.bar", box, el("button", t("Why this page?"))));
}
