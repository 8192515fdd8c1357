"""Splits a sentence into the parts that are wanted and those that are not."""

from collections.abc import Iterator, Sequence

import regex

from focused.languages.wording import Patterns, Wording, any_of
from focused.topic.terms.vocabulary import spellings, vocabulary

_CLAUSE_END = r"[;。!?\n()؛؟।]|\.(?:\s|$)"
_AT_A_COMMA = r"(?=\s*(?:,|$))"


class Clauses:
    """Finds the clauses and the "not" words of some languages, of which the first is the sentence's own."""

    def __init__(self, languages: Sequence[str]) -> None:
        rows = [vocabulary(language).wording for language in languages]
        self._postpositions = rows[0].postpositions
        self._end = regex.compile("|".join([_CLAUSE_END, *(_pattern(row, row.but) for row in rows)]))
        self._not_before = regex.compile("|".join(_pattern(row, row.not_before) for row in rows))
        # Elsewhere than in languages such as Japanese, a "not" only looks back if nothing follows it.
        after = (_pattern(row, row.not_after) + ("" if row.postpositions else _AT_A_COMMA) for row in rows)
        self._not_after = regex.compile(rf"(?<=[^,\s]\s*)(?:{'|'.join(after)})")
        dotted = (regex.escape(word) for row in rows for word in sorted(row.function_words) if word.endswith("."))
        loose = tuple(word.replace(r"\.\ ", r"\.\s?") for word in dotted)
        self._abbreviation = regex.compile(rf"(?<![\w.]){any_of(loose)}")

    def sides(self, sentence: str) -> Iterator[tuple[str, bool]]:
        """Yield the parts of a sentence in order, and whether each is wanted."""
        if self._postpositions:
            sentence = sentence.replace("、", ",")
        sentence = sentence.replace("،", ",")
        # The stops of "e.g." end no clause.
        masked = self._abbreviation.sub(lambda found: "_" * len(found[0]), sentence)
        start = 0
        follows_a_subject = False
        for end, next_start in [*(found.span() for found in self._end.finditer(masked)), (len(sentence), 0)]:
            for part, wanted in self._clause_sides(sentence[start:end], follows_a_subject):
                follows_a_subject |= wanted and any(map(str.isalnum, part))
                yield part, wanted
            start = next_start

    def _clause_sides(self, clause: str, follows_a_subject: bool) -> Iterator[tuple[str, bool]]:
        done = 0
        for marker in self._not_after.finditer(clause):
            before = clause[done : marker.start()]
            is_last = not regex.match(r"\s*\w", clause, pos=marker.end())
            start = self._start_of_unwanted(before, names_more=follows_a_subject or not is_last)
            yield from self._sides_of_a_not(before[:start])
            yield self._not_before.sub(",", before[start:]), False
            done = marker.end()
        yield from self._sides_of_a_not(clause[done:])

    def _start_of_unwanted(self, before: str, names_more: bool) -> int:
        """Return how far back a "not" reaches. `names_more` says that something else in the sentence is wanted."""
        if self._postpositions and names_more:
            return 0
        if self._postpositions and "," not in before:
            # In "스포츠 뉴스 축구 제외", something must be wanted.
            return before.rstrip().rfind(" ") + 1
        return before.rfind(",") + 1

    def _sides_of_a_not(self, text: str) -> Iterator[tuple[str, bool]]:
        """Yield what comes before a text's first "not" as wanted, and all the rest as unwanted."""
        wanted, *unwanted = self._not_before.split(text)
        yield wanted, True
        yield ",".join(unwanted), False


def _pattern(row: Wording, patterns: Patterns) -> str:
    """Return one pattern for some of a row's, which also matches their words when typed without accents."""
    either = regex.sub(r"[^\x00-\x7f]", _any_spelling, any_of(patterns)) if row.spaced else any_of(patterns)
    return rf"(?<![\w-]){either}(?![\w-])" if row.spaced else either


def _any_spelling(letter: regex.Match[str]) -> str:
    pattern, before = letter.string, letter.string[: letter.start()]
    is_in_a_set = before.rfind("[") > before.rfind("]")
    # The Italian "né" is "nor", and "ne" is another word.
    is_exact = pattern.startswith("(?-i:", before.rfind("("))
    typed = spellings(letter[0])
    return letter[0] if is_in_a_set or is_exact or len(typed) == 1 else f"(?:{'|'.join(sorted(typed))})"
