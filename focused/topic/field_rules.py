"""Reads and writes fields.toml, which holds the rules that `focused fields` has learnt for each site."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from focused import urls
from focused.atomic import write_whole
from focused.errors import FocusedError, unknown
from focused.topic.files import parse_toml, plain_toml, read_text
from focused.topic.pattern import checked_regex, checked_selector, checked_xpath, errors_at

_TYPES = ("text", "number", "date")
_KEYS = ("css", "xpath", "regex", "type", "rows", "column", "proposed", "examples")
_COLUMN = re.compile(r"[a-z]+\.[a-z_]+")


class SiteRule(NamedTuple):
    """Where the pages of one site hold a value. With no path, the regex is applied to the page's URL."""

    xpath: str = ""
    regex: str = ""
    type: str = "text"
    rows: str = ""
    """The XPath of repeated rows, if the value is read within each of them."""
    column: str = ""
    """The column of a kind of thing, such as product.price, if that is where the value comes from."""
    proposed: bool = False
    """Whether it was made with no example from the user. It then only fills in for a missing value."""


class Field(NamedTuple):
    """All the rules for one field of a site, in order."""

    rules: tuple[SiteRule, ...]
    examples: Mapping[str, str] | None = None
    """The values that the user has typed, by URL, or None if the stored ones stay."""


def site_of(url: str) -> str:
    return urls.split(url).host.removeprefix("www.")


def read_rules(file: Path) -> dict[str, dict[str, tuple[SiteRule, ...]]]:
    """Return the rules by site and by field. Of a field's rules, the first that finds a value counts."""
    rules: dict[str, dict[str, tuple[SiteRule, ...]]] = {}
    for host, fields in _tables(file).items():
        for name, tables in fields.items():
            with errors_at(f"{file}, {host}.{name}"):
                rules.setdefault(_site(host), {})[name] = tuple(map(_rule, tables))
    return rules


def read_examples(file: Path, site: str, name: str) -> dict[str, str]:
    """Return the values that the user has typed for a field, by URL."""
    tables = (table for host, fields in _tables(file).items() if _site(host) == site for table in fields.get(name, ()))
    return {url: str(value) for table in tables for url, value in table.get("examples", {}).items()}


def write_rules(file: Path, changes: Mapping[str, Mapping[str, Field]]) -> None:
    """Replace the rules of some fields, which are given by site. The rest of the file stays as it was written."""
    import tomlkit

    document = _document(file)
    stored = _tables(file)
    for site, fields in changes.items():
        for name, field in fields.items():
            # The site may be written with www, and more than once. The last table is the one that is read.
            hosts = [host for host in stored if _site(host) == site]
            host = [site, *hosts, *(one for one in hosts if name in stored[one])][-1]
            written = {_rule(table): table for table in stored.get(host, {}).get(name, ())}
            tables = [_table(written.get(rule) or rule._asdict()) for rule in field.rules]
            if examples := read_examples(file, site, name) if field.examples is None else field.examples:
                tables[0]["examples"] = dict(examples)
            several = tomlkit.aot()
            several.extend(tables if len(tables) > 1 else [])
            document.setdefault(host, tomlkit.table(is_super_table=True))[name] = several or tables[0]
    _write(file, document)


def _table(rule: Mapping[str, Any]) -> Any:
    import tomlkit

    table = tomlkit.table()
    for key, value in rule.items():
        if value and isinstance(value, str):
            table[key] = tomlkit.string(value, literal="'" not in value and value.isprintable())
        elif value is True:
            table[key] = value
    return table


def remove_rules(file: Path, site: str, names: Iterable[str]) -> None:
    """Take some of a site's rules out of the file. If one of them is not there, none is taken out."""
    known = read_rules(file).get(site, {})
    document = _document(file)
    for name in names:
        if name not in known:
            raise FocusedError("{site} has no rule for {name!r}.", site=site, name=name)
        for host in [host for host in document if _site(host) == site]:
            document[host].pop(name, None)
    _write(file, document)


def _document(file: Path) -> Any:
    """Return the file as a TOML document, which keeps its comments and its layout."""
    import tomlkit

    text = read_text(file) if file.exists() else ""
    try:
        return tomlkit.parse(text)
    except ValueError:
        return tomlkit.parse(plain_toml(text))


def _write(file: Path, document: Any) -> None:
    try:
        write_whole(file, document.as_string().encode())
    except OSError as error:
        raise FocusedError("Cannot write to {path}: {cause}.", path=file, cause=error.strerror or error) from None


def _site(host: str) -> str:
    return host.lower().removeprefix("www.")


def _tables(file: Path) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """Return the tables of the rules, by host as it is written and by field."""
    written = parse_toml(read_text(file), file) if file.exists() else {}
    hosts: dict[str, dict[str, list[Any]]] = {}
    for host, fields in written.items():
        own = fields.items() if isinstance(fields, dict) else [("", None)]
        hosts[host] = {name: tables if isinstance(tables, list) else [tables] for name, tables in own}
        for table in (table for tables in hosts[host].values() for table in tables):
            if not (isinstance(table, dict) and isinstance(table.get("examples", {}), dict)):
                raise FocusedError('{file}: each rule stands under a line such as ["shop.example".price].', file=file)
    return hosts


def _rule(table: Mapping[str, Any]) -> SiteRule:
    for key in table.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    if (kind := str(table.get("type", "text"))) not in _TYPES:
        raise unknown("type", kind, _TYPES)
    proposed = table.get("proposed") is True
    if "column" in table:
        if not _COLUMN.fullmatch(column := str(table["column"]).lower()) or table.keys() & {"css", "xpath", "rows"}:
            raise FocusedError("A column is written as in product.price, and takes no selector.")
        return SiteRule(type=kind, column=column, proposed=proposed)
    if ("css" in table and "xpath" in table) or not table.keys() & {"css", "xpath", "regex"}:
        raise FocusedError("Give it css or xpath, a regex, or one of each.")
    path = next((checked_xpath(key, str(table[key])) for key in ("css", "xpath") if key in table), "")
    rows = checked_selector(str(table["rows"])) if "rows" in table else ""
    regex = checked_regex(table["regex"]) if "regex" in table else ""
    return SiteRule(path or "." * bool(rows), regex, kind, rows, proposed=proposed)
