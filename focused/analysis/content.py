"""A kept page's main content."""

from typing import Literal, NamedTuple

from focused.records import Page


class Block(NamedTuple):
    """One paragraph, heading, list item, table, piece of code or image."""

    text: str
    markdown: str
    role: Literal["paragraph", "heading", "item", "table", "code", "image"]


class Content(NamedTuple):
    """A page's own blocks, and its kind."""

    blocks: list[Block]
    kind: Literal["article", "list", "thread", "gallery", "other"]


def extract_content(page: Page) -> Content:
    return Content(text_blocks(page.text), "article")


def as_text(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks)


def as_markdown(blocks: list[Block]) -> str:
    return "\n\n".join(block.markdown for block in blocks)


def text_blocks(text: str) -> list[Block]:
    return [Block(line, line, "paragraph") for line in text.split("\n") if line.strip()]
