"""Finds the title and the opening of a page in its bytes, in a fraction of the time that parsing it would take.

Markup is ASCII in nearly every encoding, so only the text that is found has to be decoded.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import unescape
from typing import NamedTuple

from w3lib.encoding import html_encoding

from focused.decoding import decode_page
from focused.parsing import content_types
from focused.parsing.page import parse_markup
from focused.records import Response

_SIZE = 1_500
"""The bytes of text in an opening."""
_SMALL_PAGE = 5_000
_LEAST_PARAGRAPH = 60
_LEAST_RUN = 40
"""The bytes between two tags that show a line to be worth a closer look."""
_LONGEST_LINE = 20_000
_LONGEST_TITLE = 1_000
_LOOK_BACK = 1_000
_NEAR = 10_000
"""The bytes after a headline that are tried first. They hold the opening of most articles."""
_MOST_OF_A_TEXT = 200_000
_ENOUGH_NEAR = 300
_LEAST_GLIMPSE = 150
"""The bytes of text from which a glimpse looks no further than near the headline, and from which it tells anything."""

# These search whole pages, where a (?i) at the start or one more alternative would triple their cost.
_SCRIPTS_STYLES_AND_COMMENTS = re.compile(
    rb"<(?:[sS](?i:(cript|tyle)(?:\s[^<>]*+)?(?<!/)>(?:[^<]++|<(?!/s\1))*+)|!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?))"
)
_HIDING = [(b"<script", b"</script"), (b"<!--", b"-->")]
_LONG_RUN = re.compile(rb">\s*+([^<]{%d,}+)((?:</\w+>\s*)?</[aA]>)?" % _LEAST_RUN)
"""The text between two tags, and the end of a link if it is a link's."""
_RUN_OUTSIDE_LINKS = re.compile(rb">\s*+([^<>]{20,}+)(?!>|(?:</\w+>\s*)?</[aA]>)")

_INLINE = rb"/?(?:a|abbr|b|big|cite|code|em|font|i|img|mark|q|rb|rp|rt|ruby|s|small|span|strong|su[bp]|tt|u|wbr)[\s/>]"
_START_OF_LINE = re.compile(rb"(?is).*<(?!%s)[^<>]*+>" % _INLINE)
_END_OF_LINE = re.compile(rb"(?i)<(?!%s)[a-z/!?]" % _INLINE)
_TAG = re.compile(rb"<[a-zA-Z/][^<>]*+>")
_LINK = re.compile(rb"<(?i:a\s(?>[^<>]*?href)[^<>]*+>(?:[^<]++|<(?!/?a[\s>]))*+)")
_MENU = rb"<(?i:(?:nav|select)[\s>](?:[^<]++|<(?!/(?:nav|select)))*+)"
_RUN_OR_NAVIGATION = re.compile(rb">\s*+([^<>]++)(?!>)|%s|%s" % (_LINK.pattern, _MENU))
_TITLE = re.compile(rb"(?i)<title(?:\s[^<>]*+)?>([^<]{0,%d}+)" % _LONGEST_TITLE)
_TEXT_IN_JSON = re.compile(rb'articleBody"\s*:')


class _Line(NamedTuple):
    """Some text, and where its markup starts and ends."""

    start: int
    end: int
    text: bytes


def opening_of(response: Response) -> tuple[str, str]:
    """Return the title of an HTML page or a plain text, and its first lines."""
    if content_types.is_text(response.body, content_types.declared_type(response.headers)):
        title, text = _of_text(decode_page(response.body, response.headers)[0])
    elif found := _of_markup(response):
        title, text = found
    else:
        page = parse_markup(decode_page(response.body, response.headers)[0], "")
        title, text = page.title, page.text
    return title[:300], text[:_SIZE].encode(errors="replace")[:_SIZE].decode(errors="ignore")


def glimpse_of(response: Response) -> tuple[str, str] | None:
    """Return a page's title and a rougher opening, at a fraction of the cost, or None if it shows too little."""
    body = response.body
    if content_types.is_text(body, content_types.declared_type(response.headers)):
        return opening_of(response)
    if _needs_the_parser(body):
        return None
    start = _headline(body) or max(body.find(b"<body"), body.find(b"</title"), 0)
    text = b"\n".join(_RUN_OUTSIDE_LINKS.findall(_shown(body[start : start + _NEAR].rpartition(b"<")[0])))
    if len(text) < _ENOUGH_NEAR:
        if _TEXT_IN_JSON.search(body):
            return None
        text = b"\n".join(_RUN_OUTSIDE_LINKS.findall(_shown(body[start:])))
    if len(text) < _LEAST_GLIMPSE:
        return None
    # A cut within a line could fall within a character.
    title, lines = _title_and_text(_title(body), text[:_SIZE] + text[_SIZE:].partition(b"\n")[0], response)
    return title, lines[:_SIZE]


