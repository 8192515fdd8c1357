"""Turns an item's Markdown into a tree for the reading view, whose page may not parse any string as markup."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from focused.errors import FocusedError
from focused.search.query_parser import parse
from focused.search.snippets import Marker

# This preset has tables, and reads raw HTML as text.
_PARSER = MarkdownIt("js-default")
_DEEPEST = 40
_INLINE = ("a", "code", "em", "s", "strong")
_MOST_MARKS = 5_000


def as_read(page: dict[str, Any], query: str) -> dict[str, Any]:
    """Return a page with a `tree` of its Markdown, in which the query's words are marked.

    A page with no Markdown gets a paragraph for each line of its text.
    """
    try:
        marker = Marker(parse(query).wanted, page.get("language", ""))
    except FocusedError:
        marker = Marker([])
    lines = page["text"].split("\n") if query else []
    tree = markdown_tree(page["markdown"]) or [{"tag": "p", "children": [line]} for line in lines if line.strip()]
    marked = _marked(tree, page["title"], marker) if query else tree
    return page | {"tree": marked, "title_marks": marker.marks(page["title"])}


def _marked(tree: list[Any], title: str, marker: Marker) -> list[Any]:
    """Return a tree with its matches marked. The best one is flagged as `best`, unless that is in the title.

    The matches are found in the whole text, so one may run through bold or linked words. It gets a mark in each.
    """
    text = f"{title}\n{''.join(_strings(tree))}"
    best = marker.best_match(text)
    spans = deque(marker.marks(text, _MOST_MARKS))
    position = len(title) + 1

    def mark_string(string: str) -> Iterator[Any]:
        done = 0
        while spans and spans[0][0] < position + len(string):
            start, end = (edge - position for edge in spans[0])
            if part := string[max(start, 0) : max(end, 0)]:
                yield string[done : max(start, 0)]
                yield {"tag": "mark", "children": [part]} | ({"best": True} if position + start == best else {})
                done = end
            if end > len(string):
                break
            spans.popleft()
        yield string[done:]

    def mark_nodes(nodes: list[Any]) -> Iterator[Any]:
        nonlocal position
        for node in nodes:
            if isinstance(node, str):
                yield from mark_string(node)
                position += len(node)
                continue
            position += len(_edge(node))
            yield node if node["tag"] == "img" else node | {"children": list(mark_nodes(node["children"]))}
            position += len(_edge(node))

    return list(mark_nodes(tree))


def _strings(nodes: list[Any]) -> Iterator[str]:
    """Yield the text of some nodes, without that of images."""
    for node in nodes:
        if isinstance(node, str):
            yield node
        else:
            yield from (_edge(node), *_strings([] if node["tag"] == "img" else node["children"]), _edge(node))


def _edge(node: dict[str, Any]) -> str:
    """Return what parts a node's text from the text on either side."""
    return "" if node["tag"] in _INLINE else "\n"


def markdown_tree(markdown: str) -> list[Any]:
    """Parse Markdown into nodes: strings, or objects with a `tag`, `children`, and any `href`, `src` or `start`."""
    root: list[Any] = []
    open_nodes = [root]
    for block in _PARSER.parse(markdown):
        for token in (block.children or []) if block.type == "inline" else [block]:
            if token.nesting < 0:
                open_nodes.pop()
            elif token.nesting > 0 and (token.hidden or len(open_nodes) > _DEEPEST):
                open_nodes.append(open_nodes[-1])
            elif token.nesting > 0:
                open_nodes[-1].append(node := _node(token.tag, token, []))
                open_nodes.append(node["children"])
            else:
                open_nodes[-1].append(_leaf(token))
    return root


def _leaf(token: Token) -> Any:
    if token.type == "softbreak":
        return "\n"
    if token.type == "image":
        return _node("img", token, ["".join(part.content for part in token.children or [])])
    if token.block and token.tag == "code":
        return _node("pre", token, [token.content])
    return _node(token.tag, token, [token.content]) if token.tag else token.content


def _node(tag: str, token: Token, children: list[Any]) -> dict[str, Any]:
    attributes = {name: value for name, value in token.attrs.items() if name in ("href", "src", "start")}
    return {"tag": tag, "children": children} | attributes
