"""Stores what a crawl knows besides URLs and pages. The names under which it is stored are part of the format."""

import json
import sqlite3
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

_SHARED = (
    *("robots ", "mirror ", "aliases ", "refused ", "pushed ", "note ", "login ", "listing ", "form ", "query "),
    *("seed ", "plugin ", "evidence edition", "scope", "replaces"),
)
"""How the names start that go along when a folder is merged or joins workers. A merge keeps the greater value."""


class SeedSource(StrEnum):
    """Why a URL is or was a seed. These values are stored."""

    LISTED = "listed"
    """The topic names it."""
    GIVEN = "given"
    """A spider gave it, or it was pushed through Redis."""
    WITHDRAWN = "withdrawn"
    """The topic no longer names it."""
    LINKED = "linked"
    """The topic no longer names it, but it is an item that another page links to."""


class StateStore(Protocol):
    """Stores plain values by name, in SQLite or in Redis. The crawl reads them through `CrawlState`."""

    def get(self, name: str, default: Any = None) -> Any: ...

    def put(self, name: str, value: str | bytes | float) -> None: ...

    def count(self, name: str, amount: int = 1) -> None: ...

    def take(self, name: str) -> Any:
        """Return a value, and delete it."""

    def under(self, prefix: str) -> dict[str, Any]:
        """Return the values whose names start with a prefix, by the rest of their names."""


class _Codec(NamedTuple):
    load: Callable[[Any], Any]
    dump: Callable[[Any], Any]


_PLAIN = _Codec(lambda stored: stored, lambda value: value)
_WORDS = _Codec(str.split, " ".join)
_LINES = _Codec(str.splitlines, "\n".join)
_JSON = _Codec(json.loads, partial(json.dumps, default=str))


class Value(Generic[T]):
    """An attribute that reads and writes one stored value."""

    def __init__(self, name: str, default: T, codec: _Codec = _PLAIN) -> None:
        self._name = name
        self._default = default
        self._codec = codec

    def __get__(self, state: "CrawlState", owner: type) -> T:
        return self._load(state.store.get(self._name))

    def __set__(self, state: "CrawlState", value: T) -> None:
        state.store.put(self._name, self._codec.dump(value))

    def __delete__(self, state: "CrawlState") -> None:
        state.store.take(self._name)

    def _load(self, stored: Any) -> T:
        return self._default if stored is None else self._codec.load(stored)


class Table(Value[T]):
    """A stored value for each host, site or URL. One that was never set reads as the default."""

    def __init__(self, store: StateStore, prefix: str, default: T, codec: _Codec = _PLAIN) -> None:
        super().__init__(prefix, default, codec)
        self._store = store

    def __getitem__(self, key: object) -> T:
        return self._load(self._store.get(f"{self._name}{key}"))

    def __setitem__(self, key: object, value: T) -> None:
        self._store.put(f"{self._name}{key}", self._codec.dump(value))

    def add(self, key: object, amount: int = 1) -> None:
        """Add to a count in one step, so that no other worker's addition is lost."""
        self._store.count(f"{self._name}{key}", amount)

    def pop(self, key: object) -> T:
        return self._load(self._store.take(f"{self._name}{key}"))

    def all(self) -> dict[str, T]:
        return {key: self._load(stored) for key, stored in self._store.under(self._name).items()}


