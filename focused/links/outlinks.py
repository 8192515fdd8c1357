"""A page's distinct links, sorted by what the frontier knows of them."""

from focused import urls
from focused.frontier.contract import Frontier
from focused.frontier.entries import Standing, State
from focused.frontier.evidence import Keys
from focused.frontier.series import further_pages, places_of
from focused.links.known_links import StandingCache
from focused.records import Link, ParsedPage
from focused.relevance.page_features import distinct_links

MAY_BE_FETCHED = frozenset([State.WAITING, State.SET_ASIDE])
"""The states in which a URL still collects evidence."""


class Outlinks:
    """The links of one page, on their way into the frontier."""

    def __init__(self, page: ParsedPage, frontier: Frontier | StandingCache) -> None:
        self.page = page
        self.is_from_cache = isinstance(frontier, StandingCache)
        self.links = distinct_links(page)
        self.keys = list(self.links)
        self.standings: dict[int, Standing] = {standing.key: standing for standing in frontier.standings(self.keys)}
        self.further_pages = [urls.key(link.url) for link in further_pages(page.url, self.links.values())]
        """The keys of the other numbered pages of the list that this page is one of."""
        self.places = places_of(page.url, self.links.values(), bool(self.further_pages))
        self._dropped: set[int] = set()

    def drop_below(self, url: str) -> None:
        """Leave out the links that lead further down from this URL's directory, unless that is the site's root."""
        directory = url.partition("?")[0].rpartition("/")[0] + "/"
        if urls.split(directory).path != "/":
            below = (
                (key, link.url.removeprefix(directory))
                for key, link in self.links.items()
                if link.url.startswith(directory)
            )
            self._dropped = {key for key, rest in below if "/" in rest.partition("?")[0]}

    def drop_new(self) -> None:
        self._dropped = self.links.keys() - self.standings.keys()

    def drop_known(self) -> None:
        self._dropped |= self.standings.keys()

    def open_rows(self) -> list[int]:
        """Return the positions of the links that are new or may yet be fetched."""
        closed = {key for key, known in self.standings.items() if known.state not in MAY_BE_FETCHED} | self._dropped
        return [row for row, key in enumerate(self.keys) if key not in closed]

    def new(self) -> list[Link]:
        return [link for key, link in self.links.items() if key not in self.standings]

    def fetched(self) -> tuple[Keys, list[float]]:
        """Return the places of the links to pages already judged, and what those were worth."""
        standings = map(self.standings.get, self.keys)
        values = {row: known.value for row, known in enumerate(standings) if known and known.value is not None}
        return self.places.take(list(values), 0), list(values.values())
