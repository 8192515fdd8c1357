"""Gathers shards into a data folder, or into Parquet files with a manifest. Both remove copies across all the files."""

import json
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock, Timeout

from focused import urls
from focused.atomic import write_whole
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError, FolderInUseError
from focused.export.columns import ITEM_FIELDS
from focused.export.files import write_errors, writing
from focused.extract.copies import CANDIDATES, Compared
from focused.extract.identity import Identity
from focused.mining.files import shown
from focused.mining.glance import Glance
from focused.mining.spool import name_of
from focused.modes.mode import FolderMode
from focused.project import paths
from focused.project.stored_crawl import open_stored
from focused.records import Item, Outcome
from focused.relevance.training.train import model_and_samples
from focused.storage.folder import DataFolder
from focused.storage.pages import PageStore, StoredPage
from focused.storage.shingles import INDEXED, ShingleIndex
from focused.text import fingerprint
from focused.topic.pattern import read_pattern

logger = logging.getLogger(__name__)

_IGNORED_OPTIONS = frozenset(
    "max_pages max_items max_time max_pages_per_host until processes "
    "schedule refresh_pages webhook searches settings".split()
)
_SAME_SKETCH = 0.75 * INDEXED
"""How many of their smallest shingles two items must share to be copies, since there are no texts to compare."""
_LEDGER = """
    CREATE TABLE IF NOT EXISTS shards (name TEXT PRIMARY KEY, entry TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS mined_by (signature INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS seen (key INTEGER PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS identities (key INTEGER PRIMARY KEY, digest INTEGER, site TEXT, identity BLOB);
    CREATE INDEX IF NOT EXISTS identities_digest ON identities (digest);
    CREATE TABLE IF NOT EXISTS shingles (shingle INTEGER, key INTEGER, PRIMARY KEY (shingle, key)) WITHOUT ROWID;
"""


class Output(Protocol):
    """Where shards go. It stores a shard and marks its file as done in one step, or so that a repeat does no harm."""

    spool: Path
    model: Path
    """The folder of the topic's model, which is trained by now."""
    glance: Glance | None

    def has(self, file: str) -> bool: ...

    def add(self, file: str, shard: DataFolder, counts: dict[str, int]) -> None: ...

    def finish(self) -> dict[str, Any]:
        """Complete the output, and return where the items are and how many."""

    def close(self) -> None: ...


def _signature(config: CrawlConfig) -> int:
    """Return a hash that changes when the same file may give other items. Verdicts come and go, so they don't count."""
    options = config.options.model_dump_json(exclude=set(_IGNORED_OPTIONS), exclude_defaults=True)
    return fingerprint(
        f"{config.topic.fingerprint(verdicts=False)} {read_pattern(config.topic.pattern_file)} {options}"
    )


class _Gathering(FolderMode):
    def _model_folder(self) -> Path:
        return paths.model_folder(self.config.topic, self.folder)


class IntoFolder:
    """Merges shards into an ordinary data folder, which may hold a crawl already."""

    def __init__(self, config: CrawlConfig) -> None:
        self.model = paths.model_folder(config.topic, config.folder)
        with config.folder.starting():
            self.glance = Glance.fit(*model_and_samples(config.topic, self.model))
        self._mode = _Gathering(config)
        self.spool = config.folder.path / "mined"
        state = self._mode.state
        if state.mined.all() and state.mined_by != _signature(config):
            # Pages that were passed over may be wanted now.
            logger.info("%s was mined with other samples or options, so its files are read again.", config.folder.path)
            shutil.rmtree(self.spool, ignore_errors=True)
            for name in state.mined.all():
                state.mined[name] = False
            state.passed_over = 0
        state.mined_by = _signature(config)

    def has(self, file: str) -> bool:
        return self._mode.state.mined[name_of(file)]

    def add(self, file: str, shard: DataFolder, counts: dict[str, int]) -> None:
        self._mode.merger.absorb(shard)
        with open_stored(shard.path) as crawl:
            self._mode.state.passed_over += crawl.state.passed_over
        self._mode.state.mined[name_of(file)] = True
        self._mode.commit()

    def finish(self) -> dict[str, Any]:
        mode = self._mode
        mode.merger.settle()
        mode.maintenance.finish_merged()
        given = {name: value for name, value in mode.config.arguments.items() if name not in ("topic", "data")}
        mode.state.arguments = mode.state.arguments | given
        mode.state.max_pages = max(mode.state.max_pages or 0, mode.frontier.attempted)
        mode.state.ending = "the archives have been read"
        mode.commit()
        return {"data": str(mode.folder.path), "judged": mode.frontier.attempted, "items": mode.items}

    def close(self) -> None:
        self._mode.close()


