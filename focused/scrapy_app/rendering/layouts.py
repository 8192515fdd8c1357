"""Learns which of a site's pages have no more to load, so that the others like them cost nothing."""

import re
from dataclasses import dataclass

from cachetools import LRUCache

from focused import urls
from focused.parsing.load_more import has_more, may_have_more
from focused.records import ParsedPage

_SEARCHES_IN_VAIN = 10
_TRIES_IN_VAIN = 3
_DIGITS = re.compile(r"\d+")


@dataclass
class _Record:
    """What came of the pages with like addresses and one layout."""

    without_signs: int = 0
    most_links: int = 0
    """Of those without signs. A list that has more is a full one, so one with more links than they had is searched."""
    has_had_signs: bool = False
    tries_in_vain: int = 0


class Layouts:
    """Keeps a record for each layout of each URL pattern that a run has lately met."""

    def __init__(self) -> None:
        self._records: LRUCache[int, _Record] = LRUCache(10_000)

    def has_more(self, page: ParsedPage) -> bool:
        """Return whether a page shows signs of having more, unless the pages like it make that unlikely."""
        if not may_have_more(page):
            return False
        record = self._record(page)
        is_plain = record.without_signs >= _SEARCHES_IN_VAIN and not record.has_had_signs
        if (is_plain and len(page.links) <= record.most_links) or record.tries_in_vain >= _TRIES_IN_VAIN:
            return False
        if has_more(page):
            record.has_had_signs = True
            return True
        record.without_signs += 1
        record.most_links = max(record.most_links, len(page.links))
        return False

    def was_tried_in_vain(self, page: ParsedPage) -> bool:
        return self._record(page).tries_in_vain >= _TRIES_IN_VAIN

    def record_try(self, pages: list[ParsedPage], gained: bool) -> None:
        """Record what the browser gained from a page, which is given as it was served and as it was first shown."""
        for page in {_key(page): page for page in pages}.values():
            record = self._record(page)
            record.tries_in_vain = 0 if gained else record.tries_in_vain + 1

    def _record(self, page: ParsedPage) -> _Record:
        return self._records.setdefault(_key(page), _Record())


def _key(page: ParsedPage) -> int:
    blocks = _DIGITS.sub("", "\n".join({link.block for link in page.links}))
    return hash((urls.pattern(page.url), frozenset(blocks.split("\n"))))
