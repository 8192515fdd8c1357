"""All that the judge needs of a page, so that it can be judged again with no parse. This layout is stored."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

import msgpack
import numpy as np

from focused import urls
from focused.frontier import evidence as ev
from focused.frontier.evidence import Keys, key_of
from focused.frontier.series import further_pages, places_of
from focused.records import Link, ParsedPage
from focused.relevance.documents import Document
from focused.relevance.lexicon import Lexicon
from focused.relevance.vectors import Bag
from focused.text import Floats, Memo, is_chinese_or_japanese

LAYOUT = 2
"""Stored features of another layout are made anew."""

_MOST_LINKS = 500
_NO_IN_LINK: Keys = np.zeros(ev.KEYS, np.uint32)
_TYPES = (np.int64, np.float16, np.int64, np.float16, np.float32, np.float16, *[np.uint32] * 4)

_block_key = Memo(key_of, 20_000)


class PageFeatures(NamedTuple):
    """A page's words, its form, and the keys that it may share with other pages."""

    key: int
    main: Bag
    anchors: Bag
    mentions: Floats
    """Its use of the keywords, as `Lexicon.mentions` gives it."""
    form: Floats
    """A few numbers for its length and shape, on a scale where 1 is a marked difference."""
    in_link: Keys
    """The keys of its evidence: its address, and the lists and anchors that led to it."""
    targets: Keys
    """The short keys of the pages that it links to."""
    places: Keys
    """The key of the list or paragraph that each of those links stands in."""
    blocks: Keys
    """The parts of its site's template that hold links. Pages of one kind have the same ones."""
    anchor_share: float
    chinese: bool
    """Whether it is in Chinese characters or kana."""
    lacks: int | None
    """The number of a required keyword that it doesn't mention."""
    is_list: bool | None = None
    """None until it has been extracted."""
    listed: float = 0.0
    """How plainly the list that led to it is on topic."""
    meaning: float | None = None
    """Its place between the two sides by sentence embeddings, from 0 to 1."""
    matches: bool = False
    """Whether it matches the topic's data pattern."""
    language: str = ""
    """The language that its words were cut in."""

    @classmethod
    def of(
        cls,
        page: ParsedPage,
        document: Document,
        lexicon: Lexicon,
        key: int = 0,
        in_link: Keys = _NO_IN_LINK,
    ) -> Self:
        links = distinct_links(page)
        first = list(links.values())[:_MOST_LINKS]
        tags = (link.anchor for link in page.links if not link.context)
        path = unquote(urls.split(page.url).path) if page.url.startswith("http") else ""
        size = len(document.tokens)
        lines = document.text.count("\n") + 1
        form = (
            math.log1p(size) / 1.5,
            math.log1p(len(links)) / 1.5,
            math.log1p(size / lines) / 1.2,
            bool(page.published),
        )
        return cls(
            key,
            document.main,
            document.anchors,
            lexicon.mentions(document.title, document.text, path, tags, page.language),
            np.array(form),
            in_link,
            np.array([short_key(target) for target in list(links)[:_MOST_LINKS]], np.uint32),
            places_of(page.url, first, bool(further_pages(page.url, links.values())))[:, 0],
            np.array(sorted({_block_key[link.block] for link in first}), np.uint32),
            document.anchor_share,
            is_chinese_or_japanese(document.text),
            lexicon.lacks(document.title, page.whole_text, page.language),
            language=page.language,
        )

    def pack(self) -> bytes:
        arrays = (*self.main, *self.anchors, *self[3:9])
        packed = [np.asarray(array, kind).tobytes() for array, kind in zip(arrays, _TYPES, strict=True)]
        return bytes(msgpack.packb([packed, *self[9:]]))

    @classmethod
    def unpack(cls, key: int, record: bytes) -> Self:
        packed, *others = msgpack.unpackb(record)
        ids, weights, anchor_ids, anchor_weights, mentions, form, *keys = map(np.frombuffer, packed, _TYPES)
        main = Bag(ids, weights.astype(np.float64))
        anchors = Bag(anchor_ids, anchor_weights.astype(np.float64))
        # The features of format 3 lack the last field, which then has its default.
        rest: list[Any] = [*keys, *others]
        return cls(key, main, anchors, mentions.reshape(-1, 7).astype(np.float64), form.astype(np.float64), *rest)


def distinct_links(page: ParsedPage) -> dict[int, Link]:
    """Return a page's links to other pages, by their keys."""
    links: dict[int, Link] = {}
    for link in page.links:
        # Of a picture, a headline and a "more" that lead to one page, the headline says most.
        known = links.get(key := urls.key(link.url))
        if known is None or len(link.anchor) > len(known.anchor):
            links[key] = link
    if links and page.url:
        links.pop(urls.key(page.url), None)
    return links


def are_lists(pages: Sequence[PageFeatures]) -> list[bool]:
    """Return whether each page is a list. One that has not been extracted goes by the others of its URL pattern."""
    patterns = [int(page.in_link[ev.PATTERN.start]) for page in pages]
    seen = Counter((pattern, page.is_list) for pattern, page in zip(patterns, pages, strict=True))
    return [
        seen[pattern, True] >= max(3, 4 * seen[pattern, False]) if page.is_list is None else page.is_list
        for pattern, page in zip(patterns, pages, strict=True)
    ]


def short_key(key: int) -> int:
    return key & 0xFFFFFFFF