class IntoParquet:
    """Writes a Parquet file for each archive that has items, and keeps only their hashes, about 400 bytes an item."""

    def __init__(self, path: Path, config: CrawlConfig) -> None:
        self._path = path
        self._config = config
        self.spool = path / ".mining" / "mined"
        in_project = config.topic.in_project
        self.model = paths.model_folder(config.topic, config.folder) if in_project else path / ".mining" / "model"
        with ExitStack() as resources, write_errors(path):
            if path.exists() and not self.spool.parent.exists() and any(path.iterdir()):
                raise FocusedError(f"{path} holds other files; name a new folder.")
            self.spool.parent.mkdir(parents=True, exist_ok=True)
            try:
                resources.enter_context(FileLock(self.spool.with_name("lock"), timeout=0.5))
            except Timeout:
                raise FolderInUseError(f"Another process is using {path}.") from None
            self._db = sqlite3.connect(self.spool.with_name("ledger.sqlite"))
            resources.callback(self._db.close)
            self._db.executescript(_LEDGER)
            self._check_signature()
            self.glance = Glance.fit(*model_and_samples(config.topic, self.model))
            self._resources = resources.pop_all()
        self._sketches = ShingleIndex(self._db)

    def _check_signature(self) -> None:
        """Raise FocusedError if the output was mined with another topic, since it keeps no pages to judge again."""
        signature = _signature(self._config)
        is_begun = self._db.execute("SELECT 1 FROM shards").fetchone() or any(self.spool.glob("*/counts.json"))
        if is_begun and self._db.execute("SELECT 1 FROM mined_by WHERE signature != ?", (signature,)).fetchone():
            raise FocusedError(
                f"{self._path} was mined with another topic, other samples or other options; give those again, "
                "or name a new folder."
            )
        with self._db:
            self._db.execute("REPLACE INTO mined_by (rowid, signature) VALUES (1, ?)", (signature,))

    def has(self, file: str) -> bool:
        return self._db.execute("SELECT 1 FROM shards WHERE name = ?", (name_of(file),)).fetchone() is not None

    def add(self, file: str, shard: DataFolder, counts: dict[str, int]) -> None:
        from focused.export.parquet import write_parquet

        part = self._path / f"part-{name_of(file)}.parquet"
        with self._db:
            with open_stored(shard.path) as crawl, writing(part) as out:
                count = write_parquet(self._new_items(crawl.store), out, ITEM_FIELDS)
            if not count:
                part.unlink()
            entry = {"source": shown(file), "file": part.name if count else None, "items": count, **counts}
            self._db.execute("INSERT INTO shards VALUES (?, ?)", (name_of(file), json.dumps(entry)))

    def _new_items(self, store: PageStore) -> Iterator[Item]:
        merges = self._config.options.copies == "merge"
        for row in (row for row in store.pages() if row.outcome == Outcome.KEPT):
            own = Compared.of_item(store, row)
            # Items with fields are copies only if those are the same too, which their digests say.
            sketch = own.wording.sketch if merges and not own.fields else []
            if self._has_seen(row.key) or (merges and self._is_copy(row, own.identity, sketch)):
                continue
            self._db.execute("INSERT INTO seen VALUES (?)", (row.key,))
            described = (row.key, row.digest, urls.domain(row.host), own.identity.packed())
            self._db.execute("INSERT INTO identities VALUES (?, ?, ?, ?)", described)
            self._sketches.add(row.key, sketch)
            yield store.item(row)

    def _has_seen(self, mark: int | None) -> bool:
        return self._db.execute("SELECT 1 FROM seen WHERE key = ?", (mark,)).fetchone() is not None

    def _is_copy(self, row: StoredPage, identity: Identity, sketch: list[int]) -> bool:
        """Return whether an item repeats one that has been written. An earlier release kept digests in `seen`."""
        query = "SELECT key FROM identities WHERE digest = ? LIMIT 20"
        same_text = [key for (key,) in self._db.execute(query, (row.digest,))]
        for key in same_text + self._sketches.similar(sketch, CANDIDATES, row.key, _SAME_SKETCH):
            known = self._db.execute("SELECT site, identity FROM identities WHERE key = ?", (key,)).fetchone()
            if known is None:
                return True
            site, packed = known
            if identity.may_repeat(Identity.unpacked(packed), site == urls.domain(row.host), key in same_text):
                return True
        return self._has_seen(row.digest)

    def finish(self) -> dict[str, Any]:
        shards = [json.loads(entry) for (entry,) in self._db.execute("SELECT entry FROM shards ORDER BY rowid")]
        items = sum(shard["items"] for shard in shards)
        manifest = {"format": 1, "topic": self._config.topic.name, "items": items, "shards": shards}
        # Readers of Parquet folders pass over a name that starts with an underscore.
        with write_errors(self._path):
            write_whole(self._path / "_manifest.json", json.dumps(manifest, indent=1).encode())
        return {"parquet": str(self._path), "items": items}

    def close(self) -> None:
        self._resources.close()
