"""Writes a line as plain text and as Markdown, with links, images, emphasis, code, deletions and formulas."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from focused import urls
from focused.extract.content import formulas, images, markdown
from focused.extract.content.outline import Attributes, Run, visible
from focused.parsing.limits import MAX_LINKS
from focused.parsing.superscripts import script_text

_SCRIPTS = ("sup", "sub")
_EMPHASIS = {"strong": "**", "em": "*"}
_SPACES = re.compile(r"\s+")


@dataclass(slots=True)
class _Span:
    text: str
    url: str
    mark: str
    """As in a run, or "image", and then the text is Markdown."""


class InlineWriter:
    """Writes the lines of one page, against whose base their links are resolved."""

    def __init__(self, base: str, encoding: str) -> None:
        self._base = base
        self._encoding = encoding
        self._last_image = ""
        self._addresses_left = MAX_LINKS

    def write(self, runs: list[Run], in_table: bool = False, captions: Collection[str] = ()) -> tuple[str, str]:
        """Return a line as text and as Markdown. Both are empty for a line that is only decoration.

        An image's `alt` is left out if it is one of the `captions`.
        """
        text = "".join([run.text for run in runs])
        if "\\" in text or text.count("$") > 1:
            runs = list(_with_formulas(runs))
        if not any(run.style.href or _mark_of(run) for run in runs):
            text = " ".join(visible(text).split())
            return text, markdown.escape_start(markdown.escape(text))
        spans = self._spans(runs, captions)
        text = " ".join("".join(span.text for span in spans if span.mark not in ("image", "del")).split())
        _set_deletions_apart(spans)
        parts: list[str] = []
        for url, group in groupby(_without_unsafe_marks(spans, in_table), lambda span: span.url):
            inner = _join([_marked(span, bool(url)) for span in group])
            parts.append(_around(inner, markdown.link(inner.strip(), url)) if url else inner)
        return text, markdown.escape_start(_join(parts).strip())

    def _spans(self, runs: list[Run], captions: Collection[str]) -> list[_Span]:
        spans: list[_Span] = []
        for (href, mark), group in groupby(runs, lambda run: (run.style.href, _mark_of(run))):
            self._addresses_left -= bool(href)
            url = link_target(href, self._base, self._encoding) if href and self._addresses_left > 0 else ""
            if mark == "image":
                written = (self._image(run.image, captions) for run in group if run.image)
                spans += [_Span(image, url, mark) for image in written if image]
                continue
            if mark == "math":
                spans.append(_Span(visible(" ".join(run.text for run in group)), "", mark))
                continue
            text = _SPACES.sub(" ", visible("".join(run.text for run in group)))
            if not spans or spans[-1].text.endswith(" "):
                text = text.lstrip()
            if mark in _SCRIPTS:
                text = _around(text, _script(text.strip(), mark, bool(href)))
            if text:
                spans.append(_Span(text, url, "" if mark in _SCRIPTS or text.isspace() else mark))
        return spans

    def _image(self, attributes: Attributes, captions: Collection[str]) -> str:
        self._addresses_left -= 1
        if self._addresses_left <= 0:
            return ""
        files = (urls.fetchable(href, self._base, self._encoding) for href in images.sources(attributes.get) if href)
        url = next(filter(None, files), None)
        # A lazy image is often given again, for browsers without scripts.
        if not url or url in (self._base, self._last_image):
            return ""
        if images.is_tiny_or_hidden(attributes.get) or images.is_named_as_decoration(attributes.get, url):
            return ""
        self._last_image = url
        alt = " ".join(visible(attributes.get("alt") or "").split())[:500]
        return "!" + markdown.link("" if alt in captions else markdown.escape_label(alt), url)


def link_target(href: str, base: str, encoding: str = "utf-8") -> str:
    """Return the address that a link gets in Markdown, with its fragment, or "" if it is to stay plain text."""
    href = href.strip()
    if href[:7].lower() == "mailto:":
        return href[: urls.MAX_URL_LENGTH]
    address, _, fragment = href.partition("#")
    # A link to a section of a route stays within that route.
    is_section = not (address or urls.has_route(href))
    url = urls.fetchable(base if is_section else address, base, encoding) if address or fragment else None
    return f"{url}#{fragment[:200]}" if url and fragment else url or ""


def _mark_of(run: Run) -> str:
    return run.style.mark if run.image is None else "image"


def _with_formulas(runs: list[Run]) -> Iterator[Run]:
    """Yield the runs, with each formula that is written out in their text as a run of its own."""
    for run in runs:
        if run.image is not None or run.style.mark in ("code", "math", "del"):
            yield run
            continue
        for text, is_formula in formulas.split_formulas(run.text):
            if text:
                yield Run(text, run.style._replace(mark="math") if is_formula else run.style)


def _set_deletions_apart(spans: list[_Span]) -> None:
    """Put spaces around deleted text, which would otherwise run into what replaces it."""
    for before, after in pairwise(spans):
        if before.text.endswith(" ") or after.text.startswith(" "):
            continue
        if after.mark == "del":
            after.text = f" {after.text}"
        elif before.mark == "del" and after.text[0] not in ".,;:!?)":
            before.text += " "


def _script(text: str, mark: str, is_link: bool) -> str:
    if is_link and text.isdecimal():
        return f"[{text}]"  # A footnote, which must not read as a power.
    return script_text(text, mark)


def _without_unsafe_marks(spans: list[_Span], in_table: bool) -> list[_Span]:
    """Drop the marks that a renderer would show literally, and join the spans that then have one style."""
    for at, span in enumerate(spans):
        if span.mark in _EMPHASIS:
            before = spans[at - 1] if at else None
            after = spans[at + 1] if at + 1 < len(spans) else None
            written = _escaped(span.text, bool(span.url))
            if not (_may_flank(written, 0, before, span.url) and _may_flank(written, -1, after, span.url)):
                span.mark = ""
        elif span.mark == "code" and in_table and "|" in span.text:
            span.mark = ""
        elif span.mark == "math" and in_table:
            span.text = span.text.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    styles = groupby(spans, lambda span: (span.url, span.mark))
    return [_Span("".join(span.text for span in group), *style) for style, group in styles]


def _may_flank(written: str, edge: int, neighbour: _Span | None, url: str) -> bool:
    """Return whether asterisks at this edge, 0 or -1, are read as emphasis."""
    if neighbour is None or written[edge] == " " or neighbour.text[-1 - edge] == " ":
        return neighbour is None or neighbour.url == url or not url or written.strip()[edge].isalnum()
    return written[edge].isalnum() and neighbour.mark not in _EMPHASIS


def _escaped(text: str, in_link: bool) -> str:
    return markdown.escape_label(text) if in_link else markdown.escape(text)


def _marked(span: _Span, in_link: bool) -> str:
    if span.mark in ("image", "math"):
        return span.text
    if span.mark == "code":
        return _around(span.text, markdown.code_span(span.text.strip()))
    stars = "~~" if span.mark == "del" else _EMPHASIS.get(span.mark, "")
    return _around(span.text, stars + _escaped(span.text.strip(), in_link) + stars)


def _around(text: str, inner: str) -> str:
    """Return `inner` with the spaces that `text` has at its ends."""
    if not text.strip():
        return text
    return " " * text.startswith(" ") + inner + " " * text.endswith(" ")


def _join(parts: list[str]) -> str:
    """Join pieces of Markdown so that neighbours form no other markup, such as an image out of a link."""
    joined: list[str] = []
    for part in filter(None, parts):
        if joined and joined[-1][-1] == part[0] == "`":
            joined.append(" ")
        elif joined and joined[-1][-1] == "!" and part[0] == "[":
            joined[-1] = joined[-1][:-1] + "\\!"
        joined.append(part)
    return "".join(joined)
