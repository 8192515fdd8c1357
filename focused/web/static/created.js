// What a new topic would be made of, and how it turned out.

import { el } from "./dom.js";
import { t } from "./i18n.js";
import { link, readable } from "./links.js";
import { command, facts, table } from "./parts.js";

const MOST_ROWS = 1000;

const sides = ({ positive, negative }) => [
  t("{n} on-topic {sample|samples}", { n: positive }),
  t("{n} off-topic {sample|samples}", { n: negative }),
];

const notices = (report) => report.notices.map((notice) => el("p.note", { lang: "en" }, notice));

export function chosen(preview) {
  const row = ({ url, title, on_topic }) => [
    [readable(url), title && el("small", title)],
    on_topic ? el("span.badge.on", t("On topic")) : el("span.badge.off", t("Off topic")),
  ];
  const more = preview.chosen.length - MOST_ROWS;
  return [
    facts(t("Nothing has been fetched yet."), ...sides(preview)),
    ...notices(preview),
    el("div.chosen", table("To be fetched", [""], preview.chosen.slice(0, MOST_ROWS).map(row))),
    more > 0 && el("p.note", t("And {n} more.", { n: more })),
  ];
}

export function created(report) {
  const failed = ({ url, reason }) => [[readable(url), el("small", reason)]];
  return [
    el("h1", t("{name} is ready", report)),
    el(
      "section.card.stack",
      facts(
        ...sides(report),
        t("{n} {keyword|keywords}", { n: report.keywords }),
        t("{n} {seed|seeds}", { n: report.seeds.length }),
      ),
      ...notices(report),
      el("p", { lang: "en" }, report.quality),
      el("p.words", report.words_for.map((word) => el("span.badge.on", word))),
      el("h2", t("What would improve it most")),
      el("ul", { lang: "en" }, report.advice.map((hint) => el("li", hint))),
    ),
    table("URLs that gave no page", [], report.failed.slice(0, MOST_ROWS).map(failed)),
    el(
      "section.card.stack",
      el("p", t("Its files are in {path}, and are yours to edit.", report)),
      !report.seeds.length && !report.has_engine && el("p.error", t("It needs seeds: put start URLs in its seeds.txt, one a line.")),
      el("p", t("Next, run this where you ran focused serve:")),
      report.commands.map(command),
      report.commands.length === 1 && el("p", link("crawl", {}, t("Then watch the crawl here."))),
    ),
  ];
}
