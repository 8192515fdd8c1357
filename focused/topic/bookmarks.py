"""Bookmarks, in the Netscape HTML that every browser exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

from focused import urls
from focused.errors import FocusedError
from focused.topic.files import read_opening, read_text
from focused.topic.source import Skipped, Source
from focused.topic.taxonomy import Tree, clean_path, is_under


@dataclass
class _Bookmark:
    line: int
    folder: str
    href: str
    title: str = ""


class _Reader(HTMLParser):
    """Follows the tags as they come. The format closes few of them, so an HTML tree nests it unlike the folders."""

    def __init__(self) -> None:
        super().__init__()
        self.bookmarks: list[_Bookmark] = []
        self.folders: list[str] = []
        self._open: list[str] = []
        self._heading = self._inside = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._inside = tag
        folder = self._open[-1] if self._open else ""
        if tag == "h3":
            self._heading = ""
        elif tag == "dl":
            self._open.append(clean_path(f"{folder}/{self._heading}"))
            self.folders.append(self._open[-1])
            self._heading = ""
        elif tag == "a":
            self.bookmarks.append(_Bookmark(self.getpos()[0], folder, dict(attrs).get("href") or ""))

    def handle_endtag(self, tag: str) -> None:
        self._inside = ""
        if tag == "dl" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._inside == "h3":
            self._heading += data
        elif self._inside == "a":
            self.bookmarks[-1].title += data


def is_bookmarks(path: Path) -> bool:
    return b"<!doctype netscape-bookmark-file" in read_opening(path).replace(b"\0", b"").lower()


def read_bookmarks(path: Path, folders: Sequence[str] | None, on_topic: bool = True) -> Iterator[Source | Skipped]:
    """Those in the folders named and in their subfolders, or with None all of them."""
    if not is_bookmarks(path):
        raise FocusedError(f"{path} is not a bookmarks file; in the browser, choose to export bookmarks as HTML.")
    reader = _Reader()
    reader.feed(read_text(path))
    tree = Tree(reader.folders)
    chosen = reader.bookmarks
    if folders:
        branches = tree.branches("bookmark folder", folders)
        chosen = [bookmark for bookmark in chosen if is_under(tree.spelling(bookmark.folder), branches)]
    elif folders is not None and any(reader.folders):
        raise FocusedError(
            f"Name the folders of {path} that are on topic, with --folder or as bookmark_folders in topic.toml; "
            f"{tree.choice()}."
        )
    for bookmark in chosen:
        place = f"{path}, line {bookmark.line}"
        title = " ".join(bookmark.title.split())
        try:
            yield Source(place, on_topic, url=urls.from_typed(bookmark.href), title=title, browsed=True)
        except ValueError as cause:
            yield Skipped(place, f"the bookmark {title[:60]!r} can't be fetched, as {cause}")
