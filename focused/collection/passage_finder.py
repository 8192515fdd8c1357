"""Finds the best passages of a search's hits, and orders the hits of a question by them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from cachetools import LRUCache

from focused.project.stored_crawl import StoredCrawl
from focused.search.best_passages import Passage, best, passages_in, scores_of
from focused.search.snippets import Marker
from focused.text import Floats, Ids, fingerprint

_COMPARED = 20
"""The number of a question's best pages that are put in order by their passages."""
_PAGE_SHARE = 0.25
"""The most that a page's own rank adds to that of its best passage."""
_FOR_A_HIT = 3
_REMEMBERED = 10_000
"""Passages, which take about 2 KB each."""


class PassageFinder:
    """Cuts items into passages when a search needs them, and remembers the latest. It is not thread-safe."""

    def __init__(self) -> None:
        self._known = LRUCache[int, list[Passage]](_REMEMBERED, getsizeof=lambda passages: len(passages) + 1)

    def reorder(
        self, crawl: StoredCrawl, ids: Ids, ranks: Floats, wanted: Sequence[str], on_top: Ids
    ) -> tuple[Ids, Floats]:
        """Put the first of the ranked items in order of their best passages, with any that are `on_top` before all."""
        items = [self._passages(crawl, number) for number in ids[:_COMPARED].tolist()]
        bests = np.array([scores.max(initial=0) for scores in scores_of(items, wanted)])
        if not bests.any():
            return ids, ranks
        ranks = ranks.copy()
        own = bests / bests.max() * (1 + _PAGE_SHARE * ranks[:_COMPARED] / ranks[0])
        own += np.isin(ids[:_COMPARED], on_top) * own.max()
        ranks[:_COMPARED] = own + ranks[_COMPARED:].max(initial=0)
        order = np.argsort(-ranks, kind="stable")
        return ids[order], ranks[order]

    def of_hits(self, crawl: StoredCrawl, numbers: list[int], wanted: Sequence[str]) -> list[list[dict[str, Any]]]:
        """Return the best passages of each of these items."""
        items = [self._passages(crawl, number) if wanted else [] for number in numbers]
        marker = Marker(wanted)
        found = []
        for number, passages, scores in zip(numbers, items, scores_of(items, wanted), strict=True):
            row = crawl.store.by_id(number)
            found.append(
                [
                    {name: getattr(chunk, name) for name in ("headings", "text", "start", "end")}
                    | {"url": chunk.url(row.url), "marks": marker.in_language[row.language].marks(chunk.text)}
                    for chunk in best(passages, scores, _FOR_A_HIT)
                ]
            )
        return found

    def _passages(self, crawl: StoredCrawl, number: int) -> list[Passage]:
        row = crawl.store.by_id(number)
        content = crawl.store.details.content(row.key)
        text = "" if content.markdown else crawl.store.text(row.key) or ""
        key = fingerprint(f"{row.language} {row.title} {content.anchors} {content.markdown} {text}")
        if (passages := self._known.get(key)) is None:
            passages = passages_in(row.title, content.markdown, text, content.anchors, row.language)
            if len(passages) < _REMEMBERED:
                self._known[key] = passages
        return passages
