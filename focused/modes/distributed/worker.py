"""A crawl whose frontier is in Redis. It stores its own pages, and shares all else.

A page is committed to the worker's folder before Redis hears that its lease has ended. So a kill in between has it
fetched twice, and never lost.
"""

import itertools
import json
import logging
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from focused import urls
from focused.engine.config import CrawlConfig
from focused.engine.dispatcher import Ending
from focused.errors import FocusedError, FolderInUseError
from focused.extract.copies import Originals
from focused.frontier.contract import Frontier
from focused.frontier.redis.frontier import RedisFrontier
from focused.modes.crawl import Crawl
from focused.modes.distributed.membership import Membership, RedisSettings, overview
from focused.modes.distributed.shared_copies import SharedOriginals
from focused.modes.distributed.shared_fitting_pages import SharedFittingPages
from focused.modes.distributed.shared_sentences import SentenceExchange
from focused.modes.distributed.shared_verdicts import VerdictExchange
from focused.modes.summary import Summary
from focused.records import Outcome
from focused.relevance.training.fitting_pages import FittingPages
from focused.storage.folder import DataFolder

logger = logging.getLogger(__name__)

_BEAT_EVERY = 1.0
_OVERVIEW_EVERY = 5.0
_READABLE = (
    Outcome.KEPT,
    Outcome.OFF_TOPIC,
    Outcome.NOINDEX,
    Outcome.OTHER_LANGUAGE,
    Outcome.SOFT_404,
    Outcome.DROPPED,
    Outcome.EMPTY,
    Outcome.OTHER_KIND,
)


