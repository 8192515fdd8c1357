"""Finds the phrases of a clause, and tells those that name its subject from those that only narrow it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from focused.languages.wording import Wording, wording
from focused.topic.terms.vocabulary import Kind, Word, vocabulary

_EXAMPLE_SIGNS = frozenset(":—–")
_PARTICIPLES = frozenset("born built found grown held kept known made seen set sold spoken taken worn written".split())
_UNSPACED = ("ja", "zh")


class Role(Enum):
    SUBJECT = auto()
    NARROWING = auto()
    """Says which of the subject's things are meant, as "Wales" in "castles in Wales"."""
    FRAME = auto()
    """Leads up to the subject, as "books" in "books about sailing"."""


@dataclass
class Phrase:
    words: list[Word]
    lead: list[Word]
    """The function words and signs between the phrase before and this one."""
    role: Role = Role.SUBJECT

    @property
    def lead_texts(self) -> list[str]:
        return [word.text for word in self.lead]

    @property
    def is_vague(self) -> bool:
        """Whether all its words would go with any subject."""
        return all(word.kind in (Kind.GENRE, Kind.GENERAL) for word in self.words)

    @property
    def can_be_subject(self) -> bool:
        """Whether it says something alone, as "caring" in "caring for orchids" doesn't."""
        first, *others = self.words
        is_gerund = first.language == "en" and first.text.endswith("ing") and first.rarity < 0.6
        return not self.is_vague and (bool(others) or not (is_gerund or self.lead_texts[-2:] == ["how", "to"]))

    @property
    def follows_of(self) -> bool:
        """Whether only a word such as "of" stands between it and the phrase before."""
        return len(self.lead) == 1 and self.lead[0].text in _row(self.lead[0]).of


def phrases_of(words: list[Word]) -> list[Phrase]:
    """Return the runs of words between a clause's function words, each with its role."""
    phrases = list(_linked(list(_runs(words))))
    _mark_what_follows_a_subject(phrases)
    _mark_by_postpositions(phrases)
    _mark_chinese_attributes(phrases)
    return phrases


def link_of(function_word: Word) -> str:
    """Return a function word as it stands between two others, as in "Bank of England" or "cours d'eau"."""
    return f" {function_word.text}" + ("" if function_word.text.endswith("'") else " ")


def _row(word: Word) -> Wording:
    return wording(word.language)


def _runs(words: list[Word]) -> Iterator[Phrase]:
    phrase = Phrase([], [])
    for position, word in enumerate(words):
        is_link = bool(phrase.words) and _starts_a_clause(phrase.words[-1], word, words[position + 1 : position + 2])
        if word.kind is not Kind.FUNCTION and not is_link:
            is_joined = phrase.words and {word.language, phrase.words[-1].language}.issubset(_UNSPACED)
            phrase.words.append(word._replace(link="") if is_joined else word)
            continue
        if phrase.words:
            yield phrase
            phrase = Phrase([], [])
        # "Cheeses made from milk" are cheeses that are made from milk.
        phrase.lead.append(word._replace(text="that") if is_link else word)
    if phrase.words:
        yield phrase


def _starts_a_clause(before: Word, word: Word, after: list[Word]) -> bool:
    """Return whether a word is an English participle that describes the noun before it."""
    if not after or word.kind is Kind.NAME or word.language != "en":
        return False
    if word.text in _PARTICIPLES or re.fullmatch("[a-z]{2,}[^e]ed", word.text):
        return _is_preposition(after[0]) or after[0].text in _row(word).of
    is_plural = before.text.endswith("s") and not before.text.endswith(("ss", "us", "ics"))
    # A rare word, as in "sports betting in Ohio", is more likely a part of the subject.
    return is_plural and word.kind is Kind.NOUN and word.text.endswith("ing") and word.rarity < 0.45


