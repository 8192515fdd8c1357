"""Proposes rules for the sites that have no example of a field: from its labels, or with the teacher's help."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from focused import urls
from focused.engine.config import CrawlConfig
from focused.errors import FolderInUseError
from focused.extract.records.proposals import Clues, propose
from focused.extract.records.rules import RulePage
from focused.modes.site_samples import SiteSamples, apply_rules, config_of
from focused.project.stored_crawl import StoredCrawl, open_stored
from focused.relevance.teacher.server import server_from_environment
from focused.topic.field_rules import Field, SiteRule, read_rules

if TYPE_CHECKING:
    from focused.modes.layout_teacher import LayoutTeacher

MAX_SITES = 50
PAGES_TO_SHOW = 5
_PAGES_FOR_LABELS = 6
_PAGES_FOR_LAYOUTS = 30


@dataclass
class Proposals:
    """The rules that have been proposed, by site and by field, with what they give on a few pages."""

    known: Mapping[str, Mapping[str, Sequence[SiteRule]]]
    changes: dict[str, dict[str, Field]] = field(default_factory=dict)
    _values: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def add(self, site: str, name: str, rules: Sequence[SiteRule], pages: Sequence[RulePage]) -> None:
        """Put some rules after those that the field has on this site."""
        earlier = self.known.get(site, {}).get(name, ())
        self.changes.setdefault(site, {})[name] = Field(tuple(dict.fromkeys([*earlier, *rules])))
        self._values[site, name] = {page.page.url: page.first_value(rules) for page in pages[:PAGES_TO_SHOW]}

    def add_by_labels(self, samples: SiteSamples, clues: Mapping[str, Clues], sites: Collection[str]) -> None:
        """Propose a rule for each field on each of these sites that has none, if most of its items lack the field."""
        for site in sites:
            ruled = {*self.known.get(site, {}), *self.changes.get(site, {})}
            items = samples.items[site]
            names = [name for name in clues if name not in ruled and 2 * samples.count_filled(site, name) <= len(items)]
            pages = samples.draw(items, _PAGES_FOR_LABELS) if names else []
            for name in names:
                lacking = [page for page in pages if not samples.has(page.page.url, name)]
                if rule := propose(clues[name], lacking):
                    self.add(site, name, [rule], lacking)

    def report(self, filled: SiteSamples) -> dict[str, dict[str, Any]]:
        return {
            site: {
                name: {
                    "rules": [rule._asdict() for rule in own.rules if rule.proposed],
                    "others": self._values[site, name],
                    "filled": filled.count_filled(site, name),
                    "items": len(filled.items[site]),
                }
                for name, own in fields.items()
            }
            for site, fields in self.changes.items()
        }


def propose_fields(data: str, names: Sequence[str]) -> dict[str, Any]:
    """Propose and store rules from the fields' names alone, and return what they give."""
    with open_stored(data) as crawl:
        config = config_of(crawl)
        proposals = Proposals(read_rules(config.topic.fields_file))
        samples = SiteSamples(crawl.store)
        sites = samples.largest_sites(MAX_SITES)
        # The rules could not be stored, and the teacher's calls would be lost.
        if crawl.folder.in_use():
            raise FolderInUseError("A job of this topic is running; pause it, or wait.")
        teacher = _teacher_for(crawl, config)
        for site in sites if teacher else ():
            wanted = [name for name in names if samples.count_filled(site, name) < len(samples.items[site])]
            if teacher and teacher.is_willing and wanted:
                pages = samples.draw(samples.items[site], _PAGES_FOR_LAYOUTS)
                for name, (rules, checked) in teacher.rules_for(pages, wanted, samples.has).items():
                    proposals.add(site, name, rules, checked)
        proposals.add_by_labels(samples, {name: Clues.of_name(name) for name in names}, sites)
    if proposals.changes:
        apply_rules(config, proposals.changes)
    with open_stored(data) as crawl:
        filled = SiteSamples(crawl.store)
    return {
        "file": str(config.topic.fields_file),
        "items": sum(map(len, filled.items.values())),
        "filled": {name: sum(filled.count_filled(site, name) for site in list(filled.items)) for name in names},
        "teacher_calls": teacher.calls if teacher else None,
        "proposed": proposals.report(filled),
    }


def _teacher_for(crawl: StoredCrawl, config: CrawlConfig) -> "LayoutTeacher | None":
    if not (config.options.llm_calls and (server := server_from_environment())):
        return None
    from focused.modes.layout_teacher import LayoutTeacher  # The client is an extra.

    # This command may not be given the settings that the crawl had.
    private = {*map(urls.hostname, crawl.state.login_used.all()), *crawl.state.private_hosts.all()}

    def may_show(url: str) -> bool:
        is_private = config.settings.is_private(url) or urls.hostname(urls.split(url).host) in private
        return server.sees_private_pages or not is_private

    return LayoutTeacher(server, config, may_show)
