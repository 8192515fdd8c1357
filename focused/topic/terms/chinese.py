"""Cuts a sentence's Chinese into words, and tells their kinds by jieba's tags."""

import warnings
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from focused.text import fold
from focused.topic.terms.vocabulary import Kind, Word, vocabulary

_TAGS = {
    Kind.PLACE: ("ns",),
    Kind.NAME: ("nr", "nt", "nz", "j"),
    Kind.NOUN: ("n", "i", "l", "x"),
    Kind.VERB: ("v",),
    Kind.ADJECTIVE: ("a", "b", "s", "t", "z"),
}
"""How jieba's tags start for each kind of word. The first match holds."""


def chinese_words(run: str) -> Iterator[Word]:
    words = [Word(part, _kind(part, tag), "zh") for word, tag in _tagger().cut(fold(run)) for part in _halves(word)]
    for is_stray, group in groupby(words, lambda word: len(word.text) == 1 and word.kind is not Kind.FUNCTION):
        first, *others = group
        if not is_stray:
            yield from (first, *others)
        elif others:
            # Side by side, single characters are a word that jieba doesn't know.
            yield Word("".join(word.text for word in (first, *others)), Kind.NOUN, "zh")
        else:
            yield first._replace(kind=Kind.FUNCTION if first.kind in (Kind.VERB, Kind.ADJECTIVE) else Kind.NOUN)


def _kind(word: str, tag: str) -> Kind:
    chinese = vocabulary("zh")
    if chinese.function_word(word):
        return Kind.FUNCTION
    if tag == "m" and len(word) == 1:
        # A numeral may start a word that jieba doesn't know, as in 多肉.
        return Kind.ADJECTIVE
    tagged = next((kind for kind, tags in _TAGS.items() if tag.startswith(tags)), Kind.FUNCTION)
    kind = chinese.listed_kind(word) or tagged
    # jieba guesses at the tags of rare words, and takes many for places or verbs.
    return Kind.NOUN if kind in (Kind.PLACE, Kind.VERB) and len(word) > 1 and not chinese.frequency(word) else kind


def _halves(word: str) -> list[str]:
    """Split a compound into two known words if possible. jieba has 体育新闻 as one word, which few sport pages use."""
    cuts = ([word[:cut], word[cut:]] for cut in range(2, len(word) - 1))
    return next((halves for halves in cuts if all(map(vocabulary("zh").frequency, halves))), [word])


@cache
def _tagger() -> Any:
    """Return jieba's tagger of parts of speech, which is slow to import and so waits for a Chinese sentence."""
    with warnings.catch_warnings():
        # jieba imports pkg_resources, and has escapes that newer Pythons warn of.
        warnings.simplefilter("ignore")
        import jieba.posseg

    # Left to start itself, jieba logs to stderr and trusts a cache in the shared temp folder.
    tokenizer = jieba.dt
    with tokenizer.lock:
        if not tokenizer.initialized:
            tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
            tokenizer.initialized = True
    return jieba.posseg.dt