def _linked(phrases: list[Phrase]) -> Iterator[Phrase]:
    """Yield the phrases, with two nouns that a bare "de" joins as one, as in "feuilles de calcul"."""
    last = None
    for phrase in phrases:
        has_link = len(phrase.lead) == 1 and phrase.lead[0].text in _row(phrase.lead[0]).links
        first, *others = phrase.words
        if last and has_link and len(last.words) == 1 and not last.is_vague and first.kind is not Kind.NAME:
            # "Sans fil" only describes what it follows.
            kind = first.kind if phrase.follows_of else Kind.ADJECTIVE
            last.words += [first._replace(kind=kind, link=link_of(phrase.lead[0])), *others]
        else:
            last = phrase
            yield phrase


def _is_preposition(word: Word) -> bool:
    row = _row(word)
    # Those of Chinese are read by `_mark_chinese_attributes`.
    return word.text in row.prepositions and not row.postpositions and word.language != "zh"


def _follows_about(phrase: Phrase, earlier: list[Phrase]) -> bool:
    is_after_a_work = any(vocabulary(word.language).is_work(word.text) for one in earlier[-1:] for word in one.words)
    return any(
        (word.text in _row(word).about and not _row(word).postpositions)
        or (is_after_a_work and word.text in _row(word).on)
        for word in phrase.lead
    )


def _mark_what_follows_a_subject(phrases: list[Phrase]) -> None:
    """Mark the phrases that a preposition hangs on a subject, and those that only lead up to one."""
    role = Role.SUBJECT
    since_start: list[Phrase] = []
    for phrase in phrases:
        follows_of = any(word.text in _row(word).of for word in phrase.lead[:1])
        has_preposition = follows_of or any(map(_is_preposition, phrase.lead))
        has_examples = any(word.text in _EXAMPLE_SIGNS or word.text in _row(word).examples for word in phrase.lead)
        is_about = _follows_about(phrase, since_start)
        if has_examples or phrase.lead_texts[:2] in ([",", "and"], [",", "also"]):
            role = Role.SUBJECT
            since_start = []
        elif is_about or (has_preposition and not any(earlier.can_be_subject for earlier in since_start)):
            for earlier in since_start:
                if earlier.is_vague or is_about:
                    earlier.role = Role.FRAME
            role = Role.SUBJECT
            since_start = []
        elif has_preposition:
            role = Role.NARROWING
        phrase.role = role
        since_start.append(phrase)


def _mark_by_postpositions(phrases: list[Phrase]) -> None:
    """Mark what follows an "about", as 本 in ヨットについての本, and what comes before a "for" or an "in"."""
    for earlier, phrase in pairwise(phrases):
        for word in phrase.lead if "," not in phrase.lead_texts else ():
            row = _row(word)
            if row.postpositions and word.text in row.about:
                is_frame = phrase.is_vague or vocabulary(word.language).is_work(phrase.words[-1].text)
                phrase.role = Role.FRAME if is_frame else phrase.role
            elif row.postpositions and word.text in row.prepositions and not phrase.is_vague:
                earlier.role = Role.NARROWING


def _mark_chinese_attributes(phrases: list[Phrase]) -> None:
    """Mark what only narrows: a place or a preposition's phrase before a 的, or an action after it."""
    start = 0
    for end, phrase in enumerate(phrases):
        if "," in phrase.lead_texts:
            start = end
        if "的" not in phrase.lead_texts:
            continue
        has_preposition = False
        for attribute in () if phrase.is_vague else phrases[start:end]:
            has_preposition |= any(word.text in _row(word).prepositions for word in attribute.lead)
            if has_preposition or all(word.kind in (Kind.PLACE, Kind.ADJECTIVE) for word in attribute.words):
                attribute.role = Role.NARROWING
        is_action = all(word.kind in (Kind.VERB, Kind.GENRE, Kind.GENERAL) for word in phrase.words)
        if is_action and any(other.role is Role.SUBJECT and not other.is_vague for other in phrases[start:end]):
            phrase.role = Role.NARROWING
        start = end
