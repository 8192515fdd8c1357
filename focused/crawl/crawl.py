"""One run of a crawl, put together from its parts.

A driver loops over `next`, fetches the entry, and passes the response to `fetcher.receive`. If that gives a page,
it calls `judge` and then `collect`. It calls `commit` before any request goes out, so a crash loses no lease.
"""

import json
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from focused.crawl import places
from focused.crawl.bootstrap import Bootstrap
from focused.crawl.collector import Collector
from focused.crawl.fetcher import Clock, Ending, Fetcher
from focused.crawl.judge import Judge, Judgement
from focused.crawl.learning import Learner
from focused.crawl.manners import Manners
from focused.crawl.rejudge import Rejudge
from focused.crawl.samples import seeds_of
from focused.crawl.scope import Scope
from focused.crawl.shelf import Shelf
from focused.crawl.steering import Steering
from focused.crawl.training import current_model, meaning_of
from focused.crawl.upkeep import Upkeep
from focused.errors import FocusedError
from focused.frontier import sqlite
from focused.frontier.entries import Entry
from focused.records import Item, Outcome, Page, Response
from focused.relevance.link_model import LinkModel
from focused.relevance.page_model import PageModel
from focused.relevance.sightings import Observer
from focused.search import index
from focused.store import pages
from focused.topic.folder import Topic
from focused.topic.options import check_names, read_options
from focused.topic.verdicts import Verdicts

# What embeddings taught is not stored, since the next run may name another model.
_TITLES_RELEARNT = 1_000
_STEP = 0.05


class Crawl:
    def __init__(
        self, arguments: Mapping[str, Any], manners: Manners, clock: Clock = time.time, fetching: bool = True
    ) -> None:
        """Check the `-a` arguments and the topic, train if need be, and take the data folder."""
        arguments = dict(arguments)
        name, data = arguments.pop("topic", ""), arguments.pop("data", None)
        check_names(arguments)
        self.topic = Topic.find(name)
        self.options = read_options(self.topic.options_file, arguments)
        self.seeds = seeds_of(self.topic, self.options)
        self.folder = places.data_folder(self.topic, data)
        self.folder.check_serves(self.topic.path)
        self._model_folder = places.model_folder(self.topic, self.folder) if fetching else places.model_of(self.folder)
        verdicts = Verdicts(self.topic).all()
        model = self._current_model()
        self._meaning = meaning_of(self.topic, self.options.semantic)
        with ExitStack() as resources, self.folder.errors():
            resources.callback(self.folder.claim(self.topic.path).release)
            self.db = self.folder.connect(sqlite.SCHEMA, pages.SCHEMA, index.SCHEMA)
            resources.callback(self.db.close)
            self._assemble(model, manners, clock)
            resources.callback(self.upkeep.close)
            self.judge.verdicts = verdicts
            self.upkeep.catch_up()
            if fetching:
                self.fetcher.start([self.steering.seed(url) for url in self.seeds])
                self.frontier.facts.put("max_pages", self.options.max_pages)
                self.frontier.facts.put("arguments", json.dumps(arguments))
                self.frontier.facts.put("ending", "")
            self.commit()
            self._resources = resources.pop_all()
        self.started_at, self.attempted_at_start = clock(), self.frontier.attempted

    def _assemble(self, model: PageModel, manners: Manners, clock: Clock) -> None:
        options, meaning = self.options, self._meaning
        pace = replace(
            manners.pace,
            max_pages=options.max_pages,
            max_pages_per_host=options.max_pages_per_host or manners.pace.max_pages_per_host,
            patience=manners.pace.patience if options.strategy in ("adaptive", "best-first") else 0.0,
        )
        bootstrap = Bootstrap(self.topic, pages.PageStore(self.db), places.refitted_model(self.folder), model)
        model = bootstrap.model
        self.frontier, scope = sqlite.SqliteFrontier(self.db, pace), Scope(options, self.seeds, manners.private_hosts)
        self.fetcher = Fetcher(self.frontier, scope, manners, clock)
        self.learner = Learner(self.frontier, LinkModel(model, meaning))
        self.steering = Steering(self.frontier, scope, self.learner, Observer(model, meaning), options.strategy)
        self.judge = Judge.of(self.topic, model, options, meaning, lambda: self.learner.model.histogram)
        self._shelf = Shelf(self.db, options, model.commonness)
        self.store = self._shelf.store
        self._collector = Collector(self.fetcher, self._shelf, self.learner, self.steering)
        rejudge = Rejudge(self.frontier, self._shelf, self.judge, self.learner, self.steering, manners.agent)
        self.upkeep = Upkeep(
            self.db, self.judge, rejudge, Verdicts(self.topic), bootstrap, self._current_model, self._adopt
        )
        self.fetcher.responses.on_miss = self._learn_from_miss
        if meaning:
            latest = self.store.latest_titles(_TITLES_RELEARNT)
            meaning.learn(list(latest), list(latest.values()))

    def _current_model(self) -> PageModel:
        return current_model(self.topic, self._model_folder)

    def _adopt(self, model: PageModel) -> None:
        self.judge.model, self.steering.observer = model, Observer(model, self._meaning)
        self.learner.model.use(model)

    @property
    def items(self) -> int:
        return self._shelf.count

    def next(self, in_flight: int = 0) -> Entry | None:
        """The next URL to fetch. Any request in flight may become an item, so they count towards max_items."""
        if self.limit() or self.items + in_flight >= (self.options.max_items or float("inf")):
            return None
        if self.upkeep.pressing:
            self.upkeep.step(_STEP)
            self.fetcher.call_again = True
            return None
        self.steering.review()
        return self.fetcher.next()

    def collect(self, entry: Entry, response: Response, page: Page, judgement: Judgement) -> Item | None:
        if self._meaning and page.title:
            self._meaning.learn([page.title], [judgement.relevance])
        return self._collector.collect(entry, response, page, judgement)

    def _learn_from_miss(self, entry: Entry, outcome: Outcome) -> None:
        self.learner.learn(entry, 0.0)
        if outcome == Outcome.GONE:
            self._collector.mirrors.missing(entry.url)

    def between_fetches(self, seconds: float) -> None:
        self.upkeep.step(seconds)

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
            self.frontier.facts.put("bar", self.judge.bar())
            self.db.commit()

    def finish(self, ending: Ending) -> None:
        """Store how the run ended. Raises if it could not do its job."""
        self.steering.review()
        self.learner.checkpoint()
        self.frontier.facts.put("ending", ending)
        self.commit()
        if ending != Ending.INTERRUPTED:
            self.upkeep.catch_up()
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
