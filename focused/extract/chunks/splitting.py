"""Splits an item into chunks of at most a given number of characters, at the largest breaks that will do."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple
from urllib.parse import quote

import regex  # type: ignore[import-untyped, unused-ignore]
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from focused.extract.chunks.plain_text import Shown, plain_text
from focused.extract.chunks.sections import sections_of
from focused.extract.content.blocks import as_markdown, text_blocks
from focused.records import Anchor

# An indent is that of a list item whose start is in an earlier section.
_BLOCKS = MarkdownIt("js-default").disable(["inline", "code"])
_CONTAINERS = ("bullet_list", "ordered_list", "list_item", "blockquote")
_VISIBLE = re.compile("[^\\s\x00-\x1f\x7f-\x9f\u202d\u202e\ufffe\uffff]")
# Each matches the ends of smaller parts than the one before: lines, sentences, clauses, words, characters as a reader
# sees them, and code points.
_BREAKS = [
    regex.compile(pattern)
    for pattern in (
        r"\n+",
        r"""\p{Sentence_Terminal}["'”’“»)]* +|[。！？]+[”’」』）]*(?!\p{M})""",
        r"[,;:\u060c\u061b] +|[，；：、](?!\p{M})",
        r" +(?!\p{M})",
        r"\\?\X",
        r"(?s).",
    )
]


class Chunking(NamedTuple):
    """How to split. `size` and `overlap` count the characters of a chunk's text, which is Markdown unless `plain`."""

    size: int
    overlap: int = 0
    plain: bool = False


class Chunk(NamedTuple):
    """A piece of an item, and the headings that it stands under, from the outermost."""

    headings: list[str]
    text: str
    start: int
    end: int
    fragment: str
    part: str

    def url(self, item_url: str) -> str:
        """Return the address of the chunk's page, with the fragment of its nearest heading."""
        fragment = quote(self.fragment, safe="/?:@!$&'()*+,;=", errors="replace")
        return (self.part or item_url) + (f"#{fragment}" if fragment else "")


def split_item(markdown: str, text: str, anchors: Sequence[Anchor], chunking: Chunking) -> Iterator[Chunk]:
    """Yield an item's chunks. Their offsets are in its Markdown or, if it has none, in its text."""
    if markdown:
        yield from split_markdown(markdown, chunking, anchors)
        return
    markdown = as_markdown(text_blocks(text))
    plain = plain_text(markdown)
    # Escaping changes only the white space and the markup, so the other characters pair up.
    offsets = [match.start() for match in _VISIBLE.finditer(text)]
    in_plain = [match.start() for match in _VISIBLE.finditer(plain.text)]
    for chunk in split_markdown(markdown, chunking):
        first, last = (bisect_left(in_plain, plain.offset(offset)) for offset in (chunk.start, chunk.end))
        own = offsets[first:last] or offsets[-1:]
        yield chunk._replace(start=own[0], end=own[-1] + 1)


def split_markdown(markdown: str, chunking: Chunking, anchors: Sequence[Anchor] = ()) -> Iterator[Chunk]:
    markdown = markdown.replace("\r\n", " \n").replace("\r", "\n")
    splitter = _Splitter(markdown, chunking)
    sections = sections_of(markdown, anchors)
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        heading = splitter.whole(section.start, section.body) or list(splitter.pieces(section.start, section.body))
        fits = splitter.whole(section.start, section.end)
        body = splitter.whole(section.body, section.end) if fits else list(splitter.pieces(section.body, section.end))
        packed = splitter.pack(heading + body)
        # A heading with no text beside it is no use as a chunk, if the chunks after it name it.
        alone = splitter.pack(heading)
        named_later = body or (following and following.path[:-1] == section.path)
        is_named_in_full = bool(section.path) and not section.path[-1].words.endswith("…")
        if named_later and is_named_in_full and packed[: len(alone)] == alone:
            packed = packed[len(alone) :]
        headings = [above.words for above in section.path]
        for text, start, end in packed:
            yield Chunk(headings, text, start, end, section.fragment, section.part)


class _Piece(NamedTuple):
    """A span of the shown text. A part of a table or of code may have a header or fences put around it."""

    start: int
    end: int
    is_prose: bool = True
    head: str = ""
    foot: str = ""