def _of_text(text: str) -> tuple[str, str]:
    """Return the title and prose of a WET record, whose first line is the title and whose menus are short lines."""
    title, *texts = text[:_MOST_OF_A_TEXT].strip().encode(errors="replace").split(b"\n")
    # A text with no line breaks is all first line.
    lines = [text for text in texts if len(text) >= _LEAST_PARAGRAPH] or texts or [title]
    return title.decode(), b"\n".join(lines).decode()


def _of_markup(response: Response) -> tuple[str, str] | None:
    """Return a page's title and the first lines from its headline on, or None if that is a job for the parser."""
    body = response.body
    if _needs_the_parser(body):
        return None
    title = _title(body)
    # What comes before the headline is read last, since it is mostly menus and notices about cookies.
    headline = _headline(body)
    shown = _shown(body[headline : headline + _NEAR].rpartition(b"<")[0])
    lines = _first(_paragraphs(shown), _SIZE)
    if _bytes_in(lines) < _SIZE:
        shown = _shown(body[headline:]) + _shown(body[:headline])
        lines = _first(_paragraphs(shown), _SIZE)
    prose = _bytes_in(lines)
    if prose < _SIZE and _TEXT_IN_JSON.search(body):
        return None
    # Headings, lists and tables may be what tells, but labels of buttons look the same and must not crowd out prose.
    short = _short_lines(shown, lines, len(shown) if prose < _SIZE else lines[-1].start)
    lines += _first((line for line in short if line.text != title), max(_SIZE - prose, _SIZE // 2))
    return _title_and_text(title, b"\n".join(line.text for line in sorted(lines)), response)


def _needs_the_parser(body: bytes) -> bool:
    # A small page is soon parsed, and its links may be its content.
    # In UTF-16 and ISO-2022-JP, markup can't be told from text without decoding.
    return len(body) <= _SMALL_PAGE or b"\0" in body[:1024] or b"\x1b" in body


def _title(body: bytes) -> bytes:
    found = _TITLE.search(body)
    return _text_of(found[1]) if found else b""


def _title_and_text(title: bytes, text: bytes, response: Response) -> tuple[str, str]:
    """Decode a title and a text together, since a title is too short for its encoding to be told."""
    first, _, rest = _decoded(title + b"\n" + text, response).partition("\n")
    return unescape(first), unescape(rest)


def _headline(body: bytes) -> int:
    """Return where the first h1 starts, or 0 if there is none or it stands in a script or a comment."""
    at = max(body.find(b"<h1"), 0)
    is_hidden = any(body.rfind(start, 0, at) > body.rfind(end, 0, at) for start, end in _HIDING)
    return 0 if is_hidden else at


def _shown(markup: bytes) -> bytes:
    """Return markup without its scripts, styles and comments, and with a tag before its first text."""
    return b"<p>" + _SCRIPTS_STYLES_AND_COMMENTS.sub(b"", markup)


def _paragraphs(markup: bytes) -> Iterator[_Line]:
    """Yield each line that is long enough for prose and is not mostly links, whatever element holds it."""
    end = 0
    for run in _LONG_RUN.finditer(markup):
        middle = run.start(1)
        if run[2] or middle < end or len(run[1].rstrip()) < _LEAST_RUN:
            continue
        before = _START_OF_LINE.match(markup, max(end, middle - _LOOK_BACK), middle)
        after = _END_OF_LINE.search(markup, middle, middle + _LONGEST_LINE)
        end = after.start() if after else middle + _LONGEST_LINE
        start = before.end() if before else middle
        line = markup[start:end]
        text = _text_of(line)
        if len(text) >= _LEAST_PARAGRAPH and 3 * len(_text_of(_LINK.sub(b"", line))) >= len(text):
            yield _Line(start, end, text)


def _short_lines(markup: bytes, paragraphs: list[_Line], until: int) -> Iterator[_Line]:
    """Yield each run of text that is in no link or menu and in none of these paragraphs, up to a place."""
    starts = [0, *(paragraph.end for paragraph in paragraphs)]
    ends = [*(paragraph.start for paragraph in paragraphs), until]
    for start, end in zip(starts, ends, strict=True):
        for run in _RUN_OR_NAVIGATION.finditer(markup, start, end):
            if run[1]:
                yield _Line(*run.span(), b" ".join(run[1].split()))


def _bytes_in(lines: list[_Line]) -> int:
    return sum(len(line.text) for line in lines)


def _text_of(markup: bytes) -> bytes:
    # A > in the value of an attribute makes the rest of its tag look like text.
    return b" ".join(_TAG.sub(b"", markup).rpartition(b'">')[2].split())


def _first(lines: Iterable[_Line], size: int) -> list[_Line]:
    """Return the first lines, up to the one that fills this size."""
    taken = []
    for line in lines:
        taken.append(line)
        size -= len(line.text)
        if size <= 0:
            break
    return taken


def _decoded(text: bytes, response: Response) -> str:
    """Decode some of a page's text. Text in another encoding is next to never valid UTF-8."""
    with suppress(UnicodeDecodeError):
        return text.decode()
    declared = html_encoding(response.headers.get("content-type", "").rpartition("\n")[2], response.body)
    return decode_page(text, {"content-type": f"text/plain; charset={declared}"})[0]
