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

from focused.discovery.discovery import Discovery
from focused.engine.copies import Originals
from focused.engine.dispatcher import Dispatcher, Ending
from focused.engine.engine import Collector
from focused.engine.item_store import ItemStore
from focused.engine.judge import Judge, Judgement
from focused.engine.maintenance import Maintenance
from focused.engine.rejudge import Rejudge
from focused.engine.revisits import Revisits
from focused.errors import FocusedError
from focused.frontier import queries, sqlite
from focused.frontier.contract import Clock, Frontier
from focused.frontier.entries import Entry, RateLimits, Urgency
from focused.frontier.state import Facts
from focused.http.scope import Scope
from focused.http.settings import FetchSettings
from focused.links.learning import LinkLearner
from focused.links.prioritizer import LinkPrioritizer
from focused.models.link_features import LinkFeatures
from focused.models.link_score import LinkModel
from focused.models.page_model import PageModel
from focused.modes.merge import Merger
from focused.project import paths
from focused.records import Item, Outcome, Page, Response
from focused.search import index
from focused.storage import pages
from focused.topic.folder import Topic
from focused.topic.options import check_names, read_options
from focused.topic.verdicts import Verdicts
from focused.training.bootstrap import Bootstrap
from focused.training.samples import seeds_if_any, seeds_of
from focused.training.train import current_model, meaning_of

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
        self,
        arguments: Mapping[str, Any],
        fetch_settings: FetchSettings,
        clock: Clock = time.time,
        fetching: bool = True,
    ) -> None:
        """Check the `-a` arguments and the topic, train if need be, and take the data folder."""
        arguments = dict(arguments)
        self._closed = False
        name = arguments.pop("topic", "")
        data = arguments.pop("data", None)
        self.refreshing = fetch_settings.limits.least_urgency > Urgency.NORMAL
        self.name: str = arguments.pop("name", "")
        """Of the crawl in Redis, if it is not the topic's."""
        check_names(arguments)
        self.topic = Topic.find(name)
        self.options = read_options(self.topic.options_file, arguments)
        self.seeds = self._read_seeds() if fetching else seeds_if_any(self.topic)
        self.folder = paths.data_folder(self.topic, data)
        self.folder.check_serves(self.topic.path)
        collecting = fetching and not self.refreshing
        # A refresh may be run from any folder, as by cron, so it goes by where the crawl's model is.
        by_topic = collecting or self.shared
        self._model_folder = paths.model_folder(self.topic, self.folder) if by_topic else paths.model_of(self.folder)
        verdicts = Verdicts(self.topic).all()
        model = self._current_model()
        self._meaning = meaning_of(self.topic, self.options.semantic)
        with ExitStack() as resources, self.folder.errors():
            resources.callback(self.folder.claim(self.topic.path).release)
            self.db = self.folder.connect(sqlite.SCHEMA, pages.SCHEMA, index.SCHEMA)
            resources.callback(self.db.close)
            self.notes = Facts(self.db)
            """Facts of this folder alone, where the frontier's may be those of many workers."""
            self._assemble(model, fetch_settings, clock)
            resources.callback(self.maintenance.close)
            self.judge.verdicts = verdicts
            if not self.shared and self.merger.take_workers():
                self.reload()
            self.maintenance.catch_up()
            if fetching:
                self._start()
                self.discovery.catch_up(self.store, self.notes)
                self.notes.put("ending", "")
            if collecting:
                self.notes.put("max_pages", self.options.max_pages)
                self.notes.put("arguments", json.dumps(arguments | ({"name": self.name} if self.name else {})))
            self.commit()
            self._resources = resources.pop_all()
        self.started_at = self.frontier.now()
        self.attempted_at_start = self.frontier.attempted
        self.ended: Ending | None = None
        """Set when workers have done the fetching."""

    def _read_seeds(self) -> list[str]:
        return seeds_of(self.topic)

    def _open_frontier(self, limits: RateLimits, clock: Clock) -> tuple[Frontier, Originals]:
        return sqlite.SqliteFrontier(self.db, limits, clock), Originals(self.db)

    def _start(self) -> None:
        self.notes.take("in step with")
        self.notes.take("team")
        if not self.refreshing and self.notes.take("refreshed"):
            queries.call_off_revisits(self.db)
            queries.demote_new_links(self.db)
        self.dispatcher.start([self.prioritizer.seed(url) for url in self.seeds])

    def _assemble(self, model: PageModel, fetch_settings: FetchSettings, clock: Clock) -> None:
        options = self.options
        meaning = self._meaning
        limits = replace(
            fetch_settings.limits,
            max_pages=options.max_pages,
            max_pages_per_host=options.max_pages_per_host or fetch_settings.limits.max_pages_per_host,
            max_items=options.max_items or fetch_settings.limits.max_items,
            patience=fetch_settings.limits.patience if options.strategy in ("adaptive", "best-first") else 0.0,
        )
        bootstrap = Bootstrap(
            self.topic, pages.PageStore(self.db), paths.refitted_model(self.folder), model, self.refreshing
        )
        model = bootstrap.model
        self.frontier, originals = self._open_frontier(limits, clock)
        scope = Scope(options, [*self.seeds, *self.frontier.facts.under("pushed ")], fetch_settings.private_hosts)
        self.dispatcher = Dispatcher(self.frontier, scope, fetch_settings)
        self.learner = LinkLearner(self.frontier, LinkModel(model, meaning))
        self.prioritizer = LinkPrioritizer(
            self.frontier, scope, self.learner, LinkFeatures(model, meaning), options.strategy
        )
        self.judge = Judge.of(self.topic, model, options, meaning, lambda: self.learner.model.histogram)
        self.item_store = ItemStore(self.db, options, model.commonness, originals)
        self.store = self.item_store.store
        self.discovery = Discovery(self.dispatcher, self.prioritizer, self.judge, options)
        self.dispatcher.responses.listings = self.discovery.listings
        self.dispatcher.wants_listings = options.sitemaps
        self.dispatcher.responses.revisits = self.revisits = Revisits(self.frontier, self.item_store, self.judge)
        self._collector = Collector(
            self.dispatcher, self.item_store, self.learner, self.prioritizer, self.discovery, self.revisits
        )
        self.rejudge = rejudge = Rejudge(
            self.frontier, self.item_store, self.judge, self.learner, self.prioritizer, fetch_settings.agent
        )
        self.merger = Merger(self.folder, self.db, self.item_store, self.revisits, rejudge, self.judge, self.learner)
        self.maintenance = Maintenance(
            self.db, self.judge, rejudge, Verdicts(self.topic), bootstrap, self._current_model, self._adopt
        )
        self.dispatcher.responses.on_miss = self._learn_from_miss
        if meaning:
            latest = self.store.latest_titles(_TITLES_RELEARNT)
            meaning.learn(list(latest), list(latest.values()))

    def reload(self) -> None:
        """Take up what a merge has written to the frontier's tables."""
        assert isinstance(self.frontier, sqlite.SqliteFrontier)
        self.frontier.attempted = self.notes.get("attempted", 0)
        self.frontier.recover()
        self.prioritizer.catch_up()
        # Priorities are as each worker last saw them.
        list(self.prioritizer.rescore_all())
        self.commit()

    def _current_model(self) -> PageModel:
        return current_model(self.topic, self._model_folder)

    def _adopt(self, model: PageModel) -> None:
        self.judge.model = model
        self.prioritizer.link_features = LinkFeatures(model, self._meaning)
        self.learner.model.use(model)

    @property
    def items(self) -> int:
        return self.item_store.count

    def next(self, in_flight: int = 0) -> Entry | None:
        """The next URL to fetch. Any request in flight may become an item, so they count towards max_items."""
        if self.ended or self.limit() or self.items + in_flight >= (self.options.max_items or float("inf")):
            return None
        if self.maintenance.pressing:
            self.maintenance.step(_STEP)
            self.dispatcher.call_again = True
            return None
        self.prioritizer.review()
        return self.dispatcher.next()

    def collect(self, entry: Entry, response: Response, page: Page, judgement: Judgement) -> Item | None:
        if self._meaning and page.title:
            self._meaning.learn([page.title], [judgement.relevance])
        return self._collector.collect(entry, response, page, judgement)

    def _learn_from_miss(self, entry: Entry, outcome: Outcome) -> None:
        self.learner.learn(entry, 0.0)
        if outcome == Outcome.GONE:
            self._collector.mirrors.missing(entry.url)

    def between_fetches(self, seconds: float) -> None:
        self.maintenance.step(seconds)

    def limit(self) -> Ending | None:
        """The limit that has been reached, of those that don't wait for requests in flight."""
        if self.options.max_items and self.items >= self.options.max_items:
            return Ending.ITEMS
        if self.options.max_time and self.dispatcher.clock() - self.started_at >= self.options.max_time:
            return Ending.TIME
        return None

    def ending(self) -> Ending | None:
        ending = self.ended or self.limit() or self.dispatcher.ending()
        if (
            ending in (Ending.NO_LINKS, Ending.HOSTS_PAUSED)
            and not (self.ended or self.refreshing)
            and self.discovery.last_resort()
        ):
            self.dispatcher.call_again = True
            ending = self.dispatcher.ending()
        if ending in (None, Ending.OUTAGE):
            return ending
        # Pages that are won back must reach the pipelines before those close.
        if ending != Ending.TIME and self.maintenance.judging:
            self.maintenance.step(_STEP)
            self.dispatcher.call_again = True
            return None
        return None if self.delivering and self.item_store.undelivered else ending

    def late_items(self) -> list[Item]:
        """Some of the items that no fetch of this process has just given."""
        return self.item_store.deliver(_LATE_AT_A_TIME)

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
        self.prioritizer.review()
        self.learner.checkpoint()
        self.notes.put("ending", ending)
        self.commit()
        if ending != Ending.INTERRUPTED:
            self.maintenance.catch_up()
            self.commit()
        if ending == Ending.OUTAGE:
            raise FocusedError(
                f"The network seems to be down ({self.dispatcher.responses.outage.cause}); no link or budget "
                "was used up, so run the same command again when it is back."
            )
        if ending not in (Ending.INTERRUPTED, Ending.TIME) and not self._has_read_a_page():
            causes = "; ".join(f"{seed} ({self.dispatcher.why_no_page(seed)})" for seed in self.seeds[:3])
            source = f"in {self.topic.seeds_file}" if self.topic.seeds() else "from the samples"
            raise FocusedError(f"No seed {source} gave a page: {causes}{'; ...' * (len(self.seeds) > 3)}.")

    def _has_read_a_page(self) -> bool:
        return self.store.has_readable_page()

    def close(self) -> None:
        """Let go of the folder. What was not committed is dropped, and fetched again by the next run."""
        self._closed = True
        self._resources.close()
