"""Reads a stored page again from its body."""

from focused.parse.html import parse_page
from focused.parse.kinds import UnreadableError
from focused.records import Page, Response
from focused.store.pages import PageStore, StoredPage


def reread(store: PageStore, row: StoredPage, agent: str = "focused") -> tuple[Response, Page] | None:
    """None if no body was kept. So too for a PDF that was read in time once, but is not on a busier machine."""
    response = store.response(row.key)
    try:
        return (response, parse_page(response.body, row.url, response.headers, agent)) if response else None
    except UnreadableError:
        return None
