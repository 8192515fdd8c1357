"""Learns the rules for the repeated rows of a table or a list from the values of two of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from focused.extract.records.candidates import Finder, types_of
from focused.extract.records.learning import Example
from focused.extract.records.rules import RulePage
from focused.extract.records.xpaths import (
    classes_of,
    has_class,
    label_step,
    named_steps,
    paths_to,
    place_step,
    tag_of,
)
from focused.topic.field_rules import SiteRule

_ROW_TAGS = ("tr", "li", "article")
_MAX_PLACES = 200
_MAX_ROWS_TRIED = 4
_ROWS_TO_TRY = 50


class _Place(NamedTuple):
    """An element that shows a value, or has it in an attribute."""

    element: Any
    attribute: str = ""


Row = dict[str, _Place]
"""Where one example row has each field."""


def learn_rows(page: RulePage, values: Mapping[str, Sequence[str]]) -> dict[str, SiteRule]:
    """Return a rule for each field from its values in two or more rows, or none if those are not rows of one list."""
    kinds = {name: _type_of(name, texts, page) for name, texts in values.items()}
    examples = [dict(zip(values, texts, strict=True)) for texts in zip(*values.values(), strict=True)]
    found = [_rows_with(page, example, kinds) for example in (examples[0], examples[-1])]
    pairs = sorted(product(*found), key=lambda pair: -_depth(_around([*_elements(pair[0]), *_elements(pair[1])])))
    for first, second in pairs:
        for path, row in _row_paths(page, first, second):
            rows = page.root.xpath(path)
            rules = {
                name: _field_rule(page, rows, row, first[name], values[name], kinds[name], path) for name in values
            }
            fitting = {name: rule for name, rule in rules.items() if rule}
            if len(fitting) == len(values) and all(_has_row(page, fitting, rows, example) for example in examples):
                return fitting
    return {}


def is_shown(page: RulePage, name: str, text: str) -> bool:
    return any(_places(page, text, kind) for kind in [*types_of(name, text, page.page.language), "text"])


def _type_of(name: str, texts: Sequence[str], page: RulePage) -> str:
    kinds = {types_of(name, text, page.page.language)[0] for text in texts}
    return kinds.pop() if len(kinds) == 1 else "text"


def _places(page: RulePage, text: str, kind: str) -> list[_Place]:
    """Return the places that have a value. Those that have little else come first."""
    finder = Finder(page, text, kind)
    shown = sorted(islice(finder.elements(), _MAX_PLACES), key=lambda found: len(found[1]) - found[2][1] + found[2][0])
    in_attributes = (_Place(*found) for found in islice(finder.attributes(), _MAX_PLACES))
    return [*(_Place(element) for element, _, _ in shown), *in_attributes]


def _rows_with(page: RulePage, example: Mapping[str, str], kinds: Mapping[str, str]) -> list[Row]:
    """Return the groups of places, one for each field, that stand closest together."""
    places = {name: _places(page, text, kinds[name]) for name, text in example.items()}
    if not all(places.values()):
        return []
    order = {element: index for index, element in enumerate(page.root.iter())}
    # The rarest value tells best which row is meant.
    rarest = min(places, key=lambda name: len(places[name]))
    found = []
    for start in places[rarest][: 3 * _MAX_ROWS_TRIED]:
        # In a row of "Kettle 5" and "5 €", the price is not the name's number. But one line may hold both.
        apart = {name: [place for place in own if place != start] or own for name, own in places.items()}
        rows = [{name: _nearest(start, own, order) for name, own in choice.items()} for choice in (apart, places)]
        found.append([row | {rarest: start} for row in (rows[:1] if rows[0] == rows[1] else rows)])
    found.sort(key=lambda rows: -_depth(_around(_elements(rows[0]))))
    return [row for rows in found[:_MAX_ROWS_TRIED] for row in rows]


def _nearest(start: _Place, places: Sequence[_Place], order: Mapping[Any, int]) -> _Place:
    """Return the place that is most likely in one row with `start`. Earlier places have less other text."""
    boxes = {place: _around([start.element, place.element]) for place in places}
    box = max(boxes.values(), key=_depth)
    near = [place for place in places if boxes[place] is box]
    if box.tag in _ROW_TAGS:
        return near[0]
    return min(near, key=lambda place: abs(order[place.element] - order[start.element] - 0.25))


def _elements(row: Row) -> list[Any]:
    return [place.element for place in row.values()]


def _line(element: Any) -> list[Any]:
    """Return an element's ancestors from the root down, and then itself."""
    return [element, *element.iterancestors()][::-1]


def _depth(element: Any) -> int:
    return len(_line(element))


def _around(elements: Sequence[Any]) -> Any:
    """Return the smallest element that is or holds all these."""
    return [level[0] for level in zip(*map(_line, elements), strict=False) if len(set(level)) == 1][-1]


def _row_paths(page: RulePage, first: Row, second: Row) -> Iterator[tuple[str, Any]]:
    """Yield XPaths for all the rows, the likeliest first, each with the first example's row."""
    box = _around([*_elements(first), *_elements(second)])
    if box.tag == "tr":
        box = box.getparent()
    lines = [_down_to_row(box, example) for example in (first, second)]
    if not all(lines) or lines[0] == lines[1] or len(set(map(len, lines))) > 1:
        return
    steps = "".join(f"/{_shared_step(*pair)}" for pair in zip(*lines, strict=True))
    rows = {line[-1] for line in lines}
    paths = [path + steps for path in _box_paths(box) if rows <= set(page.root.xpath(path + steps))]
    yield from ((path, lines[0][-1]) for path in paths[:3])


