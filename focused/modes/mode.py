"""What all kinds of run have in common.

A driver calls `commit` before any request goes out, so a crash loses no lease.
"""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from focused.engine.config import CrawlConfig
from focused.engine.dispatcher import Dispatcher, Ending
from focused.engine.engine import Engine
from focused.engine.maintenance import Maintenance
from focused.engine.merger import Merger
from focused.engine.removals import Removals
from focused.engine.startup import start_from_seeds
from focused.engine.unfinished_pages import Cause, UnfinishedPages
from focused.errors import FocusedError
from focused.extract.copies import Originals
from focused.frontier import sqlite
from focused.frontier.contract import Frontier
from focused.frontier.entries import Entry
from focused.frontier.state import FolderState
from focused.messages import Message, joined
from focused.modes.language_advice import language_advice
from focused.modes.summary import MOST_LISTED, Summary, advice
from focused.project import paths
from focused.project.plugin_failures import PluginFailures
from focused.relevance.precision import estimate_from
from focused.relevance.training.fitting_pages import FittingPages
from focused.relevance.training.refits import Refits
from focused.relevance.training.samples import seeds_if_any
from focused.relevance.training.train import current_model
from focused.storage import pages
from focused.storage.outbox import Outbox
from focused.storage.stamps import CURRENT, STALE, Stamp
from focused.topic.masking import without_engine_secrets
from focused.topic.verdicts import read_labels

logger = logging.getLogger(__name__)

CUT_SHORT = Ending.INTERRUPTED, Ending.TIME
"""The endings that leave no time for a last round."""
_STEP = 0.05


class Mode:
    """What a driver, which is Scrapy or a replay, asks of a run."""

    dispatcher: Dispatcher
    unfinished: UnfinishedPages | None = None
    """It is None in a run that follows no links, and so loads no more of a list."""
    waits_for_server = False
    """Whether its calls may block on Redis. If so, a driver that must not stall calls it in a thread."""
    winds_up = False
    """Whether the last call of `ending` found nothing more to fetch, and took a step of the work that is left."""

    def next(self, in_flight: int = 0) -> Entry | None:
        """Lease the next URL to fetch, if there is one now."""
        return self.dispatcher.next()

    def ending(self) -> Ending | None:
        """Return why the run is over, or None if it is not."""
        return self.dispatcher.ending()

    def between_fetches(self, seconds: float) -> None:
        """Do other work for about this long."""

    def stop_waiting(self) -> None:
        """Stop waiting for any server, since the run is stopping. Any thread may call this."""

    def commit(self) -> None:
        """Make what has been done so far last."""


