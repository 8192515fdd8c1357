"""Mines one archive file, on any machine, into a shard: a small crawl of the pages that passed the sieve."""

import io
import zipfile
from array import array
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from focused import consent, urls
from focused.atomic import temporary_folder
from focused.errors import FocusedError
from focused.frontier.entries import OPEN, Urgency
from focused.frontier.leases import GiveBack
from focused.http.settings import FetchSettings
from focused.mining.glance import Glance
from focused.mining.pages import Pages
from focused.mining.pieces import Piece
from focused.mining.sieve import Sieve
from focused.modes.captures import Capture
from focused.modes.replay import Replay
from focused.records import Response
from focused.storage.folder import DataFolder
from focused.topic.symlinks import LinkOutError, inside
from focused.topic.verdicts import read_labels

_FOR_A_SHARD = {"max_pages": 10**12, "max_items": None, "max_time": None, "max_pages_per_host": None, "until": "budget"}
_NOTHING_ELSE = {"sitemaps": False, "search_forms": False, "captions": False, "transcribe": ""}
_COMMIT_EVERY = 200
_BATCH = 32


class Shard(NamedTuple):
    """What came of one file, or of a piece of one."""

    database: bytes = b""
    pages: int = 0
    """The number of pages in the file."""
    damaged: int = 0
    truncated: int = 0
    """The number of pages that were passed over since the archive holds too little of them."""
    sieved_out: bytes = b""
    """For a piece, the keys of the pages that did not pass the sieve, as 64-bit integers."""
    fault: str = ""
    """Why the file could not be read, if it couldn't."""

    def unpack(self, path: Path, topic: Path) -> DataFolder:
        """Make a data folder of the shard in an empty folder, and return it."""
        folder = DataFolder(path)
        folder.claim(topic).release()
        folder.database.write_bytes(self.database)
        return folder


class Task(NamedTuple):
    """All that a process needs to mine any file."""

    bundled: bytes
    """The topic and its model, as `bundle` gives them."""
    arguments: Mapping[str, Any]
    is_final: bool
    """Whether a file's pages are judged as a whole, since no merge of the files will do that."""
    user_agent: str
    glance: Glance | None


def bundle(topic: Path, model: Path, but: Path) -> bytes:
    """Zip the topic and its model for a machine that has neither, leaving out the output folder `but`."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for folder, name in ((topic, "topic"), (model, "data/model")):
            for file in sorted(filter(Path.is_file, folder.rglob("*"))):
                if folder == topic:
                    try:
                        inside(topic, file.relative_to(topic))
                    except LinkOutError:
                        continue  # Had the topic any use for it, reading the topic would have failed.
                if (
                    folder == model
                    or but.resolve() == topic.resolve()
                    or not file.resolve().is_relative_to(but.resolve())
                ):
                    archive.write(file, f"{name}/{file.relative_to(folder)}")
    return packed.getvalue()


def mine_piece(piece: Piece, task: Task) -> Shard:
    """Mine a file or a piece of one, and return its shard."""
    is_whole = piece == Piece(piece.file)

    def read(mining: _Mining) -> Shard:
        pages = Pages(piece, task.user_agent)
        sieved_out = mining.sift(pages, task.glance)
        return Shard(b"", pages.count, pages.damaged, pages.truncated, b"" if is_whole else sieved_out.tobytes())

    return _shard_by(read, task._replace(is_final=task.is_final and is_whole))


def join_pieces(shards: Mapping[Piece, Shard], task: Task) -> Shard:
    """Return a file's shard, made of those of all its pieces, in their order."""
    if fault := next((shard.fault for shard in shards.values() if shard.fault), ""):
        return Shard(fault=fault)

    def join(mining: _Mining) -> Shard:
        mining.absorb(list(shards.values()))
        stored = {row.key for row in mining.store.pages()}
        for piece, shard in shards.items():
            # A later capture updates a stored page even if it is off topic, and no piece knew the others' pages.
            if again := stored.intersection(array("q", shard.sieved_out)):
                mining.update(Pages(piece, task.user_agent), again)
        counts = ((shard.pages, shard.damaged, shard.truncated) for shard in shards.values())
        pages, damaged, truncated = map(sum, zip(*counts, strict=True))
        return Shard(b"", pages, damaged, truncated)

    return _shard_by(join, task)


