"""Takes a site's template out of a page. A template is a set of lines, each known by its key."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby

from focused.analysis.content import Block
from focused.records import Page
from focused.text import HAN, fingerprint

_SENTENCE = 80
"""Bytes. A longer line is prose."""
_LABEL = 24
_BOX = 3
"""This many template lines in a row are a box of their own, even in the middle of an article."""
_LINES = 400
_MANY_SAMPLES = 8
_TITLE_PARTS = re.compile(rf"(\s+[-–—·»]\s+|\s*[|｜]\s*|(?<=[{HAN}])\s*[_-]+\s*|[_-]+(?=[{HAN}]))")
_ONLY_A_LINK = re.compile(r"[\s\d.*>-]*\[[^\]]*\]\(\S*\)\W*")


def line_key(line: str) -> int:
    """Extractors differ in their spaces, so those don't count. The key is odd for prose."""
    bare = "".join(line.split())
    return fingerprint(bare) & ~1 | (len(bare.encode()) > _SENTENCE)


def is_prose(key: int) -> bool:
    return bool(key & 1)


def _title_key(part: str) -> int:
    return line_key(f"title {part}") & ~1


def _block_key(block: Block) -> int:
    return line_key(block.text or block.markdown)


def keys_of(page: Page, blocks: Iterable[Block] = ()) -> set[int]:
    """Of all that may be template in a page. That is at its ends, so the middle of a long one is passed over."""
    lines = [line for line in page.text.split("\n") if line.strip()]
    lines = lines[: _LINES // 2] + lines[_LINES // 2 :][-_LINES // 2 :]
    blocks = list(blocks)
    parts = _TITLE_PARTS.split(page.title)[::2]
    keys = {*map(line_key, lines), *map(_block_key, blocks[: _LINES // 2] + blocks[-_LINES // 2 :])}
    return keys | set(map(_title_key, parts if len(parts) > 1 else []))


def strip_page(page: Page, template: Container[int]) -> Page:
    """For scoring and comparing, where a lost label does no harm."""
    if not template:
        return page
    text = "\n".join(line for line in page.text.split("\n") if line_key(line) not in template)
    return replace(page, title=strip_title(page.title, template), text=text.strip())


def strip_title(title: str, template: Container[int]) -> str:
    """Without the names of the site and its section, at either end."""
    pieces = _TITLE_PARTS.split(title)
    own = [at for at in range(0, len(pieces), 2) if _title_key(pieces[at]) not in template]
    return "".join(pieces[own[0] : own[-1] + 1]) if own else title


def strip_blocks(blocks: list[Block], template: Container[int], keep_labels: bool) -> list[Block]:
    """For reading. Every recipe says "Ingredients", so the headings and labels of a page's own content stay."""
    repeats = [block.role != "code" and _block_key(block) in template for block in blocks]
    own = [at for at, block in enumerate(blocks) if not repeats[at] and not _ONLY_A_LINK.fullmatch(block.markdown)]
    prose = [at for at in own if is_prose(_block_key(blocks[at]))]
    inside = range(span[0], span[-1]) if (span := prose or own) else range(0)
    own_places = set(own)
    kept = []
    for is_template, group in groupby(range(len(blocks)), repeats.__getitem__):
        run = list(group)
        for at in run:
            block = blocks[at]
            is_label = block.role in ("heading", "item", "table") or len(block.text.encode()) <= _LABEL
            among_own = at in inside and is_label and (len(run) < _BOX or block.role == "item")
            heads_own = at + 1 in own_places and (block.role == "heading" or (is_label and not prose))
            if not is_template or (keep_labels and (among_own or heads_own)):
                kept.append(block)
    return kept


def without_shared_lines(pages: Sequence[Page]) -> list[Page]:
    """Samples that come from one site would otherwise teach its name and its footer as the topic."""
    keys = list(map(keys_of, pages))
    least = 2 if len(pages) < _MANY_SAMPLES else 4
    template = {key for key, count in Counter(chain.from_iterable(set(map(frozenset, keys)))).items() if count >= least}
    stripped = [strip_page(page, template) for page in pages]
    # Two versions of one article share nearly everything.
    return [
        bare if 2 * len(bare.text) >= len(page.text) else replace(page, title=bare.title)
        for page, bare in zip(pages, stripped, strict=True)
    ]
