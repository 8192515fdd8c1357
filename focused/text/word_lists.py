"""Reads wordfreq's lists of each language's commonest words."""

import gzip
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import msgpack

_LISTED_AS = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb", "nn": "nb", "tl": "fil"}


def _file_of(language: str, size: str = "small") -> Path:
    # Importing wordfreq takes ten times as long as reading a list, and it would keep each list that it reads.
    spec = find_spec("wordfreq")
    assert spec and spec.origin
    return Path(spec.origin).parent / "data" / f"{size}_{_LISTED_AS.get(language, language)}.msgpack.gz"


def has_word_list(language: str) -> bool:
    return language.isalpha() and _file_of(language).is_file()


def bands(language: str, size: str = "small") -> Iterator[tuple[float, list[str]]]:
    """Yield each share of running text with the words that have it, from the commonest down to one in a million.

    The "large" lists, which only some languages have, go down to one in a hundred million.
    """
    if has_word_list(language):
        # After a header, the list at each position has the words that are so many centibels below a share of 1.
        _, *lists = msgpack.unpackb(gzip.decompress(_file_of(language, size).read_bytes()))
        yield from ((10 ** (-centibels / 100), words) for centibels, words in enumerate(lists) if words)


def frequencies(language: str, size: str = "small") -> dict[str, float]:
    """Return the share of running text that each word has, the commonest first. It is empty if there is no list."""
    return {word: share for share, words in bands(language, size) for word in words}
