"""Learns which lines the pages of each site repeat. They have no say in a score, but stay in the items."""

import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from cachetools import LRUCache

from focused import urls
from focused.parsing.repeated_lines import is_prose, keys_of, strip_page
from focused.records import Outcome, ParsedPage
from focused.storage.pages import StoredPage
from focused.text import fingerprint

_REPEATS = 4
"""Pages. What two or three share is a quotation or a reprint."""
_PROSE_SHARE = 0.25
_PROSE_REPEATS = 12
"""Prose must also be on that share of the site's pages, or else on this many."""
_WINDOW = 300
"""The latest pages of a site, among which lines are counted."""
_MOSTLY_LINKS = 0.25
_LONG_LINE = 80
_MOSTLY_PROSE = 0.8
_DIGITS = re.compile(r"[0-9]+")
_CACHE_BYTES = 16 * 2**20


class _Site:
    """Holds the lines of a site's latest pages in arrays, so that a crawl of many sites can keep them in memory."""

    def __init__(self, repeated: set[int], pages: Iterable[tuple[int, bytes]]) -> None:
        """Start from stored `pages`, oldest first. Each is its story and the packed lines that count."""
        self.repeated = repeated
        latest: dict[int, bytes] = {}
        for story, packed in pages:
            latest.pop(story, None)
            latest[story] = packed
        self._stories = array("q", latest)
        lines = np.frombuffer(b"".join(latest.values()), np.int64)
        sizes = np.array([len(packed) // 8 for packed in latest.values()], np.intp)
        order = lines.argsort()
        self._lines = lines[order]
        """In sorted order, each once for every page that has it."""
        self._story_of = np.array(self._stories, np.int64).repeat(sizes)[order]

    def size(self) -> int:
        """Return about how many bytes it takes, or the whole cache if that is less."""
        return min(1_000 + 16 * len(self._lines) + 80 * len(self.repeated), _CACHE_BYTES)

    def count(self, story: int, lines: list[int]) -> list[int]:
        """Count a page, and return the lines that are newly repeated. Versions of one story count once."""
        if story in self._stories:
            self._forget(story)
        elif len(self._stories) >= _WINDOW:
            self._forget(self._stories[0])
        self._stories.append(story)
        own = np.array(lines, np.int64)
        joined = np.concatenate([self._lines, own])
        # A stable sort makes use of the order that is there already.
        order = joined.argsort(kind="stable")
        self._lines = joined.take(order)
        self._story_of = np.concatenate([self._story_of, [story] * len(lines)]).take(order)
        counts = self._lines.searchsorted(own, "right") - self._lines.searchsorted(own)
        for_prose = max(_REPEATS, min(_PROSE_SHARE * len(self._stories), _PROSE_REPEATS))
        new = [
            line
            for line, count in zip(lines, counts.tolist(), strict=True)
            if count >= _REPEATS and line not in self.repeated and (count >= for_prose or not is_prose(line))
        ]
        self.repeated.update(new)
        return new

    def _forget(self, story: int) -> None:
        self._stories.remove(story)
        kept = self._story_of != story
        self._lines = self._lines[kept]
        self._story_of = self._story_of[kept]


class RepeatedLines:
    """Counts lines by registered domain. A line that has once been found to be repeated stays so."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._sites: LRUCache[str, _Site] = LRUCache(_CACHE_BYTES, _Site.size)
        self._new_prose: defaultdict[str, set[int]] = defaultdict(set)

    def strip(self, page: ParsedPage) -> ParsedPage:
        return strip_page(page, self._site(_site_of(page.url)).repeated)

    def learn(self, number: int, row: StoredPage, page: ParsedPage) -> None:
        """Note the lines of the stored page with this id that are not known to be repeated."""
        name = _site_of(row.url)
        site = self._site(name)
        lines = keys_of(page) - site.repeated
        texts = page.text.split("\n")
        story = _story(page.title, texts)
        anchors = {link.anchor for link in page.links}
        counted = lines
        if row.copy_of is not None or row.outcome in (Outcome.CHALLENGE, Outcome.PART):
            counted = set()
        elif sum(text.strip() in anchors for text in texts if text) > _MOSTLY_LINKS * sum(map(bool, texts)):
            # Many lists may quote the opening of one article.
            counted = {line for line in lines if not is_prose(line)}
        packed = array("q", [*counted, *(lines - counted)]).tobytes()
        self._db.execute("REPLACE INTO page_lines VALUES (?, ?, ?, ?, ?)", (number, name, story, len(counted), packed))
        self._count(name, site, story, list(counted))

    def outdated_items(self) -> Iterator[int]:
        """Yield the keys of the items that were scored with prose that has since proved to be repeated."""
        query = """SELECT key, lines FROM page_lines JOIN pages ON id = page
            WHERE site = ? AND outcome = 'kept' ORDER BY page DESC LIMIT ?"""
        while self._new_prose:
            name, prose = self._new_prose.popitem()
            rows = self._db.execute(query, (name, _WINDOW)).fetchall() if prose else []
            yield from (key for key, packed in rows if not prose.isdisjoint(array("q", packed)))

    def count_copied(self, number: int) -> None:
        """Count the page with this id, which has come from another folder."""
        query = "SELECT site, story, counted, lines FROM page_lines WHERE page = ?"
        for name, story, counted, packed in self._db.execute(query, (number,)).fetchall():
            self._count(name, self._site(name), story, array("q", packed)[:counted].tolist())

    def adopt(self, other: sqlite3.Connection) -> None:
        """Take over what another folder has learnt."""
        self._db.executemany("REPLACE INTO template_lines VALUES (?, ?)", other.execute("SELECT * FROM template_lines"))
        self._sites.clear()

    def _count(self, name: str, site: _Site, story: int, lines: list[int]) -> None:
        if lines and (new := site.count(story, lines)):
            self._db.executemany("REPLACE INTO template_lines VALUES (?, ?)", [(name, line) for line in new])
            self._new_prose[name].update(filter(is_prose, new))
        # The cache takes an entry's size when it is put in.
        self._sites[name] = site

    def _site(self, name: str) -> _Site:
        if (site := self._sites.get(name)) is None:
            known = self._db.execute("SELECT line FROM template_lines WHERE site = ?", (name,))
            query = """SELECT story, substr(lines, 1, 8 * counted) FROM page_lines WHERE site = ? AND counted
                ORDER BY page DESC LIMIT ?"""
            pages = self._db.execute(query, (name, _WINDOW)).fetchall()
            site = self._sites[name] = _Site({line for (line,) in known}, reversed(pages))
        return site


def _story(title: str, lines: list[str]) -> int:
    """Return a key that the versions of one story share.

    Products with one description and daily reports in one wording are one story too. If each of them counted, their
    whole text would be taken for repeated lines, and they would be judged without it.
    """
    prose = "".join(line for line in lines if len(line.encode()) > _LONG_LINE)
    if len(prose) > _MOSTLY_PROSE * sum(map(len, lines)):
        return fingerprint(_DIGITS.sub("", prose))
    return fingerprint(f"{title} {max(lines, key=len)}")


def _site_of(url: str) -> str:
    return urls.domain(urls.split(url).host)
