"""Joins the ranking by words with that by meaning."""

from focused.search.passages import Nearest

_LEAST_COSINE = 0.3
_BELOW_THE_BEST = 0.15
"""Every item is near a query to some degree, so those far below the best are no match."""
_MOST = 50
_SMOOTHING = 10
_OF_WORDS = 0.7
_IN_THE_TITLE = 1.0


def fused(by_words: list[int], titled: set[int], by_meaning: Nearest) -> dict[int, float]:
    """Reciprocal rank fusion, the best first. The items in `titled` have the query in their titles, and stay on top."""
    ranks = {page: _OF_WORDS / (_SMOOTHING + place) for place, page in enumerate(by_words)}
    least = max(_LEAST_COSINE, float(by_meaning.cosines.max(initial=0)) - _BELOW_THE_BEST)
    for place, (page, cosine) in enumerate(zip(by_meaning.ids.tolist(), by_meaning.cosines.tolist(), strict=True)):
        if page not in titled and (page in ranks or (cosine >= least and place < _MOST)):
            ranks[page] = ranks.get(page, 0.0) + 1 / (_SMOOTHING + place)
    for page in titled & ranks.keys():
        ranks[page] += _IN_THE_TITLE
    return dict(sorted(ranks.items(), key=lambda pair: -pair[1]))
