"""Picks samples from a browser's bookmarks, exported as Netscape HTML, or from a Chrome or Firefox history."""

import re
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from focused import urls
from focused.atomic import temporary_folder
from focused.errors import FocusedError, about_field
from focused.messages import Message
from focused.text import fold, stem
from focused.topic.files import read_opening, read_text
from focused.topic.samples.source import Skipped, Source
from focused.topic.taxonomy import Tree, clean_path, is_under

MOST_PAGES = 200
MAX_SIZE = 2 * 2**30

_VISITS = {
    "urls": "SELECT url, title FROM urls WHERE NOT hidden ORDER BY visit_count DESC, last_visit_time DESC",
    "moz_places": "SELECT url, title FROM moz_places WHERE visit_count AND NOT hidden "
    "ORDER BY visit_count DESC, last_visit_date DESC",
}
_WORD = re.compile(r"[\u3040-\u9fff]+|[^\W_\u3040-\u9fff]+")
_INTRANET = re.compile(r"(?:^[^.]*|\.(?:local|localhost|localdomain|lan|home|corp|internal|intranet|arpa))$")
_PERSONAL_HOST = re.compile(r"(?:(?:web)?mail|outlook|accounts?|login|auth|sso|passport|intranet)\.")
# To fetch such a URL could act in the user's name, or at best give a page of search results.
_PERSONAL_PATH = re.compile(
    r"(?i)/(?:(?:log|sign)[_-]?(?:in|on|out|off|up)|oauth2?|auth|callback|unsubscribe|confirm|verify|activate|delete"
    r"|(?:password[_-])?reset(?:[_-]password)?|invite|account|admin|inbox|cart|checkout|search)(?:[/.;]|$)"
)
_PERSONAL_QUERY = re.compile(
    r"(?i)(?:^|&)(?:[\w.-]*(?:token|secret|passw(?:or)?d|signature|key|ticket|e-?mail)|auth\w*|code|sig|pwd|otp|jwt"
    r"|q|wd|query|search\w*|keywords?)=|=[\w.~-]{32,}"
)
_UNGUESSABLE = re.compile(r"(?=\w*\d)(?=\w*[a-z])(?=\w*[A-Z])[A-Za-z\d]{24,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")


@dataclass
class _Bookmark:
    line: int
    folder: str
    href: str
    title: str = ""


class _BookmarkParser(HTMLParser):
    """Follows the tags as they come. The format closes few of them, so an HTML tree nests it unlike the folders."""

    def __init__(self) -> None:
        super().__init__()
        self.bookmarks: list[_Bookmark] = []
        self.folders: list[str] = []
        self._open: list[str] = []
        self._heading = ""
        self._inside = ""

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


def read_bookmarks(
    path: Path, folders: Sequence[str] | None, on_topic: bool = True, option: str = "bookmark_folders in topic.toml"
) -> Iterator[Source | Skipped]:
    """Yield the bookmarks in the named folders and their subfolders, or all of them if `folders` is None.

    `option` is where the user names the folders, for a message.
    """
    if not is_bookmarks(path):
        raise FocusedError(
            "{path} is not a bookmarks file; in the browser, choose to export bookmarks as HTML.", path=path
        )
    reader = _BookmarkParser()
    reader.feed(read_text(path))
    tree = Tree(reader.folders)
    chosen = reader.bookmarks
    if folders:
        with about_field("folder"):
            branches = tree.branches(Message("bookmark folder"), folders)
        chosen = [bookmark for bookmark in chosen if is_under(tree.spelling(bookmark.folder), branches)]
    elif folders is not None and any(reader.folders):
        raise FocusedError(
            "Name the folders of {path} that are on topic ({option}); {choice}.",
            path=path,
            option=option,
            choice=tree.choice(),
            field="folder",
        )
    for bookmark in chosen:
        place = Message("{path}, line {line}", path=path, line=bookmark.line)
        title = " ".join(bookmark.title.split())
        try:
            yield Source(place, on_topic, url=urls.from_typed(bookmark.href), title=title, browsed=True)
        except ValueError as cause:
            yield Skipped(
                place, Message("the bookmark {title!r} can't be fetched, as {cause}", title=title[:60], cause=cause)
            )


