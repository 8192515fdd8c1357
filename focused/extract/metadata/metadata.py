"""Gathers a page's headline, site, description, author, day of publication and source."""

from typing import NamedTuple

from focused.extract.metadata.byline import find_author, find_source
from focused.extract.metadata.headline import find_headline
from focused.extract.metadata.published import find_published
from focused.extract.metadata.regions import Regions
from focused.parsing.declared import Declared
from focused.records import ParsedPage


class Metadata(NamedTuple):
    """What a page says about itself. Whatever it doesn't say is None."""

    title: str
    """The headline, without the name of the site or the channel."""
    site_name: str | None
    description: str | None
    author: str | None
    published: str | None
    """YYYY-MM-DD."""
    source: str | None
    """Where a reprint first appeared."""


def extract_metadata(page: ParsedPage) -> Metadata:
    if not page.markup:
        return Metadata(page.title, None, None, page.author, page.published, None)
    document = page.document
    declared = Declared.of(document)
    headline = find_headline(document, declared, page)
    regions = Regions(document, headline.node)
    source = find_source(declared, regions, page)
    locale = (document.query_selector("html").getattr("lang") or page.language).lower()
    descriptions = [
        *declared.meta("description", "og:description", "twitter:description"),
        *declared.linked("description"),
    ]
    return Metadata(
        title=headline.text,
        site_name=headline.site_name,
        description=next(iter(descriptions), None),
        author=find_author(declared, regions, page, source, headline.site_name),
        published=find_published(declared, regions, page, locale),
        source=source,
    )
