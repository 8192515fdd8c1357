"""Reads the records that a topic asks for, in another process, since a rule may take very long on a hostile page."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from focused.child_process import ChildProcess, NoAnswerError
from focused.records import ParsedPage
from focused.topic.field_rules import SiteRule, read_rules, site_of
from focused.topic.folder import Topic

logger = logging.getLogger(__name__)

MAX_SECONDS = 10.0
RecordAndRows = tuple[dict[str, Any], list[dict[str, Any]]]

_child = ChildProcess("focused.extract.records.rules:read_records", "records")


class RecordReader:
    """Gives a page's record and rows, by the option `records` and fields.toml. With neither it does nothing."""

    def __init__(self, topic: Topic, kind: str) -> None:
        self._kind = kind
        self._rules = read_rules(topic.fields_file)
        self.signature = f"records {kind} {self._rules}" if kind or self._rules else ""
        """A text that changes when pages would give other records."""

    def __call__(self, page: ParsedPage) -> RecordAndRows:
        rules = self._rules.get(site_of(page.url), {}) if self._rules else {}
        return read_in_child(page, self._kind, rules)


def read_in_child(page: ParsedPage, kind: str, rules: Mapping[str, Sequence[SiteRule]]) -> RecordAndRows:
    """Return a page's own record and those of its rows, or none if reading them takes too long."""
    if not ((kind or rules) and page.markup):
        return {}, []
    sent = ParsedPage(
        page.url,
        page.title,
        language=page.language,
        author=page.author,
        published=page.published,
        canonical=page.canonical,
        markup=page.markup,
    )
    try:
        record, rows = _child.call(MAX_SECONDS, sent, kind, rules)
    except NoAnswerError:
        logger.warning("%s has no record, as it could not be read in %g seconds.", page.url, MAX_SECONDS)
        return {}, []
    return record, rows
