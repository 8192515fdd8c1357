"""Finds a page's main content, and writes it as blocks of text and Markdown."""

from typing import Any, Literal, NamedTuple

from focused import urls
from focused.extract.content.archives import is_archive
from focused.extract.content.article import end_of_own_article, find_article, is_in_contents
from focused.extract.content.blocks import Block, BlockWriter, as_text, text_blocks
from focused.extract.content.inline import InlineWriter
from focused.extract.content.layout import Layout
from focused.extract.content.outline import Line, read_outline
from focused.extract.content.page_kind import find_entries, find_slides
from focused.extract.content.rewrites import find_rewrites
from focused.extract.content.text_body import TextBody
from focused.extract.content.threads import find_posts
from focused.extract.metadata.headline import letters
from focused.parsing.declared import Declared
from focused.records import ParsedPage

_SHORT_ARTICLE = 100
_MORE_THAN_A_SUMMARY = 400
_LONG_PARAGRAPH = 300

Kind = Literal["article", "list", "thread", "gallery", "other"]


class Content(NamedTuple):
    """What a page has to say, and what kind of page it is."""

    blocks: list[Block]
    kind: Kind
    container: str = ""
    """The tag and the names of the element that holds the text."""


def extract_content(page: ParsedPage) -> Content:
    """Return the main content of a page's tree, or the lines of a document that has no markup."""
    body = page.document.query_selector("html > body") if page.markup else None
    outline = read_outline(body, find_rewrites(page.document, page.markup)) if body is not None else None
    if outline is None:
        return Content(text_blocks(page.text), "article" if len(page.text.encode()) > _SHORT_ARTICLE else "other")
    head = page.document.query_selector("head")
    description = _attribute(head, 'meta[property="og:description"], meta[name="description"]', "content")
    layout = Layout(outline, page.title, description)
    is_declared = _attribute(head, 'meta[property="og:type"]', "content").lower() == "article"
    lines, kind = _choose(layout, page, is_declared)
    base = urls.fetchable(_attribute(head, "base[href]", "href"), page.url, page.encoding) or page.url
    text_body = TextBody(layout, lines, is_one_text=kind not in ("list", "thread"))
    writer = BlockWriter(layout, InlineWriter(base, page.encoding), captions_as_text=kind != "article")
    blocks = writer.write(lines, text_body.place_of)
    outline.close()
    if "articleBody" in page.markup and kind != "thread":
        declared = Declared.of(page.document).article_body()
        if _is_missing(declared, as_text(blocks)):
            return Content(text_blocks(declared), "article")
    # Without a long paragraph, the parsed text of such a page is only its menus and its footer.
    if not as_text(blocks) and any(len(line.encode()) > _LONG_PARAGRAPH for line in page.text.splitlines()):
        return Content(text_blocks(page.text), "other")
    return Content(blocks, kind, text_body.container)


def _is_missing(body: str, text: str) -> bool:
    """Return whether the text that a page shows is next to nothing, or is not its article's body."""
    if len(body.encode()) <= _SHORT_ARTICLE or len(body) <= 2 * len(text):
        return False
    return len(text.encode()) < _LONG_PARAGRAPH or letters(body[:_SHORT_ARTICLE]) not in letters(text)


def _attribute(head: Any, selector: str, name: str) -> str:
    element = head and head.query_selector(selector)
    return (element and element.getattr(name)) or ""


def _choose(layout: Layout, page: ParsedPage, is_declared: bool) -> tuple[list[Line], Kind]:
    """Return the lines of the content and the page's kind. `is_declared` says that the page calls itself an article."""
    article = find_article(layout)
    if posts := find_posts(layout, article, page):
        return posts, "thread"
    if end := end_of_own_article(layout, article):
        article = find_article(layout, end)
    opening = {line for line in layout.described if line.prose > 50 and not line.is_link}
    if is_declared and opening and opening.isdisjoint(article.lines) and not article.is_declared:
        # A feed of other stories or a legal notice, further down, may outweigh the text that the description quotes.
        earlier = find_article(layout, end=article.box.start)
        if earlier.prose > _MORE_THAN_A_SUMMARY and not opening.isdisjoint(earlier.lines):
            return earlier.lines, "article"
    entries = find_entries(layout, article)
    if is_archive(layout, article, page):
        return entries or article.lines, "list"
    if slides := find_slides(article, page, bool(entries)):
        return slides, "gallery"
    if entries and is_in_contents(entries[len(entries) // 2]):
        # A chapter's table of contents follows its introduction.
        chosen = {*entries, *article.lines}
        return [line for line in layout.lines if line in chosen], "list"
    if entries:
        return entries, "list"
    is_article = sum(line.prose for line in article.lines if line.prose > 50) > _SHORT_ARTICLE
    return article.lines, "article" if is_article else "other"
