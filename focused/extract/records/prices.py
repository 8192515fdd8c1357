"""Finds the price that a product's page asks, and not the struck one, the postage or a neighbour's."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from focused.extract.records.nodes import (
    is_elsewhere,
    is_in_link,
    leads_away,
    marks_of,
    meta,
    script_values,
    short_elements,
    text_of,
)
from focused.parsing.amounts import Amount, amounts_in, plain

_PRICE = re.compile(r"pric|\bprc|preis|prix|preci?o|prezz|prijs|\bpris|\bcena|\bcost")
_CURRENT = re.compile(r"\b(?:current|now|final|sale|special|offer|our|actual|main|new|sell|selling)\b")
_FORMER = re.compile(
    r"\b(?:old|was|before|previous|original|origin|rrp|msrp|uvp|strike\w*|struck|crossed|through|compare|list ?price"
    r"|market|barred?|oldprice|save|savings?|shipping|delivery|postage|installments?|monthly|per unit)\b"
)
_SAYS_OTHER = re.compile(
    r"(?i)\b(?:was|rrp|msrp|uvp|statt|save|saving|off|list price|shipping|delivery|postage|versand\w*|livraison"
    r"|env[ií]o|spedizione|over|orders?|month\w*|monat\w*|mois|antes|risparmi\w*|доставка)\b|/ ?(?:mo|kg|100)"
    r"|原价|原價|运费|運費|市场价|送料|定価|배송"
)
_FREE = re.compile(r"(?i)(?:free|gratis|gratuite?|kostenlos|бесплатно|免费|免費|無料|무료)[.!]?")
_HIDDEN = re.compile(r"display: ?none")
_SCRIPT_KEYS = r"(?:product|sale|final|current|unit|item)?_?price(?:_?(?:value|amount))?|ecomm_totalvalue"
_LONGEST = 40
_NEAR = 400
"""The characters from the headline at which nearness counts half."""
SURE = 4.0
"""The score of a sum that is marked as a price and stands by the headline."""


class Shown(NamedTuple):
    """A sum on a page, and how much it looks like the asked price."""

    score: float
    amount: Amount
    is_former: bool
    is_marked: bool
    """Whether the markup calls it a price."""
    may_be_others: bool
    """Whether it stands where another product's price would: aside, in a link, or under another link or heading."""


def shown_prices(root: Any, title: str, language: str) -> list[Shown]:
    """Return the sums that a page shows, the likeliest to be its price first."""
    heading, headline = _headline(root, title)
    in_scripts = script_prices(root)
    summary = f"{title} {meta(root, 'og:description')} {meta(root, 'description')}"[:2000]
    in_summary = {amount.value for amount in amounts_in(summary) if amount.sign}
    shown = []
    for element, offset, amount in _sums(root, language):
        score, is_former, is_marked = _weighed(element, amount)
        distance = offset - headline if offset >= headline else 3 * (headline - offset)
        score += 4 * _NEAR / (_NEAR + distance) + (amount.value in in_scripts)
        score += 2 * (in_summary == {amount.value})
        may_be_others = is_elsewhere(element) or is_in_link(element) or _is_in_teaser(element, heading)
        shown.append(Shown(score, amount, is_former, is_marked, may_be_others))
    return sorted(shown, key=lambda found: -found.score)


def says_free(root: Any, title: str) -> bool:
    """Return whether a page shows "Free", or a sum of 0, just below its headline."""
    _, headline = _headline(root, title)
    texts = (text_of(element) for element, offset in short_elements(root, _LONGEST) if 0 <= offset - headline < _NEAR)
    return any(_FREE.fullmatch(text) or any(one.sign and not one.value for one in amounts_in(text)) for text in texts)


