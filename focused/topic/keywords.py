"""keywords.txt: terms with weights and synonyms, as people type them."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from focused.errors import FocusedError
from focused.text import HAN, words
from focused.topic.files import read_text

logger = logging.getLogger(__name__)

MAX_TERMS = 20_000
_MAX_LENGTH = 100
_PLAINLY_A_WEIGHT = 10

_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)"
_TYPOGRAPHY = str.maketrans({**dict.fromkeys("“”「」", '"'), **dict.fromkeys("−–—", "-"), "\u200b": "", "\ufeff": ""})
_COMMENT = re.compile(r"(?:^|\s)#.*")
_DECIMAL_COMMA = re.compile(r'(?<=[\s;:="-]\d),(?=\d+"?\s*$)')
_ENTRY = re.compile(r'(?:"[^"]*"|[^,;、\t])+')
_WEIGHTED = re.compile(rf"(.+?)(\s*[:=]\s*|\s+)({_NUMBER})")
# Chinese is written without spaces, so one between two characters parts two terms.
_BETWEEN_HAN = re.compile(rf"(?<=[{HAN}]) +(?=-?[{HAN}])")
_HEADERS = frozenset(["weight", "weights", "权重"])


class Keyword(NamedTuple):
    terms: tuple[str, ...]
    """Synonyms, which count as one."""
    weight: float = 1.0


def read_keywords(file: Path) -> list[Keyword]:
    return parse_keywords(read_text(file), str(file)) if file.exists() else []


def parse_keywords(text: str, source: str) -> list[Keyword]:
    entries = _entries(text)
    # "Windows 11" is a term, unless the list is one that gives weights.
    numbered = sum(bool(weight or _WEIGHTED.fullmatch(entry)) for _, entry, weight in entries)
    weighted = numbered >= max(2, 0.8 * len(entries))
    keywords: dict[tuple[str, ...], Keyword] = {}
    for number, entry, weight in entries:
        place = f"{source}, line {number}"
        if not weight and (match := _WEIGHTED.fullmatch(entry)):
            if weighted or match[2].strip() or abs(float(match[3])) <= _PLAINLY_A_WEIGHT:
                entry, weight = match[1], match[3]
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
        quoted = (f'"{term}"' if re.search(r"^-|[,;、:=#]|\s[\d.+-]+$|^[\d.]+$", term) else term for term in terms)
        lines.append(" | ".join(quoted) + ("" if weight == 1 else f": {weight:g}"))
    return "".join(f"{line}\n" for line in lines)


def _entries(text: str) -> list[tuple[int, str, str]]:
    """Each entry's line, its text, and the weight in the next cell if there is one."""
    plain = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    lines = [(n, kept) for n, line in enumerate(plain.splitlines(), 1) if (kept := _COMMENT.sub("", line).strip())]
    bullets = all(line.startswith(("- ", "* ", "• ")) for _, line in lines)
    entries: list[tuple[int, str, str]] = []
    for number, line in lines:
        line = _BETWEEN_HAN.sub(",", _DECIMAL_COMMA.sub(".", line[2 * bullets :]))
        cells = [cell for found in _ENTRY.findall(line) if (cell := found.strip(" 。"))]
        if not entries and len(cells) == 2 and cells[1].strip('"').lower() in _HEADERS:
            continue
        if len(cells) == 2 and re.fullmatch(_NUMBER, cells[1].strip('"')):
            entries.append((number, cells[0], cells[1].strip('"')))
        else:
            entries += [(number, cell, "") for cell in cells]
    return entries


def _keyword(entry: str, weight: float, place: str) -> Keyword:
    if entry.startswith("-"):
        entry, weight = entry[1:], -abs(weight)
    terms = tuple(dict.fromkeys(" ".join(term.replace('"', " ").split()) for term in entry.strip("| ").split("|")))
    for term in terms:
        if len(term) > _MAX_LENGTH:
            raise FocusedError(f"{place}: a term has more than {_MAX_LENGTH} characters; put commas between terms.")
        if not words(term):
            raise FocusedError(f"{place}: {term or entry!r} has no word in it.")
    if abs(weight) > 1e6:
        raise FocusedError(f"{place}: the weight of {terms[0]!r} is past the limit of a million.")
    return Keyword(terms, weight)
