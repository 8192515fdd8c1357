"""Recognises a page that answers 200 but says that there is no such page."""

import re
from functools import cache

from focused.languages.wording import pattern_for
from focused.records import ParsedPage

_SHORT_PAGE = 600
_OPENING_LINES = 3
_SENTENCE_END = re.compile(r"[。！？]|[.!?](?:\s|$)")


def is_soft_404(page: ParsedPage) -> bool:
    """Return whether a page says that there is no such page, and has little else to say.

    A short page may say so in its title or its opening. One that is long only by its menus must say so in its title.
    """
    if len(page.text.encode()) >= _SHORT_PAGE:
        says_so = _no_such_page(page.language or None).search(page.title)
        return says_so is not None and _prose_size(page.text) < _SHORT_PAGE
    opening = [line[:100] for line in page.text.split("\n") if line.strip()][:_OPENING_LINES]
    # So short a text's language is often mistaken, so any language's words count.
    if _not_found().search(" ".join([page.title, *opening[:1]])):
        return True
    return any(map(_no_such_page(None).search, [page.title, *opening]))


@cache
def _not_found() -> re.Pattern[str]:
    return re.compile(pattern_for(lambda row: row.not_found))


@cache
def _no_such_page(language: str | None) -> re.Pattern[str]:
    return re.compile(pattern_for(lambda row: row.no_such_page, language))


def _prose_size(text: str) -> int:
    """Return the size in bytes of the lines that have a sentence."""
    return sum(len(line.encode()) for line in text.split("\n") if _SENTENCE_END.search(line))