class Worker(Crawl):
    """One of the processes of a crawl or a refresh that is shared through Redis."""

    waits_for_server = True
    holds_every_page = False

    def __init__(self, config: CrawlConfig, redis_settings: RedisSettings) -> None:
        self._redis_settings = redis_settings
        self._beaten = 0.0
        self._next_overview = 0.0
        self._news = 0
        self._is_fetching = True
        self._idle_since: float | None = None
        self._start_urls = redis_settings.start_urls_key % {"name": config.name}
        super().__init__(config)

    def _read_seeds(self) -> list[str]:
        """Return the given seeds. There may be none, since they can all come by way of Redis."""
        return self._given_seeds()

    def _open_frontier(self) -> tuple[Frontier, Originals]:
        self._membership = Membership(self.config, self.db, self._redis_settings)
        self.connection = connection = self._membership.connection
        connection.before_changes = self.db.commit
        self._verdicts = VerdictExchange(self.config.topic, connection, self.state)
        self._verdicts.exchange()
        self._shared = RedisFrontier(connection, self.db, self._membership.alone, self._admit_pushed_seeds)
        return self._shared, SharedOriginals(self.db, connection)

    def _fitting_pages(self) -> FittingPages:
        self._shared_pages = SharedFittingPages(self.store, self.state, self.connection, self._membership.edition)
        return self._shared_pages

    def _offer_pages(self) -> None:
        if self.refits.steers:
            self._shared_pages.offer(self.engine.features_of)

    def _catch_up(self) -> None:
        self._sentences = SentenceExchange(self.engine, self.connection)
        self._offer_pages()
        self._apply_scope()
        self.maintenance.catch_up()

    def _start(self) -> None:
        self._start_from_seeds()
        if not self.frontier.limits.only_new_links:
            self._remember_arguments()
            self._call_on_others()
        # What others found before this worker came is no news of its run.
        self.dispatcher.logins.news(self.state)
        self._beat()

    def _find_more_work(self, ending: Ending) -> bool:
        return not self.frontier.limits.only_new_links and super()._find_more_work(ending)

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
        # This comes next, since its question takes the news of this worker along, and brings that of the others.
        self._sentences.exchange()
        self.engine.take_lessons()
        self._take_start_urls()
        self._verdicts.exchange()

    def commit(self) -> None:
        if self._closed:
            return
        self._offer_pages()
        if self._is_fetching and self.connection.can_wait_for_lease:
            # The end of a lease goes to Redis with the request for the next, or else with the next tick's commit.
            self.db.commit()
        else:
            super().commit()

    def _report(self, **figures: Any) -> None:
        own = {"pages": self.store.last_id(), "items": self.engine.count_items(), "leases": self._shared.held}
        self.connection.tell("report", self._membership.card(**own, **figures))
        if not self._is_fetching or time.monotonic() >= self._next_overview:
            self._next_overview = time.monotonic() + _OVERVIEW_EVERY
            # So that `focused status` needs no password.
            self.state.overview = overview(self.connection)
        self.state.attempted = self.connection.attempted

    def _take_start_urls(self) -> bool:
        """Add the URLs that were pushed to Redis as seeds, and return whether there were any."""
        if not self.connection.read_several(("EXISTS", self._start_urls))[0]:
            return False
        for value in (pushed := self.connection.ask("start_urls", self._start_urls)):
            try:
                url = _pushed_url(value)
            except ValueError as cause:
                shown = urls.without_credentials(value.decode(errors="replace"))[:100]
                logger.warning("Passed over %r in %s: %s.", shown, self._start_urls, cause)
            else:
                self.frontier.state.pushed_seeds[f"{urls.origin(url)}/"] = True
                self.connection.tell("announce")
                self.dispatcher.add_seed(self.engine.seed(url), retry=True)
            self.connection.tell("remove_start_url", self._start_urls, value)
        self.connection.flush()
        return bool(pushed)

    def _admit_pushed_seeds(self) -> None:
        """Add the hosts of pushed seeds to the scope, since a lease may be for one that another worker took in."""
        if self._news != self.connection.news:
            self._news = self.connection.news
            self.dispatcher.scope.admit(self.frontier.state.pushed_seeds.all())

    def ending(self) -> Ending | None:
        if (ending := super().ending()) != Ending.NO_LINKS or self._take_start_urls():
            self._idle_since = None
            return None if ending == Ending.NO_LINKS else ending
        if self._idle_since is None:
            self._idle_since = time.monotonic()
            # It may wait for start URLs for a long time.
            self.engine.settle_whole_items(self.store.last_id())
        return ending if time.monotonic() - self._idle_since >= self._redis_settings.idle else None

    def stop_waiting(self) -> None:
        self.connection.stop_waiting.set()

    def finish(self, ending: Ending) -> Summary:
        self._is_fetching = False
        self._verdicts.exchange()
        # Any lease that is left goes back now, and not when it runs out.
        self.connection.ask("recover", writes=True)
        self._sentences.exchange()
        self._report(left=True)
        if not (self.seeds or self.connection.attempted) and ending == Ending.NO_LINKS:
            seeds_file = self.config.topic.seeds_file
            raise FocusedError(
                f"There are no seeds: put start URLs in {seeds_file}, or push them to {self._start_urls}."
            )
        return replace(super().finish(ending), own_items=self.engine.count_items())

    def _has_read_a_page(self) -> bool:
        # A refresh is assessed by the process that holds all its pages.
        if not self.seeds or self.frontier.limits.only_new_links or self._seed_is_deleted():
            return True
        return not overview(self.connection)["outcomes"].keys().isdisjoint(_READABLE)


def open_worker(config: CrawlConfig, redis_settings: RedisSettings) -> Worker:
    """Open a worker. Those on one machine that are given no folder take data/NAME, data/NAME.2 and so on."""
    if config.arguments.get("data"):
        return Worker(config, redis_settings)
    for number in itertools.count(1):
        folder = DataFolder(Path(f"{config.folder.path}.{number}")) if number > 1 else config.folder
        with suppress(FolderInUseError):
            return Worker(replace(config, folder=folder), redis_settings)
    raise AssertionError


def _pushed_url(value: bytes) -> str:
    """Return the URL in a pushed value, which as in scrapy-redis is a URL or a JSON object. Raises ValueError."""
    text = value.decode().strip()
    if text.startswith("{"):
        request = json.loads(text)
        if not isinstance(request.get("url"), str) or str(request.get("method", "GET")).upper() != "GET":
            raise ValueError('it needs a "url", and only GET is used')
        text = request["url"]
    if urls.credentials_in(text):
        logger.warning("The password of a pushed URL is not used, since workers share none; put that URL in seeds.txt.")
    return urls.from_typed(text)
