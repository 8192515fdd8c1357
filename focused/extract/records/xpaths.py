"""Makes XPaths that find an element again on a site's other pages."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

_NAMING = ("itemprop", "property", "name", "data-testid", "data-test", "rel", "id")
_STABLE = re.compile(r"(?!.*\d{3})[\w:. -]{1,60}")
XML_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def has_class(word: str) -> str:
    return f'[contains(concat(" ", normalize-space(@class), " "), " {word} ")]'


def classes_of(element: Any) -> list[str]:
    """Return an element's first few classes, less any that look generated."""
    return list(filter(_STABLE.fullmatch, element.get("class", "").split()[:4]))


def label_step(element: Any) -> str | None:
    """Return the step that names an element by its text, if that is short enough for a label and has no digit."""
    text = element.xpath("normalize-space()")
    return f'{tag_of(element)}[normalize-space()="{text}"]' if re.fullmatch(r'[^\d"\x00-\x1f]{2,30}', text) else None


def place_step(element: Any) -> str:
    return f"{tag_of(element)}[{element.xpath(f'count(preceding-sibling::{tag_of(element)})') + 1:.0f}]"


def named_steps(element: Any) -> Iterator[tuple[str, float]]:
    """Yield the XPath steps that name an element by what it is for."""
    tag = tag_of(element)
    for name in _NAMING:
        if _STABLE.fullmatch(value := element.get(name, "")):
            yield f'{tag}[@{name}="{value}"]', 0.9 if name == "id" else 1.0
    classes = element.get("class", "")
    for word in classes_of(element):
        yield tag + has_class(word), 0.7
    if _STABLE.fullmatch(classes):
        yield f'{tag}[@class="{classes}"]', 0.71
    if tag in ("h1", "time", "ins", "address"):
        yield tag, 0.8


def tag_of(element: Any) -> str:
    return element.tag if XML_NAME.fullmatch(element.tag) else "*"


def paths_to(element: Any) -> Iterator[tuple[str, float]]:
    """Yield XPaths for an element: by its own marks, by the label before it, and from a marked ancestor.

    Each comes with how likely its kind is to hold on other pages.
    """
    own = list(named_steps(element))
    yield from ((f"//{step}", prior) for step, prior in own)
    below = ""
    for depth, node in enumerate(islice([element, *element.iterancestors()], 6)):
        for label in islice(node.itersiblings("*", preceding=True), 1 if depth < 3 else 0):
            if named := label_step(label):
                # Short cells are labels, while a paragraph before the value may be anything.
                is_label = label.tag in ("th", "td", "dt", "label") or named.endswith((':"]', '："]'))
                yield f"//{named}/following-sibling::*[1]{below}", 1.0 if is_label else 0.3
        for step, prior in islice(named_steps(node), 3 if depth else 0):
            yield f"//{step}{below}", 0.6 * prior - 0.05 * depth
            for inner, inner_prior in own[:2]:
                # libxml2 takes quadratic time over //a//b.
                yield f"//{inner}[ancestor::{step}]", 0.9 * inner_prior - 0.03 * depth
        below = f"/{place_step(node)}{below}"
    # Only elements with little in them, since reading each outer one would take long.
    yield f"//{tag_of(element)}[not(*/*)]", 0.1
    yield f"/{below}", 0.0
