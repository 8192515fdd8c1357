"""Reads a file as a page: HTML, MHTML, PDF, Markdown or plain text."""

import email
import email.policy
import re
from dataclasses import replace
from pathlib import Path

from resiliparse.extract.html2text import extract_plain_text

from focused import urls
from focused.analysis.kinds import UnreadableError, is_pdf
from focused.analysis.limits import MAX_TEXT, within_limits
from focused.analysis.page import analyse, parse_markup
from focused.analysis.pdf import parse_pdf
from focused.analysis.plain import parse_text
from focused.http.guard import Guard
from focused.records import Page
from focused.topic.files import read_bytes, read_opening, read_text

_HTML = frozenset([".html", ".htm", ".xhtml", ".shtml"])
_MHTML = frozenset([".mhtml", ".mht"])
_MARKDOWN = frozenset([".md", ".markdown"])
_TEXT = frozenset([".txt", ".text"])
_MARKUP = re.compile(r"(?i)\s*<(?:!doctype|html|head|body|\?xml|!--|meta|div|p|article|h1)\b")
_BINARY = re.compile(rb"[^\x00]*\x00")
_SAVED_FROM = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+)")
_FRONT_MATTER = re.compile(r"(?s)\s*(---|\+\+\+) *\n(\w[\w-]* *[:=].*?)\n\1 *(?:\n|$)")
_FRONT_TITLE = re.compile(r"""(?m)^title *[:=] *["']?(.*?)["']? *$""")


def read_sample(path: Path) -> Page | None:
    """The page in a file, or None if it is of no kind that is read. It has a URL if the file tells one, and no links.

    Raises UnreadableError for a PDF that gives no text.
    """
    suffix = path.suffix.lower()
    opening = read_opening(path)
    if suffix == ".pdf" or is_pdf(opening):
        try:
            return parse_pdf(read_bytes(path), "")
        except UnreadableError as error:
            raise UnreadableError(error.cause, str(path)) from None
    if suffix in _HTML:
        return _located(analyse(read_bytes(path), {}, ""))
    if suffix in _MHTML:
        return _from_mhtml(read_bytes(path))
    if suffix in _MARKDOWN:
        return _from_markdown(read_text(path))
    if suffix not in _TEXT and _BINARY.match(opening):
        return None
    return page_of_text(read_text(path))


def page_of_text(text: str, title: str = "") -> Page:
    page = _located(parse_markup(text, "")) if _MARKUP.match(text) else parse_text(f"{title}\n{text}")
    return replace(page, title=title or page.title)


def _located(page: Page, location: str = "") -> Page:
    saved_from = _SAVED_FROM.search(page.markup[:5_000])
    if url := urls.fetchable(location or (saved_from[1] if saved_from else "")):
        return replace(page, url=url)
    # The URL may become a seed, and a page's author has no say in which private hosts a crawl may reach.
    if page.canonical and Guard().allows(urls.hostname(urls.split(page.canonical).host)):
        return replace(page, url=page.canonical)
    return page


def _from_mhtml(data: bytes) -> Page | None:
    message = email.message_from_bytes(data, policy=email.policy.compat32)
    for part in message.walk():
        if part.get_content_type() == "text/html" and isinstance(body := part.get_payload(decode=True), bytes):
            location = message["Snapshot-Content-Location"] or part["Content-Location"] or ""
            return _located(analyse(body, {}, ""), "".join(str(location).split()))
    return None


def _from_markdown(text: str) -> Page:
    from markdown_it import MarkdownIt

    title = None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = _FRONT_TITLE.search(front[2])
    html, _ = within_limits(MarkdownIt().enable(["table", "strikethrough"]).render(text[:MAX_TEXT]))
    plain = extract_plain_text(html, list_bullets=False, alt_texts=False).strip()
    return parse_text(f"{title[1]}\n{plain}" if title and not plain.startswith(title[1]) else plain)
