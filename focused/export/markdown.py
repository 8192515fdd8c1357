"""A folder with one Markdown file for each item."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from focused.analysis.markdown import plain_line
from focused.atomic import remove_abandoned, replacing
from focused.errors import FocusedError
from focused.export.escaping import json_line
from focused.export.files import write_errors
from focused.export.lines import item_id
from focused.records import Item

# What YAML forbids beyond JSON, and what would be markup to a renderer that knows no front matter.
_NOT_IN_YAML = re.compile("[\ufeff<\\[]")


def write_markdown(items: Iterable[Item], folder: Path) -> int:
    """Replaces the files that an earlier export wrote for the same items, and touches no others."""
    count = 0
    with write_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise FocusedError(f"{folder} is a file, and markdown is written to a folder; name another.")
        folder.mkdir(parents=True, exist_ok=True)
        remove_abandoned(folder)
        for item in items:
            with replacing(folder / _file_name(item)) as out:
                out.write(_document(item).encode())
            count += 1
    return count


def _file_name(item: Item) -> str:
    """The id keeps names apart, also where case is ignored, and clear of those that Windows reserves."""
    words = "-".join(re.findall(r"[^\W_]+", item.title.lower()))[:50].rstrip("-")
    return f"{words or 'page'}-{item_id(item.url)}.md"


def _document(item: Item) -> str:
    front = "".join(f"{name}: {_yaml(value)}\n" for name, value in asdict(item).items() if name != "text")
    heading = [f"# {plain_line(item.title)}"] if item.title.strip() else []
    paragraphs = filter(None, map(plain_line, item.text.splitlines()))
    return "\n\n".join([f"---\n{front}---", *heading, *paragraphs]) + "\n"


def _yaml(value: object) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:f}" if round(value, 6) == value else f"{value:.16e}"  # YAML 1.1 reads 1e-06 as a string.
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(name)}: {_yaml(inner)}" for name, inner in value.items()) + "}"
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json_line(value))
