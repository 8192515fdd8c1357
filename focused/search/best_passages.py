"""Scores the passages of some items for a query's words, by BM25 over their text and headings."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from focused.extract.chunks.splitting import Chunk, Chunking, split_item
from focused.records import Anchor
from focused.search.tokens import phrase
from focused.text import Floats, index_tokens

_CHUNKING = Chunking(size=800, plain=True)
_SATURATION = 1.2
_LENGTH_EFFECT = 0.5
_OWN_HEADING = 1.0
_OUTER_HEADING = 0.5
"""What a word counts for in the title, or in a heading above the passage's own."""
_NEIGHBOURS = 0.3
"""What two of the query's words count for once more, if they stand side by side."""
_NEARLY_AS_GOOD = 0.75


class Passage(NamedTuple):
    """A chunk, with the tokens of its text, its own heading and those above that. Spaces surround each token."""

    chunk: Chunk
    text: str
    heading: str
    outer: str
    language: str


def passages_in(title: str, markdown: str, text: str, anchors: Sequence[Anchor], language: str = "") -> list[Passage]:
    passages = []
    for chunk in split_item(markdown, text, anchors, _CHUNKING):
        *outer, own = title, *chunk.headings
        spaced = [f" {' '.join(index_tokens(part, language))} " for part in (chunk.text, own, "\n".join(outer))]
        passages.append(Passage(chunk, spaced[0], spaced[1], spaced[2], language))
    return passages


def scores_of(items: Sequence[Sequence[Passage]], wanted: Sequence[str]) -> list[Floats]:
    """Return the scores of each item's passages. A word counts for more the fewer of all these passages have it."""
    passages = [passage for item in items for passage in item]
    weighted = {phrase(pair): (pair, _NEIGHBOURS) for pair in map(" ".join, pairwise(wanted))}
    weighted |= {phrase(word): (word, 1.0) for word in wanted}
    weighted.pop("", None)
    languages = {passage.language for passage in passages}
    scores = np.zeros(len(passages))
    lengths = np.array([len(passage.text) for passage in passages])
    for typed, weight in weighted.values() if passages else ():
        terms = {language: _term(typed, language) for language in languages}
        sought = [(passage, terms[passage.language]) for passage in passages]
        in_text = np.array([passage.text.count(term) for passage, term in sought])
        in_headings = np.array(
            [
                _OWN_HEADING * (term in passage.heading) + _OUTER_HEADING * (term in passage.outer)
                for passage, term in sought
            ]
        )
        counts = in_text / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths / lengths.mean()) + in_headings
        holders = np.count_nonzero(counts)
        rarity = np.log1p((len(passages) - holders + 0.5) / (holders + 0.5))
        scores += weight * rarity * counts / (counts + _SATURATION)
    return np.split(scores, np.cumsum([len(item) for item in items], dtype=int))[:-1]


def _term(word: str, language: str) -> str:
    """Return what the spaced tokens of a text contain if it has this word or phrase."""
    expression = phrase(word, language)
    return expression[:-2].replace('"', " ") if expression.endswith("*") else expression.replace('"', " ")


def best(passages: Sequence[Passage], scores: Floats, most: int) -> list[Chunk]:
    """Return an item's best passage and those that are nearly as good, or none if none has a word of the query."""
    order = np.argsort(-scores, kind="stable")[:most].tolist()
    return [passages[at].chunk for at in order if scores[at] > _NEARLY_AS_GOOD * scores[order[0]]]
