// The collection as a file, in each format.

import { address } from "./api.js";
import { el } from "./dom.js";
import { t } from "./i18n.js";

const FORMATS = {
  xlsx: ["Excel", "A spreadsheet, with a row for each item."],
  csv: ["CSV", "The same as plain text."],
  jsonl: ["JSON Lines", "Every field, for programs."],
  parquet: ["Parquet", "For data frames."],
  markdown: ["Markdown", "A file for each item, in a zip file."],
  chunks: ["Chunks", "Passages, for retrieval with a language model."],
  elasticsearch: ["Elasticsearch", "For its bulk API."],
  warc: ["WARC", "Every stored page as it was fetched."],
  graph: ["Link graph", "The links between the pages, as CSV."],
};

export function exports(root) {
  const row = ([format, [name, what]]) => el("li", el("a", { href: address("api/export", { format }), download: "" }, t(name)), el("small", t(what)));
  root.append(
    el("h1", t("Export")),
    el("ul.card.formats", Object.entries(FORMATS).map(row)),
    el("p.note", t("A large collection takes a while before its download begins.")),
  );
}
