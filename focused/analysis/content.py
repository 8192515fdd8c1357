"""A kept page's main content, as blocks of text and Markdown. It costs a second parse, which only kept pages pay."""

from typing import Any, Literal, NamedTuple

from resiliparse.parse.html import HTMLTree

from focused.analysis.article import find_article
from focused.analysis.blocks import Block, BlockWriter, as_markdown, as_text, text_blocks
from focused.analysis.inline import InlineWriter
from focused.analysis.links import base_of
from focused.analysis.outline import read_outline
from focused.analysis.tables import data_tables
from focused.analysis.threads import find_posts
from focused.records import Page

__all__ = ["Block", "Content", "as_markdown", "as_text", "extract_content", "text_blocks"]

Kind = Literal["article", "list", "thread", "gallery", "other"]


class Content(NamedTuple):
    """What a page has to say, and what kind of page it is."""

    blocks: list[Block]
    kind: Kind


def extract_content(page: Page) -> Content:
    tree: Any = HTMLTree.parse(page.markup)
    if not page.markup or tree.body is None:
        return Content(text_blocks(page.text), "article")
    outline = read_outline(tree.body)
    tables = data_tables(outline)
    article = find_article(outline, tables)
    kind: Kind = "article"
    lines = article.lines
    if posts := find_posts(outline, article, page.url, page.markup):
        kind = "thread"
        lines = posts
    writer = BlockWriter(outline, tables, InlineWriter(base_of(tree.document, page), page.encoding))
    return Content(writer.write(lines), kind)
