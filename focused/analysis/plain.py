"""Plain text as a page."""

import re
from collections import Counter
from dataclasses import replace

from focused.analysis.byline import day_in
from focused.analysis.language import language_of
from focused.analysis.limits import MAX_TEXT
from focused.records import Page

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_DATELINE = 200


def parse_text(text: str) -> Page:
    """A short first line is its title."""
    text = text.strip()[:MAX_TEXT]
    first, _, rest = text.partition("\n")
    title = first.strip("# \r") if rest and len(first) <= 120 else ""
    return Page(url="", title=title, text=text, language=language_of(text))


def parse_served_text(text: str, url: str, encoding: str) -> Page:
    text = re.sub(r"\r\r?\n|[\r\f]", "\n", _CONTROLS.sub("", text))
    page = parse_text(text)
    notes = Counter(["text too long"] * (len(text) > MAX_TEXT))
    return replace(page, url=url, encoding=encoding, published=day_in(url, page.text[:_DATELINE]), notes=notes)
