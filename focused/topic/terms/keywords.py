"""A topic's word lists, as people type them: keywords.txt, with weights and synonyms, and a jieba dictionary."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from focused.errors import FocusedError
from focused.messages import Message
from focused.text import HAN, PIECE, Dictionary, fold
from focused.topic.files import read_lines, read_text
from focused.topic.lists import Notify, warn
from focused.topic.terms.keyword_entries import NUMBER, read_entries

logger = logging.getLogger(__name__)

MAX_TERMS = 20_000
_MAX_LENGTH = 100
_PLAINLY_A_WEIGHT = 10

_WEIGHTED = re.compile(rf"(.+?)(\s*[:=]\s*|\s+)({NUMBER})")
# A label, an explanation, a weight that is no plain number, or a number that has strayed from its term.
_DOUBTFUL = re.compile(rf'[^"]*(?:[:=][^"]*|[(\[]{NUMBER}[)\]]| - [^"]*| (?:OR|AND) [^"]*)|{NUMBER}')
_PLAIN = re.compile(rf"(?![{HAN}]+ |.* (?:OR|AND) )[^\W\d][\w+'-]*(?: [^\W\d][\w+'-]*)*")
_DICTIONARY_LINE = re.compile(rf"([{HAN}]+)(?:\s+(\d{{1,12}}))?(?:\s+([a-z_]+))?")
# jieba's parts of speech. Of those with one letter, c and d would also match "维生素 c", so they need a frequency.
_PART_OF_SPEECH = re.compile(r"[nv]|n[rstzw]|nrt|nrfg|[av][dgn]|eng")
_LARGEST_USUAL_WEIGHT = 100
# A spreadsheet may keep the apostrophe that stops a cell from being a formula. "++i" is a term.
_PLUS = re.compile(r"""("[^"]*")|(^|\|)\s*'?\+(?!\+)""")


@dataclass(frozen=True)
class Keyword:
    """An entry of keywords.txt. A negative weight counts against the topic."""

    terms: tuple[str, ...]
    """Synonyms, which count as one."""
    weight: float = 1.0
    required: bool = False
    """Whether a page must mention one of the terms. It is written as a leading +."""

    def __iter__(self) -> Iterator[Any]:
        """Yield the terms and the weight, which are the pair that a keyword matcher takes."""
        return iter((self.terms, self.weight))


def read_keywords(file: Path) -> list[Keyword]:
    return parse_keywords(read_text(file), str(file)) if file.exists() else []


def read_dictionary(files: Iterable[Path]) -> Dictionary:
    """Read jieba dictionaries, whose lines are `word [frequency] [tag]`. The tag is not used."""
    dictionary = {}
    for file in files:
        unused = []
        for number, line in read_lines(file):
            if match := _DICTIONARY_LINE.fullmatch(fold(line)):
                dictionary[match[1]] = int(match[2]) if match[2] else None
            else:
                unused.append(number)
        if unused:
            advice = "each takes a word of Chinese characters, and then perhaps a whole number and a tag"
            logger.warning("%s, line %d: skipped, with %d more; %s.", file, unused[0], len(unused) - 1, advice)
    return dictionary


