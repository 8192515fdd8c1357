"""A page as weighted terms."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from focused.records import ParsedPage
from focused.relevance.vectors import Bag, bag, total
from focused.text import MAX_CHARS, Dictionary, Floats, Ids, Memo, keep_whole, terms

_SCORED_TERMS = 1_000
_TITLE_WEIGHT = 6.0
# A page says what it is about early: a word's weight halves over the first fifty.
_POSITION_WEIGHT = 3 / (1 + np.arange(_SCORED_TERMS) / 50)
_NONE: Ids = np.zeros(0, np.int64)

anchor_terms = Memo(lambda language: Memo(partial(terms, language=language), 20_000))
"""The terms of an anchor, by its page's language and its text."""


class Bags(Protocol):
    """What the classifier needs of a page."""

    @property
    def main(self) -> Bag: ...

    @property
    def anchors(self) -> Bag: ...

    @property
    def anchor_share(self) -> float: ...


class Document(NamedTuple):
    """A page as the models read it."""

    tokens: Ids
    """The main text in order, numbers included."""
    main: Bag
    anchors: Bag
    anchor_share: float
    """The weight of anchors beside the main text. It fades as the text grows, so menus can't outvote it."""
    title: str = ""
    text: str = ""
    language: str = ""


def segment_with(keywords: Iterable[str], dictionary: Dictionary | None = None) -> None:
    if keep_whole(keywords, dictionary):
        anchor_terms.clear()


def tf_idf(page: Bags, idf: Callable[[Ids], Floats]) -> Bag:
    """Return a page's unit vector. Unknown words count towards its length, so they dilute the known ones."""
    main = page.main.times(idf(page.main.ids)).unit()
    if not len(page.anchors.ids):
        return main
    return total([main, page.anchors.times(idf(page.anchors.ids)).unit().times(page.anchor_share)]).unit()


def document_of(page: ParsedPage) -> Document:
    text = page.whole_text[:MAX_CHARS]
    terms_of = anchor_terms[page.language]
    anchors = np.concatenate([_NONE, *(terms_of[link.anchor] for link in page.links[:200])])
    tokens, title = page.tokens, terms(page.title, page.language)
    words = tokens[tokens > 0]
    opening = words[:_SCORED_TERMS]
    weights = np.concatenate([np.full(len(title), _TITLE_WEIGHT), _POSITION_WEIGHT[: len(opening)]])
    main = bag(np.concatenate([title, opening]), weights)
    return Document(tokens, main, bag(anchors), 50 / (70 + len(words)), page.title, text, page.language)
