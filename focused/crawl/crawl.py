"""One run of a crawl, put together from its parts.

A driver loops over `next`, fetches the entry, and passes the response to `fetcher.receive`. If that gives a page,
it calls `judge` and then `collect`. It calls `commit` before any request goes out, so a crash loses no lease.
"""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from focused.crawl import places
from focused.crawl.collector import Collector
from focused.crawl.fetcher import Clock, Ending, Fetcher
from focused.crawl.judge import Verdict, judge
from focused.crawl.learning import Learner
from focused.crawl.manners import Manners
from focused.crawl.scope import Scope
from focused.crawl.steering import Steering
from focused.crawl.training import current_model, meaning_of
from focused.errors import FocusedError
from focused.frontier import sqlite
from focused.frontier.entries import Entry
from focused.records import Item, Page, Response
from focused.relevance.link_model import LinkModel
from focused.relevance.sightings import Observer
from focused.store import pages
from focused.topic.folder import Topic
from focused.topic.options import check_names, read_options

# What embeddings taught is not stored, since the next run may name another model.
_TITLES_RELEARNT = 1_000


class Crawl:
    def __init__(self, arguments: Mapping[str, Any], manners: Manners, clock: Clock = time.time) -> None:
        """Check the `-a` arguments and the topic, train if need be, and take the data folder."""
        arguments = dict(arguments)
        name, data = arguments.pop("topic", ""), arguments.pop("data", None)
        check_names(arguments)
        self.topic = Topic.find(name)
        self.options = options = read_options(self.topic.options_file, arguments)
        self.seeds = self.topic.seeds()
        self.folder = places.data_folder(self.topic, data)
        self.folder.check_serves(self.topic.path)
        self.model = current_model(self.topic, places.model_folder(self.topic, self.folder))
        self.meaning = meaning_of(self.topic, options.semantic)
        pace = replace(
            manners.pace,
            max_pages=options.max_pages,
            max_pages_per_host=options.max_pages_per_host or manners.pace.max_pages_per_host,
            patience=manners.pace.patience if options.strategy in ("adaptive", "best-first") else 0.0,
        )
        with ExitStack() as resources, self.folder.errors():
            resources.callback(self.folder.claim(self.topic.path).release)
            self.db = self.folder.connect(sqlite.SCHEMA, pages.SCHEMA)
            resources.callback(self.db.close)
            self.frontier = sqlite.SqliteFrontier(self.db, pace)
            scope = Scope(options, self.seeds, manners.private_hosts)
            self.fetcher = Fetcher(self.frontier, scope, manners, clock)
            self.learner = Learner(self.frontier, LinkModel(self.model, self.meaning))
            self.steering = Steering(
                self.frontier, scope, self.learner, Observer(self.model, self.meaning), options.strategy
            )
            self._collector = Collector(self.db, self.fetcher, self.learner, self.steering, options.copies == "keep")
            self.store = self._collector.store
            if self.meaning:
                latest = self.store.latest_titles(_TITLES_RELEARNT)
                self.meaning.learn(list(latest), [self.model.relevance_at(score) for score in latest.values()])
            self.fetcher.responses.on_miss = self._learn_from_miss
            self.fetcher.start([self.steering.seed(url) for url in self.seeds])
            self.frontier.facts.put("max_pages", options.max_pages)
            self.frontier.facts.put("ending", "")
            self.items = self.store.count_items()
            self.commit()
            self._resources = resources.pop_all()
        self.started_at, self.attempted_at_start = clock(), self.frontier.attempted

    def next(self, in_flight: int = 0) -> Entry | None:
        """The next URL to fetch. Any request in flight may become an item, so they count towards max_items."""
        if self.limit() or self.items + in_flight >= (self.options.max_items or float("inf")):
            return None
        self.steering.review()
        return self.fetcher.next()

    def judge(self, page: Page) -> Verdict:
        return judge(page, self.model, self.options, self.learner.model.histogram, self.meaning)

    def collect(self, entry: Entry, response: Response, page: Page, verdict: Verdict) -> Item | None:
        if self.meaning and page.title:
            self.meaning.learn([page.title], [verdict.relevance])
        item = self._collector.collect(entry, response, page, verdict)
        self.items += item is not None
        return item

    def _learn_from_miss(self, entry: Entry) -> None:
        self.learner.learn(entry, 0.0)

    def limit(self) -> Ending | None:
        """The limit that has been reached, of those that don't wait for requests in flight."""
        if self.options.max_items and self.items >= self.options.max_items:
            return Ending.ITEMS
        if self.options.max_time and self.fetcher.clock() - self.started_at >= self.options.max_time:
            return Ending.TIME
        return None

    def ending(self) -> Ending | None:
        return self.limit() or self.fetcher.ending()

    def commit(self) -> None:
        if self.db.in_transaction:
            self.frontier.settle()
            self.db.commit()

    def finish(self, ending: Ending) -> None:
        """Store how the run ended. Raises if it could not do its job."""
        self.steering.review()
        self.learner.checkpoint()
        self.frontier.facts.put("ending", ending)
        self.commit()
        if ending == Ending.OUTAGE:
            raise FocusedError(
                f"The network seems to be down ({self.fetcher.responses.outage.cause}); no link or budget was used up, "
                "so run the same command again when it is back."
            )
        if ending not in (Ending.INTERRUPTED, Ending.TIME) and not self.store.has_readable_page():
            causes = "; ".join(f"{seed} ({self.fetcher.why_no_page(seed)})" for seed in self.seeds[:3])
            raise FocusedError(
                f"No seed in {self.topic.path / 'seeds.txt'} gave a page: {causes}{'; ...' * (len(self.seeds) > 3)}."
            )

    def close(self) -> None:
        """Let go of the folder. What was not committed is dropped, and fetched again by the next run."""
        self._resources.close()
