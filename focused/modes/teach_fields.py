"""`focused fields`: learns rules from the values of one stored page, and fills the records with no fetch."""

from collections.abc import Mapping, Sequence
from typing import Any

from focused import urls
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError
from focused.extract.records.learning import Example, learn, nearest_text
from focused.extract.records.proposals import Clues, propose
from focused.extract.records.row_learning import is_shown, learn_rows
from focused.extract.records.rules import RulePage
from focused.frontier.contract import destination
from focused.modes.propose_fields import MAX_SITES, PAGES_TO_SHOW, Proposals
from focused.modes.site_samples import SiteSamples, apply_rules, config_of
from focused.project.stored_crawl import StoredCrawl, open_stored
from focused.records import Outcome
from focused.topic.field_rules import Field, SiteRule, read_examples, read_rules, site_of

_PAGES_TO_TRY = 20


def teach_fields(data: str, typed_url: str, values: Mapping[str, str | Sequence[str]]) -> dict[str, Any]:
    """Learn and store the rules for some values, and return what they give. If one value is refused, none is stored.

    A field with several values is one of repeated rows, and has a value for each example row.
    """
    with open_stored(data) as crawl:
        config = config_of(crawl)
        known = read_rules(config.topic.fields_file)
        samples = SiteSamples(crawl.store)
        page = _example_page(crawl, samples, typed_url)
        site = site_of(page.page.url)
        lesson = _Lesson(config, samples, page, known.get(site, {}))
        lesson.learn_rows({name: texts for name, texts in values.items() if not isinstance(texts, str)})
        lesson.learn_values({name: text for name, text in values.items() if isinstance(text, str)})
        proposals = Proposals(known)
        proposals.add_by_labels(samples, lesson.clues, [one for one in samples.largest_sites(MAX_SITES) if one != site])
    apply_rules(config, {site: lesson.fields} | proposals.changes)
    with open_stored(data) as crawl:
        filled = SiteSamples(crawl.store)
        row = crawl.store.get(urls.key(page.page.url))
    return {
        "url": page.page.url,
        "site": site,
        "file": str(config.topic.fields_file),
        "items": len(filled.items[site]),
        "not_kept": row.reason if row and row.outcome != Outcome.KEPT else None,
        "fields": {name: own | {"filled": filled.count_filled(site, name)} for name, own in lesson.report.items()},
        "rows": lesson.rows[:PAGES_TO_SHOW],
        "row_count": len(lesson.rows),
        "proposed": proposals.report(filled),
    }


def _example_page(crawl: StoredCrawl, samples: SiteSamples, typed_url: str) -> RulePage:
    entry = crawl.entry(typed_url)
    if page := samples.page(entry.key) or samples.page(destination(crawl.frontier, entry).key):
        return page
    raise FocusedError("No HTML of {url} is stored; give the URL of an item.", url=entry.url)


class _Lesson:
    """Learns from one page's examples what its site's rules are to be."""

    def __init__(
        self, config: CrawlConfig, samples: SiteSamples, page: RulePage, known: Mapping[str, Sequence[SiteRule]]
    ) -> None:
        self._config = config
        self._samples = samples
        self._page = page
        self._url = page.page.url
        self._known = known
        self.fields: dict[str, Field] = {}
        self.clues: dict[str, Clues] = {}
        self.report: dict[str, dict[str, Any]] = {}
        self.rows: list[dict[str, Any]] = []

    def learn_rows(self, values: Mapping[str, Sequence[str]]) -> None:
        if not values:
            return
        if len(counts := set(map(len, values.values()))) > 1 or min(counts) < 2:
            raise FocusedError("Give each field of the rows a value in each of two or more example rows.")
        if not (rules := learn_rows(self._page, values)):
            for name, text in ((name, text) for name, texts in values.items() for text in texts):
                if not is_shown(self._page, name, text):
                    raise self._not_on_page(text)
            raise FocusedError("These values are on {url}, but not as rows of one table or list.", url=self._url)
        for name, rule in rules.items():
            # The field's rules for single values stay, and so do those for the lists of other pages.
            earlier = [one for one in self._known.get(name, ()) if not (one.rows and self._page.root.xpath(one.rows))]
            self.fields[name] = Field((*earlier, rule))
            self._note(name, [rule], {}, [])
        self.rows = self._page.rows({**self._known, **{name: own.rules for name, own in self.fields.items()}})

    def learn_values(self, values: Mapping[str, str]) -> None:
        site = site_of(self._url)
        rest = (row for row in self._samples.items[site] if row.url != self._url)
        others = self._samples.draw(rest, _PAGES_TO_TRY, like=self._url) if values else []
        for name, text in values.items():
            earlier = read_examples(self._config.topic.fields_file, site, name)
            earlier.pop(self._url, None)
            stored = ((self._samples.page(urls.key(url)), value) for url, value in earlier.items())
            examples = [*(Example(page, value) for page, value in stored if page), Example(self._page, text)]
            # The newest example is the correction, so the oldest give way if no rules fit them all.
            while not (rules := learn(name, examples, others)):
                if len(examples) == 1:
                    raise self._not_on_page(text)
                del examples[0]
            self.clues[name] = Clues.of_examples(name, examples, rules[0].type)
            rules += self._for_other_layouts(name, rules, examples, others)
            kept = {example.page.page.url: example.text for example in examples}
            self.fields[name] = Field((*rules, *(rule for rule in self._known.get(name, ()) if rule.rows)), kept)
            shown = {page.page.url: page.first_value(rules) for page in others[:PAGES_TO_SHOW]}
            self._note(name, rules, shown, [url for url in earlier if url not in kept])

    def _for_other_layouts(
        self, name: str, taught: Sequence[SiteRule], examples: Sequence[Example], others: Sequence[RulePage]
    ) -> list[SiteRule]:
        """Return the proposed rules for the pages on which the taught ones find nothing."""
        earlier = (rule for rule in self._known.get(name, ()) if rule.proposed)
        # One that finds anything on an example's page is either wrong or no longer needed.
        rules = [rule for rule in earlier if all(example.page.value(rule) is None for example in examples)]
        lacking = [page for page in others if page.first_value([*taught, *rules]) is None]
        if not (new := propose(self.clues[name], lacking)):
            return rules
        values = ((example, example.page.value(new)) for example in examples)
        is_right = all(value is None or example.is_given_by(value, new.type) for example, value in values)
        return [*rules, new] if is_right else rules

    def _note(self, name: str, rules: Sequence[SiteRule], others: Mapping[str, Any], dropped: Sequence[str]) -> None:
        self.report[name] = {"rules": [rule._asdict() for rule in rules], "others": others, "dropped_examples": dropped}

    def _not_on_page(self, text: str) -> FocusedError:
        return FocusedError(
            "{text!r} is not on {url}; the nearest text is {nearest!r}.",
            text=text,
            url=self._url,
            nearest=nearest_text(self._page, text),
        )
