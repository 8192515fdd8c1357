"""Text files that list URLs."""

import re
from pathlib import Path

from focused import urls
from focused.topic.files import read_lines
from focused.topic.source import Skipped, Source

_BETWEEN = re.compile(r"(?:[，、；]|[,;]?\s)\s*(?=https?://|www\.)")
_AROUND = "\"'“”<>。，、；"
_URL = re.compile(r"(?i)https?://|www\.|(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?(?:/\S*)?$|[\d.]{7,15}(?::\d+)?/")


def looks_like_url(text: str) -> bool:
    return bool(_URL.match(text.strip(_AROUND)))


def typed_url(text: str) -> str:
    """Raises ValueError with the cause."""
    return urls.from_typed(text.strip(_AROUND))


def urls_on(line: str) -> list[str]:
    return [typed_url(part) for part in _BETWEEN.split(line)]


def bad_url(place: str, typed: str, cause: object) -> Skipped:
    shown = urls.without_credentials(typed)[:100]
    return Skipped(place, f"{shown!r} can't be fetched, as {cause}", shown)


def read_url_list(path: Path, on_topic: bool, category: str) -> list[Source | Skipped] | None:
    """None if the file is prose. A heading or a mistyped line doesn't make a list prose."""
    lines = dict(read_lines(path))
    listed = [line for line in lines.values() if looks_like_url(line)]
    if lines and (2 * len(listed) <= len(lines) or 2 * len("".join(listed)) <= len("".join(lines.values()))):
        return None
    found: list[Source | Skipped] = [] if lines else [Skipped(str(path), "it has no words and no URLs")]
    for number, line in lines.items():
        place = f"{path}, line {number}"
        try:
            if not looks_like_url(line):
                raise ValueError("it is not an http or https URL")
            found += [Source(place, on_topic, category, url=url) for url in urls_on(line)]
        except ValueError as cause:
            found.append(bad_url(place, line, cause))
    return found
