"""Rejects most of an archive's pages at a fraction of the cost of judging and storing them.

It has three steps, each dearer than the last. A page's first words are searched for keywords and compared with the
samples, which is all that most pages cost. The model scores the openings of the rest, with all that it knows. Those
that remain are parsed, and scored as a whole.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from focused.decoding import decode_page
from focused.documents.response import analyse
from focused.mining.opening import ENOUGH, opening_of
from focused.modes.captures import Capture
from focused.parsing import content_types
from focused.parsing.language import language_of
from focused.records import ParsedPage, Response
from focused.relevance import tunables
from focused.relevance.documents import document_of
from focused.relevance.judge import Judge
from focused.relevance.page_features import PageFeatures

_OPENING = 1_500
"""The bytes of a page's text that are scored, or searched for keywords."""
_FIRST_WORDS = 500
"""The bytes that are compared with the samples."""
_LEAST_SIGNAL = 0.15
"""Where those words must put a page, from the typical off-topic sample at 0 to the typical on-topic one at 1."""
_LEAST_GUESS = 0.1
_LEAST_SCORE = 0.15
"""What a page's opening must score. It may say little, and near misses are useful."""
_END_OF_CONTENT = re.compile(r"(?i)</(?:main|body)\s*>")


class Sieve:
    """Tells which pages could be on topic. Documents are few, and always pass."""

    def __init__(self, judge: Judge, agent: str, threshold: float | None) -> None:
        """`threshold` is the user's own, which lets more pages pass if it is low."""
        self._judge = judge
        self._model = judge.model
        self._agent = agent
        self._most_asked = math.inf if threshold is None else threshold / 2

    def passing(self, captures: Mapping[int, Capture]) -> dict[int, Capture]:
        """Return the captures that pass, under their numbers. One that had to be parsed comes with its page.

        Each step takes all the pages before the next begins, which keeps its tables in the processor's cache.
        """
        documents = {number: capture for number, capture in captures.items() if _is_document(capture.response)}
        left = {number: capture for number, capture in captures.items() if number not in documents}
        # Verdicts may favour any word.
        if self._most_asked >= _LEAST_GUESS and not self._model.posterior:
            left = {number: left[number] for number in self._with_the_topics_words(left)}
        left = {number: left[number] for number, page in _openings(left, _OPENING).items() if self._opens_well(page)}
        # A provisional model has yet to learn from the pages that pass, so it can't reject any more of them.
        if not self._model.provisional:
            parsed = {number: self._parsed(capture) for number, capture in left.items()}
            left = {number: capture for number, capture in parsed.items() if self._scores_well(capture.response)}
        return documents | left

    def _with_the_topics_words(self, captures: Mapping[int, Capture]) -> set[int]:
        """Return the numbers of the pages that open with a keyword, or with words like the on-topic samples'."""
        model = self._model
        pages = _openings(captures, _OPENING if model.lexicon.names_topic else _FIRST_WORDS)
        found = {
            number
            for number, page in pages.items()
            if len(model.lexicon.mentions(page.title, page.text, language=page.language))
        }
        if not model.sample_counts.any():
            return found
        documents = {number: document_of(page) for number, page in pages.items() if number not in found}
        return found | {number for number, one in documents.items() if model.by_samples(one) >= _LEAST_SIGNAL}

    def _opens_well(self, page: ParsedPage) -> bool:
        model = self._model
        # A required keyword may come further down.
        features = PageFeatures.of(page, document_of(page), model.lexicon)._replace(lacks=None)
        if not model.provisional:
            return model.assess(features).score >= min(_LEAST_SCORE, self._most_asked)
        # Such a model's scores are low until it has seen the other pages, so its first guess counts.
        chance = max(model.first_guess(features), model.assess(features).score if model.posterior else 0)
        return chance >= min(_LEAST_GUESS, self._most_asked)

    def _parsed(self, capture: Capture) -> Capture:
        response = capture.response
        try:
            page = analyse(response.body, response.headers, capture.url, self._agent)
        except Exception:  # The crawl will meet the same error, and report it.
            return capture
        return capture._replace(response=replace(response, analysed=page))

    def _scores_well(self, response: Response) -> bool:
        if not isinstance(response.analysed, ParsedPage):
            return True
        score, _ = self._judge.score(self._judge.features(response.analysed))
        return score >= min(tunables.THRESHOLD_RANGE[0], self._most_asked)


def _openings(captures: Mapping[int, Capture], size: int) -> dict[int, ParsedPage]:
    found = {number: opening_of(capture.response, size) for number, capture in captures.items()}
    return {
        number: ParsedPage("", title, text, language_of(f"{title}\n{text}")) for number, (title, text) in found.items()
    }


def is_whole_enough(response: Response, at_size_limit: bool) -> bool:
    """Return whether a response that is cut short is worth reading. A document never is, since its index comes last.

    A page is if its main content ended before the cut, or if it filled the archive's limit and has some prose.
    """
    if _is_document(response):
        return False
    if _END_OF_CONTENT.search(decode_page(response.body, response.headers)[0]):
        return True
    return at_size_limit and len(opening_of(response, _OPENING)[1].encode()) >= ENOUGH


def _is_document(response: Response) -> bool:
    declared = content_types.declared_type(response.headers)
    return content_types.is_pdf(response.body, declared) or content_types.is_office(response.body, declared)
