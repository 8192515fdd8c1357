"""The ordinary crawl: from the seeds, best links first, until a limit is reached. Run again, it resumes."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from focused.engine.dispatcher import Ending
from focused.frontier import queries
from focused.frontier.contract import destination
from focused.frontier.entries import Urgency
from focused.http.responses import is_deleted
from focused.links.outlook import LOOK_EVERY, outlook
from focused.messages import Message
from focused.modes.mode import FolderMode
from focused.project import paths
from focused.project.stored_crawl import open_if_begun, open_stored
from focused.records import Outcome
from focused.relevance.teacher.server import server_from_environment
from focused.relevance.training.samples import seeds_of

if TYPE_CHECKING:
    from focused.engine.seed_finder import SeedFinder


class Crawl(FolderMode):
    """Collects a topic into a data folder."""

    opens_sockets = True
    _next_look = 0
    _dry = False
    _seed_finder: "SeedFinder | None" = None

    def _read_seeds(self) -> list[str]:
        if (seeds := self._given_seeds()) or self._has_engines:
            return seeds
        # Pages that were mined from an archive have left their links.
        with open_if_begun(self.folder) as crawl:
            return [] if crawl and crawl.state.mined.all() else seeds_of(self.config.topic)

    @property
    def _has_engines(self) -> bool:
        return self.opens_sockets and bool(self.config.options.engines)

    def _model_folder(self) -> Path:
        return paths.model_folder(self.config.topic, self.folder)

    def _start(self) -> None:
        del self.state.in_step_with, self.state.overview
        if self.state.refreshed:
            del self.state.refreshed
            queries.call_off_revisits(self.db)
            queries.demote_new_links(self.db)
        self._start_from_seeds()
        self._remember_arguments()
        self._call_on_others()

    def _call_on_others(self) -> None:
        """Set up the search engines and the teacher, where the user has named any."""
        if self._has_engines:
            from focused.engine.seed_finder import SeedFinder

            self._seed_finder = SeedFinder(self.config, self.engine, self.seeds)
        wants_teacher = self.opens_sockets and self.config.options.llm_calls and self.refits.model.describes_topic
        if wants_teacher and (server := server_from_environment()):
            from focused.engine.teaching import Teaching  # The client is an extra.

            self.maintenance.teaching = Teaching(self.config, self.engine, server)

    def _remember_arguments(self) -> None:
        """Store the crawl's arguments, which a later refresh, merge or verdict goes by."""
        self.state.max_pages = self.config.options.max_pages
        self.state.arguments = self.config.arguments_to_store
        self.state.spider = self.config.spider
        self.state.spider_arguments = self.config.spider_arguments

    def between_fetches(self, seconds: float) -> None:
        if self._seed_finder and not self._limit() and self.frontier.attempted < self.frontier.limits.max_pages:
            self._seed_finder.step()
        super().between_fetches(seconds)

    def _limit(self) -> Ending | None:
        return super()._limit() or (Ending.DRY if self._has_run_dry() else None)

    def _has_run_dry(self) -> bool:
        """Return whether a crawl with `until=dry` is dry. Once it is, that stands for the rest of the run."""
        if self.config.options.until == "dry" and not self._dry and (last := self.store.last_id()) >= self._next_look:
            self._next_look = last + max(LOOK_EVERY, last // 100)
            expected = outlook(self.store.kept_in_order(), waiting=0)
            may_search = self._seed_finder is not None and self._seed_finder.has_queries_left
            self._dry = bool(expected and expected.dry) and not (self.frontier.limits.only_new_links or may_search)
        return self._dry

    def _find_more_work(self, ending: Ending) -> bool:
        if self._seed_is_deleted():
            self._ask_for_old_items()
        if ending == Ending.BUDGET:
            return self.dispatcher.ending() is None
        self.engine.look_further()
        return self.dispatcher.ending() is None or bool(self._seed_finder and self._seed_finder.search_now())

    def _seed_is_deleted(self) -> bool:
        """Return whether `--fresh` has found no item, and a seed answered 410."""
        if self.items or not self.frontier.state.replaces:
            return False
        entries = filter(None, (self.frontier.entry(self.engine.seed(url).key) for url in self.seeds))
        return any(is_deleted(destination(self.frontier, entry)) for entry in entries)

    def _ask_for_old_items(self) -> None:
        """Queue the old collection's items, since only they can tell whether they went with the seed."""
        with open_stored(self.frontier.state.replaces) as old:
            items = [row for row in old.store.pages() if row.outcome == Outcome.KEPT]
        seed = partial(self.engine.seed, may_be_sitemap=False)
        self.frontier.add([seed(row.url)._replace(depth=max(row.depth, 1), urgency=Urgency.OWED) for row in items])

    def _has_read_a_page(self) -> bool:
        return super()._has_read_a_page() or self._seed_is_deleted()

    def _why_no_page(self) -> str:
        if self.seeds or not self._seed_finder:
            return super()._why_no_page()
        return Message(
            "There are no seeds, and no search gave a page: {why_no_page}.", why_no_page=self._seed_finder.why_no_page()
        )
