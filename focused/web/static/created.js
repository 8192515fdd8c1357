// What a new topic would be made of, and how it turned out.

import { get } from "./api.js";
import { el } from "./dom.js";
import { languageName, t } from "./i18n.js";
import { controls } from "./jobs.js";
import { go, link, readable } from "./links.js";
import { command, facts, table } from "./parts.js";

const MOST_ROWS = 1000;

const sides = ({ positive, negative }) => [
  t("{n} on-topic {sample|samples}", { n: positive }),
  t("{n} off-topic {sample|samples}", { n: negative }),
];

function notices({ language, language_limits, notices }) {
  const read = language ? [t("The sentence was read as {name}.", { name: languageName(language) })] : [];
  return [...read, ...language_limits, ...notices].map((notice) => el("p.note", notice));
}

export function chosen(preview) {
  const row = ({ url, title, on_topic }) => [
    [readable(url), title && el("small", title)],
    on_topic ? el("span.badge.on", t("On topic")) : el("span.badge.off", t("Off topic")),
  ];
  const more = preview.chosen.length - MOST_ROWS;
  return [
    facts(t("Nothing has been fetched yet."), ...sides(preview), t("{n} {keyword|keywords}", { n: preview.keywords })),
    ...notices(preview),
    el("div.chosen", table("To be fetched", [""], preview.chosen.slice(0, MOST_ROWS).map(row))),
    more > 0 && el("p.note", t("And {n} more.", { n: more })),
  ];
}

/** Shows the topic that was made, as it is now. The report of its making is shown only until it has been crawled. */
export async function created(root, report, signal) {
  const job = await get("job", {}, signal);
  const card = controls(signal, () => signal.aborted || go("crawl"));
  if (job.state === "new" && report?.name === job.name) root.append(...ready(report, card).filter(Boolean));
  else root.append(el("h1", job.name), facts(t("{n} {item|items}", { n: job.items }), link("crawl", {}, t("Crawl"))), card);
  root.append(el("p", link("new", {}, t("Create another topic"))));
}

function ready(report, card) {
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
      el("p", report.quality),
      el("p.words", report.words_for.map((word) => el("span.badge.on", word))),
      el("h2", t("What would improve it most")),
      el("ul", report.advice.map((hint) => el("li", hint))),
    ),
    table("URLs that gave no page", [], report.failed.slice(0, MOST_ROWS).map(failed)),
    card,
    el(
      "section.card.stack",
      el("p", link("settings", {}, t("Or first choose its scope, its pace and a schedule."))),
      el("p", t("Its files are in {path}, and are yours to edit.", report)),
      el("p.note", t("Or run this where you ran focused serve:")),
      command(report.commands[0]),
    ),
  ];
}
