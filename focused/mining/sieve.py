"""Rejects most of an archive's pages at a fraction of the cost of judging and storing them.

Each step costs several times as much as the one before, and sees only the pages that passed that. A rough model glances
at a page's first lines, if the topic has the samples for one. The page model scores its title and opening, which are
found with no parse. Then the page is parsed, and scored as a whole.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from focused.decoding import decode_page
from focused.documents.response import analyse
from focused.mining.glance import Glance
from focused.mining.opening import glimpse_of, opening_of
from focused.modes.captures import Capture
from focused.parsing import content_types
from focused.parsing.language import language_of
from focused.records import ParsedPage, Response
from focused.relevance import tunables
from focused.relevance.documents import document_of
from focused.relevance.page_features import PageFeatures
from focused.relevance.page_model import PageModel

_LEAST_GUESS = 0.1
_LEAST_SCORE = 0.15
"""What a page's opening must reach, by a provisional model and by any other. It may say little."""
_ENOUGH = 400
"""The bytes of text that make a part of a page worth reading."""
_END_OF_CONTENT = re.compile(r"(?i)</(?:main|body)\s*>")


class Sieve:
    """Tells which pages could be on topic. Documents are few, and always pass."""

    def __init__(
        self,
        model: PageModel,
        glance: Glance | None,
        score: Callable[[ParsedPage], float],
        agent: str,
        threshold: float | None,
    ) -> None:
        """`threshold` is the user's own, which lets more pages pass if it is low."""
        self._model = model
        self._score_of_page = score
        self._agent = agent
        self._most_asked = math.inf if threshold is None else threshold / 2
        self._glance = glance if self._most_asked >= _LEAST_SCORE else None

    def passing(self, captures: Mapping[int, Capture]) -> dict[int, Capture]:
        """Return the captures that pass, under their numbers. One that had to be parsed comes with its page.

        Each step takes all the pages before the next begins, which keeps its tables in the processor's cache.
        """
        captures = self._worth_opening(captures)
        openings = {number: _opening(capture.response) for number, capture in captures.items()}
        unread = {number: captures[number] for number, page in openings.items() if page is None}
        promising = self._promising({number: page for number, page in openings.items() if page})
        left = {number: captures[number] for number in promising}
        # A provisional model has yet to learn from the pages that pass, so it can't reject any more of them.
        if not self._model.provisional:
            parsed = {number: self._parsed(capture) for number, capture in left.items()}
            left = {number: capture for number, capture in parsed.items() if self._scores_well(capture.response)}
        return unread | left

    def _worth_opening(self, captures: Mapping[int, Capture]) -> Mapping[int, Capture]:
        """Return the captures that a glance doesn't show to be off topic."""
        if self._glance is None:
            return captures
        texts = {number: text for number, one in captures.items() if (text := _read(glimpse_of, one.response))}
        passes = dict(zip(texts, self._glance.passes(list(texts.values())), strict=True))
        return {number: capture for number, capture in captures.items() if passes.get(number, True)}

    def _promising(self, openings: Mapping[int, ParsedPage]) -> list[int]:
        """Return the numbers of the openings that score well enough."""
        lexicon = self._model.lexicon
        # A search for keywords costs much less than a score.
        if self._needs_a_keyword:
            openings = {
                number: page
                for number, page in openings.items()
                if len(lexicon.mentions(page.title, page.text, language=page.language))
            }
        documents = {number: document_of(page) for number, page in openings.items()}
        features = {number: PageFeatures.of(page, documents[number], lexicon) for number, page in openings.items()}
        # A required keyword may come further down.
        return [number for number, one in features.items() if self._opens_well(one._replace(lacks=None))]

    @property
    def _needs_a_keyword(self) -> bool:
        """Whether a page with no keyword can't pass, since there are no samples or verdicts to speak for it."""
        return not (self._model.sample_counts.any() or self._model.posterior) and self._most_asked >= _LEAST_GUESS

    def _opens_well(self, features: PageFeatures) -> bool:
        model = self._model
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
        score = self._score_of_page(response.analysed)
        return score >= min(tunables.THRESHOLD_RANGE[0], self._most_asked)


def _opening(response: Response) -> ParsedPage | None:
    """Return a page's title and opening as a page, or None for a document or a page that can't be read."""
    found = _read(opening_of, response)
    return ParsedPage("", *found, language_of("\n".join(found))) if found else None


def _read(reader: Callable[[Response], tuple[str, str] | None], response: Response) -> tuple[str, str] | None:
    if _is_document(response):
        return None
    try:
        return reader(response)
    except Exception:  # No page, however odd, may end the run.
        return None


def is_whole_enough(response: Response, at_size_limit: bool) -> bool:
    """Return whether a response that is cut short is worth reading. A document never is, since its index comes last.

    A page is if its main content ended before the cut, or if it filled the archive's limit and has some text.
    """
    if _is_document(response):
        return False
    if _END_OF_CONTENT.search(decode_page(response.body, response.headers)[0]):
        return True
    return at_size_limit and len(opening_of(response)[1].encode()) >= _ENOUGH


def _is_document(response: Response) -> bool:
    declared = content_types.declared_type(response.headers)
    return content_types.is_pdf(response.body, declared) or content_types.is_office(response.body, declared)
