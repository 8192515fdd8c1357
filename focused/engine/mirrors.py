"""Finds sites that serve the same pages under another name. Only content counts, never a shared address."""

from cachetools import LRUCache

from focused import urls
from focused.engine.copies import Originals
from focused.frontier.contract import Frontier
from focused.frontier.entries import Candidate, Entry, State, Urgency
from focused.http.scope import Rejection
from focused.records import Outcome
from focused.storage.pages import StoredPage

_MATCHES = 3


class Mirrors:
    def __init__(self, frontier: Frontier, store: Originals) -> None:
        self._frontier = frontier
        self._store = store
        self._suspects: LRUCache[str, dict[str, set[int] | None]] = LRUCache(10_000)
        """For an origin: the others that it may mirror, and the texts matched so far. None marks a mismatch."""

    def observe(self, page: StoredPage, original: StoredPage | None) -> None:
        """Take a stored page, and the one with the same text if there is one."""
        origin = urls.origin(page.url)
        path = page.url.removeprefix(origin)
        if original and (other := urls.origin(original.url)) != origin and urls.key(other + path) == original.key:
            self._suspect(origin, other)
        for other, matches in list(self._suspects.get(origin, {}).items()):
            twin = self._store.get(urls.key(other + path))
            if matches is None or twin is None or page.digest is None:
                continue
            if twin.digest != page.digest:
                self._note(origin, other, None)
                continue
            matches.add(page.digest)
            if len(matches) == _MATCHES:
                self._note(origin, other, None)
                self._confirm(origin, other)

    def missing(self, url: str) -> None:
        """A mirror would have had the page that its twin has."""
        origin = urls.origin(url)
        for other in list(self._suspects.get(origin, {})):
            if self._store.get(urls.key(other + url.removeprefix(origin))):
                self._note(origin, other, None)

    def _suspect(self, origin: str, other: str) -> None:
        if other in self._suspects.get(origin, {}):
            return
        self._note(origin, other, set())
        # Fetch from the suspect a few pages that we have from the other.
        for page in self._store.recent(urls.split(other).host, _MATCHES):
            url = origin + page.url.removeprefix(urls.origin(page.url))
            twin = Candidate(urls.key(url), url, depth=page.depth, parent=page.key, urgency=Urgency.FIRST)
            self._frontier.requeue(twin, only=[State.WAITING])

    def _note(self, origin: str, other: str, matches: set[int] | None) -> None:
        self._suspects.setdefault(origin, {})[other] = self._suspects.setdefault(other, {})[origin] = matches

    def _confirm(self, origin: str, other: str) -> None:
        facts = self._frontier.facts
        pair = {facts.get(f"mirror {site}", site) for site in (origin, other)}
        if len(pair) == 2:
            main, mirror = sorted(pair, key=lambda site: (_is_address(site), site.startswith("http:"), len(site), site))
            aliases = [*facts.get(f"aliases {main}", "").split(), mirror, *facts.get(f"aliases {mirror}", "").split()]
            facts.put(f"aliases {main}", " ".join(aliases))
            for alias in aliases:
                facts.put(f"mirror {alias}", main)


def divert(frontier: Frontier, entry: Entry) -> Rejection | None:
    """Turn away a URL whose page is had under another name, and see that it will be."""
    origin = urls.origin(entry.url)
    path = entry.url.removeprefix(origin)
    if main := frontier.facts.get(f"mirror {origin}"):
        frontier.add([entry.heir(main + path, entry.urgency)])
        return Outcome.MIRROR, f"{origin} mirrors {main}"
    for alias in frontier.facts.get(f"aliases {origin}", "").split():
        if (twin := frontier.entry(urls.key(alias + path))) and twin.outcome in (Outcome.KEPT, Outcome.OFF_TOPIC):
            return Outcome.MIRROR, f"it was fetched as {twin.url}"
    return None


def _is_address(origin: str) -> bool:
    return urls.address(urls.hostname(urls.split(origin).host)) is not None
