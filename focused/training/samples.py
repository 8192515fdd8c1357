"""A topic's samples as pages, whichever form they came in, and the seeds that they stand in for."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from focused import urls
from focused.analysis.kinds import UnreadableError
from focused.errors import FocusedError
from focused.records import Page
from focused.topic.folder import Topic
from focused.topic.source import Skipped
from focused.training.sample_files import page_of_text, read_sample

__all__ = ["Sample", "read_sample", "read_samples", "seeds_if_any", "seeds_of", "warn_of"]

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 20


@dataclass(frozen=True)
class Sample:
    source: str
    """The file, and for a table the row, as messages name it."""
    on_topic: bool
    page: Page
    """Without its markup, which for thousands of pages would fill the memory."""
    category: str = ""
    """Its path in the taxonomy, such as "energy/batteries"."""
    verdict: bool = False


def read_samples(topic: Topic) -> list[Sample]:
    """All that are at hand. Nothing is fetched."""
    listing = topic.listing()
    fetched = topic.fetched
    samples = []
    skipped = list(listing.skipped)
    absent = []
    destinations = set()
    for source in listing.sources:
        if source.needs_fetch and not fetched.has(source.url):
            absent.append(source.url)
            continue
        file = fetched.file(source.url) if source.needs_fetch else source.file
        page = _page_in(file) if file else page_of_text(source.text, source.title)
        if isinstance(page, str):
            skipped.append(Skipped(source.place, page))
            continue
        page = replace(page, url=page.url or source.url, markup="")
        if source.needs_fetch:
            # Several URLs may redirect to one page.
            if (destination := (urls.key(page.url), source.on_topic)) in destinations:
                continue
            destinations.add(destination)
        samples.append(Sample(source.place, source.on_topic, page, source.category, source.verdict))
    warn_of(skipped)
    failed = len(fetched.failures().keys() & absent)
    if failed:
        logger.warning(
            "%d of the sample URLs gave no page, as %s says; `focused train --retry` tries again.",
            failed,
            fetched.failures_file,
        )
    if len(absent) > failed:
        logger.warning("%d of the sample URLs are not fetched yet; `focused train` does that.", len(absent) - failed)
    return samples


def _page_in(file: Path) -> Page | str:
    """Or why there is none."""
    try:
        return read_sample(file) or "it is not HTML, PDF or text"
    except UnreadableError as error:
        return error.cause


def warn_of(skipped: Sequence[Skipped]) -> None:
    for one in skipped[:_MOST_WARNINGS]:
        logger.warning("Skipped %s: %s.", one.place, one.cause)
    if len(skipped) > _MOST_WARNINGS:
        logger.warning("Skipped %d more.", len(skipped) - _MOST_WARNINGS)


def seeds_of(topic: Topic) -> list[str]:
    if seeds := seeds_if_any(topic):
        return seeds
    raise FocusedError(f"There are no seeds: put start URLs in {topic.seeds_file}, one a line.")


def seeds_if_any(topic: Topic) -> list[str]:
    """Those of seeds.txt, or else the on-topic samples' URLs. Verdicts come and go, so they don't count."""
    if seeds := topic.seeds():
        return seeds
    for source in topic.listing().sources:
        if source.on_topic and not source.verdict:
            page = _page_in(source.file) if source.file else None
            seeds.append(page.url if isinstance(page, Page) else source.url)
    seeds = list(dict.fromkeys(filter(None, seeds)))
    failures = topic.fetched.failures()
    # With no others, those that failed are still the best hope.
    return [seed for seed in seeds if seed not in failures] or seeds
