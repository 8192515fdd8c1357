"""Finds who wrote a page, and where a reprint comes from."""

import re
from collections.abc import Iterator
from functools import cache

from focused.extract.metadata.headline import letters
from focused.extract.metadata.regions import Regions
from focused.languages.wording import pattern_for
from focused.parsing.declared import Declared
from focused.parsing.names import MAX_NAMES, by_pattern, names_in
from focused.parsing.nodes import text_of
from focused.records import ParsedPage
from focused.text import HAN

# Finding the lines beside the headline is costly, and most pages hold none of these.
_LABELS = ("源", "者", "文", "Source:", "Source<", "Quelle:", "riginally ")
_END = 600
_END_LINES = 6
_MAX_BYLINE = 200
_AUTHOR_ELEMENTS = (
    '[itemprop~="author"] [itemprop~="name"], [rel~="author"], .author .fn, [class*="author" i][class*="name" i]',
    '[itemprop~="author"], a[href*="/author/"], a[href*="/autor/"], .author, .autor',
)
_BYLINE_ELEMENTS = '[class*="author" i], [class*="autor" i], [class*="byline" i], [id*="author" i]'
_PROSE = re.compile(r"(?:(?<!\S)[a-zß-ÿ]{2,}[\s,]+){3}|(?i:photo|foto|image|bild|powered|sponsored|hosted)")
_DOMAIN = re.compile(r"[\w-]+\.(?:com|org|net|[a-z]{2})")
_EDITOR = re.compile(r"(?:责任编辑|责编|编辑[:：])((?:[\s:：]|&nbsp;|<[^<>]{0,80}>){0,8}[^<）)\]】]{0,8})")
# These two spare most lines the costly patterns.
_NAMES_A_WRITER = re.compile(r"[作记記]者|撰|文\s*[:：/／|｜丨]")
_NAMES_A_SOURCE = re.compile(r"源|出处|[转来]自|转载|原载|首发|ource|SOURCE|Quelle|ublished|appeared|posted|eprinted")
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
    r"(?i:(?:^\(?|[\t|]\s*)(?:source|quelle)\s*:"
    r"|(?:^\W*|\bthis (?:article|story|post|piece|essay|interview|report) (?:was |is |has been )?)"
    r"(?:(?:originally|first) (?:published|appeared|posted)|reprinted|republished)"
    r"(?: with permission)? (?:in|on|at|by|from))"
    r"\s*((?:the\s)?[A-Z](?:[\w&'’-]|\.(?=\w))*(?: (?:of |the )*[A-Z][\w&'’-]*){0,5})(?![\w]| \d)"
)


def find_author(
    declared: Declared, regions: Regions, page: ParsedPage, source: str | None, site: str | None
) -> str | None:
    """Return a page's author, or None. The site itself is the author only if nobody else is named."""
    fallback = None
    for author in filter(None, _authors(declared, regions, page)):
        if author == source or _is_editor(author, page):
            continue
        if not _is_site(author, site):
            return author
        fallback = fallback or author
    return fallback


def find_source(declared: Declared, regions: Regions, page: ParsedPage) -> str | None:
    stated = (f"来源：{value}" for value in declared.meta("source", "contentsource", "mediaid"))
    for text in (*_credits(regions, page, _NAMES_A_SOURCE), *stated):
        if match := _SOURCE.search(text) or _SOURCE_IN_ENGLISH.search(text):
            return match[1].rstrip(". ")
    return None


def _credits(regions: Regions, page: ParsedPage, cue: re.Pattern[str]) -> list[str]:
    """Return the lines with a cue, of those beside the headline and at both ends of the text."""
    has_cue = any(label in page.markup for label in _LABELS)
    near = [
        line.text for line in (regions.near if has_cue else ()) if cue.search(line.text) and regions.is_own(line.node)
    ]
    ends = page.text[:_END].splitlines()[:_END_LINES] + page.text[-_END:].splitlines()[-2 * _END_LINES :]
    return near + [line.strip() for line in ends if cue.search(line)]


def _authors(declared: Declared, regions: Regions, page: ParsedPage) -> Iterator[str | None]:
    # Chinese sites often put the editor or the source in the author's meta tag, so their bylines come first.
    for text in _credits(regions, page, _NAMES_A_WRITER):
        if match := _WRITER.search(text) or _REPORTER.search(text):
            yield names_in(match[1] or match[2])
    yield from declared.authors()
    for selector in _AUTHOR_ELEMENTS:
        yield from _marked(regions, selector)
    for line in regions.near:
        match = _byline(page.language).search(line.text) if len(line.text) < _MAX_BYLINE else None
        names = (match[1] or match[2]) if match else ""
        if _starts_a_name(names[:1], page.language) and not _PROSE.search(line.text) and regions.is_own(line.node):
            yield names_in(names)
    yield from _marked(regions, _BYLINE_ELEMENTS)


@cache
def _byline(language: str) -> re.Pattern[str]:
    """Return the pattern of a byline in a language. The names follow a label in group 1, or precede one in 2."""
    after = pattern_for(lambda row: row.after_author)
    return re.compile(
        rf"(?:^|[\t|·•,–-]\s*|\d\s+){by_pattern(language)}\s*([^\t]+(?:\t(?:,|and|und|&)\t[^\t]+)*)"
        rf"|(?:^|[\t|·•=\]]\s*)(\w{{2,4}})\s{after}(?!\w)"
    )


def _starts_a_name(letter: str, language: str) -> bool:
    """Return whether a letter is a capital, or of a script that has none. Chinese bylines have stricter patterns."""
    return letter.isupper() or (letter.isalpha() and not letter.islower() and language != "zh")


def _marked(regions: Regions, selector: str) -> Iterator[str | None]:
    for node in regions.select(selector):
        if regions.is_own(node) and not regions.in_table(node):
            shown = node.query_selector("a, h2, h3, h4, h5, h6, strong, b")
            name = node.getattr("content") or text_of(node, 2 * MAX_NAMES)
            inner = node.query_selector(_BYLINE_ELEMENTS)
            yield (None if inner else names_in(name)) or (shown and names_in(text_of(shown, 2 * MAX_NAMES)))


def _is_site(author: str, site: str | None) -> bool:
    return bool(site and letters(author) in letters(site)) or bool(_DOMAIN.fullmatch(author))


def _is_editor(author: str, page: ParsedPage) -> bool:
    if author.isascii():
        return False
    return any(author in credit for credit in _EDITOR.findall(page.markup)[:_END_LINES])
