"""Finds the user's keywords in a page, and weighs how it uses them."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from focused.relevance import tunables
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
        self._in_tag = Memo(lambda language: Memo(partial(self._entries_of_tag, language), 20_000))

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
        read = units(self._without_names(text[:_READ]), language)
        scale = _UNITS_TO_A_WORD.get(language, 1)
        for entry, unit in self._phrases.find_in(read, language):
            position = unit / scale
            row = rows[entry]
            row[OPENING] = max(row[OPENING], position < _OPENING_UNITS)
            row[EARLY] += 1 / (1 + position / _HALF_BY)
            row[DENSITY] += 100 / (len(read) / scale + 100)
        for entry, _ in self._phrases.find(self._without_names(title), language):
            rows[entry][TITLE] = 1
        for entry, _ in self._phrases.find(self._without_names(_SIGNS.sub(" ", path)), language):
            rows[entry][ADDRESS] = 1
        in_tag = self._in_tag[language]
        for tag in tags:
            for entry in in_tag[tag] if len(tag) <= _LONGEST_TAG else ():
                rows[entry][TAG] += 1
        for entry, row in rows.items():
            row[ENTRY] = entry
        return np.array(list(rows.values())) if rows else NO_MENTIONS

    def _entries_of_tag(self, language: str, anchor: str) -> list[int]:
        """Return the entries that make up most of an anchor."""

        def size(text: str) -> int:
            return len(units(text, language))

        found = {entry for entry, _ in self._phrases.find(self._without_names(anchor), language)}
        return [entry for entry in found if size(anchor) <= max(map(size, self.entries[entry][0])) + 2]

    def lacks(self, title: str, text: str, language: str = "") -> int | None:
        """Return the number of a required entry that a page doesn't mention, if there is one."""
        read = units(self._without_names(f"{title}\n{text}"), language) if self.required else ()
        pairs = zip(self.required, self._required, strict=True)
        return next((entry for entry, phrases in pairs if not any(phrases.find_in(read, language))), None)

    def phrase_relevance(self, text: str, weights: Floats | None = None, language: str = "") -> float:
        """Return how far a few words, such as an anchor, lean towards the topic by the keywords in them."""
        found = {entry for entry, _ in self._phrases.find(self._without_names(text), language)}
        weights = self.weights if weights is None else weights
        return 1.3 * math.tanh(0.7 * sum(weights[entry] for entry in found))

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
