"""Tells pages that bring nothing new, and URLs that look endless. Neither is banned: their links cost more."""

import re
from collections import Counter

from focused import urls
from focused.records import Page

_REMEMBERED = 100_000
_NEW_BYTES = 150
_NEW_SHARE = 0.3
_READ = 6_000
_ANCHORS_READ = 300
_SHORT_PAGE = 600

# Dates, counters and tokens change from page to page without making it new.
_VARIABLE = re.compile(r"\d[0-9A-Za-z]*")
_SENTENCE_END = re.compile(r"[\n.!?。！？]")
_NOT_FOUND = re.compile(
    r"(?i)\b404\b|not found|no longer (?:exists|available)|does ?n[o']t exist|不存在|找不到|未找到|已[被删]?[删刪]除"
)
_DATE = re.compile(r"(?i)(?<!\d)(?:19|2\d)\d\d(?:[/-]\d\d?){0,2}/?$|[?&](?:date|day|week|month|year)=")


class Novelty:
    """Remembers recent sentences, in two generations so that memory is bounded. A new run starts afresh."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def is_repetitive(self, page: Page) -> bool:
        """Whether nearly all of a page has been seen before. Its sentences count as seen from now on."""
        shown = "\n".join([page.text[:_READ], *[link.anchor for link in page.links[:_ANCHORS_READ]]])
        sentences = set(_SENTENCE_END.split(_VARIABLE.sub("", shown)))
        unseen = [sentence for sentence in sentences if hash(sentence) not in self._recent]
        new = "".join([sentence for sentence in unseen if hash(sentence) not in self._older]).encode()
        self._recent.update(map(hash, unseen))
        if len(self._recent) > _REMEMBERED:
            self._older = self._recent
            self._recent = set()
        return len(new) < min(_NEW_BYTES, _NEW_SHARE * len(shown.encode()))


def is_soft_404(page: Page) -> bool:
    """Whether a short page says, in its title or first line, that there is no such page."""
    first_line = page.text.partition("\n")[0][:100]
    return len(page.text.encode()) < _SHORT_PAGE and _NOT_FOUND.search(f"{page.title} {first_line}") is not None


def looks_generated(url: str) -> bool:
    """Whether a URL is of a kind that programs make without end: a date, a set of filters, a loop."""
    return "&" in url or _DATE.search(url) is not None or loops(url) > 0


def loops(url: str) -> int:
    """How many of a path's segments repeat earlier ones, past the one repeat that ordinary paths have."""
    segments = [segment for segment in urls.split(url).path.split("/") if segment and not segment.isdigit()]
    if len(segments) < 3:
        return 0
    return max(sum(count - 1 for count in Counter(segments).values()) - 1, 0)
