"""Teaches and removes the fields of a served topic's sites, as `focused fields` does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from resiliparse.extract.html2text import extract_plain_text

from focused import urls
from focused.errors import FocusedError, FolderInUseError
from focused.jobs import Job
from focused.project.stored_crawl import open_stored, parse_stored
from focused.service.served import Served
from focused.storage.folder import DataFolder
from focused.topic.field_rules import read_rules, remove_rules, site_of

Value = str | list[str]
"""A field's value on a page, or its values in some of the page's rows."""

_MOST_FIELDS = 50
_MOST_ROWS = 10
_LONGEST_NAME = 100
_LONGEST_VALUE = 1_000
_MOST_LINES = 5_000


def describe_page(served: Served, typed_url: str) -> dict[str, Any]:
    """Return a stored page's site, the fields that have a rule there, and all the lines of text that it shows.

    An item's text often lacks the values that are wanted, such as a price.
    """
    collection = served.collection()
    url = collection.page(typed_url)["url"]
    with open_stored(collection.path) as crawl:
        row = crawl.store.get(urls.key(url))
        page = parse_stored(crawl.store, row) if row else None
    if not (page and page.markup):
        raise FocusedError("No HTML of {url} is stored; give the URL of an item.", url=url)
    text = extract_plain_text(page.markup, list_bullets=False, alt_texts=False)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    site = site_of(url)
    return {
        "site": site,
        "fields": list(read_rules(served.topic.fields_file).get(site, {})),
        "lines": lines[:_MOST_LINES],
    }


def teach(served: Served, typed_url: str, values: Mapping[str, Value | None]) -> dict[str, Any]:
    """Learn a rule for each value of a stored page, or remove the rules of the fields whose values are all None."""
    collection = served.collection()
    url = collection.page(typed_url)["url"]
    examples = _checked(values)

    def work() -> dict[str, Any]:
        if served.folder.in_use():
            raise FolderInUseError("A job of this topic is running; pause it, or wait.")
        if not examples:
            _remove(served.topic.fields_file, site_of(url), [name.strip() for name in values])
            with Job("focused.service.served:catch_up_job", collection.path) as job:
                job.result()
            return {"site": site_of(url), "fields": {}}
        # Opening a crawl may train, which changes how its whole process cuts Chinese into words.
        with Job(f"{__name__}:teaching_job", collection.path, url, examples) as job:
            return dict(job.result())

    return served.retrainer.run_in_turn(work)


def _remove(file: Path, site: str, names: list[str]) -> None:
    """Remove a site's rules for some fields. Those that were proposed for other sites go with the last taught one."""
    own = read_rules(file).get(site, {})
    remove_rules(file, site, names)
    for name in (name for name in names if not all(rule.proposed for rule in own[name])):
        left = {other: fields[name] for other, fields in read_rules(file).items() if name in fields}
        if all(rule.proposed for rules in left.values() for rule in rules):
            for other in left:
                remove_rules(file, other, [name])


def teaching_job(data: Path, url: str, examples: Mapping[str, Value]) -> dict[str, Any]:
    from focused.modes.teach_fields import teach_fields

    with DataFolder(data).briefly():
        return teach_fields(str(data), url, examples)


def _checked(values: Mapping[str, Value | None]) -> dict[str, Value]:
    """Return the examples among the values, without the spaces around them."""
    if not 0 < len(values) <= _MOST_FIELDS:
        raise FocusedError("Give 1 to {limit} fields, each with its value.", limit=_MOST_FIELDS, field="values")
    examples: dict[str, Value] = {}
    for typed, value in values.items():
        if not (0 < len(name := typed.strip()) <= _LONGEST_NAME and name.isprintable() and '"' not in name):
            raise FocusedError(
                "A field's name has 1 to {limit} characters, and no quotation mark.", limit=_LONGEST_NAME, field="name"
            )
        if value is None and not any(values.values()):
            continue
        texts = [text.strip() for text in (value if isinstance(value, list) else [value or ""])]
        if len(texts) > _MOST_ROWS:
            raise FocusedError("Give at most {limit} example rows.", limit=_MOST_ROWS, field="values")
        if not (texts and all(0 < len(text) <= _LONGEST_VALUE for text in texts)):
            raise FocusedError(
                "{name} needs a value of 1 to {limit:,} characters.", name=name, limit=_LONGEST_VALUE, field="values"
            )
        examples[name] = texts if isinstance(value, list) else texts[0]
    return examples