def _down_to_row(box: Any, example: Row) -> list[Any]:
    """Return the elements below a box down to an example's row."""
    line = _line(_around(_elements(example)))[_depth(box) :]
    if not line:
        # In a list such as dt, dd, dt, dd, a row has no element of its own. Its first element stands for it.
        tops = [top for element in _elements(example) for top in _line(element)[_depth(box) :][:1]]
        return sorted(tops, key=box.index)[:1]
    # The row is the innermost element that is repeated, so that fields which are taught later get the same one.
    while len(line) > 1 and not _is_repeated(line[-1], len(example)):
        line.pop()
    return line


def _is_repeated(element: Any, field_count: int) -> bool:
    """Return whether an element is a row by its tag, or is a box with others like it beside it."""
    if element.tag in _ROW_TAGS or not len(element):
        return element.tag in _ROW_TAGS
    others = [other for other in element.getparent().iterchildren(element.tag) if other is not element]
    if element.tag in ("td", "th"):
        # A cell is a row only in a table that is used as a grid.
        tags = [inner.tag for inner in element]
        return field_count > 1 and any([inner.tag for inner in other] == tags for other in others)
    return any(set(classes_of(element)).intersection(classes_of(other)) for other in others)


def _shared_step(one: Any, other: Any) -> str:
    """Return a step that selects two elements and their like."""
    tag = tag_of(one) if one.tag == other.tag else "*"
    if one.tag == "tr":
        # A heading has no td, and a total or a note spans several columns.
        cells = min(len(row.findall("td")) for row in (one, other))
        return f"tr[td[{cells}]]" if cells else "tr"
    # Classes such as odd and even leave rows out, so the commonest is taken.
    siblings = list(one.getparent().iterchildren(one.tag))
    shared = [word for word in classes_of(one) if word in classes_of(other) and word not in ("odd", "even")]
    if not shared:
        return tag
    return tag + has_class(max(shared, key=lambda word: sum(word in classes_of(sibling) for sibling in siblings)))


def _box_paths(box: Any) -> Iterator[str]:
    """Yield XPaths for the element that holds the rows. A table is best known by its headings."""
    table = next((node for node in [box, box.getparent()] if node is not None and node.tag == "table"), None)
    first_row = [] if table is None else table.xpath("(tr | */tr)[1][not(td)]/th")
    if headings := list(filter(None, map(label_step, first_row)))[:3]:
        named = "".join(f"[(tr | */tr)/{heading}]" for heading in headings)
        yield f"//table{named}" + ("" if box is table else f"/{box.tag}")
    for path, prior in sorted(paths_to(box), key=lambda found: -found[1]):
        if prior > 0.1:
            yield path
    yield "/" + "/".join(map(place_step, _line(box)))


def _field_rule(
    page: RulePage, rows: Sequence[Any], row: Any, place: _Place, texts: Sequence[str], kind: str, path: str
) -> SiteRule | None:
    """Return the rule that gives the example values, and a value in the most rows."""
    finder = Finder(page, texts[0], kind)
    shown = page.text_of(place.element)
    span = None if place.attribute else finder.span(shown)
    expressions = list(finder.regexes(shown, *span)) if span else [""]
    ending = f"/@{place.attribute}" if place.attribute else ""
    best: tuple[int, SiteRule | None] = (0, None)
    for inner in _paths_within(row, place.element):
        for expression in expressions:
            rule = SiteRule(inner + ending, expression, kind, rows=path)
            if not Example(page, texts[0]).is_given_by(page.value(rule, row), kind):
                continue
            count = sum(page.value(rule, other) is not None for other in rows[:_ROWS_TO_TRY])
            if count > best[0] and all(_has_row(page, {"": rule}, rows, {"": text}) for text in texts[1:]):
                best = count, rule
    return best[1]


def _paths_within(row: Any, element: Any) -> Iterator[str]:
    """Yield XPaths from a row to one of its elements, the likeliest first."""
    if not (line := _line(element)[_depth(row) - 1 :]):
        return
    start = "."
    if line[0] is not row:
        start = f"./following-sibling::*[{sum(1 for _ in _between(row, line[0]))}][self::{tag_of(line[0])}]"
    below = line[1:]
    if below and below[0].tag in ("td", "th"):
        # A column is known by its place. Its cells may differ in their links and emphasis.
        start += f"/{place_step(below.pop(0))}"
        yield start
    yield from (f"{start}//{step}" for step, _ in (named_steps(element) if below else ()))
    for outer in reversed(below[:-1]):
        inner = "".join(f"/{place_step(node)}" for node in below[below.index(outer) + 1 :])
        for step, _ in named_steps(outer):
            yield from (f"{start}//{step}{inner}", f"{start}//{step}")
    yield start + "".join(f"/{place_step(node)}" for node in below)


def _between(first: Any, last: Any) -> Iterator[Any]:
    """Yield the elements after one, up to and including a later sibling."""
    for sibling in first.itersiblings("*"):
        yield sibling
        if sibling is last:
            return


def _has_row(page: RulePage, rules: Mapping[str, SiteRule], rows: Sequence[Any], example: Mapping[str, str]) -> bool:
    return any(
        all(Example(page, example[name]).is_given_by(page.value(rule, row), rule.type) for name, rule in rules.items())
        for row in rows
    )
