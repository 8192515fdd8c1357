"""Sorts a site's pages into layouts, by the elements that they are built of."""

import re
from collections.abc import Iterable

from focused.extract.records.rules import RulePage

_ALIKE = 0.6
_OF_PROSE = frozenset("a b blockquote br code em figcaption figure i img li ol p strong sub sup ul".split())


def layouts_of(pages: Iterable[RulePage]) -> list[list[RulePage]]:
    """Return the groups of pages that share most of their structure, the largest first."""
    pages = list(pages)
    structures = list(map(_structure, pages))
    # The menus and the footer are the same in every layout, and may be most of a page.
    everywhere = set.intersection(*structures) if structures else set()
    groups: list[tuple[set[str], list[RulePage]]] = []
    for page, structure in zip(pages, structures, strict=True):
        own = structure - everywhere
        members = next((members for first, members in groups if _are_alike(own, first)), None)
        if members is None:
            groups.append((own, [page]))
        else:
            members.append(page)
    return sorted((members for _, members in groups), key=len, reverse=True)


def _structure(page: RulePage) -> set[str]:
    """Return the tags and first classes of a page's elements, less those that any text may have."""
    marks = ((node.tag, node.get("class", "").split()[:1]) for node in page.root.iterfind("body//*"))
    return {re.sub(r"\d+", "", " ".join([tag, *own])) for tag, own in marks if own or tag not in _OF_PROSE}


def _are_alike(one: set[str], other: set[str]) -> bool:
    """Return whether two pages differ in few elements, or in a small share of them."""
    return len(one ^ other) <= 3 or len(one & other) >= _ALIKE * min(len(one), len(other)) > 0
