"""Reads pattern.toml, which says what data the wanted pages hold. Its libraries load only if there is one."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from focused.errors import FocusedError, unknown
from focused.messages import joined
from focused.records import DataPattern, FieldRule
from focused.topic.files import parse_toml, read_text

_KINDS = ("css", "xpath", "regex")
_PREFIX = re.compile(r"(?is)\s*(css|xpath|regex)\s*[:：]\s*(.*)")
_TYPE = re.compile(r"(?i)(?:(?:https?://)?(?:www\.)?schema\.org/|schema:)?([a-z0-9]+)/?")
_LIKE_XPATH = re.compile(r"\(*\.{0,2}/|(?:string|normalize-space|count|concat|substring[a-z-]*)\(")
_LIKE_REGEX = re.compile(r"\\[dwsbp]|\(\?|\.[*+]|\{\d|[\])][*+?]|^\^")


def read_pattern(file: Path) -> DataPattern | None:
    return parse_pattern(read_text(file), str(file)) if file.exists() else None


def parse_pattern(text: str, source: str) -> DataPattern:
    written = parse_toml(text, source)
    with errors_at(source):
        _check_keys(written, ("schema", "regex", "rows", "fields"))
    with errors_at(f"{source}, schema"):
        types = schema_types(written["schema"]) if "schema" in written else ()
    with errors_at(f"{source}, regex"):
        expression = checked_regex(written["regex"]) if "regex" in written else ""
    if not isinstance(fields := written.get("fields", {}), dict):
        raise FocusedError(
            '{source}: fields must be a table: a line [fields], then lines such as name = "css:h1".', source=source
        )
    rules = []
    for name, value in fields.items():
        with errors_at(f"{source}, fields.{name}"):
            rules.append(_rule(name, value))
    if not (types or expression or rules):
        raise FocusedError('{source} holds no pattern; give schema = "Recipe", a regex or [fields].', source=source)
    with errors_at(f"{source}, rows"):
        rows = _rule("rows", written["rows"]) if "rows" in written else None
        if rows and (rows.regex or not rules):
            raise FocusedError('It takes a selector such as "css:table tr", and [fields] that are read in each row.')
    return DataPattern(types, expression, tuple(rules), rows.xpath if rows else "")


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Put a place in a file before the message of any FocusedError raised within."""
    try:
        yield
    except FocusedError as error:
        raise FocusedError(joined(": ", [str(place), str(error)])) from None


def _check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    for name in table:
        if name not in known:
            raise unknown("key", name, known)


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise FocusedError("It takes text in quotes, not {value!r}.", value=value)
    return value


def schema_types(value: Any) -> tuple[str, ...]:
    """Return the schema.org types that a text or a list of texts names."""
    names = []
    for entry in value if isinstance(value, list) and value else [value]:
        for name in re.split("[,，、]", _text(entry)):
            if not (match := _TYPE.fullmatch(name.strip())):
                raise FocusedError(
                    "{name!r} is not the name of a schema.org type, such as Recipe or JobPosting.", name=name
                )
            names.append(match[1])
    return tuple(names)


def _rule(name: str, value: Any) -> FieldRule:
    if name == "schema" and isinstance(value, str) and value[:1].isupper():
        raise FocusedError("The line for schema belongs above [fields].")
    table: dict[str, Any] = value if isinstance(value, dict) else _spelt_out(_text(value))
    _check_keys(table, [*_KINDS, "optional", "list"])
    if ("css" in table and "xpath" in table) or not table.keys() & _KINDS:
        raise FocusedError("Give it css or xpath, a regex, or one of each.")
    for flag in ("optional", "list"):
        if not isinstance(table.get(flag, False), bool):
            raise FocusedError("{flag} is true or false, not {table!r}.", flag=flag, table=table[flag])
    path = next((checked_xpath(kind, _text(table[kind])) for kind in ("css", "xpath") if kind in table), "")
    expression = checked_regex(table["regex"]) if "regex" in table else ""
    return FieldRule(name, path, expression, table.get("optional", False), table.get("list", False))


def _spelt_out(text: str) -> dict[str, str]:
    if match := _PREFIX.fullmatch(text):
        return {match[1].lower(): match[2]}
    return {"xpath" if _LIKE_XPATH.match(text.strip()) else "regex" if _LIKE_REGEX.search(text) else "css": text}


def checked_selector(text: str) -> str:
    """Return the XPath for a selector that is written in either language, with or without css: or xpath: before it."""
    written = _spelt_out(text)
    return checked_xpath("xpath" if "xpath" in written else "css", next(iter(written.values())))


def checked_xpath(kind: str, selector: str) -> str:
    from cssselect import SelectorError
    from parsel import Selector, css2xpath

    try:
        path = css2xpath(selector) if kind == "css" else selector
        # An unknown function is noticed only when a node reaches it, so each is also tried alone.
        calls = re.findall(r"(?<![\w:-])[A-Za-z][\w-]*(?::[\w-]+)?(?=\()", re.sub(r"'[^']*'|\"[^\"]*\"", "", path))
        page = Selector(text="<p>text</p>")
        page.xpath(path)
        for call in set(calls) - {"and", "or", "div", "mod"}:
            try:
                page.xpath(f"{call}()")
            except (ValueError, TypeError) as error:
                # parsel wraps lxml's error. Any other kind is only for want of arguments.
                log = getattr(error.__context__, "error_log", [])
                if log and log[-1].type_name in ("XPATH_UNKNOWN_FUNC_ERROR", "XPATH_UNDEF_PREFIX_ERROR"):
                    raise
    except (SelectorError, ValueError, TypeError) as error:
        cause = str(error).removeprefix("XPath error: ").rstrip(".")
        raise FocusedError(
            "{selector!r} is not valid {value} ({cause}).",
            selector=selector,
            value="CSS" if kind == "css" else "XPath",
            cause=cause,
        ) from None
    return path


def checked_regex(value: Any) -> str:
    import regex  # type: ignore[import-untyped, unused-ignore]

    if "\b" in (expression := _text(value)):
        raise FocusedError("In double quotes \\b is a backspace; put the expression in 'single quotes'.")
    try:
        regex.compile(expression)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise FocusedError(
            "{expression!r} is not a regular expression ({cause}).", expression=expression, cause=error
        ) from None
    return expression