def is_database(path: Path) -> bool:
    return read_opening(path).startswith(b"SQLite format 3\0")


def read_history(path: Path, phrases: Sequence[str], sites: Sequence[str]) -> Iterator[Source | Skipped]:
    """Yield the most visited pages that are on one of the sites and mention a phrase, less any that look private."""
    if not is_database(path):
        raise FocusedError(
            "{path} is not a browser's history; name Chrome's History or Firefox's places.sqlite.", path=path
        )
    wanted = [words for phrase in phrases if (words := _WORD.findall(fold(phrase)))]
    if not wanted and not sites:
        raise FocusedError(
            f"Choose pages from {path} with --words or --site, or as history_words or history_sites in topic.toml."
        )
    chosen: dict[str, str] = {}
    private = 0
    further = 0
    for typed, title in _visits(path):
        try:
            # The identity has no session or tracking parameters.
            url = urls.identity(urls.from_typed(typed))
        except ValueError:
            continue
        on_a_site = urls.within(urls.split(url).host, sites)
        if (sites and not on_a_site) or (wanted and not _mentions(f"{title} {unquote(url)}", wanted)) or url in chosen:
            continue
        if _looks_personal(url) or urls.without_credentials(typed) != typed or (is_intranet(url) and not on_a_site):
            private += 1
        elif len(chosen) < MOST_PAGES:
            chosen[url] = " ".join(title.split())
        else:
            further += 1
    yield from (Source(str(path), True, url=url, title=title, browsed=True) for url, title in chosen.items())
    if private:
        yield Skipped(
            Message("{private} of the matches in {path}", private=private, path=path),
            Message("they look private, or are search results"),
        )
    if further:
        yield Skipped(
            Message("{further} of the matches in {path}", further=further, path=path),
            Message("only the {limit} most visited are taken", limit=MOST_PAGES),
        )


def _visits(path: Path) -> Iterator[tuple[str, str]]:
    """Yield URLs and titles from a copy of the history: the browser locks its file, and SQLite writes beside it."""
    try:
        if path.stat().st_size > MAX_SIZE:
            raise FocusedError("{path} is larger than the limit of {limit} GB.", path=path, limit=MAX_SIZE // 2**30)
        with temporary_folder() as folder:
            for ending in ("", "-wal", "-journal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path.resolve()}{ending}", f"{folder}/history{ending}")
            with closing(sqlite3.connect(f"{folder}/history")) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master") if name in _VISITS]
                if not tables:
                    raise FocusedError("{path} is a database, but not the history of Chrome or Firefox.", path=path)
                yield from ((str(url), str(title or "")) for url, title in db.execute(_VISITS[tables[0]]))
    except (OSError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "strerror", error)
        raise FocusedError(
            "Cannot read {path} ({cause}); close the browser and try again.", path=path, cause=cause
        ) from None


def _mentions(text: str, phrases: list[list[str]]) -> bool:
    """Return whether a text has all the words of a phrase: Chinese ones anywhere, others whole in any inflection."""
    text = fold(text)
    stems = set(map(stem, _WORD.findall(text)))
    return any(all(word in text if word >= "\u3040" else stem(word) in stems for word in words) for words in phrases)


def _looks_personal(url: str) -> bool:
    _, host, path, query = urls.split(urls.route_as_path(url))
    return bool(
        _PERSONAL_HOST.match(host)
        or _PERSONAL_PATH.search(path)
        or _PERSONAL_QUERY.search(query)
        or _UNGUESSABLE.search(f"{path} {query}")
    )


def is_intranet(url: str) -> bool:
    """Return whether a URL's host is a private address, or has a name that only a private network uses."""
    name = urls.hostname(urls.split(url).host)
    address = urls.address(name)
    return not address.is_global if address else bool(_INTRANET.search(name))
