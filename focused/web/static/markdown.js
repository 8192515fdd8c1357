// Builds an item's Markdown from the tree that the server parsed.

import { orient } from "./direction.js";
import { el } from "./dom.js";
import { t } from "./i18n.js";
import { outside, readable } from "./links.js";

const BLOCKS = new Set("p h2 h3 h4 h5 h6 ul ol blockquote".split(" "));
const TAGS = new Set("li pre code em strong s br hr thead tbody tr".split(" "));
const CELL_EMS = 10;

export const markdown = (nodes, inLink = false) => nodes.map((node) => build(node, inLink));

function build(node, inLink) {
  if (typeof node === "string") return node;
  const { tag, href, src, start } = node;
  const children = markdown(node.children, inLink || tag === "a");
  if (tag === "a") return outside(href, children);
  if (tag === "img") {
    // Only a link, since showing it would fetch from the crawled site.
    const label = `${t("image")}: ${children.join("") || readable(src)}`;
    return el("span.image", inLink ? label : outside(src, label));
  }
  if (tag === "table") return orient(el("div.wide", el("table", children)));
  if (tag === "th" || tag === "td") return withLeastWidth(el(tag, children));
  if (tag === "mark") return el(node.best ? "mark.best" : "mark", children);
  // The title is the page's only h1.
  if (tag === "h1") return el("h2", children);
  if (BLOCKS.has(tag)) return orient(el(tag, { start }, children));
  return TAGS.has(tag) ? el(tag, children) : children;
}

/** A table would rather break every line than scroll, and Chinese can break after each character. */
function withLeastWidth(cell) {
  const ems = Array.from(cell.textContent).reduce((sum, point) => sum + (point >= "\u2e80" ? 1.05 : 0.6), 0);
  Object.assign(cell.style, { boxSizing: "content-box", minWidth: `${Math.min(ems, CELL_EMS)}em` });
  return cell;
}
