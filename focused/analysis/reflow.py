"""Turns printed lines back into paragraphs, so that a word which a line or a page cut in two is whole again."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from focused.analysis.typeset import Line
from focused.text import HAN

_BREAK = "\ufffe"
"""PDFium's mark for a hyphen that ended a line."""
_UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\uffff]")
# Ligatures, and the radicals that some fonts give for the characters that look the same.
_LOOKALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_SPREAD = re.compile(f"(?<![{HAN}])[{HAN}](?: [{HAN}](?![{HAN}]))+")
_FOLIO = re.compile(r"(?i)[-–—· ]*(?:page |第 ?)?\d{1,4}(?: ?(?:/|of) ?\d+| ?页)?[-–—· ]*")
_SENTENCE_END = re.compile(r"""[.!?:。！？：]["'”’)）]?$""")
_LIST_ITEM = re.compile(r"[•●▪■◆]|[-–*] |\d{1,2}[.)] |\[\d+\] |[一二三四五六七八九十]+、")
_CUT_WORD = re.compile(rf"\b([^\W\d_]*){_BREAK}([^\W\d_]*)")
_WORD = re.compile(r"[^\W\d_]+")
_NARROWEST = 16
_RUNNING = 3


def clean(text: str) -> str:
    text = _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _CONTROLS.sub("", text))
    text = " ".join(re.sub("\xad$", _BREAK, text).replace("\xad", "").split())
    return _SPREAD.sub(lambda found: found[0].replace(" ", ""), text)


def body_lines(pages: list[list[Line]]) -> list[Line]:
    """Without page numbers, and with a running head or foot only once."""
    pages = [[Line(text, line.size) for line in page if (text := clean(line.text))] for page in pages]
    repeats = Counter(form for page in pages for form in {_form(line) for line in page[:1] + page[-1:]})
    lines = []
    for number, page in enumerate(pages):
        for place, line in enumerate(page):
            at_edge = len(page) > 1 and place in (0, len(page) - 1)
            runs = at_edge and (number or place) and repeats[_form(line)] >= max(_RUNNING, len(pages) // 3)
            if not (runs or (at_edge and _FOLIO.fullmatch(line.text))):
                lines.append(line)
    return lines


def _form(line: Line) -> str:
    return re.sub(r"\d+", "", line.text)


def reflow(lines: list[Line]) -> str:
    text = "".join(_pieces(lines)).strip()
    if _BREAK not in text:
        return text
    return _CUT_WORD.sub(partial(_mend, set(_WORD.findall(text.lower()))), text).replace(_BREAK, "-")


def _pieces(lines: list[Line]) -> Iterator[str]:
    # PDFium has already joined the lines around a hyphen.
    widths = [max(map(_width, line.text.split(_BREAK))) for line in lines]
    for number, (line, following) in enumerate(pairwise(lines)):
        text = line.text
        next_text = following.text
        unspaced = _UNSPACED.match(text[-1]) or _UNSPACED.match(next_text[0])
        filled = widths[number] / max(_NARROWEST, *widths[max(number - 1, 0) : number + 2])
        if text.endswith(_BREAK) or (text[-1] == "-" and text[-2:-1].isalpha() and next_text[0].islower()):
            yield text[:-1] + _BREAK
        elif not alike(line, following) or _LIST_ITEM.match(next_text):
            yield f"{text}\n"
        elif _SENTENCE_END.search(text):
            yield text + ("\n" if filled < 0.95 else "" if unspaced else " ")
        elif unspaced:
            # To join a heading to its text does less harm than to leave a word in two.
            yield text + ("\n" if filled < 0.5 else "")
        else:
            yield text + ("\n" if filled < 0.75 and not next_text[0].islower() else " ")
    yield lines[-1].text if lines else ""


def alike(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) <= 0.1 * max(one.size, other.size)


def _width(text: str) -> int:
    """A Chinese character has three bytes, and the width of two letters."""
    return (len(text) + len(text.encode())) // 2


def _mend(own_words: set[str], cut: re.Match[str]) -> str:
    """The hyphen of "electro-lyte" goes, and that of "lithium-ion" stays."""
    from wordfreq import get_frequency_dict  # Slow to load.

    head = cut[1].lower()
    tail = cut[2].lower()
    if not (head and tail) or (cut[2][0].isupper() and not cut[1].isupper()):
        return f"{cut[1]}-{cut[2]}"
    if head + tail in own_words or head + tail in get_frequency_dict("en", "large"):
        return cut[1] + cut[2]
    common = get_frequency_dict("en", "small")
    return f"{cut[1]}{'-' if head in common and tail in common else ''}{cut[2]}"
