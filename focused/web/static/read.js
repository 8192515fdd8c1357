// The stored text of one page.

import { get, report, setVerdict } from "./api.js";
import { orient } from "./direction.js";
import { el, fill, marked } from "./dom.js";
import { singly } from "./forms.js";
import { columnsOf, grid } from "./grid.js";
import { fetched, languageName, t } from "./i18n.js";
import { link, outside, readable } from "./links.js";
import { markdown } from "./markdown.js";
import { categoryLink, facts, fieldList, gauge, KINDS, outcomeBadge, paragraphs, table } from "./parts.js";
import { teaching } from "./teach.js";

const MOST_ROWS = 100;

export async function read(root, params, signal, { read_only: readOnly }) {
  const page = await get("reading", { url: params.url, q: params.q }, signal);
  const { url, language } = page;
  document.title = `${page.title || readable(url)} · focused`;
  const values = el("div.stack.values", valuesOf(page));
  const showValues = async () => fill(values, valuesOf(await get("page", { url }, signal)));
  const { opener, wholeText, panel } = readOnly ? {} : teaching(root, url, params.field, showValues, signal);
  fill(
    root,
    outside(url),
    el("h1", { lang: language }, page.title ? marked(page.title, page.title_marks) : readable(url)),
    facts(
      categoryLink(page.category),
      page.site_name,
      page.author,
      page.published,
      page.source && t("Source: {source}", { source: page.source }),
      page.kind && t(KINDS[page.kind]),
      fetched(page.fetched_at),
      languageName(language),
      page.encoding,
      page.keywords.length > 0 && link("similar", { url }, t("More like this")),
      !readOnly && link("why", { url }, t("Why this page?")),
    ),
    !readOnly && el("div.card.judgement", facts(outcomeBadge(page.outcome), gauge(page)), el("div.buttons.wrapping", opener, verdictButtons(page))),
    values,
    orient(el("article", { lang: language }, page.tree.length ? markdown(page.tree) : paragraphs(page.text, page.title))),
    !page.text && !page.markdown && el("p.empty", t("No text is stored.")),
    wholeText,
    el("p.chips.concepts", page.concepts.map((concept) => link("search", { concept }, concept))),
    el("p.chips", page.keywords.map((word) => link("search", { q: word }, word))),
    table("Parts", [], page.parts.map((part) => [outside(part)])),
    table("Media", [], page.media.map(mediumRow)),
    table("Copies", [], page.copies.map((copy) => [outside(copy)])),
    panel,
  );
}

/** A page's fields and its record as a list, or its several records as a table. */
function valuesOf({ url, fields, records = [] }) {
  if (records.length < 2) return fieldList({ ...fields, ...records[0] });
  const rows = records.slice(0, MOST_ROWS);
  const all = link("records", { "where.url": `=${url}` }, t("{n} {record|records}", { n: records.length }));
  return [fieldList(fields), grid(columnsOf(rows), rows), el("p.count", all)];
}

/** Only a link, since showing it would fetch from the crawled site. */
const mediumRow = ({ type, url, caption }) => [outside(url, `${t(type)}: ${caption || readable(url)}`)];

/** Pressing the chosen one again takes the verdict back. */
function verdictButtons({ url, verdict }) {
  const button = (side, label) => el(`button.${side}`, { value: side, click: singly(() => choose(side)) }, t(label));
  const buttons = [button("on", "On topic"), button("off", "Off topic")];
  const draw = () => buttons.forEach((one) => one.setAttribute("aria-pressed", one.value === verdict));

  async function choose(side) {
    try {
      ({ verdict } = await setVerdict(url, side === verdict ? null : side));
      report(null);
      draw();
    } catch (error) {
      report(error);
    }
  }

  draw();
  return buttons;
}
