"""A sample as the user gave it, before any page is read, and the lists of URLs that give samples."""

import re
from dataclasses import dataclass
from pathlib import Path

from focused import urls
from focused.topic.files import read_lines

_BETWEEN = re.compile(r"(?:[，、；]|[,;]?\s)\s*(?=https?://|www\.)")
_AROUND = "\"'“”<>。，、；"
_URL = re.compile(r"(?i)https?://|www\.|(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?(?:/\S*)?$|[\d.]{7,15}(?::\d+)?/")


@dataclass(frozen=True, slots=True)
class Source:
    """A file, a text, or else a URL to fetch."""

    place: str
    """The file, and the row or line, as messages name it."""
    on_topic: bool
    category: str = ""
    file: Path | None = None
    url: str = ""
    title: str = ""
    text: str = ""
    verdict: bool = False
    browsed: bool = False
    """It was picked from bookmarks or a history by a rule, so any label of the user's own overrules it."""

    @property
    def needs_fetch(self) -> bool:
        return bool(self.url and not self.text)

    def as_chosen(self) -> dict[str, str | bool]:
        """What the user is shown of it before it is fetched."""
        return {"url": self.url, "title": self.title, "on_topic": self.on_topic, "category": self.category}


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something given as a sample that is not used, and why."""

    place: str
    cause: str
    url: str = ""
    """What was given as a URL, if that is the fault."""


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
