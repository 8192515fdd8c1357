// The collection as a file, in each format.

import { address } from "./api.js";
import { el } from "./dom.js";
import { t } from "./i18n.js";
import { link } from "./links.js";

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

const PLAIN_CHUNKS = ["Plain chunks", "The same without Markdown's signs and addresses, to embed."];

/** Any parameters are those of a search, and then only its hits are exported. */
export function exports(root, { topic, ...search }) {
  const row = (choice, [name, what]) =>
    el("li", el("a", { href: address("api/export", { ...search, ...choice }), download: "" }, t(name)), el("small", t(what)));
  const rows = ([format, words]) => [row({ format }, words), format === "chunks" && row({ format, plain_text: true }, PLAIN_CHUNKS)];
  const records = el("li", link("records", search, t("Records")), el("small", t("A row for each product, job or other record. Download them from their table.")));
  const asked = Object.entries(search).map(([name, value]) => (name === "q" ? value : `${name}:${value}`));
  root.append(
    el("h1", t("Export")),
    el("p.only", asked.length > 0 && [t("Only what this search finds:"), " ", link("search", search, asked.join(" "))]),
    el("ul.card.formats", Object.entries(FORMATS).map(rows), records),
    el("p.note", t("A large collection takes a while before its download begins.")),
  );
}
