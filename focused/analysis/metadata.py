"""A kept page's headline, author and date."""

from typing import NamedTuple

from focused.records import Page


class Metadata(NamedTuple):
    """What a page says about itself."""

    title: str
    site_name: str | None
    description: str | None
    author: str | None
    published: str | None
    source: str | None


def extract_metadata(page: Page) -> Metadata:
    return Metadata(page.title, None, None, page.author, page.published, None)
