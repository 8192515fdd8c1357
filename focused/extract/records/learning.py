"""Learns the rules for a field from pages whose value the user has typed.

Each place where an example's page has the value gives some candidate rules. Those that are right on the examples are
then tried on the site's other pages.
"""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from focused.extract.records.candidates import Candidate, Finder, folded, types_of
from focused.extract.records.kinds import KINDS, columns_of
from focused.extract.records.nodes import short_elements, text_of
from focused.extract.records.rules import RulePage, typed
from focused.topic.field_rules import SiteRule

_MAX_CANDIDATES = 60
_LEAST_FOR_A_LAYOUT = 0.3
"""The prior that a rule needs to stand beside others. A weaker one misses their examples only by chance."""
_MORE_NAMES = re.compile(r"\s*(?:[,;&、]|and\b|und\b|et\b|y\b|и\b|和)\s*\w")


class Example(NamedTuple):
    """A page, and the value that it has, as typed."""

    page: RulePage
    text: str

    def is_given_by(self, value: Any, kind: str) -> bool:
        return value is not None and folded(value) == folded(typed(self.text, kind, self.page.page.language))


def learn(name: str, examples: Sequence[Example], others: Sequence[RulePage]) -> list[SiteRule]:
    """Return the rules that give each example's value, or none if there are no such rules.

    One rule is enough unless the pages have several layouts. The first rule that finds a value then counts.
    """
    rules = []
    while examples:
        found = (_rule_from(name, example, examples, others) for example in reversed(examples))
        if not (rule := next(filter(None, found), None)):
            return []
        rules.append(rule)
        examples = [example for example in examples if example.page.value(rule) is None]
        others = [page for page in others if page.value(rule) is None]
    return rules


def column_for(name: str, examples: Sequence[Example], kind: str) -> str:
    """Return the column of a kind of thing that has each example's value, such as product.brand, or else ""."""
    # A small number may be the same by chance, so it counts only under the column's own name.
    is_telling = any(len(example.text) > 3 for example in examples)
    columns = [(thing, column) for thing in KINDS for column in columns_of(thing)]
    for thing, column in sorted(columns, key=lambda pair: pair[1] != name.casefold()):
        values = (one.is_given_by(one.page.record(thing).get(column), kind) for one in examples)
        if (is_telling or column == name.casefold()) and all(values):
            return f"{thing}.{column}"
    return ""


def nearest_text(page: RulePage, text: str) -> str:
    """Return the short text of a page that is most like one that it doesn't have."""
    texts = {text_of(element) for element, _ in short_elements(page.root, len(text) + 30)}
    return next(iter(difflib.get_close_matches(text, sorted(texts), n=1, cutoff=0)), "")


def _rule_from(name: str, example: Example, examples: Sequence[Example], others: Sequence[RulePage]) -> SiteRule | None:
    """Return the best of one example's rules that is right on the most examples, and finds nothing on the rest."""
    for kind in types_of(name, example.text, example.page.page.language):
        candidates: dict[SiteRule, Candidate] = {}
        for candidate in Finder(example.page, example.text, kind).candidates():
            is_named = len(name) > 2 and name.casefold() in f"{candidate.rule.xpath} {candidate.rule.regex}".casefold()
            candidates.setdefault(candidate.rule, candidate._replace(prior=candidate.prior + 0.2 * is_named))
        by_count: dict[int, list[Candidate]] = defaultdict(list)
        for candidate in sorted(candidates.values(), key=lambda one: -one.prior):
            count = _count_right(candidate.rule, example, examples)
            if count == len(examples) or (count and candidate.prior >= _LEAST_FOR_A_LAYOUT):
                by_count[count].append(candidate)
            if len(by_count.get(len(examples), ())) == _MAX_CANDIDATES:
                break
        if by_count:
            column = column_for(name, examples, kind) if others else ""
            return _best(by_count[max(by_count)][:_MAX_CANDIDATES], example, others, column)
    return None


def _count_right(rule: SiteRule, own: Example, examples: Sequence[Example]) -> int:
    """Return how many examples a rule gives, or 0 if it misses its own or gives a wrong value on any."""
    if not own.is_given_by(own.page.value(rule), rule.type):
        return 0
    values = ((one, one.page.value(rule)) for one in examples if one is not own)
    right = [one.is_given_by(value, rule.type) for one, value in values if value is not None]
    return 1 + len(right) if all(right) else 0


def _best(candidates: Sequence[Candidate], example: Example, others: Sequence[RulePage], column: str) -> SiteRule:
    """Return the rule that most often gives a value which other places, and the kind's `column`, agree with."""
    scores = {one.rule: one.prior for one in candidates}
    own = folded(example.page.value(candidates[0].rule))
    cut_short = set()
    for page in others:
        values = {rule: folded(page.value(rule)) for rule in scores}
        shares = _shares_of_places(candidates, values)
        read = folded(page.value(SiteRule(column=column))) if column else None
        for rule, value in values.items():
            # What is the same on every page is more likely the template's than the field's.
            merit = 1 + 2 * shares[value] + (value != own) + 2 * (value == read) - 2 * _is_unlike(value, own)
            # Where the column has a value, to find none is better than to find a stray one.
            scores[rule] += (2.0 * (read is not None) if value is None else merit) / len(others)
            if isinstance(value, str) and any(_lists_more(other, value) for other in shares):
                cut_short.add(rule)
    return max(scores, key=lambda rule: scores[rule] - 1.5 * (rule in cut_short))


def _shares_of_places(candidates: Sequence[Candidate], values: dict[SiteRule, Any]) -> dict[Any, float]:
    """Return each value's share of the votes. Each place has one vote, which its rules that find a value share."""
    finding = [one for one in candidates if values[one.rule] is not None]
    rules_of = Counter(one.place for one in finding)
    shares: dict[Any, float] = defaultdict(float)
    for one in finding:
        shares[values[one.rule]] += 1 / rules_of[one.place] / len(rules_of)
    return shares


def _is_unlike(value: Any, own: Any) -> bool:
    """Return whether a text is far longer than the example's, or is no code where that is one."""
    if not (isinstance(value, str) and isinstance(own, str)):
        return False
    return len(value) > 10 * len(own) + 50 or (is_code(own) and not is_code(value))


def is_code(text: str) -> bool:
    return re.fullmatch(r"\S*\d\S*", text) is not None


def _lists_more(whole: Any, first: str) -> bool:
    """Return whether a text is a list of names that starts with this one."""
    return isinstance(whole, str) and whole.startswith(first) and bool(_MORE_NAMES.match(whole, len(first)))