def _is_in_teaser(element: Any, heading: Any) -> bool:
    """Return whether a link or a heading comes before a sum, in a small box that lacks the product's own heading."""
    around_heading = set() if heading is None else {heading, *heading.iterancestors()}
    for node in islice([element, *element.iterancestors()], 3):
        if node.getparent() is None or node.getparent() in around_heading:
            break
        before = (inner for sibling in node.itersiblings("*", preceding=True) for inner in sibling.iter("*"))
        if any(inner.tag in ("h2", "h3", "h4") or leads_away(inner) for inner in islice(before, 50)):
            return True
    return False


def script_prices(root: Any) -> list[float]:
    """Return the first few prices in a page's embedded JSON."""
    texts = (text for _, text in islice(script_values(root, _SCRIPT_KEYS), 8))
    return [amount.value for text in texts for amount in amounts_in(text)[:1] if amount.value]


def _headline(root: Any, title: str) -> tuple[Any, int]:
    """Return the heading that has the most of the page's title, and so names the product, and where it stands."""
    title = plain(title).casefold()
    best = (0.0, None, 0)
    for element, offset in short_elements(root, 250):
        if element.tag in ("h1", "h2", "h3") or element.get("itemprop") == "name":
            words = text_of(element).casefold().split()
            fit = sum(len(word) for word in words if word in title) / (len(title) + 1) + 0.4 * (element.tag == "h1")
            if fit > best[0]:
                best = fit, element, offset
    return best[1:]


def _sums(root: Any, language: str) -> Iterator[tuple[Any, int, Amount]]:
    """Yield each sum with the smallest element that holds it and its sign, or else that is marked as a price."""
    done = set()
    bare: dict[Any, Any] = {}
    for element, offset in short_elements(root, _LONGEST):
        if element in done or not re.search(r"\d", "".join(element.itertext())):
            continue
        text = text_of(element)
        amounts = [one for one in amounts_in(text, language) if one.value and "%" not in text[one.end :][:2]]
        signed = [amount for amount in amounts if amount.sign]
        # The cents may stand in an element of their own, beside this one.
        following = (element.tail or "").strip() or "".join(map(text_of, islice(element.itersiblings("*"), 1)))
        if signed and not re.fullmatch(r"[.,]?\d\d ?\W?", following):
            done.update(element.iterancestors())
            for inner in element.iter():
                bare.pop(inner, None)
            yield from ((element, offset, amount) for amount in signed)
        elif len(amounts) == 1 and len(text) < 16 and _PRICE.search(marks_of(element)) and "%" not in text:
            for inner in element.iter():
                bare.pop(inner, None)
            bare[element] = offset, amounts[0]
    yield from ((element, offset, amount) for element, (offset, amount) in bare.items())


def _weighed(element: Any, amount: Amount) -> tuple[float, bool, bool]:
    """Return a sum's score by its markup and label, whether it is a former price, and whether it is marked as one."""
    line = [element, *element.iterancestors()]
    near = " ".join(map(marks_of, line[:3]))
    is_struck = any(
        node.tag in ("s", "del", "strike") or "line-through" in node.get("style", "")
        for node in [*line[:4], *element.iter("s", "del", "strike")]
    )
    is_former = is_struck or bool(_FORMER.search(" ".join(map(marks_of, line[:2]))))
    label = text_of(element)
    if len(line) > 1 and len("".join(line[1].itertext()).split()) < 12:
        around = text_of(line[1])
        label = around if sum(bool(other.sign) for other in amounts_in(around)) < 2 else label
    outer = [node for node in line if node.tag not in ("body", "html")]
    is_marked = bool(_PRICE.search(near))
    score = 2.0 * is_marked + 0.5 * bool(amount.sign) + 0.7 * bool(_CURRENT.search(near))
    score += any(node.get("itemprop") == "price" for node in element.iter("*"))
    score -= (
        4 * is_former + 2.5 * bool(_SAYS_OTHER.search(label)) + 2 * is_elsewhere(element) + 2.5 * is_in_link(element)
    )
    score -= 1.5 * any(node.get("hidden") is not None or _HIDDEN.search(node.get("style", "")) for node in outer)
    return score, is_former, is_marked
