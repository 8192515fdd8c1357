"""Reads the table of each language's words. A language has one file in words/, which is read when first needed."""

import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

Words = frozenset[str]
"""Words and expressions in lower case. A file has them in one string, with commas between."""
Patterns = tuple[str, ...]
"""Regular expressions, which ignore case. A file has them in an array."""

_FOLDER = files(__package__) / "words"


@dataclass(frozen=True, eq=False)
class Wording:
    """One language's row of the table. Whatever its file leaves out is empty."""

    language: str

    spaced: bool = True
    """Whether the patterns for a sentence match whole words only."""
    postpositions: bool = False
    """Whether "about", "for" and "not" follow the words that they go with, as in Japanese."""
    head_first: bool = False
    """Whether a phrase starts with its main noun, as "pilote d'imprimante" does."""
    capital_nouns: bool = False
    """Whether every noun has a capital letter, and not only names."""
    compounds: bool = False
    """Whether nouns are joined into one word."""

    not_before: Patterns = ()
    """Makes the rest of its clause unwanted."""
    not_after: Patterns = ()
    """Makes what it follows unwanted."""
    but: Patterns = ()
    """Ends a clause, and so a "not"."""
    about: Words = frozenset()
    on: Words = frozenset()
    """Prepositions that mean "about" after one of the `works`."""
    works: Words = frozenset()
    """Things that are about something, such as books."""
    examples: Words = frozenset()
    prepositions: Words = frozenset()
    of: Words = frozenset()
    """Hangs one noun on another. At the start of a clause or after "and" it may be only an article."""
    links: Words = frozenset()
    """Joins two nouns into one term, as in "base de données"."""
    particles: Words = frozenset()
    """Function words that are written as the end of the word before."""
    fillers: Words = frozenset()
    """The other function words, such as articles and pronouns."""
    requests: Words = frozenset()
    """What people say when they ask for pages, such as "find" and "information"."""
    genres: Words = frozenset()
    """Kinds of page or writing, such as "news"."""
    general: Words = frozenset()
    """Words that go with any subject, such as "history"."""
    endings: Words = frozenset()
    """What may follow one of the `works`, `genres` or `general` words, as "s" does in "reviews"."""
    adjectives: Patterns = ()
    """How adjectives end."""

    next_page: Words = frozenset()
    next: Words = frozenset()
    """The anchors that may lead to the next page, but as well to the next post."""
    next_post: Patterns = ()
    page_number: Patterns = ()
    """How a title says which page it is."""
    not_found: Patterns = ()
    no_such_page: Patterns = ()
    """Names the page as what is missing, so it can be trusted where `not_found` can't."""
    by: Patterns = ()
    local_by: Patterns = ()
    """Means "by" only on a page in this language. The Italian "di" is "in" in Indonesian."""
    before_by: Patterns = ()
    """What may stand before "by", as "written" does."""
    author: Patterns = ()
    """Labels a name, with a colon."""
    after_author: Patterns = ()
    """Follows a name, as the Korean for "reporter" does."""
    published: Patterns = ()
    updated: Patterns = ()
    log_out: Words = frozenset()
    actions: Patterns = ()
    """Labels or names what logs in, buys, votes, sends or deletes. They hold for pages in any language.

    They are matched against words in lower case with single spaces between, and accents are ignored.
    """

    asking: Words = frozenset()
    """The words that open a question."""
    question_signs: Patterns = ()
    """Makes a query a question wherever it matches."""
    untelling: Words = frozenset()
    """The other words that any question may have. By default they are the function words, less the `requests`."""

    @cached_property
    def function_words(self) -> Words:
        """All the words that are never part of a topic's term."""
        return self.about | self.examples | self.prepositions | self.of | self.fillers | self.requests


@cache
def languages() -> tuple[str, ...]:
    """Return the codes of the languages that the table has."""
    return tuple(sorted(file.name.removesuffix(".toml") for file in _FOLDER.iterdir() if file.name.endswith(".toml")))


@cache
def wording(language: str) -> Wording:
    """Return a language's row, which is empty if the table lacks the language."""
    if language not in languages():
        return Wording(language)
    row = tomllib.loads((_FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
    return Wording(language, **{key: _value(value) for key, value in row.items()})


def rows_for(language: str | None) -> list[Wording]:
    """Return the rows that a page in a language is read by. None, for a text too short to tell, gives them all."""
    # Many sites leave their template in English.
    return [wording(code) for code in (languages() if language is None else dict.fromkeys([language, "en"]))]


def any_of(patterns: Iterable[str]) -> str:
    """Return a pattern that matches what any of some patterns does. With none, it matches nothing."""
    either = "|".join(dict.fromkeys(patterns))
    return f"(?i:{either})" if either else "(?!)"


def pattern_for(column: Callable[[Wording], Patterns], language: str | None = None) -> str:
    """Return a pattern for one column of the table, from the rows that `rows_for` gives."""
    return any_of(pattern for row in rows_for(language) for pattern in column(row))


def _value(written: Any) -> Any:
    if isinstance(written, str):
        return frozenset(" ".join(entry.split()) for entry in written.split(",")) - {""}
    return tuple(written) if isinstance(written, list) else written
