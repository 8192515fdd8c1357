"""Which sitemaps and feeds are fetched, and when. They cost no budget, so a site must earn more than its first few."""

from focused import urls
from focused.analysis.heads import announced_sitemaps
from focused.engine.dispatcher import Dispatcher
from focused.frontier.entries import Entry, sitemap_request
from focused.records import Page
from focused.topic.options import Options

PAGES_FOR_ONE = 5
"""On-topic pages that earn a site one more listing."""

_FROM_HEADS = 4
_FROM_ROBOTS = 200
_AT_FIRST = 10
_AT_A_TIME = 5
_UNEARNED = 100
_IN_LINE = 1_000


def site_of(url: str) -> str:
    """Many a site names its sitemap with the other spelling of its host."""
    return urls.split(url).host.removeprefix("www.")


class SitemapQueue:
    """A site's line only grows, and "listing turn" is the place reached in it. So workers' folders merge."""

    def __init__(self, dispatcher: Dispatcher, options: Options) -> None:
        self._frontier = dispatcher.frontier
        self._facts = dispatcher.frontier.facts
        self._scope = dispatcher.scope
        self._robots = dispatcher.responses.robots
        self._max_depth = options.max_depth

    def note(self, page: Page) -> bool:
        """Remember what a page's head announces. Gives whether any of it is new."""
        if not (found := announced_sitemaps(page)):
            return False
        known = str(self._facts.get(name := f"listing heads {urls.origin(page.url)}", "")).split()
        noted = list(dict.fromkeys(known + [url for url in found if not self._scope.rejection(url, 0)]))[:_FROM_HEADS]
        if noted != known:
            self._facts.put(name, " ".join(noted))
        return noted != known

    def open(self, origin: str, depth: int) -> None:
        """Ask for the listings that a site has announced, unless that has been done."""
        if self._max_depth is None or depth < self._max_depth:
            named = filter(
                None, (urls.fetchable(href, origin) for href in self._robots.sitemaps(origin)[:_FROM_ROBOTS])
            )
            self.add([*self._facts.get(f"listing heads {origin}", "").split(), *named], site_of(origin), depth, 2)

    def add(self, wanted: list[str], site: str, depth: int, at_least: int, index: Entry | None = None) -> None:
        """Ask for the first of those that are new, and put the others in line."""
        new = {sitemap_request(url).key: url for url in wanted if not self._scope.rejection(url, 0)}
        for known in self._frontier.standings(list(new)) if new else []:
            del new[known.key]
        if not new:
            return
        line = self._line(site)
        waiting = {place.split()[0] for place in line}
        places = [f"{url} {depth} {index.key if index else 0}" for url in new.values() if url not in waiting]
        now = max(_AT_FIRST - self._facts.get(f"listing count {site}", 0), at_least)
        self._ask(site, places[:now])
        if places[now:] and len(line) < _IN_LINE:
            self._facts.put(f"listing line {site}", "\n".join((line + places[now:])[:_IN_LINE]))

    def reward(self, site: str) -> None:
        """It has given `PAGES_FOR_ONE` more on-topic pages."""
        if self._advance(site, 1):
            self._facts.count(f"listing earned {site}", PAGES_FOR_ONE)

    def go_on(self) -> None:
        """No link is left, so each site gets some more, unless many have brought it nothing."""
        for site in self._facts.under("listing line "):
            room = (
                _UNEARNED + self._facts.get(f"listing earned {site}", 0) - self._facts.get(f"listing count {site}", 0)
            )
            self._advance(site, min(max(room, 0), _AT_A_TIME))

    def _advance(self, site: str, count: int) -> bool:
        if not (line := self._line(site)):
            return False
        turn = self._facts.get(f"listing turn {site}", 0)
        if places := line[turn : turn + count]:
            self._ask(site, places)
            self._facts.put(f"listing turn {site}", turn + len(places))
        return bool(places)

    def _ask(self, site: str, places: list[str]) -> None:
        if places:
            parts = map(str.split, places)
            self._frontier.add(
                [sitemap_request(url, int(depth))._replace(parent=int(key) or None) for url, depth, key in parts]
            )
            self._facts.count(f"listing count {site}", len(places))

    def _line(self, site: str) -> list[str]:
        """Each place is a URL, its depth and the key of its index."""
        return str(self._facts.get(f"listing line {site}", "")).splitlines()
