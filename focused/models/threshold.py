"""The threshold that a page must reach to be kept, which follows what the crawl meets.

Negative samples are mostly far from the topic, and a crawl's off-topic pages are near it. So the more plainly
off-topic pages a crawl meets, the more of its doubtful ones are off topic too, and the higher it goes.
A crawl that meets none keeps the model's floor.
"""

import numpy as np

from focused.models.page_model import PageModel
from focused.text import Floats

BINS = 150
_PER_UNIT = 100
_VERDICTS_FOR_HALF = 10
_CEILING = 0.8
_PROVISIONAL_CEILING = 0.45
"""A provisional model's off-topic examples are the crawl's own, and its on-topic ones are only the surest."""
# Pages on the web may all be weaker than the samples, so the threshold stays well below the good ones met.
_SHARE_OF_GOOD = 0.7


def bin_of(relevance: float) -> int:
    return min(max(int(relevance * _PER_UNIT), 0), BINS - 1)


def bar(model: PageModel, histogram: Floats) -> float:
    """The lowest relevance to keep, given how many judged pages fell in each bin. Verdicts soon outweigh those."""
    weight = model.verdict_count / (model.verdict_count + _VERDICTS_FOR_HALF)
    return weight * model.verdict_bar + (1 - weight) * _by_pages_met(model, histogram)


def _by_pages_met(model: PageModel, histogram: Floats) -> float:
    floor = model.floor
    first = bin_of(model.floor)
    above = np.cumsum(histogram[first:])
    if not above[-1]:
        return floor
    good = (first + int(np.searchsorted(above, 0.75 * above[-1]))) / _PER_UNIT
    ceiling = min(_PROVISIONAL_CEILING if model.provisional else _CEILING, _SHARE_OF_GOOD * good)
    off_topic_share = float(histogram[:first].sum() / (histogram.sum() + 10))
    return floor + max(ceiling - floor, 0) * min(1, 4 * off_topic_share)
