"""Cuts a clause into words. Each is read in the language that its script has in the sentence."""

from collections.abc import Iterator, Sequence

import regex

from focused.languages.names import script_of
from focused.text import HAN, is_han
from focused.topic.terms.chinese import chinese_words
from focused.topic.terms.japanese import japanese_words
from focused.topic.terms.korean import korean_words
from focused.topic.terms.vocabulary import Kind, Vocabulary, Word, vocabulary

_KANA = r"\p{Hiragana}\p{Katakana}ー々"
_LETTER = rf"[^\W_{HAN}{_KANA}\p{{Hangul}}]"
_TOKEN = rf"\d*\p{{Hangul}}+|\.?{_LETTER}+(?:[-'’./&]{_LETTER}+)*(?:\+\+|#)?|\S"
_IS_JAPANESE = regex.compile(f"[{HAN}{_KANA}]").match
_IS_KOREAN = regex.compile(r"\d*\p{Hangul}").match
_IS_LATIN = regex.compile(r"[\p{Latin}\d.]").match
_KIND_OF_PAGE = regex.compile(r"(?i)\b(home|web) (pages?|sites)\b")
_ELIDED = regex.compile(r"(\w+['’])(\w.*)")
_SHORTEST_PART = 4
_LONGEST_WORD = 100


def languages_within(language: str) -> list[str]:
    """Return the languages whose words a sentence may hold: its own, and English and Chinese in other scripts."""
    english = [] if language == "en" or script_of(language) == "Latn" else ["en"]
    return [language, *english, *([] if language in ("ja", "zh") else ["zh"])]


def words_of(text: str, language: str) -> Iterator[Word]:
    """Yield each word or sign of a clause."""
    languages = languages_within(language)
    own, latin = vocabulary(language), vocabulary("en" if "en" in languages else language)
    tokens = list(_tokens(_KIND_OF_PAGE.sub(r"\1\2", text), own, latin))
    long_words = [token for token in tokens if len(token) > 3 and " " not in token and token.lower() != token.upper()]
    # In A Heading Like This One, capitals don't mark names.
    marks_names = len(long_words) < 2 or not all(word[0].isupper() for word in long_words)
    is_all_capitals = len(tokens) > 1 and text.isupper() and not any(map(_is_east_asian, text))
    has_capitals = any(token[0].isupper() for token in tokens[1:])
    for position, token in enumerate(tokens):
        if _IS_KOREAN(token):
            yield from korean_words(token)
        elif _IS_JAPANESE(token):
            yield from chinese_words(token) if language != "ja" and is_han(token) else japanese_words(token)
        else:
            known = latin if _IS_LATIN(token) else own
            # Turkish sets a name's case ending off with an apostrophe.
            word = regex.sub(r"['’]\w+$" if known.wording.postpositions else "['’]s$", "", token)[:_LONGEST_WORD]
            is_marked = marks_names and position > 0 and word[0].isupper()
            if listed := _function_word(token, known, is_marked, is_all_capitals):
                yield Word(listed, Kind.FUNCTION, known.language)
            elif _is_name(word, is_all_capitals) or (is_marked and not known.wording.capital_nouns):
                yield Word(word, Kind.NAME, known.language)
            else:
                yield from _common_word(word, known, has_capitals)


def _tokens(text: str, own: Vocabulary, latin: Vocabulary) -> Iterator[str]:
    """Yield a clause's words and signs. An expression such as "à propos" is one token, and "l'eau" is two."""
    unspaced = f"[{HAN}{_KANA}]+" if own.language == "ja" else f"[{HAN}]+|[{_KANA}]+"
    pattern = regex.compile(f"{own.expressions}|{latin.expressions}|{unspaced}|{_TOKEN}")
    position = 0
    while found := pattern.search(text, position):
        elided = _ELIDED.fullmatch(found[0])
        is_elided = elided and not latin.function_word(found[0]) and elided[1].lower()[:-1] + "'" in latin.elisions
        token = elided[1] if elided and is_elided else found[0]
        position = found.start() + len(token)
        yield token


def _is_east_asian(text: str) -> bool:
    return bool(_IS_JAPANESE(text) or _IS_KOREAN(text))


def _function_word(token: str, known: Vocabulary, is_marked: bool, is_all_capitals: bool) -> str | None:
    if len(token) == 1 and not token.isalnum():
        return token
    # "US", "WHO" and the C of "vitamine C" are names, unless the whole clause is in capitals.
    is_letter = is_marked and len(token) == 1 and token != "I" and not is_all_capitals
    return None if is_letter or _is_acronym(token, is_all_capitals) else known.function_word(token)


def _is_acronym(word: str, is_all_capitals: bool) -> bool:
    is_joining = word in ("AND", "OR", "UND", "ODER") or word.endswith(("'", "’"))
    return 1 < len(word) < 5 and word.isupper() and not is_joining and not is_all_capitals


def _is_name(word: str, is_all_capitals: bool) -> bool:
    return _is_acronym(word, is_all_capitals) or bool(regex.search(r"\p{Ll}\p{Lu}|[+#]$", word))


def _common_word(word: str, known: Vocabulary, has_capitals: bool) -> Sequence[Word]:
    """Return a word with its kind. A compound that ends in a genre, as "Fußballnachrichten" does, is two words."""
    language = known.language
    if kind := known.listed_kind(word):
        return [Word(word, kind, language)]
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if known.wording.compounds else ():
        first, genre = word[:cut].removesuffix("-"), word[cut:]
        is_word = word[cut - 1] == "-" or known.frequency(first.casefold())
        if is_word and known.listed_kind(genre) is Kind.GENRE and not known.is_common(word):
            return [Word(first, Kind.NOUN, language), Word(genre, Kind.GENRE, language, word[len(first) : cut])]
    is_no_noun = known.wording.capital_nouns and has_capitals and word.islower()
    return [Word(word, Kind.ADJECTIVE if is_no_noun or known.is_adjective(word) else Kind.NOUN, language)]
