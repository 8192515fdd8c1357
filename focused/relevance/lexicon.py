"""Finds the user's keywords in a page, and weighs how it uses them."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from focused.relevance import tunables
from focused.relevance.lookalikes import Lookalikes
from focused.relevance.phrases import Phrases, units
from focused.relevance.tunables import Mentions
from focused.text import Dictionary, Floats, Memo, is_chinese_or_japanese, stem

Entries = Sequence[tuple[Sequence[str], float]]
"""Each entry is a term with its synonyms, and a weight."""

ENTRY, TITLE, OPENING, EARLY, DENSITY, TAG, ADDRESS = range(7)
"""The columns of a page's mentions, which have a row for each entry that it uses."""
NO_MENTIONS: Floats = np.zeros((0, 7))

_READ = 8_000
"""The characters of a text in which keywords are counted."""
_OPENING_UNITS = 20
_HALF_BY = 30
_UNITS_TO_A_WORD = {"ja": 2.2, "ko": 1.8, "th": 4.0, "lo": 4.0, "km": 4.0, "my": 4.0}
"""About how many characters say what an English word does. Each is a unit, so a page would seem that much longer."""
_LONGEST_TAG = 30
_VERB_FORM = re.compile(r"[a-z]{3,}(?:ing|ed)")
_SIGNS = re.compile(r"[#+_]")


class Lexicon:
    """The user's weighted keywords."""

    def __init__(
        self, entries: Entries = (), dictionary: Dictionary | None = None, required: Collection[int] = ()
    ) -> None:
        """`dictionary` has more words for the segmenter. `required` numbers the entries that a page must mention."""
        self.dictionary = dict(dictionary or {})
        self.entries = [(list(terms), weight) for terms, weight in entries]
        self.required = sorted(required)
        weights = np.array([weight for _, weight in entries], np.float64)
        self.names_topic = bool((weights > 0).any())
        # Weights are relative, so a list means the same on any scale.
        self.weights: Floats = weights / (weights.max() if self.names_topic else np.abs(weights).max(initial=1))
        self.scripts = {is_chinese_or_japanese(term) for terms, weight in entries if weight > 0 for term in terms}
        self._phrases = Phrases((term, n) for n, (terms, _) in enumerate(entries) for term in terms)
        self._required = [Phrases((term, n) for term in self.entries[n][0]) for n in self.required]
        self._lookalikes = Memo(lambda language: Lookalikes(self.terms, language))
        self._in_tag = Memo(lambda language: Memo(partial(self._entries_of_tag, language), 20_000))

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.entries, self.dictionary, self.required)

    def __bool__(self) -> bool:
        return bool(self.entries)

    @property
    def terms(self) -> list[str]:
        return [term for terms, _ in self.entries for term in terms]

    def mentions(self, title: str, text: str, path: str = "", tags: Iterable[str] = (), language: str = "") -> Floats:
        """Return a row of counts for each entry that a page uses."""
        if not self.entries:
            return NO_MENTIONS
        rows: defaultdict[int, list[float]] = defaultdict(lambda: [0.0] * 7)
        size, found = self._find(text[:_READ], language)
        scale = _UNITS_TO_A_WORD.get(language, 1)
        for entry, unit, worth in found:
            position = unit / scale
            row = rows[entry]
            row[OPENING] = max(row[OPENING], worth * (position < _OPENING_UNITS))
            row[EARLY] += worth / (1 + position / _HALF_BY)
            row[DENSITY] += worth * 100 / (size / scale + 100)
        for entry, worth in self._entries_in(title, language).items():
            rows[entry][TITLE] = worth
        for entry, worth in self._entries_in(_SIGNS.sub(" ", path), language).items():
            rows[entry][ADDRESS] = worth
        in_tag = self._in_tag[language]
        for tag in tags:
            for entry, worth in in_tag[tag] if len(tag) <= _LONGEST_TAG else ():
                rows[entry][TAG] += worth
        for entry, row in rows.items():
            row[ENTRY] = entry
        return np.array(list(rows.values())) if rows else NO_MENTIONS

    def _find(self, text: str, language: str) -> tuple[int, list[tuple[int, int, float]]]:
        """Return a text's length in units, and the entry, position and worth of each of its mentions."""
        text = self._without_names(text)
        read = units(text, language)
        found = list(self._phrases.find_in(read, language))
        worths = self._lookalikes[language].worths((read[at] for _, at in found), text) if found else {}
        return len(read), [(entry, at, worths.get(read[at], 1.0)) for entry, at in found]

    def _entries_in(self, text: str, language: str) -> dict[int, float]:
        """Return the entries that a few words mention, each with the worth of its best mention."""
        _, found = self._find(text, language)
        return {entry: worth for entry, _, worth in sorted(found, key=itemgetter(2))}

    def _entries_of_tag(self, language: str, anchor: str) -> list[tuple[int, float]]:
        """Return the entries that make up most of an anchor, each with its worth."""

        def size(text: str) -> int:
            return len(units(text, language))

        found = self._entries_in(anchor, language).items()
        return [(entry, worth) for entry, worth in found if size(anchor) <= max(map(size, self.entries[entry][0])) + 2]

    def lacks(self, title: str, text: str, language: str = "") -> int | None:
        """Return the number of a required entry that a page doesn't mention, if there is one."""
        read = units(self._without_names(f"{title}\n{text}"), language) if self.required else ()
        pairs = zip(self.required, self._required, strict=True)
        return next((entry for entry, phrases in pairs if not any(phrases.find_in(read, language))), None)

    def phrase_relevance(self, text: str, weights: Floats | None = None, language: str = "") -> float:
        """Return how far a few words, such as an anchor, lean towards the topic by the keywords in them."""
        found = self._entries_in(text, language)
        weights = self.weights if weights is None else weights
        return 1.3 * math.tanh(0.7 * sum(weights[entry] * worth for entry, worth in found.items()))

    def _without_names(self, text: str) -> str:
        return self._names.sub(" ", text) if self._names else text

    @cached_property
    def _names(self) -> re.Pattern[str] | None:
        """Matches the names that share a stem with a keyword's verb form, as Cook does with cooking."""
        typed = {word for term in self.terms for word in term.lower().split()}
        stems = {stem(word) for word in typed if _VERB_FORM.fullmatch(word)} - typed
        return re.compile(rf"\b(?:{'|'.join(sorted(map(str.capitalize, stems)))})s?\b") if stems else None


def odds_of(mentions: Floats, weights: Floats, usual_tags: Floats) -> float:
    """Return the log odds that a page's mentions add, given a weight for each of their rows."""
    if not weights.any():
        return 0.0
    tags = np.minimum(np.maximum(mentions[:, TAG] - usual_tags, 0), 1)
    used = Mentions(
        title=min(float(weights @ mentions[:, TITLE]), 1.5),
        opening=(weights * mentions[:, OPENING]).max(),
        early=math.log1p(weights @ mentions[:, EARLY]),
        density=math.log1p(weights @ mentions[:, DENSITY]),
        tag=(weights * tags).max(),
        address=(weights * mentions[:, ADDRESS]).max(),
    )
    return min(float(np.dot(used, tunables.MENTIONS)), tunables.MOST_KEYWORD_ODDS)