class _Splitter:
    """Splits one document. Its Markdown says where the blocks are, and the text that is shown says how long."""

    def __init__(self, markdown: str, chunking: Chunking) -> None:
        self._markdown = markdown
        self._size, self._overlap, self._plain = chunking
        self._shown = plain_text(markdown) if chunking.plain else Shown(markdown)
        self._text = self._shown.text

    def whole(self, start: int, end: int) -> list[_Piece]:
        """Return a span of the Markdown as one piece if it fits in a chunk, which saves parsing it."""
        piece = _Piece(self._shown.offset(start), self._shown.offset(end))
        return [piece] if 0 < self._length(piece) <= self._size else []

    def pieces(self, start: int, end: int) -> Iterator[_Piece]:
        """Split a span of the Markdown into pieces that each fit in a chunk."""
        if not self._text[self._shown.offset(start) : self._shown.offset(end)].strip():
            return
        source = self._markdown[start:end]
        starts = [start, *(start + match.end() for match in re.finditer("\n", source)), end]
        lines = list(map(self._shown.offset, starts))
        yield from self._children(SyntaxTreeNode(_BLOCKS.parse(source)), lines, 0, len(lines) - 1)

    def _children(self, parent: SyntaxTreeNode, lines: list[int], start: int, end: int) -> Iterator[_Piece]:
        """Split each child of a node. Lines between two children go to the first, so that none is lost."""
        starts = [child.map[0] for child in parent.children[1:] if child.map]
        for node, first, last in zip(parent.children, [start, *starts], [*starts, end], strict=False):
            is_prose = node.type not in ("table", "fence")
            piece = _Piece(lines[first], lines[last], is_prose)
            room = self._size - self._overlap if is_prose else self._size
            if node.type in _CONTAINERS and node.children and (self._overlap or self._length(piece) > room):
                yield from self._children(node, lines, first, last)
            elif self._length(piece) <= room:
                yield piece
            else:
                yield from self._framed(node, lines) or self._split(piece, room)

    def _framed(self, node: SyntaxTreeNode, lines: list[int]) -> list[_Piece]:
        """Split a table into parts that each have its header, or code into parts that each have its fences."""
        if node.type not in ("table", "fence") or not node.map:
            return []
        first, last = node.map
        closing = self._text[lines[last - 1] : lines[last]].rstrip()
        if node.type == "table":
            body = lines[first + 2 : last + 1]
            foot = ""
        elif closing.endswith(node.markup) and not self._plain:
            body = lines[first + 1 : last]
            foot = f"\n{closing}"
        else:
            return []
        if len(body) < 2:
            return []
        head = self._text[lines[first] : body[0]]
        room = self._size - len(head) - len(foot)
        # A row that fits in a chunk is better whole than under its header.
        if room < self._size // 4 or any(room < self._length(_Piece(*row)) <= self._size for row in pairwise(body)):
            return []
        groups = self._groups(self._split(_Piece(body[0], body[-1], False), room), room)
        return [_Piece(group[0].start, group[-1].end, False, head, foot) for group in groups]

    def _split(self, piece: _Piece, size: int, breaks: Sequence[regex.Pattern[str]] = _BREAKS) -> Iterator[_Piece]:
        if self._length(piece) <= size:
            yield piece
            return
        ends = [match.end() for match in breaks[0].finditer(self._text, piece.start, piece.end)]
        for start, end in pairwise([piece.start, *ends, piece.end]):
            if start < end:
                yield from self._split(_Piece(start, end, piece.is_prose), size, breaks[1:])

    def pack(self, pieces: list[_Piece]) -> list[tuple[str, int, int]]:
        """Join neighbouring pieces for as long as they fit, and return each chunk's text and offsets."""
        chunks = []
        for group in self._groups(pieces, self._size, self._overlap):
            span = self._text[group[0].start : group[-1].end].rstrip()
            if span:
                start = group[0].start + len(span) - len(span.lstrip("\n"))
                end = group[0].start + len(span)
                text = "".join(map(self._written, group)).rstrip().lstrip("\n")
                chunks.append((text, *self._shown.source_span(start, end)))
        return chunks

    def _groups(self, pieces: Iterable[_Piece], size: int, overlap: int = 0) -> list[list[_Piece]]:
        groups: list[list[_Piece]] = []
        used = 0
        for piece in pieces:
            length = self._length(piece)
            if not groups or (length and used + length > size):
                groups.append(self._tail(groups[-1], min(overlap, size - length)) if groups and not piece.head else [])
                used = sum(len(self._written(repeated)) for repeated in groups[-1])
            groups[-1].append(piece)
            used += len(self._written(piece))
        return groups

    def _tail(self, group: list[_Piece], room: int) -> list[_Piece]:
        """Return the end of a chunk that the next one repeats: whole sentences where they fit, and no part of code."""
        if room <= 0:
            return []
        prose = takewhile(lambda piece: piece.is_prose, reversed(group))
        smaller = (part for piece in prose for part in reversed(list(self._split(piece, room))))
        return list(takewhile(lambda part: group[-1].end - part.start <= room, smaller))[::-1]

    def _written(self, piece: _Piece) -> str:
        text = self._text[piece.start : piece.end]
        return piece.head + text.rstrip().lstrip("\n") + piece.foot + "\n\n" if piece.head else text

    def _length(self, piece: _Piece) -> int:
        return len(self._written(piece).rstrip())