def _check_not_a_dictionary(text: str, source: str, notify: Notify) -> None:
    """Refuse or warn of a jieba dictionary given as keywords, whose tags and frequencies would be misread."""
    lines = [(number, fold(line).strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    tagged = []
    frequent = []
    for number, line in lines:
        if match := _DICTIONARY_LINE.fullmatch(line):
            if match[3] and (match[2] or _PART_OF_SPEECH.fullmatch(match[3])):
                tagged.append(number)
            elif int(match[2] or 0) > _LARGEST_USUAL_WEIGHT:
                frequent.append(number)
    if suspects := tagged or frequent:
        message = Message(
            "{source}, line {suspects} looks like a jieba dictionary, which belongs in userdict.txt",
            source=source,
            suspects=suspects[0],
        )
        # A line or two may be terms such as "电池 12 v".
        if len(tagged) > max(2, len(lines) / 2):
            raise FocusedError("{message}; if these are keywords, put each in quotes.", message=message)
        notify(Message("{message}; here a number is a weight, and a tag is part of the term.", message=message))


def parse_keywords(text: str, source: str, notify: Notify = warn) -> list[Keyword]:
    _check_not_a_dictionary(text, source, notify)
    entries = read_entries(text, source, notify)
    # "Windows 11" is a term, unless the list is one that gives weights.
    numbered = sum(bool(weight or _WEIGHTED.fullmatch(entry)) for _, entry, weight in entries)
    weighted = numbered >= max(2, 0.8 * len(entries))
    keywords: dict[tuple[str, ...], Keyword] = {}
    guessed = []
    for number, entry, weight in entries:
        place = Message("{source}, line {line}", source=source, line=number)
        if not weight and (match := _WEIGHTED.fullmatch(entry)):
            if weighted or match[2].strip() or abs(float(match[3])) <= _PLAINLY_A_WEIGHT:
                if not match[2].strip() and not match[1].endswith('"'):
                    guessed.append(
                        Message(
                            "{place}: took {entry!r} for {match!r} with the weight {other_match}",
                            place=place,
                            entry=entry,
                            match=match[1],
                            other_match=match[3],
                        )
                    )
                entry = match[1]
                weight = match[3]
            else:
                notify(
                    Message(
                        "{place}: took {entry!r} for one term; put a colon before a weight.", place=place, entry=entry
                    )
                )
        elif not weight and _DOUBTFUL.fullmatch(entry):
            notify(
                Message(
                    "{place}: took {entry!r} for one term; put it in quotes if it is one.",
                    place=place,
                    entry=entry[:_MAX_LENGTH],
                )
            )
        keyword = _keyword(entry, float(weight or 1), place)
        earlier = keywords.get(keyword.terms, keyword)
        keyword = replace(keyword, required=keyword.required or earlier.required)
        if keyword.required and min(keyword.weight, earlier.weight) < 0:
            raise FocusedError(
                "{place}: {term!r} can't both be required and count against the topic; drop the + or the -.",
                place=place,
                term=keyword.terms[0],
            )
        if earlier.weight != keyword.weight:
            notify(
                Message(
                    "{place}: {terms!r} now has the weight {weight:g}, not {other_weight:g}.",
                    place=place,
                    terms=keyword.terms[0],
                    weight=keyword.weight,
                    other_weight=earlier.weight,
                )
            )
        keywords[keyword.terms] = keyword
    if guessed:
        more = Message(", and {count} more likewise", count=len(guessed) - 1) if guessed[1:] else ""
        notify(
            Message(
                "{guessed}{more}; put a colon before a weight, or quotes round a term that ends in a number.",
                guessed=guessed[0],
                more=more,
            )
        )
    if entries and all(entry.text.startswith("-") for entry in entries):
        notify(
            Message(
                "{source}, line {line}: all terms count against the topic; a bullet needs a space.",
                source=source,
                line=entries[0].line,
            )
        )
    if sum(map(len, keywords)) > MAX_TERMS:
        raise FocusedError("{source} has more than the limit of {limit} terms.", source=source, limit=MAX_TERMS)
    return [keyword for keyword in keywords.values() if keyword.weight]


def keywords_text(keywords: Iterable[Keyword]) -> str:
    lines = []
    for keyword in keywords:
        sign = "+" if keyword.required else ""
        weight = "" if keyword.weight == 1 else f": {keyword.weight:g}"
        lines.append(sign + " | ".join(map(_written, keyword.terms)) + weight)
    return "".join(f"{line}\n" for line in lines)


def _written(term: str) -> str:
    """Return a term for keywords.txt, in quotes unless it is plain words that can't be read as anything else."""
    is_plain = _PLAIN.fullmatch(term) and read_entries(f"{term}\nx", "", lambda _: None)[0].text == term
    return term if is_plain else f'"{term}"'


def _keyword(entry: str, weight: float, place: str) -> Keyword:
    if minus := re.match(r"(\+\s*)?-", entry):
        entry = (minus[1] or "") + entry[minus.end() :]
        weight = -abs(weight)
    unsigned = _PLUS.sub(lambda found: found[1] or found[2], entry)
    required = unsigned != entry
    entry = unsigned if unsigned.strip() else entry
    terms = tuple(dict.fromkeys(" ".join(term.replace('"', " ").split()) for term in entry.strip("| ").split("|")))
    for term in terms:
        if len(term) > _MAX_LENGTH:
            raise FocusedError(
                "{place}: a term has more than {limit} characters; put commas between terms.",
                place=place,
                limit=_MAX_LENGTH,
            )
        if not PIECE.search(fold(term)):
            raise FocusedError("{place}: {term!r} has no word in it.", place=place, term=term or entry)
    if abs(weight) > 1e6:
        raise FocusedError(
            "{place}: the weight of {terms!r} is past the limit of a million.", place=place, terms=terms[0]
        )
    return Keyword(terms, weight, required)