class CrawlState:
    """What all the workers of a crawl know. Tables are by origin, unless they say otherwise."""

    scope = Value("scope", "")
    strategy = Value("strategy", "")
    evidence_edition = Value("evidence edition", 0)
    """Grows with each new page model, whose evidence about links replaces the last one's."""
    searched = Value("form used", False)
    replaces = Value("replaces", "")
    """While `--fresh` collects: the data folder whose items the new ones are to replace."""

    def __init__(self, store: StateStore) -> None:
        self.store = store
        self.robots = Table[tuple[float, str] | None](store, "robots ", None, _JSON)  # When fetched, and the text.
        self.mirror_of = Table(store, "mirror ", "")
        self.aliases = Table[list[str]](store, "aliases ", [], _WORDS)
        self.refused = Table[list[str]](store, "refused ", [], _WORDS)  # By host, to ask for when it serves again.
        self.pushed_seeds = Table(store, "pushed ", False)
        self.seed_sources = Table(store, "seed ", "")  # A `SeedSource`, by the key of the seed's URL.
        self.plugin_failures = Table[list[Any]](store, "plugin failed ", [], _JSON)  # When and why, by role and key.
        self.plugin_worked_at = Table(store, "plugin worked ", 0.0)  # By role, as is the next.
        self.plugin_broken_at = Table(store, "plugin broken ", 0.0)  # It failed, in a run where it had not worked.
        self.page_notes = Table(store, "note ", 0)  # By note.
        self.login_expiries = Table(store, "login expired on ", 0)  # By host.
        self.login_used = Table(store, "login used on ", False)  # By host.
        self.private_hosts = Table(store, "login or private network at ", False)  # As in FOCUSED_PRIVATE_HOSTS.
        self.login_looks = Table(store, "login page looked ", 0)  # By the page's key.
        self.logout_links = Table(store, "login ends at ", False)  # By the link's key.
        self.promise = Table(store, "listing promise ", 0)  # The pages that speak for reading its sitemaps.
        self.promise_depth = Table[int | None](store, "listing depth ", None)
        self.announced_sitemaps = Table[list[str]](store, "listing heads ", [], _WORDS)
        self.sitemap_queue = Table[list[str]](store, "listing line ", [], _LINES)  # By site, as are the next four.
        self.sitemap_queue_position = Table(store, "listing turn ", 0)
        self.sitemaps_requested = Table(store, "listing count ", 0)
        self.sitemaps_earned = Table(store, "listing earned ", 0)
        self.sitemap_pages_taken = Table(store, "listing taken ", 0)
        self.sitemaps_linked = Table(store, "listing linked ", 0)  # By host.
        self.sitemap_warned = Table(store, "listing warned ", False)  # By host.
        self.sitemaps_with_more = Table(store, "listing rest ", "")  # The site, by the sitemap's key.
        self.episode_transcripts = Table(store, "listing transcript ", "")  # As a feed names it, by the page's key.
        self.unfinished_pages = Table[list[Any]](store, "listing unfinished ", [], _JSON)  # By the page's key.
        self.form_origin = Table(store, "form on ", "")  # The origin that answers this one's search form.
        self.forms = Table[list[Any] | None](store, "form at ", None, _JSON)
        self.searches = Table[list[str]](store, "form asked ", [], _WORDS)
        self.queries = Table[list[Any]](store, "query ", [], _JSON)  # Those put to search engines, with their answers.

    def shared(self) -> dict[str, Any]:
        """Return the stored values that go along in a merge or to other workers, by their whole names."""
        return {start + rest: value for start in _SHARED for rest, value in self.store.under(start).items()}


