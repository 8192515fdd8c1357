"""The day on which a page was published."""

from collections.abc import Iterator

from focused.analysis.datelines import MAX_LINE, Strength, dateline_days
from focused.analysis.days import day_in, day_in_url
from focused.analysis.declared import Declared
from focused.analysis.regions import Line, Regions

_MARKED = '[itemprop~="datePublished"], time[pubdate], .published, .entry-date, .post-date, .dt-published'
_LIKELY = (
    'time, [class*="date" i], [class*="datum" i], [class*="time" i], [class*="meta"], [id*="date" i], [id*="time" i]'
)


def find_published(
    declared: Declared, regions: Regions, near: list[Line], far: list[Line], url: str, locale: str
) -> str | None:
    """`near` has the lines beside the headline, and `far` those further down."""
    if day := declared.published():
        return day
    marked = {day: None for day in _element_days(regions, _MARKED, locale)}
    if len(marked) == 1:
        return next(iter(marked))
    shown = dict(reversed(list(_line_days(regions, near, locale))))
    return (
        shown.get(Strength.LABELLED)
        or shown.get(Strength.BARE)
        or day_in_url(url)
        or declared.dated()
        or _only(_element_days(regions, "time", locale))
        or _only(day for strength, day in _line_days(regions, far, locale) if strength == Strength.LABELLED)
        or _only(_element_days(regions, _LIKELY, locale))
        or (shown.get(Strength.UPDATED) if declared.is_article else None)
    )


def _only(days: Iterator[str]) -> str | None:
    """Several days are those of a list."""
    found = set(days)
    return found.pop() if len(found) == 1 else None


def _line_days(regions: Regions, lines: list[Line], locale: str) -> Iterator[tuple[Strength, str]]:
    for line in lines:
        for day, strength in dateline_days(line.text, locale):
            if regions.is_own(line.node) and (strength == Strength.LABELLED or not regions.in_table(line.node)):
                yield strength, day


def _element_days(regions: Regions, selector: str, locale: str) -> Iterator[str]:
    for node in regions.own(selector):
        text = " ".join(node.text[: 4 * MAX_LINE].split())
        value = node.getattr("datetime") or node.getattr("content") or node.getattr("title") or ""
        shown = (day for day, strength in dateline_days(text, locale) if strength > Strength.UPDATED)
        if (day := day_in(value[:MAX_LINE], locale) or next(shown, None)) and not regions.in_table(node):
            yield day
