"""Warns when a rule that was taught by example no longer matches a page."""

import logging
from pathlib import Path

from focused.extract.records.reader import read_in_child
from focused.project.stored_crawl import parse_stored
from focused.records import ParsedPage
from focused.storage.pages import PageStore, StoredPage
from focused.topic.field_rules import read_rules, site_of

logger = logging.getLogger(__name__)


class LostFields:
    """Compares what the taught rules find on a page with what they found on its earlier version.

    The records would not tell, since a kind's column or a proposed rule may fill in for a rule that finds nothing.
    """

    def __init__(self, fields_file: Path, store: PageStore) -> None:
        self._store = store
        self._watched = {
            site: {name: taught for name in fields if (taught := [rule for rule in fields[name] if not rule.proposed])}
            for site, fields in read_rules(fields_file).items()
        }

    def warn(self, page: ParsedPage, before: StoredPage) -> None:
        """Warn once for each site and field. The page's earlier body must still be stored."""
        if not (rules := self._watched.get(site_of(page.url))):
            return
        missing = rules.keys() - self._found_on(page)
        if missing and (earlier := parse_stored(self._store, before)):
            for name in sorted(missing & self._found_on(earlier)):
                del rules[name]
                logger.warning(
                    "The rule for %s no longer matches %s; give a new example with `focused fields`.", name, page.url
                )

    def _found_on(self, page: ParsedPage) -> set[str]:
        record, rows = read_in_child(page, "", self._watched.get(site_of(page.url), {}))
        return {name for one in (record, *rows) for name, value in one.items() if value is not None}