class FolderMode(Mode):
    """Holds a data folder with the engine on it, and brings it up to date. By itself it fetches nothing."""

    holds_every_page = True

    def __init__(self, config: CrawlConfig) -> None:
        self.config = config
        self.folder = config.folder
        self.seeds = self._read_seeds()
        self._closed = False
        self.check_result: Callable[[Summary], None] = lambda summary: None
        """Raises FocusedError if the run's result is not to be used. It is called before the last items are sent."""
        self._notice_told = ""
        labels = read_labels(config.topic)
        train = partial(current_model, config.topic, self._model_folder())
        with self.folder.starting():
            model = train()
        self._languages_of_samples = model.languages.split()
        with ExitStack() as resources, self.folder.errors():
            resources.callback(self.folder.claim(config.topic.path).release)
            self.db = self.folder.connect(create=True)
            resources.callback(self.db.close)
            self.state = FolderState(self.db)
            self._forget_secrets()
            self.store = pages.PageStore(self.db)
            self.frontier, originals = self._open_frontier()
            resting = self.frontier.limits.only_new_links
            refitted = paths.refitted_model(self.folder)
            self.failures = PluginFailures(self.frontier.state)
            self.refits = refits = Refits(config.topic, self.db, refitted, model, self._fitting_pages(), resting)
            self.engine = Engine(config, self.db, self.frontier, originals, refits.model, self.seeds, self.failures)
            self.dispatcher = self.engine.dispatcher
            self.unfinished = self._unfinished = UnfinishedPages(self.engine)
            self.outbox = Outbox(self.db)
            self.maintenance = Maintenance(
                self.db, self.engine, refits, train, labels, config.options, self.holds_every_page
            )
            resources.callback(self.maintenance.close)
            self.merger = Merger(self.folder, self.db, self.engine)
            self.removals = Removals(self.folder, self.db, self.engine)
            self._catch_up()
            self._start()
            self.commit()
            self._resources = resources.pop_all()
        self._started_at = self.frontier.now()

    def _forget_secrets(self) -> None:
        """Overwrite the search engines' passwords, which earlier releases stored with a crawl's arguments."""
        if (cleaned := without_engine_secrets(self.state.arguments)) != self.state.arguments:
            self.db.execute("PRAGMA secure_delete = ON")
            with self.db:
                self.state.arguments = cleaned

    def _read_seeds(self) -> list[str]:
        return self._given_seeds()

    def _given_seeds(self) -> list[str]:
        return [*seeds_if_any(self.config.topic), *self.config.start_urls]

    def _model_folder(self) -> Path:
        """Return the folder of the crawl's model, which does not depend on the working directory."""
        return paths.model_of(self.folder)

    def _open_frontier(self) -> tuple[Frontier, Originals]:
        return sqlite.SqliteFrontier(self.db, self.config.limits, self._now), Originals(self.db)

    def _fitting_pages(self) -> FittingPages:
        return FittingPages(self.store, self.state)

    def _now(self) -> float:
        return time.time()

    def _catch_up(self) -> None:
        if self.state.run.get("kind") == "refresh" and self.folder.workers.exists():
            self.removals.begin()
        self.merger.take_workers()
        self.removals.undo()
        self._apply_scope()
        self.maintenance.catch_up()

    def _apply_scope(self) -> None:
        """Have the stored pages held to the scope, if that has changed."""
        signature = self.dispatcher.scope.signature
        # Without its spider, a crawl doesn't know the sites of that spider's start URLs.
        lacks_sites = self.config.options.same_site and self.state.spider and not self.config.spider
        if self.state.stored_scope != signature and not lacks_sites:
            self.store.stamps.put_all(Stamp.SCOPE, STALE)
            self.state.stored_scope = signature
        elif lacks_sites and self.store.stamps.any_differs(Stamp.SCOPE, CURRENT):
            # A killed run has left this undone, and only one that has the spider can finish it.
            self.store.stamps.put_all(Stamp.SCOPE, CURRENT)
            del self.state.stored_scope

    def _start(self) -> None:
        """Put into the frontier what this kind of run is to fetch."""

    def _start_from_seeds(self) -> None:
        start_from_seeds(self.engine, self.config, self.db, self.seeds)
        self.maintenance.before_fetching()
        self.state.ending = ""
        for name in self.config.settings.private_hosts:
            self.state.private_hosts[name] = True
        kind = "refresh" if self.frontier.limits.only_new_links else "crawl"
        self.state.first_run_at = self.state.first_run_at or time.time()
        self.state.run = {"kind": kind, "started": time.time(), "pages": self.frontier.attempted}
        self._tell_of_shortfall()

    def _tell_of_shortfall(self) -> None:
        """Say, once, why the option `precision` has not picked the threshold."""
        notice = self.engine.threshold_notice()
        if notice not in ("", self._notice_told):
            self._notice_told = notice
            logger.warning(notice)

    @property
    def items(self) -> int:
        return self.engine.count_items()

    def next(self, in_flight: int = 0) -> Entry | None:
        # Any request in flight may become an item, so they count towards max_items.
        if self._limit() or self.items + in_flight >= self.frontier.limits.max_items:
            return None
        if self.maintenance.pressing:
            self._put_off_fetching()
            return None
        return self.engine.next()

    def _put_off_fetching(self) -> None:
        self.maintenance.step(_STEP)
        self.maintenance.wait()
        self.dispatcher.call_again = True

    def between_fetches(self, seconds: float) -> None:
        self.maintenance.step(seconds)

    def _limit(self) -> Ending | None:
        """Return the limit that has been reached, of those that don't wait for requests in flight."""
        if self.items >= self.frontier.limits.max_items:
            return Ending.ITEMS
        max_time = self.config.options.max_time
        return Ending.TIME if max_time and self.frontier.now() - self._started_at >= max_time else None

    def ending(self) -> Ending | None:
        self.winds_up = False
        ending = self._limit() or self.dispatcher.ending()
        if ending in (Ending.NO_LINKS, Ending.HOSTS_PAUSED, Ending.BUDGET) and self._find_more_work(ending):
            self.dispatcher.call_again = True
            return None
        if ending not in (None, Ending.OUTAGE, Ending.TIME) and self.maintenance.wind_up():
            self.winds_up = True
            self._put_off_fetching()
            return None
        return ending

    def _find_more_work(self, ending: Ending) -> bool:
        """Look for more to fetch now that the frontier has nothing, and return whether there is any."""
        return False

    def mark_sent(self, keys: list[int]) -> None:
        """Record that these settled items have been through the pipelines and feeds."""
        self.outbox.mark_sent(keys)
        self.commit()

    def commit(self) -> None:
        if self._closed:
            return
        self.frontier.settle()
        if self.db.in_transaction:
            self.db.commit()

    def finish(self, ending: Ending) -> Summary:
        """Store how the run ended, and settle its items. Raises FocusedError if it could not do its job."""
        self.dispatcher.logins.finish()
        expired = self.dispatcher.logins.news(self.state)
        self.engine.checkpoint()
        unfinished = self._unfinished.left()
        ending = Ending.MORE_TO_LOAD if ending == Ending.NO_LINKS and unfinished else ending
        self.state.ending = ending
        self.commit()
        if ending != Ending.INTERRUPTED:
            self.maintenance.catch_up()
            self.commit()
        elif not self.waits_for_server:
            self.maintenance.upkeep.store_trust()
        self.state.run = self.state.run | {"ended": time.time()}
        self.commit()
        self._check_success(ending)
        self._tell_of_shortfall()
        summary = Summary(
            topic=self.config.topic.name,
            data=str(self.folder.path),
            stopped=ending,
            pages=self.frontier.attempted,
            items=self.items,
            paused_hosts=self._paused_hosts(),
            unrendered=sum(page.cause == Cause.NO_BROWSER for page in unfinished),
            more_to_load=[page.url for page in unfinished[:MOST_LISTED]],
            expired_logins=expired,
            advice=[*advice(expired, unfinished), *self._language_advice(), *self.failures.notices()],
            precision=estimate_from(self.db, self.config.topic, self.state.trust),
        )
        self.check_result(summary)
        # The next run can still improve the items of one that was cut short, if nothing is waiting for them.
        if self.maintenance.has_consumer or ending not in CUT_SHORT:
            self.outbox.settle(self.outbox.waiting(self.store.last_id()))
            self.commit()
        return summary

    def _language_advice(self) -> list[str]:
        topic, options = self.config.topic, self.config.options
        return language_advice(self.db, topic, options, self.refits.model, self._languages_of_samples)

    def _paused_hosts(self) -> dict[str, str]:
        return {host.name: host.paused or "" for host in self.frontier.hosts.paused()}

    def _check_success(self, ending: Ending) -> None:
        if ending == Ending.OUTAGE:
            raise FocusedError(
                "The network seems to be down ({cause}); no link or budget was used up, so run the same command "
                "again when it is back.",
                cause=self.dispatcher.responses.outage.cause,
            )
        if ending != Ending.INTERRUPTED:
            self.failures.check()
        if ending not in CUT_SHORT and not self._has_read_a_page():
            raise FocusedError(self._why_no_page())

    def _why_no_page(self) -> str:
        topic = self.config.topic
        why = self.dispatcher.why_no_page
        first = [Message("{name} ({cause})", name=seed, cause=why(seed)) for seed in self.seeds[:3]]
        causes = joined("; ", [*first, *["..."] * (len(self.seeds) > 3)])
        if topic.seeds():
            return Message("No seed in {file} gave a page: {causes}.", file=topic.seeds_file, causes=causes)
        return Message("No seed from the samples gave a page: {causes}.", causes=causes)

    def _has_read_a_page(self) -> bool:
        return self.store.has_readable_page()

    def close(self) -> None:
        """Let go of the folder. What was not committed is dropped, and fetched again by the next run."""
        self._closed = True
        self._resources.close()
