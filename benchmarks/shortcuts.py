"""Makes in-process crawls cheaper without changing what they fetch, keep or score.

`benchmarks.tasks --no-shortcuts` runs without them, for comparison.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from xxhash import xxh3_128_digest

from benchmarks.disk_cache import results_of
from focused import text
from focused.documents.response import analyse
from focused.extract.item import extract_item
from focused.records import Page
from focused.relevance.phrases import units
from focused.search import index, link_analysis
from focused.text.chinese import segmenter

_LONG_TEXT = 1_000
"""A shorter text, or one with no Chinese, is tokenised faster than it is read from disk."""
_HAN = re.compile(f"[{text.HAN}]")


@contextmanager
def replaced(function: Callable[..., Any], substitute: Callable[..., Any]) -> Iterator[None]:
    """Put a substitute in a function's place, in each of the project's modules that has imported it."""
    _rebind(function, substitute)
    try:
        yield
    finally:
        _rebind(substitute, function)


def _rebind(old: object, new: object) -> None:
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("focused."):
            for name in [name for name, value in vars(module).items() if value is old]:
                setattr(module, name, new)


@contextmanager
def cached_pages() -> Iterator[None]:
    """Parse, extract and tokenise each page once, for all runs that do so with the same code."""
    with ExitStack() as stack:
        for function in (analyse, extract_item):
            stack.enter_context(replaced(function, _cached(function)))
        for function in (text.token_ids, units):
            stack.enter_context(replaced(function, _cached_tokeniser(function)))
        yield


def _cached(function: Callable[..., Any]) -> Callable[..., Any]:
    on_disk = results_of(function)
    in_memory: dict[bytes, Any] = {}

    def substitute(*arguments: Any, **named: Any) -> Any:
        inputs = b"\0".join([*map(_identity, arguments), repr(named).encode()])
        if (result := in_memory.get(inputs)) is None:
            result = in_memory[inputs] = on_disk.get(inputs, lambda: function(*arguments, **named))
        return result

    return substitute


def _cached_tokeniser(function: Callable[[str, str], Any]) -> Callable[[str, str], Any]:
    on_disk = results_of(function)
    in_memory: dict[tuple[object, str, str], Any] = {}

    def substitute(words: str, language: str = "") -> Any:
        if not _HAN.search(words):
            return function(words, language)
        key = segmenter.jieba, language, words
        if (result := in_memory.get(key)) is None:
            result = in_memory[key] = (function if len(words) < _LONG_TEXT else from_disk)(words, language)
        return result

    def from_disk(words: str, language: str) -> Any:
        # A topic's own terms change how Chinese is cut.
        inputs = f"{segmenter.added}\0{language}\0{words}".encode(errors="surrogatepass")
        return on_disk.get(inputs, lambda: function(words, language))

    return substitute


def _identity(argument: Any) -> bytes:
    if isinstance(argument, Page):
        argument = "\0".join([argument.url, argument.encoding, argument.title, argument.whole_text, argument.markup])
        argument = argument.encode(errors="surrogatepass")
    return xxh3_128_digest(argument) if isinstance(argument, bytes) else repr(argument).encode()


@contextmanager
def without_search() -> Iterator[None]:
    """Leave out the full-text index and the link analysis. Items keep their keywords, which the review queue uses."""
    with (
        mock.patch.object(index, "index_tokens", lambda *_: []),
        replaced(link_analysis.analyse_links, lambda *_: iter(())),
    ):
        yield
