"""A topic's word lists, as people type them: keywords.txt, with weights and synonyms, and a jieba dictionary."""

import csv
import logging
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from focused.errors import FocusedError
from focused.text import HAN, Dictionary, fold, words
from focused.topic.files import read_lines, read_text

logger = logging.getLogger(__name__)

MAX_TERMS = 20_000
_MAX_LENGTH = 100
_PLAINLY_A_WEIGHT = 10

_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]\d+)?"
_TYPOGRAPHY = str.maketrans({**dict.fromkeys("“”「」", '"'), **dict.fromkeys("−–—", "-"), "\u200b": "", "\ufeff": ""})
_COMMENT = re.compile(r"(?:^|\s)#.*|^```\w*$")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b]")
_DECIMAL_COMMA = re.compile(r'(?<=[\s;:="-]\d),(?=\d+"?\s*$)')
_ENTRY = re.compile(r'(?:"[^"]*"|[^,;、\t])+')
_WEIGHTED = re.compile(rf"(.+?)(\s*[:=]\s*|\s+)({_NUMBER})")
# Chinese is written without spaces, so one between two characters parts two terms.
_BETWEEN_HAN = re.compile(rf"(?<=[{HAN}]) +(?=-?[{HAN}])")
_WEIGHT_HEADER = re.compile(r"(?i)weights?|权重")
_TERM_HEADER = re.compile(r"(?i)(?:term|key ?word|word|phrase)s?|关键[词字]|词语?|术语")
_LAST_HEADER_LINE = 10
_NEEDS_QUOTES = re.compile(rf"^-|[,;、:=#]|\s[\d.+-]+$|^[\d.]+$|^[{HAN}]+ (?:\d+ )?[A-Za-z_]+$")
_DICTIONARY_LINE = re.compile(rf"([{HAN}]+)(?:\s+(\d{{1,12}}))?(?:\s+([a-z_]+))?")
# jieba's parts of speech. Of those with one letter, c and d would also match "维生素 c", so they need a frequency.
_PART_OF_SPEECH = re.compile(r"[nv]|n[rstzw]|nrt|nrfg|[av][dgn]|eng")
_LARGEST_USUAL_WEIGHT = 100

Entry = tuple[int, str, str]
"""An entry's line, its text, and the weight in a cell of its own if there is one."""


class Keyword(NamedTuple):
    terms: tuple[str, ...]
    """Synonyms, which count as one."""
    weight: float = 1.0


def read_keywords(file: Path) -> list[Keyword]:
    return parse_keywords(read_text(file), str(file)) if file.exists() else []


def read_dictionary(files: Iterable[Path]) -> Dictionary:
    """Lines of `word frequency tag`, of which the last two are optional. The tag is not used."""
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


def _check_not_a_dictionary(text: str, source: str) -> None:
    """Its tags would become parts of terms, and its frequencies weights."""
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
        message = f"{source}, line {suspects[0]} looks like a jieba dictionary, which belongs in userdict.txt"
        # A line or two may be terms such as "电池 12 v".
        if len(tagged) > max(2, len(lines) / 2):
            raise FocusedError(f"{message}; if these are keywords, put each in quotes.")
        logger.warning("%s; here a number is a weight, and a tag is part of the term.", message)


def parse_keywords(text: str, source: str) -> list[Keyword]:
    _check_not_a_dictionary(text, source)
    entries = _entries(text, source)
    # "Windows 11" is a term, unless the list is one that gives weights.
    numbered = sum(bool(weight or _WEIGHTED.fullmatch(entry)) for _, entry, weight in entries)
    weighted = numbered >= max(2, 0.8 * len(entries))
    keywords: dict[tuple[str, ...], Keyword] = {}
    for number, entry, weight in entries:
        place = f"{source}, line {number}"
        if not weight and (match := _WEIGHTED.fullmatch(entry)):
            if weighted or match[2].strip() or abs(float(match[3])) <= _PLAINLY_A_WEIGHT:
                entry = match[1]
                weight = match[3]
            else:
                logger.warning("%s: took %r for one term; put a colon before a weight.", place, entry)
        keyword = _keyword(entry, float(weight or 1), place)
        keywords[keyword.terms] = keyword
    if sum(map(len, keywords)) > MAX_TERMS:
        raise FocusedError(f"{source} has more than the limit of {MAX_TERMS} terms.")
    return [keyword for keyword in keywords.values() if keyword.weight]


