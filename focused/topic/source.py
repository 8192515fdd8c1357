"""A sample as the user gave it, before any page is read."""

from dataclasses import dataclass
from pathlib import Path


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
    place: str
    cause: str
    url: str = ""
    """What was given as a URL, if that is the fault."""
