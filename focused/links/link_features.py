"""Turns the links on a judged page into evidence."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from focused import urls
from focused.frontier import evidence as ev
from focused.frontier.evidence import Evidence, Keys, key_of
from focused.frontier.series import is_numbered, series_key
from focused.records import Link
from focused.relevance.documents import anchor_terms
from focused.relevance.meaning import Meaning
from focused.relevance.page_model import PageModel
from focused.text import MARKS, Memo, tokeniser

_DIGITS = re.compile(r"\d+")
_URL_WORD = re.compile(rf"(?<![^\W_])[^\W\d_](?:[^\W\d_]+|(?=[{MARKS}]))(?:[{MARKS}]+[^\W\d_]*)*+(?![^\W_])")
_EXTENSION = re.compile(r"\.\w{2,5}$")


class Parent(NamedTuple):
    """The page that a link stands on."""

    url: str
    relevance: float
    value: float
    """From 0 to 1: how surely it was a page worth fetching."""
    cost: float
    link_count: int
    language: str = ""


class LinkFeatures:
    """Describes links by their words, their place on the page and their address."""

    def __init__(self, model: PageModel, meaning: Meaning | None = None) -> None:
        self.model = model
        self._meaning = meaning
        # An anchor or an address is cut in the language of the page that it stands on.
        self._leans = Memo(lambda language: Memo(partial(model.phrase_relevance, language=language), 20_000))
        self._anchors = Memo(lambda language: Memo(partial(self._describe_anchor, language), 20_000))
        self._key = Memo(key_of, 20_000)

    def describe(self, parent: Parent, links: Sequence[Link], places: Keys, new: Sequence[bool]) -> Evidence:
        """Return a row of evidence for each link. Only a `new` URL has its address read."""
        seen = Evidence.blank(len(links))
        sums = seen.sums
        keys = seen.keys
        language = parent.language or self.model.main_language
        leans = self._leans[language]
        anchors = self._anchors[language]
        sums[:, ev.PARENTS] = 1
        sums[:, ev.ON_TOPIC_PARENTS] = parent.value
        sums[:, ev.BEST_PARENT] = min(max(parent.relevance, 0), 1.3)
        sums[:, ev.CROWDING] = math.log(parent.link_count)
        sums[:, ev.COST] = parent.cost
        sums[:, ev.ANCHOR] = [leans[link.anchor] for link in links]
        # In a list or a menu, the text around a link is its neighbours.
        beside = np.convolve(sums[:, ev.ANCHOR], [0.5, 0, 0.5])[1:-1].tolist()
        sums[:, ev.CONTEXT] = [
            leans[link.context] if link.context else around for link, around in zip(links, beside, strict=True)
        ]
        sums[:, ev.COMMONNESS], keys[:, ev.OF_ANCHOR] = zip(*(anchors[link.anchor] for link in links), strict=True)
        keys[:, ev.GROUPS.start], keys[:, ev.NEIGHBOURS.start] = places.T
        # The same box holds related links on one page and unrelated ones on another.
        template = f"{urls.split(parent.url).host} {parent.value > 0.5}"
        keys[:, ev.BLOCKS.start] = [self._key[template + link.block] for link in links]
        if rows := [row for row, is_new in enumerate(new) if is_new]:
            addresses = (self._describe_address(links[row].url, language) for row in rows)
            sums[rows, ev.ADDRESS], keys[rows, ev.OF_ADDRESS] = zip(*addresses, strict=True)
        if self._meaning:
            self._meaning.observe([link.anchor for link in links], seen)
        return seen

    @property
    def lean(self) -> Callable[[str], float]:
        """A function that says how far a few words lean towards the topic."""
        return self._leans[self.model.main_language].__getitem__

    def lean_of_address(self, url: str) -> float:
        return self._describe_address(url, self.model.main_language)[0]

    def seed(self, url: str) -> Evidence:
        seen = Evidence.blank(1)
        seen.sums[0, ev.ADDRESS], seen.keys[0, ev.OF_ADDRESS] = self._describe_address(url, self.model.main_language)
        return seen

    def _describe_anchor(self, language: str, anchor: str) -> tuple[float, list[int]]:
        """Return how common an anchor's rarest word is, and the keys of its ending, its shape and its rarest words."""
        terms = anchor_terms[language][anchor]
        ids = terms.tolist()
        rarest = sorted(set(zip(self.model.commonness[terms].tolist(), ids, strict=True)))[:4]
        shape = self._key[f"shape {min(len(ids), 5)} {anchor[:1].isupper()} {anchor.istitle()} {anchor.isdigit()}"]
        ending = key_of(f"ending {anchor[-3:].lower()}") if ids else 0
        word_keys = [term & 0xFFFFFFFF for _, term in rarest]
        return rarest[0][0] if rarest else 0.0, [ending, shape, *word_keys, *[0] * (4 - len(word_keys))]

    def _describe_address(self, url: str, language: str) -> tuple[float, list[int]]:
        _, host, path, query = urls.split(urls.route_as_path(url))
        found = _URL_WORD.findall(unquote(f"{_EXTENSION.sub('', path)} {query}").lower())
        token_id = tokeniser(language).token_id
        word_keys = [self._key[f"url {token_id[word]}"] for word in dict.fromkeys(found)][:3]
        directory = _DIGITS.sub("0", path.rpartition("/")[0])
        group = series_key(url) if is_numbered(url) else self._key[f"directory {host}{directory}"]
        keys = [self._key[f"host {host}"], group, pattern_key(url)]
        return self._leans[language][" ".join(found)], [*keys, *word_keys, *[0] * (3 - len(word_keys))]


def pattern_key(url: str) -> int:
    return key_of(f"pattern {urls.pattern(url)}")
