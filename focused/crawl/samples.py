"""Reads a sample file as a page."""

import re
from pathlib import Path

from focused.parse.html import parse_markup, parse_page, parse_text
from focused.records import Page
from focused.topic.files import read_bytes, read_text

_HTML = frozenset([".html", ".htm", ".xhtml", ".shtml"])
_TEXT = frozenset([".txt", ".text", ".md", ".markdown"])
_MARKUP = re.compile(r"(?i)\s*<(?:!doctype|html|head|body|\?xml|!--|meta|div|p|article|h1)\b")
_BINARY = re.compile(rb"%PDF|[^\x00]{0,512}\x00")


def read_sample(path: Path) -> Page | None:
    """The page in a file, or None if it is neither HTML nor text."""
    if path.suffix.lower() in _HTML:
        return parse_page(read_bytes(path), "")
    if path.suffix.lower() not in _TEXT and _BINARY.match(read_bytes(path)):
        return None
    text = read_text(path)
    return parse_markup(text, "") if _MARKUP.match(text) else parse_text(text)
