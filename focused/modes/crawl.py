"""The ordinary crawl: from the seeds, best links first, until a limit is reached. Run again, it resumes."""

from pathlib import Path

from focused.engine.dispatcher import Ending
from focused.frontier import queries
from focused.models.outlook import LOOK_EVERY, outlook
from focused.modes.mode import FolderMode
from focused.project import paths
from focused.training.samples import seeds_of


class Crawl(FolderMode):
    """Collects a topic into a data folder."""

    _next_look = 0
    _dry = False

    def _read_seeds(self) -> list[str]:
        return super()._read_seeds() or seeds_of(self.config.topic)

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

    def _remember_arguments(self) -> None:
        """A refresh, a merge and a verdict go by those of the last crawl."""
        self.state.max_pages = self.config.options.max_pages
        self.state.arguments = {
            name: value for name, value in self.config.arguments.items() if name not in ("topic", "data")
        }
        self.state.spider = self.config.spider
        self.state.spider_arguments = self.config.spider_arguments

    def _limit(self) -> Ending | None:
        return super()._limit() or (Ending.DRY if self._has_run_dry() else None)

    def _has_run_dry(self) -> bool:
        """Once it has, that stands for the rest of the run."""
        if self.config.options.until == "dry" and not self._dry and (last := self.store.last_id()) >= self._next_look:
            self._next_look = last + max(LOOK_EVERY, last // 100)
            expected = outlook(self.store.kept_in_order(), waiting=0)
            self._dry = bool(expected and expected.dry) and not self.frontier.limits.only_new_links
        return self._dry

    def _find_more_work(self, ending: Ending) -> bool:
        if ending == Ending.BUDGET:
            return False
        self.engine.discovery.last_resort(has_work=lambda: self.dispatcher.ending() is None)
        return self.dispatcher.ending() is None
