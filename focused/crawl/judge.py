"""Scores a page, and says whether it belongs in the collection."""

import math
from dataclasses import dataclass

from focused.crawl import traps
from focused.records import Outcome, Page
from focused.relevance import threshold
from focused.relevance.documents import Document, analyse
from focused.relevance.meaning import Meaning
from focused.relevance.page_model import PageModel
from focused.text import Floats
from focused.topic.options import Options

_SHARPNESS = 6.0
_MEANING_SHARE = 0.2
"""Embeddings tell near topics apart less well than the samples' own words do."""


@dataclass(frozen=True)
class Verdict:
    document: Document
    relevance: float
    score: float
    threshold: float
    outcome: Outcome
    reason: str
    value: float
    """The label that the link model learns from: soft, since a near miss says that the topic is close."""


def judge(
    page: Page, model: PageModel, options: Options, histogram: Floats | None = None, meaning: Meaning | None = None
) -> Verdict:
    """`histogram` counts the pages that the crawl has met, by relevance."""
    document = analyse(page)
    relevance = model.relevance(document)
    if meaning:
        relevance += _MEANING_SHARE * (meaning.of_page(page) - relevance)
    if options.threshold is None:
        bar = model.floor if histogram is None else threshold.bar(model.floor, histogram)
        least = model.score(bar)
    else:
        bar, least = min(max(model.relevance_at(options.threshold), model.floor), 1.0), options.threshold
    score = model.score(relevance)
    value = 0.5 + 0.5 * math.tanh(_SHARPNESS * (relevance - (model.floor + bar) / 2) / 2)

    if page.challenge and score < least:
        outcome, reason = Outcome.CHALLENGE, "it asks for a login or a captcha"
    elif traps.is_soft_404(page):
        outcome, reason, value = Outcome.SOFT_404, "it says that there is no such page", 0.0
    elif score < least:
        outcome, reason = Outcome.OFF_TOPIC, f"its score, {score:.3f}, is below the threshold, {least:.3f}"
    elif not (page.text or page.title):
        outcome, reason = Outcome.OFF_TOPIC, "it has no text"
    elif page.noindex:
        outcome, reason = Outcome.NOINDEX, "it asks not to be indexed"
    elif options.languages and page.language not in options.languages:
        outcome, reason, value = Outcome.OTHER_LANGUAGE, f"its language is {page.language or 'unknown'}", 0.0
    else:
        outcome, reason = Outcome.KEPT, f"its score, {score:.3f}, reaches the threshold, {least:.3f}"
    return Verdict(document, relevance, score, least, outcome, reason, value)
