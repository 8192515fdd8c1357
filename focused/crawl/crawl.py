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
from focused.crawl.collector import Collector
from focused.crawl.discovering.discovery import Discovery
from focused.crawl.fetching.fetcher import Ending, Fetcher
from focused.crawl.fetching.manners import Manners
from focused.crawl.fetching.scope import Scope
from focused.crawl.judging.judge import Judge, Judgement
from focused.crawl.judging.originals import Originals
from focused.crawl.judging.shelf import Shelf
from focused.crawl.links.learning import Learner
from focused.crawl.links.steering import Steering
from focused.crawl.merge import Merger
from focused.crawl.refresh.revisits import Revisits
from focused.crawl.rejudge import Rejudge
from focused.crawl.teaching.bootstrap import Bootstrap
from focused.crawl.teaching.samples import seeds_if_any, seeds_of
from focused.crawl.teaching.training import current_model, meaning_of
from focused.crawl.upkeep import Upkeep
from focused.errors import FocusedError
from focused.frontier import renewal, sqlite
from focused.frontier.contract import Clock, Frontier
from focused.frontier.entries import Entry, Pace, Urgency
from focused.frontier.facts import Facts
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
_LATE_AT_A_TIME = 200


class Crawl:
    shared = False
    """Whether the frontier is in Redis."""
    delivering = False
    """Whether the driver asks for `late_items`."""

    def __init__(
        self, arguments: Mapping[str, Any], manners: Manners, clock: Clock = time.time, fetching: bool = True
    ) -> None:
        """Check the `-a` arguments and the topic, train if need be, and take the data folder."""
        arguments, self._closed = dict(arguments), False
        name, data = arguments.pop("topic", ""), arguments.pop("data", None)
        self.refreshing = manners.pace.least_urgency > Urgency.NORMAL
        self.name: str = arguments.pop("name", "")
        """Of the crawl in Redis, if it is not the topic's."""
        check_names(arguments)
        self.topic = Topic.find(name)
        self.options = read_options(self.topic.options_file, arguments)
        self.seeds = self._read_seeds() if fetching else seeds_if_any(self.topic)
        self.folder = places.data_folder(self.topic, data)
        self.folder.check_serves(self.topic.path)
        collecting = fetching and not self.refreshing
        # A refresh may be run from any folder, as by cron, so it goes by where the crawl's model is.
        by_topic = collecting or self.shared
        self._model_folder = places.model_folder(self.topic, self.folder) if by_topic else places.model_of(self.folder)
        verdicts = Verdicts(self.topic).all()
        model = self._current_model()
        self._meaning = meaning_of(self.topic, self.options.semantic)
        with ExitStack() as resources, self.folder.errors():
            resources.callback(self.folder.claim(self.topic.path).release)
            self.db = self.folder.connect(sqlite.SCHEMA, pages.SCHEMA, index.SCHEMA)
            resources.callback(self.db.close)
            self.notes = Facts(self.db)
            """Facts of this folder alone, where the frontier's may be those of many workers."""
            self._assemble(model, manners, clock)
            resources.callback(self.upkeep.close)
            self.judge.verdicts = verdicts
            if not self.shared and self.merger.take_workers():
                self.reload()
            self.upkeep.catch_up()
            if fetching:
                self._start()
                self.discovery.catch_up(self.store, self.notes)
                self.notes.put("ending", "")
            if collecting:
                self.notes.put("max_pages", self.options.max_pages)
                self.notes.put("arguments", json.dumps(arguments | ({"name": self.name} if self.name else {})))
            self.commit()
            self._resources = resources.pop_all()
        self.started_at, self.attempted_at_start = self.frontier.now(), self.frontier.attempted
        self.ended: Ending | None = None
        """Set when workers have done the fetching."""

    def _read_seeds(self) -> list[str]:
        return seeds_of(self.topic)

    def _open_frontier(self, pace: Pace, clock: Clock) -> tuple[Frontier, Originals]:
        return sqlite.SqliteFrontier(self.db, pace, clock), Originals(self.db)

    def _start(self) -> None:
        self.notes.take("in step with")
        self.notes.take("team")
        if not self.refreshing and self.notes.take("refreshed"):
            renewal.call_off_revisits(self.db)
            renewal.demote_new_links(self.db)
        self.fetcher.start([self.steering.seed(url) for url in self.seeds])

    def _assemble(self, model: PageModel, manners: Manners, clock: Clock) -> None:
        options, meaning = self.options, self._meaning
        pace = replace(
            manners.pace,
            max_pages=options.max_pages,
            max_pages_per_host=options.max_pages_per_host or manners.pace.max_pages_per_host,
            max_items=options.max_items or manners.pace.max_items,
            patience=manners.pace.patience if options.strategy in ("adaptive", "best-first") else 0.0,
        )
        bootstrap = Bootstrap(
            self.topic, pages.PageStore(self.db), places.refitted_model(self.folder), model, self.refreshing
        )
        model = bootstrap.model
        self.frontier, originals = self._open_frontier(pace, clock)
        scope = Scope(options, [*self.seeds, *self.frontier.facts.under("pushed ")], manners.private_hosts)
        self.fetcher = Fetcher(self.frontier, scope, manners)
        self.learner = Learner(self.frontier, LinkModel(model, meaning))
        self.steering = Steering(self.frontier, scope, self.learner, Observer(model, meaning), options.strategy)
        self.judge = Judge.of(self.topic, model, options, meaning, lambda: self.learner.model.histogram)
        self.shelf = Shelf(self.db, options, model.commonness, originals)
        self.store = self.shelf.store
        self.discovery = Discovery(self.fetcher, self.steering, self.judge, options)
        self.fetcher.responses.listings, self.fetcher.wants_listings = self.discovery.listings, options.sitemaps
        self.fetcher.responses.revisits = self.revisits = Revisits(self.frontier, self.shelf, self.judge)
        self._collector = Collector(
            self.fetcher, self.shelf, self.learner, self.steering, self.discovery, self.revisits
        )
        self.rejudge = rejudge = Rejudge(
            self.frontier, self.shelf, self.judge, self.learner, self.steering, manners.agent
        )
        self.merger = Merger(self.folder, self.db, self.shelf, self.revisits, rejudge, self.judge, self.learner)
        self.upkeep = Upkeep(
            self.db, self.judge, rejudge, Verdicts(self.topic), bootstrap, self._current_model, self._adopt
        )
        self.fetcher.responses.on_miss = self._learn_from_miss
        if meaning:
            latest = self.store.latest_titles(_TITLES_RELEARNT)
            meaning.learn(list(latest), list(latest.values()))

    def reload(self) -> None:
        """Take up what a merge has written to the frontier's tables."""
        assert isinstance(self.frontier, sqlite.SqliteFrontier)
        self.frontier.attempted = self.notes.get("attempted", 0)
        self.frontier.recover()
        self.steering.catch_up()
        # Priorities are as each worker last saw them.
        list(self.steering.rescore_all())
        self.commit()

    def _current_model(self) -> PageModel:
        return current_model(self.topic, self._model_folder)

    def _adopt(self, model: PageModel) -> None:
        self.judge.model, self.steering.observer = model, Observer(model, self._meaning)
        self.learner.model.use(model)

    @property
    def items(self) -> int:
        return self.shelf.count

    def next(self, in_flight: int = 0) -> Entry | None:
        """The next URL to fetch. Any request in flight may become an item, so they count towards max_items."""
        if self.ended or self.limit() or self.items + in_flight >= (self.options.max_items or float("inf")):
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
        ending = self.ended or self.limit() or self.fetcher.ending()
        if (
            ending in (Ending.NO_LINKS, Ending.HOSTS_PAUSED)
            and not (self.ended or self.refreshing)
            and self.discovery.last_resort()
        ):
            self.fetcher.call_again, ending = True, self.fetcher.ending()
        if ending in (None, Ending.OUTAGE):
            return ending
        # Pages that are won back must reach the pipelines before those close.
        if ending != Ending.TIME and self.upkeep.judging:
            self.upkeep.step(_STEP)
            self.fetcher.call_again = True
            return None
        return None if self.delivering and self.shelf.undelivered else ending

    def late_items(self) -> list[Item]:
        """Some of the items that no fetch of this process has just given."""
        return self.shelf.deliver(_LATE_AT_A_TIME)

    def stop_waiting(self) -> None:
        """The run is stopping, so don't wait for Redis. Any thread may call this."""

    def commit(self) -> None:
        if self._closed:
            return
        self.frontier.settle()
        if self.db.in_transaction:
            self.notes.put("bar", self.judge.bar())
            self.db.commit()

    def finish(self, ending: Ending) -> None:
        """Store how the run ended. Raises if it could not do its job."""
        self.steering.review()
        self.learner.checkpoint()
        self.notes.put("ending", ending)
        self.commit()
        if ending != Ending.INTERRUPTED:
            self.upkeep.catch_up()
            self.commit()
        if ending == Ending.OUTAGE:
            raise FocusedError(
                f"The network seems to be down ({self.fetcher.responses.outage.cause}); no link or budget was used up, "
                "so run the same command again when it is back."
            )
        if ending not in (Ending.INTERRUPTED, Ending.TIME) and not self._has_read_a_page():
            causes = "; ".join(f"{seed} ({self.fetcher.why_no_page(seed)})" for seed in self.seeds[:3])
            source = f"in {self.topic.seeds_file}" if self.topic.seeds() else "from the samples"
            raise FocusedError(f"No seed {source} gave a page: {causes}{'; ...' * (len(self.seeds) > 3)}.")

    def _has_read_a_page(self) -> bool:
        return self.store.has_readable_page()

    def close(self) -> None:
        """Let go of the folder. What was not committed is dropped, and fetched again by the next run."""
        self._closed = True
        self._resources.close()
