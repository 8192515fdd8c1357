"""The command `fields`, which teaches fields by examples or by their names."""

import shlex
from typing import Annotated, Any

from typer import Argument, Option

from focused import console
from focused.cli.options import AsJson, CrawlName, Texts
from focused.cli.output import counted, show, show_json, show_table
from focused.errors import FocusedError

_EXAMPLES_HELP = "Values on that page, as in price=24.99. For repeated rows, give each name once for each of two rows."
_NAMES_HELP = "With no example, have rules proposed for these fields, by the teacher if there is one."
_MOST_FIELDS = 50


def fields(
    data: CrawlName,
    url: Annotated[str | None, Argument(metavar="URL", help="A page that the crawl has stored.")] = None,
    examples: Annotated[Texts, Argument(metavar="NAME=VALUE...", help=_EXAMPLES_HELP)] = None,
    names: Annotated[str | None, Option("--names", metavar="NAME,...", help=_NAMES_HELP)] = None,
    as_json: AsJson = False,
) -> None:
    """Learn where a site's pages hold some values, and fill the records."""
    if names is not None and not url:
        from focused.modes.propose_fields import propose_fields

        result = propose_fields(data, _names_in(names))
    elif url and examples and names is None:
        values = _values_in(examples)

        from focused.modes.teach_fields import teach_fields

        result = teach_fields(data, url, values)
    else:
        raise FocusedError("Give either a URL and its values, as in price=24.99, or only --names price,maker.")
    if as_json:
        return show_json(result)
    if url:
        _show_taught(result)
    _show_proposed(result["proposed"])
    if not url:
        _show_totals(result)
    if url or result["proposed"]:
        export = f"focused export {shlex.quote(data)} --records -o rows.xlsx"
        console.say(f"The rules are in {result['file']}. Next: {export}")


def _names_in(text: str) -> list[str]:
    names = list(dict.fromkeys(filter(None, (name.strip() for name in text.replace("，", ",").split(",")))))
    if not (0 < len(names) <= _MOST_FIELDS and all(name.isprintable() and "=" not in name for name in names)):
        raise FocusedError(f"--names takes up to {_MOST_FIELDS} names with commas between them, such as price,maker.")
    return names


def _values_in(examples: list[str]) -> dict[str, str | list[str]]:
    """Return each field's value, or its list of values if it is given for several rows."""
    values: dict[str, list[str]] = {}
    for example in examples:
        name, _, value = (part.strip() for part in example.partition("="))
        if not (name and value and name.isprintable()):
            raise FocusedError(f'An example is NAME=VALUE, as in price=24.99 or maker="Acme Ltd", not {example!r}.')
        values.setdefault(name, []).append(value)
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in values.items()}


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)[:50]


def _show_taught(result: dict[str, Any]) -> None:
    rows = [["  ".join(f"{name}: {_cell(value)}" for name, value in row.items())] for row in result["rows"]]
    show_table(f"This page has {counted(result['row_count'], 'row')}, which begin", rows)
    for name, field in result["fields"].items():
        show_table(f"{name} on other pages", [(_cell(value), other) for other, value in field["others"].items()])
        show(f"{name} is filled in {field['filled']} of {counted(result['items'], 'item')} from {result['site']}.")
        for dropped in field["dropped_examples"]:
            console.say(f"The earlier example {dropped} was dropped, since no rule gives its value too.")
    if result["not_kept"]:
        console.say(f"{result['url']} has no records, since it is no item: {result['not_kept']}.")


def _show_proposed(proposed: dict[str, dict[str, Any]]) -> None:
    rows = []
    for site, own in proposed.items():
        for name, field in own.items():
            values = [_cell(value) for value in field["others"].values() if value is not None]
            rows.append((f"{field['filled']} of {field['items']}", f"{site}  {name}: {' | '.join(values[:3])}"))
    show_table("Proposed rules, which an example from the site corrects (items filled, some values)", rows)


def _show_totals(result: dict[str, Any]) -> None:
    for name, count in result["filled"].items():
        show(f"{name} is filled in {count} of {counted(result['items'], 'item')}.")
    if result["teacher_calls"] is not None:
        console.say(f"The teacher was asked about {counted(result['teacher_calls'], 'layout')}.")
    if not all(result["filled"].values()):
        console.say("For a field that was not found, give an example: focused fields DATA URL NAME=VALUE")