def _shard_by(fill: Callable[["_Mining"], Shard], task: Task) -> Shard:
    """Have a function fill a new crawl and count its pages, and return that shard with the crawl's database."""
    with temporary_folder() as home:
        zipfile.ZipFile(io.BytesIO(task.bundled)).extractall(home)
        try:
            with closing(_Mining({**task.arguments, "topic": home / "topic", "data": home / "data"})) as mining:
                shard = fill(mining)
                mining.state.passed_over = max(shard.pages - mining.store.count_pages(), 0)
                if task.is_final:
                    mining.maintenance.finish_merged()
                mining.failures.check()
                mining.engine.checkpoint()
                mining.commit()
        except FocusedError as error:
            return Shard(fault=str(error).removesuffix("."))
        return shard._replace(database=mining.folder.database.read_bytes())


class _Mining(Replay):
    """A replay whose only seeds are the pages that pass the sieve, each as it comes by."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._at_hand: dict[int, Response] = {}
        self._captured_at: dict[int, str] = {}
        """The latest capture of each page that has had several. An unchanged page keeps its first date."""
        options = {**arguments, **_FOR_A_SHARD, **_NOTHING_ELSE}
        # The machine that hands out the work has checked these.
        consent.grant_options(options)
        # The archive's maker has asked robots.txt, and nothing is fetched here.
        super().__init__(options, lambda url: self._at_hand.get(urls.key(url)), FetchSettings(obey_robots=False))

    def _read_seeds(self) -> list[str]:
        return self._given_seeds()

    def _start(self) -> None:
        self.dispatcher.start([], "")

    def sift(self, pages: Pages, glance: Glance | None) -> "array[int]":
        """Take in the pages that pass the sieve, and return the keys of those that don't."""
        options = self.config.options
        sieve = Sieve(self.refits.model, glance, self.engine.score, self.config.settings.agent, options.threshold)
        can_sieve = self.refits.model.describes_topic and not options.classifier
        labels = read_labels(self.config.topic).by_anyone
        # allowed_urls holds for links, and not for seeds.
        as_a_link = int(options.max_depth != 0)
        in_scope = (capture for capture in pages if not self.dispatcher.scope.rejection(capture.url, as_a_link))
        taken = set()
        sieved_out = array("q")
        while batch := dict(enumerate(islice(in_scope, _BATCH))):
            passing = sieve.passing(batch) if can_sieve else batch
            for number, capture in batch.items():
                key = urls.key(capture.url)
                if number in passing or key in taken or key in labels:
                    taken.add(key)
                    self._take(passing.get(number, capture))
                else:
                    sieved_out.append(key)
        return sieved_out

    def update(self, pages: Pages, keys: Collection[int]) -> None:
        """Take in the captures that have these keys."""
        for capture in pages:
            if urls.key(capture.url) in keys:
                self._take(capture)

    def absorb(self, shards: Sequence[Shard]) -> None:
        """Take in all that these shards hold."""
        for shard in shards:
            with temporary_folder() as path:
                self.merger.absorb(shard.unpack(path, self.config.topic.path))
        self.merger.settle()

    def _take(self, capture: Capture) -> None:
        """Judge and store a capture. A later capture of a stored page is taken as a refresh would take it."""
        url, response, whole = capture
        seed = self.engine.seed(url, may_be_sitemap=False)
        stored = self.store.get(seed.key)
        recorded_at = response.recorded_at or ""
        # A part of a page must not replace the whole.
        if stored and (not whole or recorded_at <= self._captured_at.get(seed.key, stored.fetched_at)):
            return
        self._at_hand = {seed.key: response}
        if stored:
            self._captured_at[seed.key] = recorded_at
            self.engine.revisit(seed.key)
        else:
            self.frontier.requeue(seed, only=OPEN)
        # Only a part of an article or a redirect's target can be ahead of it.
        while entry := self.dispatcher.next():
            if entry.urgency == Urgency.NORMAL:
                self.dispatcher.end(entry, GiveBack())
                break
            self._fetch(entry)
            if entry.key == seed.key:
                break
        # A host that was held back in a crawl has nothing to ask of a file.
        self._time += 86_400
        if self.frontier.attempted % _COMMIT_EVERY == 0:
            self.commit()
