"""Finds the telling words of a query that is a question or a sentence, and the items that have enough of them."""

import re
import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from focused.search import unspaced
from focused.search.index import Index
from focused.search.tokens import phrase, quoted
from focused.text import MARKS, UNSPACED, Ids, fold

_ASKING = frozenset("how what when where which who whom whose why".split())
_AUXILIARIES = frozenset(
    "am are can could did do does has have is may might must shall should was were will would".split()
)
_ASKING_IN_CHINESE = re.compile("什么|怎么|怎样|如何|为何|哪[些个里儿种位家年]|多少|是否|能否|请问|是谁|谁是|[吗呢]$")
_UNTELLING = _ASKING.union(
    _AUXILIARIES,
    """a about an and any as at be been being but by for from had he her his i if in into it its me my of on one or our
    please she so some tell than that the their them then there these they this those to too us we with you your
    between certain particular whether get happen happens many much need want way
    的 了 和 与 及 或 在 是 之 吗 呢 吧 啊 有 我 你 它 我们 这 那 这个 那个 一个 要 会 能 该 应该 可以 请问 请
    把 被 对 从 给 都 也 还 时候 才能 是否 能否 多少
    什么 为什么 怎么 怎么样 怎么办 怎样 如何 为何 哪 哪些 哪个 哪里 哪儿
    哪种 哪位 哪家 哪年 谁""".split(),
)
_ENDS = re.compile(rf"^\W+|[^\w+#{MARKS}{UNSPACED}]+$")
_CONTRACTION = re.compile(r"['’](?:s|m|d|re|ve|ll)$")
_SHORTEST_QUESTION = 3
_SHORTEST_SENTENCE = 5
_ENOUGH = 0.5


def is_question(lexemes: Sequence[str]) -> bool:
    """Return whether a query ends in a question mark, or is worded as a question."""
    text = fold(" ".join(lexemes))
    if text.endswith("?") or _ASKING_IN_CHINESE.search(text):
        return True
    said = list(map(fold, _words(lexemes)))
    # "WHO report 2020" and "will smith films" ask nothing.
    return len(said) >= _SHORTEST_QUESTION and said[0] in _ASKING | _AUXILIARIES and not _UNTELLING.isdisjoint(said[1:])


def is_sentence(lexemes: Sequence[str]) -> bool:
    """Return whether a query is long and has a word such as "the", unlike a list of keywords."""
    said = list(map(fold, _words(lexemes)))
    return len(said) >= _SHORTEST_SENTENCE and not _UNTELLING.isdisjoint(said)


def telling_words(lexemes: Sequence[str]) -> list[str]:
    """Return a query's words without those that any question has. A phrase keeps its quotes."""
    return list({phrase(word): word for word in _words(lexemes) if fold(word) not in _UNTELLING}.values())


def _words(lexemes: Sequence[str]) -> Iterator[str]:
    for lexeme in filter(quoted, lexemes):
        if lexeme[0] == '"':
            yield lexeme
        elif unspaced.needs_cutting(lexeme):
            yield from unspaced.words_of(lexeme)
        elif fold(lexeme).endswith(("n't", "n’t")):
            yield "do"  # Like "can't", it is an auxiliary.
        elif word := _CONTRACTION.sub("", _ENDS.sub("", fold(lexeme))):
            yield word


def have_enough(db: sqlite3.Connection, ids: Ids, telling: Sequence[str]) -> NDArray[np.bool_]:
    """Return which items have each quoted phrase, and half of the words, by their number or by their rarity."""
    has = np.array([np.isin(ids, Index(db).matching(quoted(word))) for word in telling])
    counts = has.sum(axis=1)
    # Otherwise one word that no item has would outweigh all the others.
    weights = np.log1p(len(ids) / np.where(counts, counts, max(float(np.median(counts)), 1)))
    in_quotes = np.array([word[0] == '"' for word in telling])
    by_rarity = weights @ has > _ENOUGH * weights.sum()
    # A question's rarest words are often the asker's own, for what the page calls something else.
    by_number = has.sum(axis=0) >= max(_ENOUGH * len(telling), 2)
    return np.asarray((by_rarity | by_number) & has[in_quotes].all(axis=0))
