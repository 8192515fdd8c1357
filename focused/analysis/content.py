"""A kept page's main content, as blocks of text and Markdown. It costs a second parse, which only kept pages pay."""

from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from focused import urls
from focused.analysis.article import find_article
from focused.analysis.blocks import Block, BlockWriter, as_markdown, as_text, text_blocks
from focused.analysis.inline import InlineWriter
from focused.analysis.layout import Layout
from focused.analysis.outline import Line, read_outline
from focused.analysis.page_kind import find_entries, find_slides
from focused.analysis.threads import find_posts
from focused.records import Page

__all__ = ["Block", "Content", "as_markdown", "as_text", "extract_content", "text_blocks"]

_SHORT_ARTICLE = 100

Kind = Literal["article", "list", "thread", "gallery", "other"]


class Content(NamedTuple):
    """What a page has to say, and what kind of page it is."""

    blocks: list[Block]
    kind: Kind


def extract_content(page: Page) -> Content:
    tree = LexborHTMLParser(page.markup)
    if not page.markup or tree.body is None:
        return Content(text_blocks(page.text), "article")
    layout = Layout(read_outline(tree.body), page.title)
    lines, kind = _choose(layout, page)
    tag = tree.css_first("base[href]")
    base = (tag and urls.fetchable(tag.attributes["href"] or "", page.url, page.encoding)) or page.url
    blocks = BlockWriter(layout, InlineWriter(base, page.encoding)).write(lines)
    return Content(blocks, kind) if blocks or layout.lines else Content(text_blocks(page.text), "other")


def _choose(layout: Layout, page: Page) -> tuple[list[Line], Kind]:
    article = find_article(layout)
    if posts := find_posts(layout, article, page):
        return posts, "thread"
    if slides := find_slides(article, page):
        return slides, "gallery"
    if entries := find_entries(layout, article):
        return entries, "list"
    is_article = sum(line.prose for line in article.lines if line.prose > 50) > _SHORT_ARTICLE
    return article.lines, "article" if is_article else "other"
