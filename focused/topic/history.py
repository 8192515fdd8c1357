"""Picks pages from a Chrome or Firefox history, and leaves out those that look private."""

import re
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from focused import urls
from focused.errors import FocusedError
from focused.text import fold, stem
from focused.topic.files import read_opening
from focused.topic.source import Skipped, Source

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


def is_database(path: Path) -> bool:
    return read_opening(path).startswith(b"SQLite format 3\0")


def read_history(path: Path, phrases: Sequence[str], sites: Sequence[str]) -> Iterator[Source | Skipped]:
    """The most visited pages that are on one of the sites and have the words of one of the phrases."""
    if not is_database(path):
        raise FocusedError(f"{path} is not a browser's history; name Chrome's History or Firefox's places.sqlite.")
    wanted = [words for phrase in phrases if (words := _WORD.findall(fold(phrase)))]
    if not wanted and not sites:
        raise FocusedError(
            f"Choose pages from {path} with --words or --site, or as history_words or history_sites in topic.toml."
        )
    chosen: dict[str, str] = {}
    private = further = 0
    for typed, title in _visits(path):
        try:
            # The identity has no session or tracking parameters.
            url = urls.identity(urls.from_typed(typed))
        except ValueError:
            continue
        on_a_site = urls.within(urls.split(url).host, sites)
        if (sites and not on_a_site) or (wanted and not _mentions(f"{title} {unquote(url)}", wanted)) or url in chosen:
            continue
        if _looks_personal(url) or urls.without_credentials(typed) != typed or (_is_intranet(url) and not on_a_site):
            private += 1
        elif len(chosen) < MOST_PAGES:
            chosen[url] = " ".join(title.split())
        else:
            further += 1
    yield from (Source(str(path), True, url=url, title=title, browsed=True) for url, title in chosen.items())
    if private:
        yield Skipped(f"{private} of the matches in {path}", "they look private, or are search results")
    if further:
        yield Skipped(f"{further} of the matches in {path}", f"only the {MOST_PAGES} most visited are taken")


def _visits(path: Path) -> Iterator[tuple[str, str]]:
    """Reads a private copy: the browser keeps its file locked, and SQLite writes beside even one that it only reads."""
    try:
        if path.stat().st_size > MAX_SIZE:
            raise FocusedError(f"{path} is larger than the limit of {MAX_SIZE // 2**30} GB.")
        with TemporaryDirectory() as folder:
            for ending in ("", "-wal", "-journal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path.resolve()}{ending}", f"{folder}/history{ending}")
            with closing(sqlite3.connect(f"{folder}/history")) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master") if name in _VISITS]
                if not tables:
                    raise FocusedError(f"{path} is a database, but not the history of Chrome or Firefox.")
                yield from ((str(url), str(title or "")) for url, title in db.execute(_VISITS[tables[0]]))
    except (OSError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "strerror", error)
        raise FocusedError(f"Cannot read {path} ({cause}); close the browser and try again.") from None


def _mentions(text: str, phrases: list[list[str]]) -> bool:
    """Chinese has no spaces, so its words may stand anywhere. Others must be whole, in any inflection."""
    text = fold(text)
    stems = set(map(stem, _WORD.findall(text)))
    return any(all(word in text if word >= "\u3040" else stem(word) in stems for word in words) for words in phrases)


def _looks_personal(url: str) -> bool:
    _, host, path, query = urls.split(url)
    return bool(
        _PERSONAL_HOST.match(host)
        or _PERSONAL_PATH.search(path)
        or _PERSONAL_QUERY.search(query)
        or _UNGUESSABLE.search(f"{path} {query}")
    )


def _is_intranet(url: str) -> bool:
    name = urls.hostname(urls.split(url).host)
    address = urls.address(name)
    return not address.is_global if address else bool(_INTRANET.search(name))
