"""Detects pages that bring nothing new, and URLs that look endless. Neither is banned: their links cost more."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from focused import urls
from focused.extract.clocks import without_dates
from focused.extract.copies import Originals, gist
from focused.links.link_features import pattern_key
from focused.links.link_score import FETCHED, STALE, LinkModel
from focused.links.outlinks import Outlinks
from focused.records import Outcome, ParsedPage
from focused.storage.pages import StoredPage

_REMEMBERED = 100_000
_NEW_BYTES = 150
_NEW_SHARE = 0.3
_READ = 6_000
_ANCHORS_READ = 300

# Dates, counters and tokens change from page to page without making it new.
_VARIABLE = re.compile(r"\d[0-9A-Za-z]*")
_NUMBER = re.compile(r"[1-9]\d*")
_WORD_OR_PRICE = re.compile(r"[^\W\d]{2}|[$€£¥￥元]")
_RESULTS = re.compile(r"(?i)\d (?:results|items|products|matches)\b|\b(?:page|week|showing) \d|[共第]\s?\d|\d\s?[年月]")
_SENTENCE_ENDS = ".!?。！？"
_DATE = re.compile(r"(?i)(?<!\d)(?:19|2\d)\d\d(?:[/-]\d\d?){0,2}/?$|[?&](?:date|day|week|month|year)=")


class Traps:
    """Remembers recent sentences, in two generations so that memory is bounded. A new run starts afresh."""

    def __init__(self, link_model: LinkModel, originals: Originals) -> None:
        self._link_model = link_model
        self._originals = originals
        self._recent: set[int] = set()
        self._older: set[int] = set()
        self.on_new_sentences: Callable[[list[int]], None] = lambda hashes: None

    def remember(self, hashes: Iterable[int]) -> None:
        self._recent.update(hashes)
        if len(self._recent) > _REMEMBERED:
            self._older = self._recent
            self._recent = set()

    def is_stale(self, row: StoredPage, page: ParsedPage, fields: Mapping[str, Any], outlinks: Outlinks) -> bool:
        """Return whether a page brings nothing new: no sentences, no data, and no links of a kind that has paid."""
        repetitive = self._is_repetitive(page, row.outcome == Outcome.OTHER_KIND or bool(outlinks.further_pages))
        # Pages of one template may differ in nothing but a number, which is then what the user is after.
        if fields and row.outcome in (Outcome.KEPT, Outcome.COPY) and self._new_bytes([gist(fields).encode()]):
            return False
        distinct = row.outcome == Outcome.KEPT and row.copy_of is None
        if not repetitive or (distinct and (not looks_generated(page.url) or self._has_new_figures(page))):
            return False
        patterns = {pattern_key(link.url) for link in outlinks.new()} - {pattern_key(page.url)}
        tallies = self._link_model.outcomes[np.array(list(patterns), np.uint32)]
        return not (tallies[:, FETCHED] > 2 * tallies[:, STALE] + 1).any()

    def leads_ever_deeper(self, row: StoredPage, same_text: StoredPage | None) -> bool:
        """Return whether a site gives this page at any address, so that its relative links would never end."""
        if row.outcome == Outcome.SOFT_404 and row.depth:
            return True
        if same_text is None or (same_text.host, same_text.shown) != (row.host, row.shown):
            return False
        # Two sections may well have the same index, side by side.
        parent = self._originals.get(urls.key(row.parent_url)) if row.parent_url else None
        return parent is not None and parent.digest == row.digest

    def _is_repetitive(self, page: ParsedPage, is_list: bool) -> bool:
        """Return whether nearly all of a page has been seen before. A post is new though an archive has shown it."""
        shown = "\n".join([page.text[:_READ], *[link.anchor for link in page.links[:_ANCHORS_READ]]])
        lines = _VARIABLE.sub("", shown)
        for end in _SENTENCE_ENDS:
            lines = lines.replace(end, "\n")
        sentences = lines.encode().split(b"\n")
        return self._new_bytes(sentences, seed=int(is_list)) < min(_NEW_BYTES, _NEW_SHARE * len(shown.encode()))

    def _has_new_figures(self, page: ParsedPage) -> bool:
        """Return whether a page states new figures, as a daily report or a product does and an empty calendar doesn't.

        Dates, counts of results and the numbers in the page's own address are no figures.
        """
        in_address = set(_NUMBER.findall(page.url))
        lines = [without_dates(line) for line in page.text[:_READ].split("\n") if _NUMBER.search(line)]
        figures = [
            line
            for line in lines
            if _WORD_OR_PRICE.search(line) and not _RESULTS.search(line) and set(_NUMBER.findall(line)) - in_address
        ]
        return bool(figures) and self._new_bytes(["\n".join(["figures", *figures]).encode()]) > 0

    def _new_bytes(self, sentences: list[bytes], seed: int = 0) -> int:
        """Return the total size of the sentences that have not been seen before, and remember them."""
        sizes = dict(zip(map(xxh3_64_intdigest, sentences, repeat(seed)), map(len, sentences), strict=True))
        unseen = set(sizes) - self._recent
        new = list(unseen - self._older)
        self.remember(unseen)
        self.on_new_sentences(new)
        return sum(map(sizes.__getitem__, new))


def looks_generated(url: str) -> bool:
    """Return whether a URL is of a kind that programs make without end: a date, a set of filters, a loop."""
    return "&" in url or _DATE.search(url) is not None or urls.loops(url) > 0
