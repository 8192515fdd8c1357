"""A PDF as a page. PDFium reads it in another process, so a file that crashes or stalls it costs only itself."""

import re
from collections import Counter
from itertools import takewhile

from focused import urls
from focused.analysis.byline import day_in
from focused.analysis.child import Child, NoAnswerError
from focused.analysis.kinds import UnreadableError
from focused.analysis.language import language_of
from focused.analysis.limits import MAX_TEXT
from focused.analysis.links import CONTEXT_CHARS
from focused.analysis.reflow import alike, body_lines, clean, reflow
from focused.analysis.typeset import Line, Typeset
from focused.records import Link, Page

MAX_PAGES = 500
MAX_SECONDS = 10.0
"""After half of this, the pages read so far have to do."""

_MAX_TITLE = 200
_TITLE_LINES = 3
_SEARCH_AHEAD = 50_000
_DEFAULT_TITLES = (
    "untitled(?: document)?|no title|title|unknown|unspecified|document|slide|(?:powerpoint )?(?:presentation|演示文稿)"
    "|无标题|未命名|标题|文档|幻灯片"
)
# A program's default, a file's name, or bytes that were never decoded.
_NO_TITLE = re.compile(
    rf"(?i)^\W*(?:{_DEFAULT_TITLES})?[\W\d]*$|^microsoft (?:office )?(?:word|powerpoint|excel) -"
    r"|\.(?:docx?|pptx?|xlsx?|pdf|rtf|txt|tex|dvi|e?ps|indd|qx[dp]|od[tp]|wps|cdr|html?)$|^[a-z]:\\|^[a-z\d]*_\w*$"
    r"|^<[\da-f]+>$|\ufffd"
)
_NO_AUTHOR = re.compile(r"(?i)\W*(?:anonymous|unknown|admin|administrator|owner|(?:\w+ )*user|[\w ]*用户)?\W*")
_DATELINE = 200

_child = Child("focused.analysis.pdfium:read", "PDFs")


def parse_pdf(body: bytes, url: str) -> Page:
    found = _read(body)
    lines = body_lines(found.pages)
    text = reflow(lines)[:MAX_TEXT]
    if not any(map(str.isalnum, text)):
        damaged = "damaged page" in found.notes
        raise UnreadableError("it is a damaged PDF" if damaged else "it is a PDF with no text, perhaps a scan")
    title, author, made = (clean(found.metadata.get(name, "")) for name in ("Title", "Author", "CreationDate"))
    title = (_first_line(lines) if _NO_TITLE.search(title) else title)[:_MAX_TITLE]
    return Page(
        url=url,
        title=title,
        text=text,
        language=language_of(f"{title}\n{text}"),
        author=None if _NO_AUTHOR.fullmatch(author) else author[:100],
        published=day_in(made.removeprefix("D:")[:8], url, text[:_DATELINE]),
        links=tuple(_links(found, url, text)) if url else (),
        notes=Counter(found.notes),
    )


def _read(body: bytes) -> Typeset:
    try:
        found: Typeset | str = _child.call(MAX_SECONDS, body, MAX_PAGES, MAX_SECONDS / 2)
    except NoAnswerError as error:
        found = "it is a PDF that " + (
            "crashed the reader or used up its memory" if error.crashed else f"took over {MAX_SECONDS:g} s to read"
        )
    if isinstance(found, str):
        raise UnreadableError(found)
    return found


def _first_line(lines: list[Line]) -> str:
    """With the next one or two, if they are in the same large type."""
    heading = list(takewhile(lambda line: alike(line, lines[0]), lines[: _TITLE_LINES + 1]))
    stands_out = len(heading) <= _TITLE_LINES and len(heading) < len(lines) and lines[len(heading)].size < lines[0].size
    return clean(reflow(heading if stands_out else lines[:1]))


def _links(found: Typeset, url: str, text: str) -> list[Link]:
    flat = text.replace("\n", " ")
    links = []
    cursor = 0
    for href, words, page in found.links:
        href = href.strip()
        if not (target := urls.fetchable(f"http://{href}" if href.startswith("www.") else href, url)):
            continue
        anchor = clean(words)
        context = ""
        if anchor and (start := flat.find(anchor, cursor, cursor + _SEARCH_AHEAD)) >= 0:
            cursor = start + len(anchor)
            context = f"{flat[max(start - CONTEXT_CHARS, 0) : start]} {flat[cursor : cursor + CONTEXT_CHARS]}"
        links.append(Link(target, anchor, context, "pdf", page))
    return links