class FolderState(CrawlState):
    """What one data folder knows. For a crawl that runs alone, that includes all of `CrawlState`."""

    attempted = Value("attempted", 0)
    max_pages = Value[int | None]("max_pages", None)
    arguments = Value[dict[str, Any]]("arguments", {}, _JSON)
    spider = Value("spider", "")
    """The last crawl's, if it ran in a Scrapy project of the user's own."""
    spider_arguments = Value[Mapping[str, Any]]("spider_arguments", {}, _JSON)
    typed_settings = Value[dict[str, Any]]("typed_settings", {}, _JSON)
    """The crawler's name and pace, as far as the last crawl was given them with `-s`."""
    ending = Value("ending", "")
    features_rule = Value("features rule", "")
    scored_by_user = Value("scored by user", False)
    """Whether scores come from the user's classifier or data pattern, and not from the built-in model."""
    trust = Value[dict[str, float]]("trust", {}, _JSON)
    trust_of = Value("trust of", "")
    """How far the collection can be trusted, as `relevance.questions.Trust` has it, and the state that was surveyed."""
    settled_by = Value("settled by", "")
    """The user's samples, verdicts and rules that the settled items are in line with."""
    refitted_pages = Value("refitted pages", 0)
    refitted_by = Value("refitted by", "")
    """The last page that the last round covered, and the fingerprint of the model that it made."""
    stored_scope = Value("stored_scope", "")
    """The signature of the scope that the stored pages were last held to."""
    mined_by = Value("first mined by", 0)
    """A hash of the samples and options that the first archive file was read with."""
    passed_over = Value("passed over", 0)
    """The number of pages in archive files that were read and not stored."""
    analysed = Value("analysed", 0)
    """The pages that the last link analysis covered."""
    edition = Value("edition", 0)
    """Grows when stored items change, which has searches read them anew."""
    discovering_by = Value[list[str]]("discovering by", [], _WORDS)
    reading_by = Value[list[str]]("reading by", [], _WORDS)
    """Those of the options captions, transcribe and ocr that the last run had on."""
    embedded_by = Value("embedded by", "")
    embedded_at = Value("embedded at", 0.0)
    """The model that the items' passages were embedded with, and when the last of them were."""
    run = Value[dict[str, Any]]("run", {}, _JSON)
    """Of the last crawl or refresh: its `kind`, when it `started` and `ended`, and the `pages` attempted before it."""
    first_run_at = Value("first run at", 0.0)
    refreshed_at = Value("refreshed at", 0.0)
    """When the last refresh that worked ended."""
    refreshed = Value("refreshed", False)
    # Of the folder in which `--fresh` collects.
    collection_id = Value("collection", "")
    collecting_anew = Value("anew", False)
    began = Value("began", 0.0)
    # Of a worker's folder. The two ids are of crawls in Redis.
    member_of = Value("member of", "")
    in_step_with = Value("in step with", "")
    worker_token = Value("token", "")
    shared_pages_of = Value("shared pages of", "")
    shared_pages = Value("shared pages", 0)
    shared_round = Value("shared round", 0)
    """The crawl and topic for which it has offered pages to fit on, the last of those, and the last round it made."""
    overview = Value[dict[str, Any]]("team", {}, _JSON)
    agreed_verdicts = Value[tuple[str, list[tuple[int, bool]]]]("verdicts agreed", ("", []), _JSON)

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(store := SqliteStateStore(db))
        self.sitemap_read_at = Table(store, "read again ", 0.0)  # By the sitemap's key.
        self.mined = Table(store, "mined ", False)  # By the hash of an archive file's name.
        self.expiries_told = Table(store, "told of ", 0)  # By host.


class SqliteStateStore:
    """The `StateStore` of a data folder."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, name: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else default

    def put(self, name: str, value: str | bytes | float) -> None:
        self._db.execute("INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", (name, value))

    def take(self, name: str) -> Any:
        if (value := self.get(name)) is not None:
            self._db.execute("DELETE FROM facts WHERE name = ?", (name,))
        return value

    def count(self, name: str, amount: int = 1) -> None:
        self._db.execute(
            "INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", (name, amount)
        )

    def under(self, prefix: str) -> dict[str, Any]:
        rows = self._db.execute(
            "SELECT name, value FROM facts WHERE name >= ?1 AND name < ?1 || char(1114111)", (prefix,)
        )
        return {name.removeprefix(prefix): value for name, value in rows}


class SqliteLessons:
    """The `Lessons` of a data folder."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._store = SqliteStateStore(db)
        self._read = False

    def log(self, lesson: bytes) -> None:
        self._db.execute("INSERT INTO lessons (lesson) VALUES (?)", (lesson,))

    def unseen(self) -> tuple[bytes | None, list[bytes]]:
        if self._read:
            return None, []
        self._read = True
        logged = self._db.execute("SELECT lesson FROM lessons ORDER BY id")
        return self._store.get("link model"), [lesson for (lesson,) in logged]

    def checkpoint(self, snapshot: bytes) -> None:
        self._store.put("link model", snapshot)
        self._db.execute("DELETE FROM lessons")
