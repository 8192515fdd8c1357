"""Keeps crawled text from being read as anything but text."""

import json


def spreadsheet_safe(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(value, str) and (
        value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@＝＋－＠"))
    )
    return f"'{value}" if is_formula else value


def flat(value: object) -> object:
    """For a table's cell, which can't hold an object or a list: those become JSON text."""
    return json_line(value) if isinstance(value, dict | list) else value


def json_line(value: object) -> str:
    """JSON on one line, also for readers that split lines as Unicode does."""
    line = json.dumps(value, ensure_ascii=False)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