def keywords_text(keywords: Iterable[Keyword]) -> str:
    lines = []
    for terms, weight in keywords:
        quoted = (f'"{term}"' if _NEEDS_QUOTES.search(term) else term for term in terms)
        lines.append(" | ".join(quoted) + ("" if weight == 1 else f": {weight:g}"))
    return "".join(f"{line}\n" for line in lines)


def _entries(text: str, source: str) -> list[Entry]:
    plain = _CONTROL.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
    lines = [(n, kept) for n, line in enumerate(plain.splitlines(), 1) if (kept := _COMMENT.sub("", line)).strip()]
    try:
        table = _table(lines, source)
    except csv.Error as error:
        raise FocusedError(f"{source} can't be read as a table of terms and weights: {error}.") from None
    return _list([(number, line.strip()) for number, line in lines]) if table is None else table


def _table(lines: list[tuple[int, str]], source: str) -> list[Entry] | None:
    """The rows under a header that names a column of weights, as a spreadsheet saves them. None if there is none."""
    for position, (_, line) in enumerate(lines[:_LAST_HEADER_LINE]):
        if not (_WEIGHT_HEADER.search(line) and (separator := re.search("[,;\t]", line))):
            continue
        header, *rows = (
            [cell.strip() for cell in next(csv.reader([row], delimiter=separator[0], skipinitialspace=True))]
            for _, row in lines[position:]
        )
        weights = [column for column, name in enumerate(header) if _WEIGHT_HEADER.fullmatch(name)]
        named = [column for column, name in enumerate(header) if _TERM_HEADER.fullmatch(name)]
        others = [column for column, name in enumerate(header) if name and column not in weights]
        if not (weights and others):
            continue
        entries = [
            (number, term, _cell(row, weights[0]))
            for (number, _), row in zip(lines[position + 1 :], rows, strict=True)
            if (term := _cell(row, (named or others)[0]))
        ]
        # "height, weight" may also be two terms.
        if not (named or (entries and _is_number(entries[0][2]))):
            continue
        for number, _, weight in entries:
            if weight and not _is_number(weight):
                raise FocusedError(f"{source}, line {number}: the weight {weight[:40]!r} is no number such as 2 or -1.")
        return [(number, term, weight.replace(",", ".")) for number, term, weight in entries]
    return None


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(_NUMBER, cell.replace(",", ".")))


def _list(lines: list[tuple[int, str]]) -> list[Entry]:
    bullets = all(line.startswith(("- ", "* ", "• ")) for _, line in lines)
    entries: list[Entry] = []
    for number, line in lines:
        line = _BETWEEN_HAN.sub(",", _DECIMAL_COMMA.sub(".", line[2 * bullets :]))
        cells = [cell for found in _ENTRY.findall(line) if (cell := found.strip(" 。"))]
        if len(cells) == 2 and re.fullmatch(_NUMBER, cells[1].strip('"')):
            entries.append((number, cells[0], cells[1].strip('"')))
        else:
            entries += [(number, cell, "") for cell in cells]
    return entries


def _keyword(entry: str, weight: float, place: str) -> Keyword:
    if entry.startswith("-"):
        entry = entry[1:]
        weight = -abs(weight)
    terms = tuple(dict.fromkeys(" ".join(term.replace('"', " ").split()) for term in entry.strip("| ").split("|")))
    for term in terms:
        if len(term) > _MAX_LENGTH:
            raise FocusedError(f"{place}: a term has more than {_MAX_LENGTH} characters; put commas between terms.")
        if not words(term):
            raise FocusedError(f"{place}: {term or entry!r} has no word in it.")
    if abs(weight) > 1e6:
        raise FocusedError(f"{place}: the weight of {terms[0]!r} is past the limit of a million.")
    return Keyword(terms, weight)
