"""Remembers which hosts a crawl was told are private, for a later command that is not given its settings."""

from collections.abc import Iterable

from focused import urls
from focused.frontier.state import CrawlState, Table


def _noted(state: CrawlState) -> Table[bool]:
    # Names that start with "login " go along when folders are merged.
    return Table(state.store, "login or private network at ", False)


def note_private_hosts(state: CrawlState, names: Iterable[str]) -> None:
    for name in names:
        _noted(state)[name] = True


def private_hosts(state: CrawlState) -> set[str]:
    """Return the hosts that any run has logged in to, or has had in FOCUSED_PRIVATE_HOSTS."""
    return {*map(urls.hostname, state.login_used.all()), *_noted(state).all()}
