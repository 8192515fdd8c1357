"""Draws the stored pages on which rules for fields are tried, and fills the records once rules have changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from itertools import islice, zip_longest

from focused import urls
from focused.engine.config import CrawlConfig
from focused.extract.records.rules import RulePage
from focused.modes.mode import FolderMode
from focused.project.stored_crawl import StoredCrawl, parse_stored
from focused.records import Outcome
from focused.storage.pages import PageStore, StoredPage
from focused.storage.stamps import Stamp
from focused.topic.field_rules import Field, site_of, write_rules

Changes = Mapping[str, Mapping[str, Field]]
"""New rules, by site and by field."""


class SiteSamples:
    """A crawl's items by site, with the fields that each has a value for."""

    def __init__(self, store: PageStore) -> None:
        self._store = store
        self.items: dict[str, list[StoredPage]] = defaultdict(list)
        for row in store.pages():
            if row.outcome == Outcome.KEPT:
                self.items[site_of(row.url)].append(row)
        self._filled = {
            item["url"]: {name for record in item["records"] for name, value in record.items() if value is not None}
            for item in store.details.fields_and_records()
        }

    def largest_sites(self, count: int) -> list[str]:
        return sorted(self.items, key=lambda site: -len(self.items[site]))[:count]

    def has(self, url: str, name: str) -> bool:
        return name in self._filled.get(url, ())

    def count_filled(self, site: str, name: str) -> int:
        return sum(self.has(row.url, name) for row in self.items[site])

    def page(self, key: int) -> RulePage | None:
        """Return a stored page, or None if no HTML of it is stored."""
        row = self._store.get(key)
        page = parse_stored(self._store, row) if row else None
        return RulePage(page) if page and page.markup else None

    def draw(self, rows: Iterable[StoredPage], count: int, like: str = "") -> list[RulePage]:
        """Return some of these pages, from each form of address in turn. Most have the form of the URL `like`."""
        forms = defaultdict(list)
        # Keys are hashes, so their order is an even draw that is the same each time.
        for row in sorted(rows, key=lambda row: row.key):
            forms[urls.pattern(row.url)].append(row)
        alike = forms.pop(urls.pattern(like), []) if like else []
        in_turn = (row for turn in zip_longest(*sorted(forms.values(), key=len, reverse=True)) for row in turn if row)
        ordered = [*alike[: count * 3 // 4], *in_turn, *alike[count * 3 // 4 :]]
        return list(islice(filter(None, (self.page(row.key) for row in ordered)), count))


class _NewRulesOfSites(FolderMode):
    """Opens a crawl in which only some sites' rules have changed, and reads no other site's pages again."""

    def __init__(self, config: CrawlConfig, sites: Collection[str]) -> None:
        self._sites = sites
        super().__init__(config)

    def _catch_up(self) -> None:
        stamps = self.store.stamps
        stamps.put_all(Stamp.RULES, self.engine.version_of(Stamp.RULES))
        stamps.mark_stale(Stamp.RULES, (row.key for row in self.store.pages() if site_of(row.url) in self._sites))
        super()._catch_up()


def config_of(crawl: StoredCrawl) -> CrawlConfig:
    return CrawlConfig.read({**crawl.state.arguments, "topic": crawl.folder.topic_path(), "data": crawl.folder.path})


def apply_rules(config: CrawlConfig, changes: Changes) -> None:
    """Store new rules in the topic, and make the records of their sites anew."""
    # This brings every page in line with the earlier rules, and fails before any change if a run holds the folder.
    with closing(FolderMode(config)):
        write_rules(config.topic.fields_file, changes)
    _NewRulesOfSites(config, changes.keys()).close()
