"""The costly pass, which only kept pages get: all that an item says of its page."""

import re
from collections.abc import Container
from dataclasses import dataclass

from focused.analysis import template as templates
from focused.analysis.content import Block, as_text, extract_content, text_blocks
from focused.analysis.metadata import Metadata, extract_metadata
from focused.records import Page

_NEXT_TO_NOTHING = 30
"""Bytes, which is ten Chinese characters or five English words."""
_BEFORE_THE_HEADLINE = 5
"""Blocks, such as a breadcrumb or a section's name."""


@dataclass(frozen=True)
class Extracted:
    """A page's own content and metadata, without its site's template."""

    metadata: Metadata
    blocks: list[Block]
    kind: str | None
    """Unknown to the fast extractor."""

    @property
    def text(self) -> str:
        return as_text(self.blocks)

    @property
    def is_empty(self) -> bool:
        return says_nothing(self.text) and not any(block.role == "image" for block in self.blocks)


def says_nothing(text: str) -> bool:
    return len(_letters(text).encode()) < _NEXT_TO_NOTHING


def extract_item(page: Page, template: Container[int] = (), fast: bool = False) -> Extracted:
    metadata = extract_metadata(page)
    title = templates.strip_title(metadata.title, template)
    blocks, kind = (text_blocks(page.text), None) if fast else extract_content(page)
    headlines = {_letters(title), _letters(metadata.title), _letters(page.title)} - {""}
    own = [
        block
        for at, block in enumerate(blocks)
        if not ((at < _BEFORE_THE_HEADLINE or block.role == "heading") and _letters(block.text) in headlines)
    ]
    # The only line of a document is its title and its text.
    own = own if own or page.markup else blocks
    return Extracted(metadata._replace(title=title), templates.strip_blocks(own, template, kind != "thread"), kind)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text[:1_000]).casefold()
