"""Who wrote a page, and where a reprint comes from."""

import re
from collections.abc import Iterator

from focused.analysis.declared import Declared
from focused.analysis.headline import letters
from focused.analysis.names import BY, names_in
from focused.analysis.regions import Line, Regions
from focused.text import HAN

_AUTHOR_ELEMENTS = (
    '[itemprop~="author"] [itemprop~="name"], [rel~="author"], .author .fn, [class*="author" i][class*="name" i]',
    '[itemprop~="author"], a[href*="/author/"], a[href*="/autor/"], .author, .autor',
    '[class*="author" i], [class*="autor" i], [class*="byline" i], [id*="author" i]',
)
_BY = re.compile(rf"(?:^|[\t|·•,–-]\s*|\d\s+)(?i:{BY})\s*([^\t]+(?:\t(?:,|and|und|&)\t[^\t]+)*)")
_NOT_IN_A_NAME = r"(?!记者|通讯员|实习|编辑|责任|责编|摄|报道|来源|发自|时间|发布|[图文][\s/／]|\S{1,4}[:：])"
_CHINESE_NAME = rf"{_NOT_IN_A_NAME}(?:[{HAN}]\s[{HAN}]|[{HAN}·]{{2,4}}?)(?=报道|[^{HAN}]|$)"
_CHINESE_NAMES = rf"({_CHINESE_NAME}(?:[\s、]+{_CHINESE_NAME}){{0,5}})"
_WRITER = re.compile(
    rf"(?:^|[\s（(【|｜\d]|本文|原文)(?:作者|撰文|撰稿|文)\s*[:：/／|｜丨]\s*(?:\S{{0,10}}记者\s*)?"
    rf"(?:{_CHINESE_NAMES}|{_NOT_IN_A_NAME}([^\s，。；|｜)）】]{{2,20}}))"
)
_REPORTER = re.compile(
    rf"(?:[（(【][^（(【）)，。]{{0,12}}(?<!摄影)[记記]者[\s:：/]*{_CHINESE_NAMES}(?![\s/]*摄)(?=[^，。]{{0,20}}[）)】])"
    rf"|^[^，。图摄]{{0,30}}[记記]者[\s:：/]+{_CHINESE_NAMES}(?![\s/]*摄)(?=[^，。]{{0,30}}$))"
)
_SOURCE = re.compile(
    r"(?:(?:^|[\s（(【\[|｜\d。]|本文|文章|稿件|信息|新闻|内容)(?:[来來]源于?|稿源|出处|转载自|转自)\s*[:：|｜丨]"
    r"|本文(?:来源于|来自|转载自|转自|原载于?|首发于))\s*(?:[来來]源[:：])?(?!\S{1,4}[:：])"
    r"([A-Za-z][A-Za-z .]{1,40}(?=$|[\t)）])|[^\s，。；,;|｜()（）【】\]]{2,30})"
)
_SOURCE_IN_ENGLISH = re.compile(
    r"(?:(?:^\(?|[\t|]\s*)(?i:source|quelle)\s*:|(?i:(?:originally|first) (?:published|appeared|posted)|reprinted"
    r"|republished)(?: with permission)? (?:in|on|at|by|from))\s*((?:the\s)?[A-Z][\w.&'’-]*(?: (?:of |the )*[A-Z][\w.&'’-]*){0,5})"
)


def find_author(
    declared: Declared, regions: Regions, near: list[Line], ends: list[str], site: str | None
) -> str | None:
    """`ends` has the first and last lines of the text. The site itself is the author only if nobody else is named."""
    fallback = None
    for author in _authors(declared, regions, near, ends):
        if author and letters(author) != letters(site or ""):
            return author
        fallback = fallback or author
    return fallback


def _authors(declared: Declared, regions: Regions, near: list[Line], ends: list[str]) -> Iterator[str | None]:
    # Chinese sites often put the editor or the source in the author's meta tag.
    for text in (*(line.text for line in near), *ends):
        if match := _WRITER.search(text) or _REPORTER.search(text):
            yield " ".join((match[1] or match[2]).split())
    yield from declared.authors()
    for selector in _AUTHOR_ELEMENTS[:2]:
        yield from _marked(regions, selector)
    for line in near:
        if (match := _BY.search(line.text)) and match[1][0].isupper() and regions.is_own(line.node):
            yield names_in(match[1])
    yield from _marked(regions, _AUTHOR_ELEMENTS[2])


def _marked(regions: Regions, selector: str) -> Iterator[str | None]:
    for node in regions.own(selector):
        if not node.query_selector(_AUTHOR_ELEMENTS[2]):
            yield names_in(node.getattr("content") or node.text)


def find_source(declared: Declared, near: list[Line], ends: list[str]) -> str | None:
    stated = (f"来源：{value}" for value in declared.meta("source", "contentsource", "mediaid"))
    for text in (*(line.text for line in near), *ends, *stated):
        if match := _SOURCE.search(text) or _SOURCE_IN_ENGLISH.search(text):
            return match[1].rstrip(". ")
    return None
