"""Takes the terms for and against a topic from a sentence about it."""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from focused.errors import FocusedError
from focused.languages.names import script_of
from focused.languages.phrases import language_of_phrase
from focused.languages.wording import languages, wording
from focused.messages import Message
from focused.text import has_stemmer, is_han, stems
from focused.text.word_lists import has_word_list
from focused.topic.options import MAX_SENTENCE
from focused.topic.terms.clauses import Clauses
from focused.topic.terms.cutting import languages_within, words_of
from focused.topic.terms.grammar import Phrase, Role, link_of, phrases_of
from focused.topic.terms.keywords import Keyword
from focused.topic.terms.vocabulary import Kind, Word

_QUOTES = ('""', "“”", "„“", "„”", "«»", "»«", "「」", "『』", "《》")
_QUOTED = re.compile("|".join(f"{pair[0]}([^{pair[1]}]{{1,100}}){pair[1]}" for pair in _QUOTES))
_QUOTE_MARK = "\ue000"
"""The placeholder for a quoted phrase, so that no word in the phrase is read as "not"."""

_SCRIPTS_WITHOUT_SPACES = ("Thai", "Laoo", "Khmr", "Mymr", "Tibt")
_WITHOUT_ENDINGS = ("ja", "ko", "vi", "zh")
"""The languages whose terms match without a stemmer."""
_VAGUE = (Kind.GENRE, Kind.GENERAL)
_LONGEST_PHRASE = 3
_LONGEST_TERM = 100
_LEAST_WEIGHT = 0.05
_BY_ROLE = {Role.SUBJECT: 1.0, Role.NARROWING: 0.3, Role.FRAME: 0.2}
_BY_KIND = {Kind.NAME: 1.2, Kind.VERB: 0.6, Kind.GENERAL: 0.3, Kind.GENRE: 0.3}
"""The factors on a word's rarity."""
_PHRASE_OVER_WORD = 1.15
"""How much more a phrase weighs than its best word, at least."""
_PART_OF_A_PHRASE = 0.8
_AGAINST_ALONE = 0.5
"""The factor for one word of an unwanted phrase, which may well be on a wanted page."""

Weighted = tuple[list[Word], float]


def language_of_sentence(sentence: str) -> str:
    """Return the code of a sentence's language. What it quotes, such as a title, may be in another."""
    _check_length(sentence)
    unquoted = _QUOTED.sub(" ", sentence)
    return language_of_phrase(unquoted if any(map(str.isalpha, unquoted)) else sentence)


def terms_of(sentence: str, language: str = "") -> list[Keyword]:
    """Return a sentence's phrases and their words as keywords, of which its subject has the weight 1."""
    _check_length(sentence)
    language = language or language_of_sentence(sentence)
    text = unicodedata.normalize("NFKC", sentence).replace(_QUOTE_MARK, " ")
    quoted = ("".join(found) for found in _QUOTED.findall(text))
    sides = Clauses(languages_within(language)).sides(_QUOTED.sub(_QUOTE_MARK, text))
    clauses = [(phrases_of(list(_words(part, quoted, language))), wanted) for part, wanted in sides]
    has_subject = any(not phrase.is_vague for phrases, wanted in clauses if wanted for phrase in phrases)
    found = [
        (words, weight if wanted else -weight)
        for phrases, wanted in clauses
        for words, weight in _clause_terms(phrases, wanted, has_subject)
    ]
    top = max((weight for _, weight in found if weight > 0), default=1)
    keywords: dict[tuple[str, ...], Keyword] = {}
    # A word on both sides, as in "battery makers, not battery reviews", counts for the topic.
    for words, weight in sorted(found, key=lambda pair: (pair[1] < 0, -abs(pair[1]))):
        term = words[0].text + "".join(word.link + word.text for word in words[1:])
        size = round(min(max(abs(weight) / top, _LEAST_WEIGHT), 1), 2)
        if len(term) <= _LONGEST_TERM:
            keywords.setdefault(tuple(stems(term, language)), Keyword((term,), math.copysign(size, weight)))
    return list(keywords.values())


def limits_of(language: str) -> list[Message]:
    """Return what can't be done with a sentence in a language, and what the user can do about it."""
    limits = []
    if language not in languages():
        limits.append(Message('Its words for "not" and "about" are unknown, so put a - before any unwanted term.'))
    if not has_word_list(language):
        limits.append(Message("Its common words can't be told from rare ones, so delete the terms that name nothing."))
    if script_of(language) in _SCRIPTS_WITHOUT_SPACES:
        limits.append(Message("It can't be cut into words, so put a comma between the things that you name."))
    elif not has_stemmer(language) and language not in _WITHOUT_ENDINGS:
        limits.append(Message("Its endings are unknown, so add a term's other forms with a | between them."))
    return limits


def _check_length(sentence: str) -> None:
    if len(sentence) > MAX_SENTENCE:
        raise FocusedError("The sentence is longer than the limit of {limit:,} characters.", limit=MAX_SENTENCE)


