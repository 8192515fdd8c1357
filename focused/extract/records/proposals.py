"""Proposes a rule for pages that have no example, from a field's labels and the shape of its values."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from focused.extract.records.candidates import Finder, escaped
from focused.extract.records.kinds import KINDS, columns_of
from focused.extract.records.learning import Example, column_for, is_code
from focused.extract.records.nodes import is_elsewhere, is_in_link, short_elements
from focused.extract.records.rules import RulePage
from focused.extract.records.xpaths import XML_NAME, has_class, label_step, tag_of
from focused.topic.field_rules import SiteRule

_LABEL = re.compile(r"\W*([^\W\d]+(?:[ .'’-]{1,2}[^\W\d]+){0,2})\W*")
_UNIT = re.compile(r" ?([^\W\d]{1,4}|%|°[CF])(?:$|[,.;)])")
_NUMBER = r"(?<![\w.,])(\d[\d.,]*)"
_LEAST_FITTING = 0.8


class Clues(NamedTuple):
    """What is known of a field, for finding it on a page of another layout."""

    labels: tuple[str, ...]
    """The field's name, and the words that stand before its examples."""
    columns: tuple[str, ...] = ()
    """The columns of kinds of thing that may have its value."""
    type: str = "text"
    unit: str = ""
    """What follows its number, such as kg."""
    texts: tuple[str, ...] = ()
    """The examples."""

    @classmethod
    def of_name(cls, name: str) -> "Clues":
        columns = (f"{kind}.{name.casefold()}" for kind in KINDS if name.casefold() in columns_of(kind))
        return cls((name.replace("_", " "),), tuple(columns))

    @classmethod
    def of_examples(cls, name: str, examples: Sequence[Example], kind: str) -> "Clues":
        labels = []
        units = []
        for example in examples:
            for element, text, (start, end) in islice(Finder(example.page, example.text, kind).elements(), 3):
                labels.append(_label_of(example.page, element, text[:start]))
                units += _UNIT.findall(text[end:])[:1] if _UNIT.match(text, end) and kind == "number" else []
        labels = [*filter(None, labels), name.replace("_", " ")]
        columns = tuple(filter(None, [column_for(name, examples, kind)]))
        return cls(tuple(dict.fromkeys(labels)), columns, kind, "".join(units[:1]), tuple(one.text for one in examples))

    def fits(self, value: Any) -> bool:
        """Return whether a value has the shape of the examples. A number or a day has it by its type."""
        if self.type != "text" or not isinstance(value, str):
            return True
        if self.texts and all(map(is_code, self.texts)):
            return is_code(value)
        return any(map(str.isalnum, value)) and len(value) <= 60 + 3 * max(map(len, self.texts), default=20)


def propose(clues: Clues, pages: Sequence[RulePage]) -> SiteRule | None:
    """Return the rule that gives a fitting value on the most of these pages, or None if no rule does on any."""
    rules = [SiteRule(type=clues.type, column=column) for column in clues.columns]
    rules += [rule for page in pages for rule in _by_labels(clues, page)]
    rules += _by_marks(clues)
    counts = {rule: _count_fitting(rule, clues, pages) for rule in dict.fromkeys(rules)}
    # A kind's reader weighs more signs than one label. Of rules that fill equally many pages, the first wins.
    best = max(counts, key=lambda rule: counts[rule] * (2 if rule.column else 1), default=None)
    found = best if best and counts[best] else _by_unit(clues, pages)
    return found._replace(proposed=True) if found else None


def _count_fitting(rule: SiteRule, clues: Clues, pages: Sequence[RulePage]) -> int:
    """Return on how many pages a rule gives a fitting value, or 0 if it often gives another."""
    values = [value for page in pages if (value := page.value(rule)) is not None]
    fitting = sum(map(clues.fits, values))
    # A quantity that is the same on every page is the template's, such as the total of an empty basket.
    is_constant = clues.type != "text" and not rule.column and len(values) > 2 and len(set(values)) == 1
    return fitting if fitting >= _LEAST_FITTING * len(values) and not is_constant else 0


def _label_of(page: RulePage, element: Any, before: str) -> str:
    """Return the few words that name a value: those before it in its element, or else just before that element."""
    for node in islice([element, *element.iterancestors()], 2):
        previous = node.getprevious()
        outer = node.getparent()
        if not before.strip() and outer is not None:
            before = (outer.text if previous is None else previous.tail) or ""
        if not before.strip() and previous is not None and isinstance(previous.tag, str):
            text = page.text_of(previous)
            # A heading before the value may be a product's name.
            before = text if previous.tag in ("th", "td", "dt", "label", "b", "strong") or text.endswith(":") else "."
    return match[1] if (match := _LABEL.fullmatch(before.strip()[:60])) else ""


def _by_labels(clues: Clues, page: RulePage) -> Iterator[SiteRule]:
    """Yield a rule for each place where a page has one of the labels before a value."""
    label = re.compile(rf"(?i)(?:{'|'.join(map(escaped, clues.labels))})(?![a-z])\.?(?: ?\([^)]{{1,12}}\))? ?(:?)")
    if not any(word.split()[0].casefold() in page.page.markup.casefold() for word in clues.labels if word.strip()):
        return
    with_unit = rf"{_NUMBER}\s*{re.escape(clues.unit)}(?!\w)" if clues.unit else ""
    for element, _ in short_elements(page.root, 120):
        if not (match := label.match(text := page.text_of(element))) or is_elsewhere(element) or is_in_link(element):
            continue
        # A heading such as "Power (W)" has the unit in place of the value.
        shape = "" if f"({clues.unit})" in match[0] else with_unit
        if match.end() == len(text) and (step := label_step(element)):
            yield SiteRule(
                f"//{step}/following-sibling::node()[normalize-space()][1][not(self::th)]", shape, clues.type
            )
        elif (match[1] or clues.type != "text" or match[0].strip().casefold() == "by") and '"' not in match[0]:
            tag = tag_of(element)
            starts = f'[starts-with(normalize-space(), "{match[0].split()[0].rstrip(":")}")]'
            expression = rf"^{escaped(match[0].strip())}\s*{shape or '(.+)'}"
            yield SiteRule(f"//{tag}{starts}[not(.//{tag}{starts})]", expression, clues.type)


def _by_marks(clues: Clues) -> Iterator[SiteRule]:
    """Yield rules for elements whose markup calls them by one of the labels."""
    for word in filter(XML_NAME.fullmatch, (label.casefold().replace(" ", "-") for label in clues.labels)):
        yield SiteRule(f'//meta[@name="{word}" or @itemprop="{word}"]/@content', "", clues.type)
        # Several such elements are a list of other things.
        for step in (f'*[@itemprop="{word}"]', f'*[@id="{word}"]', f"*{has_class(word)}"):
            yield SiteRule(f"/*[count(//{step}) = 1]//{step}[not(contains(., ':'))]", "", clues.type)


def _by_unit(clues: Clues, pages: Sequence[RulePage]) -> SiteRule | None:
    """Return a rule for the number before the field's unit, if most pages have just one, and not all the same."""
    if not clues.unit:
        return None
    expression = rf"{_NUMBER}\s*{re.escape(clues.unit)}(?!\w)"
    numbers = [set(re.findall(expression, " ".join(map(page.text_of, page.root.iter("body"))))) for page in pages]
    single = [found.pop() for found in numbers if len(found) == 1]
    is_telling = len(single) >= _LEAST_FITTING * len(pages) and len(set(single)) > 1
    return SiteRule("//body", expression, "number") if is_telling else None
