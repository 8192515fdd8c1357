"""Reads and writes fields.toml, which holds the rules that `focused fields` has learnt for each site."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from focused import urls
from focused.atomic import write_whole
from focused.errors import FocusedError, unknown
from focused.topic.files import parse_toml, plain_toml, read_text
from focused.topic.pattern import checked_regex, checked_xpath, errors_at

_TYPES = ("text", "number", "date")
_KEYS = ("css", "xpath", "regex", "type", "examples")


class SiteRule(NamedTuple):
    """Where the pages of one site hold a value. With no path, the regex is applied to the page's URL."""

    xpath: str = ""
    regex: str = ""
    type: str = "text"


def site_of(url: str) -> str:
    return urls.split(url).host.removeprefix("www.")


def read_rules(file: Path) -> dict[str, dict[str, SiteRule]]:
    """Return the rules by site and by field."""
    rules: dict[str, dict[str, SiteRule]] = {}
    for site, fields in _tables(file).items():
        for name, table in fields.items():
            with errors_at(f"{file}, {site}.{name}"):
                rules.setdefault(site.lower().removeprefix("www."), {})[name] = _rule(table)
    return rules


def read_examples(file: Path, site: str, name: str) -> dict[str, str]:
    """Return the values that the user has typed for a field, by URL."""
    examples = _tables(file).get(site, {}).get(name, {}).get("examples", {})
    return {url: str(value) for url, value in examples.items()}


def write_rules(file: Path, site: str, rules: Mapping[str, tuple[SiteRule, Mapping[str, str]]]) -> None:
    """Store some of a site's rules, each with its examples. The rest of the file stays as it was written."""
    import tomlkit

    document = _document(file)
    for name, (rule, examples) in rules.items():
        table = tomlkit.table()
        for key, value in rule._asdict().items():
            if value:
                table[key] = tomlkit.string(value, literal="'" not in value and value.isprintable())
        table["examples"] = dict(examples)
        document.setdefault(site, tomlkit.table(is_super_table=True))[name] = table
    _write(file, document)


def remove_rules(file: Path, site: str, names: Iterable[str]) -> None:
    """Take some of a site's rules out of the file. If one of them is not there, none is taken out."""
    known = read_rules(file).get(site, {})
    document = _document(file)
    for name in names:
        if name not in known:
            raise FocusedError("{site} has no rule for {name!r}.", site=site, name=name)
        for host in [host for host in document if host.lower().removeprefix("www.") == site]:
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


def _tables(file: Path) -> dict[str, dict[str, dict[str, Any]]]:
    written = parse_toml(read_text(file), file) if file.exists() else {}
    for fields in written.values():
        tables = fields.values() if isinstance(fields, dict) else [None]
        if not all(isinstance(table, dict) and isinstance(table.get("examples", {}), dict) for table in tables):
            raise FocusedError('{file}: each rule stands under a line such as ["shop.example".price].', file=file)
    return written


def _rule(table: Mapping[str, Any]) -> SiteRule:
    for key in table.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    if (kind := str(table.get("type", "text"))) not in _TYPES:
        raise unknown("type", kind, _TYPES)
    if ("css" in table and "xpath" in table) or not table.keys() & {"css", "xpath", "regex"}:
        raise FocusedError("Give it css or xpath, a regex, or one of each.")
    path = next((checked_xpath(key, str(table[key])) for key in ("css", "xpath") if key in table), "")
    return SiteRule(path, checked_regex(table["regex"]) if "regex" in table else "", kind)