def _words(text: str, quoted: Iterator[str], language: str) -> Iterator[Word]:
    """Yield a clause's words. A phrase in quotes is one name, which stands apart from its neighbours."""
    for word in words_of(text, language):
        if word.text != _QUOTE_MARK:
            yield word
            continue
        name = " ".join(re.sub('["“”„「」『』|]', " ", next(quoted)).split())
        yield word
        if any(map(str.isalnum, name)):
            yield from (Word(name, Kind.NAME, "zh" if is_han(name) and language != "ja" else language), word)


def _clause_terms(phrases: list[Phrase], wanted: bool, has_subject: bool) -> Iterator[Weighted]:
    for phrase in phrases:
        is_genre = phrase.is_vague and phrase.words[_head(phrase.words)].kind is Kind.GENRE
        # A genre is still a term in "rugby, not interviews", and where nothing else is named.
        if is_genre and (has_subject if wanted else phrase.role is Role.FRAME):
            continue
        if phrase.is_vague and phrase.role is Role.FRAME and not wanted:
            continue
        factor = _factor(phrase)
        if phrase.is_vague and not wanted:
            factor /= _BY_KIND[Kind.GENRE]
        # Where a phrase narrows, being long or a name must not lift it to the subject's weight.
        most = math.inf if phrase.role is Role.SUBJECT else max(word.rarity for word in phrase.words)
        for words, weight in _phrase_terms(phrase.words):
            is_alone = not wanted and len(words) == 1 < len(phrase.words)
            yield words, factor * min(weight, most) * (_AGAINST_ALONE if is_alone else 1)
    for head, tail in pairwise(phrases):
        # "Bank of England" and "birds of prey" say at least as much as their first words.
        if tail.role is Role.NARROWING and tail.follows_of and len(head.words) == 1:
            first, *others = tail.words
            linked = first._replace(link=link_of(tail.lead[0]))
            yield [*head.words, linked, *others], _factor(head) * _weight(head.words)


def _factor(phrase: Phrase) -> float:
    """Return the factor on the weights of a phrase and its parts."""
    if phrase.role is Role.SUBJECT and phrase.can_be_subject:
        # The user wants each of "tea and kombucha", so rarity may part two subjects only by its square root.
        return 1 / math.sqrt(_weight(phrase.words))
    return _BY_ROLE[phrase.role]


def _phrase_terms(words: list[Word]) -> Iterator[Weighted]:
    """Yield a phrase and its parts. Its match hides those of its words, so it weighs more than any of them."""
    if len(words) <= _LONGEST_PHRASE:
        yield words, _weight(words)
    # "Opera reviews" are about opera, and "origami techniques" about origami.
    core = list(words)
    factor = 1.0
    while len(core) > 1 and core[_head(core)].kind in _VAGUE:
        head = core.pop(_head(core))
        if head.kind is Kind.GENERAL:
            yield [head], _weight([head])
            # The commoner the rest, the likelier that the whole is a term of its own, as "game theory" is.
            factor = min(max(_weight(core), 0.5), 1)
    if len(core) <= _LONGEST_PHRASE:
        yield core, factor * _weight(core)
    if len(core) == 1:
        return
    for pair in map(list, pairwise(core)):
        yield pair, _PART_OF_A_PHRASE * _weight(pair)
    for position, word in enumerate(core):
        if len(word.text) > 1 and not word.text.isdigit():
            yield [word], _share(core, position) * _weight([word])


def _head(words: list[Word]) -> int:
    """Return the position of a phrase's main noun: the last word, or in some languages the first but adjectives."""
    if not wording(words[0].language).head_first:
        return len(words) - 1
    return next((position for position, word in enumerate(words) if word.kind is not Kind.ADJECTIVE), 0)


def _weight(words: list[Word]) -> float:
    """Return how much some words say together, by their rarity and their kinds."""
    weights = [word.rarity * _BY_KIND.get(word.kind, 1) for word in words]
    if len(weights) == 1:
        return weights[0]
    return max(1 - math.prod(1 - min(weight, 1) for weight in weights), _PHRASE_OVER_WORD * max(weights))


def _share(words: list[Word], position: int) -> float:
    """Return how much of its own weight a word keeps when it is met without the rest of its phrase."""
    word = words[position]
    describing = (Kind.ADJECTIVE, Kind.VERB, Kind.GENERAL)
    if position != _head(words):
        if word.kind in describing:
            return 0.25
        share = 0.6
    else:
        # The main noun is the subject of "tropical fish", but only the wider class of "printer drivers".
        share = 0.8 if all(other.kind in describing for other in words if other is not word) else 0.35
    if all(other.kind is Kind.NAME for other in words):
        share = 0.25
    # A rare word, such as "cathodes", points to the topic even alone.
    return max(share, 0.8 * word.rarity**2)
