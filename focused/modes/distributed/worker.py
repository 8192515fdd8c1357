"""A crawl whose frontier is in Redis. It stores its own pages, and shares all else.

A page is committed to the worker's folder before Redis hears that its lease has ended. So a kill in between has it
fetched twice, and never lost.
"""

import itertools
import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from focused import urls
from focused.engine.copies import Originals
from focused.engine.dispatcher import Ending
from focused.errors import FocusedError, FolderInUseError
from focused.frontier.contract import Clock, Frontier
from focused.frontier.entries import RateLimits
from focused.frontier.redis.frontier import RedisFrontier
from focused.http.settings import FetchSettings
from focused.modes.crawl import Crawl
from focused.modes.distributed.membership import Membership, RedisSettings, overview
from focused.modes.distributed.shared_copies import SharedOriginals
from focused.modes.distributed.shared_verdicts import VerdictExchange
from focused.project import paths
from focused.records import Outcome
from focused.topic.folder import Topic
from focused.training.samples import seeds_if_any

logger = logging.getLogger(__name__)

_BEAT_EVERY = 1.0
_READABLE = (Outcome.KEPT, Outcome.OFF_TOPIC, Outcome.NOINDEX, Outcome.OTHER_LANGUAGE, Outcome.SOFT_404)


class Worker(Crawl):
    shared = True

    def __init__(
        self, arguments: Mapping[str, Any], fetch_settings: FetchSettings, redis_settings: RedisSettings
    ) -> None:
        self._redis_settings = redis_settings
        self._beaten = 0.0
        self._news = 0
        self._idle_since: float | None = None
        super().__init__(arguments, fetch_settings)

    def _read_seeds(self) -> list[str]:
        """They may all come by way of Redis."""
        return seeds_if_any(self.topic)

    def _open_frontier(self, limits: RateLimits, clock: Clock) -> tuple[Frontier, Originals]:
        self._membership = Membership(
            self, self._redis_settings, replace(limits, lease_time=self._redis_settings.timeout)
        )
        self.connection = connection = self._membership.connection
        connection.before_changes = self.db.commit
        self._start_urls = self._redis_settings.start_urls_key % {"name": connection.name}
        self._verdicts = VerdictExchange(self.topic, connection, self.notes)
        self._verdicts.exchange()
        self._shared = RedisFrontier(connection, self.db, begins=self._membership.alone)
        return self._shared, SharedOriginals(self.db, connection)

    def _start(self) -> None:
        self._shared.on_lease = self._admit_pushed_seeds
        self.dispatcher.start([self.prioritizer.seed(url) for url in self.seeds])
        self._beat()

    @property
    def items(self) -> int:
        return self.connection.kept

    def between_fetches(self, seconds: float) -> None:
        if time.monotonic() - self._beaten >= min(_BEAT_EVERY, self._redis_settings.timeout / 4):
            self._beat()
        super().between_fetches(seconds)

    def _beat(self) -> None:
        self._beaten = time.monotonic()
        self._shared.renew()
        self._report()
        self.learner.listen()
        self._take_start_urls()
        self._verdicts.exchange()

    def _report(self, **figures: Any) -> None:
        own = {"pages": self.store.last_id(), "items": self.item_store.count, "leases": self._shared.held}
        self.connection.tell("report", self._membership.card(**own, **figures))
        # So that `focused status` needs no password.
        self.notes.put("team", json.dumps(overview(self.connection)))
        self.notes.put("attempted", self.connection.attempted)

    def _take_start_urls(self) -> bool:
        """Gives whether there were any."""
        for value in (pushed := self.connection.ask("start_urls", self._start_urls)):
            try:
                url = _pushed_url(value)
            except ValueError as cause:
                shown = urls.without_credentials(value.decode(errors="replace"))[:100]
                logger.warning("Passed over %r in %s: %s.", shown, self._start_urls, cause)
            else:
                self.frontier.facts.put(f"pushed {urls.origin(url)}/", True)
                self.connection.tell("announce")
                self.dispatcher.sow(self.prioritizer.seed(url), retry=True)
            self.connection.tell("remove_start_url", self._start_urls, value)
        self.connection.flush()
        return bool(pushed)

    def _admit_pushed_seeds(self) -> None:
        """A lease may be of a seed that another worker has taken in, or of a link on its site."""
        if self._news != self.connection.news:
            self._news = self.connection.news
            self.dispatcher.scope.admit(self.frontier.facts.under("pushed "))

    def ending(self) -> Ending | None:
        if (ending := super().ending()) != Ending.NO_LINKS or self._take_start_urls():
            self._idle_since = None
            return None if ending == Ending.NO_LINKS else ending
        self._idle_since = self._idle_since or time.monotonic()
        return ending if time.monotonic() - self._idle_since >= self._redis_settings.idle else None

    def stop_waiting(self) -> None:
        self.connection.stop_waiting.set()

    def finish(self, ending: Ending) -> None:
        self._verdicts.exchange()
        # Any lease that is left goes back now, and not when it runs out.
        self.connection.ask("recover", writes=True)
        self._report(left=True)
        if not (self.seeds or self.connection.attempted) and ending == Ending.NO_LINKS:
            raise FocusedError(
                f"There are no seeds: put start URLs in {self.topic.seeds_file}, or push them to {self._start_urls}."
            )
        super().finish(ending)

    def _has_read_a_page(self) -> bool:
        return not self.seeds or not overview(self.connection)["outcomes"].keys().isdisjoint(_READABLE)


def open_worker(arguments: Mapping[str, Any], fetch_settings: FetchSettings, redis_settings: RedisSettings) -> Worker:
    """Workers on one machine that are given no folder take data/NAME, data/NAME.2 and so on."""
    if arguments.get("data"):
        return Worker(arguments, fetch_settings, redis_settings)
    usual = paths.data_folder(Topic.find(arguments.get("topic", ""))).path
    for number in itertools.count(1):
        with suppress(FolderInUseError):
            return Worker(
                {**arguments, "data": f"{usual}.{number}" if number > 1 else usual}, fetch_settings, redis_settings
            )
    raise AssertionError


def _pushed_url(value: bytes) -> str:
    """As in scrapy-redis, a URL or a JSON object with one. Raises ValueError."""
    text = value.decode().strip()
    if text.startswith("{"):
        request = json.loads(text)
        if not isinstance(request.get("url"), str) or str(request.get("method", "GET")).upper() != "GET":
            raise ValueError('it needs a "url", and only GET is used')
        text = request["url"]
    return urls.from_typed(text)
