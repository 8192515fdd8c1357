"""How a crawl treats the sites that it visits. The Scrapy settings fill this in."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from focused.frontier.entries import RateLimits
from focused.http.logins import Logins


@dataclass(frozen=True)
class Throttle:
    """Scrapy's AUTOTHROTTLE settings: a delay for each host that follows its latency."""

    start_delay: float
    max_delay: float
    target_concurrency: float


@dataclass(frozen=True)
class FetchSettings:
    """How fast a crawl fetches, under which name, and how long it keeps trying."""

    limits: RateLimits = field(default_factory=RateLimits)
    agent: str = "focused"
    """The name that robots.txt and robots tags address."""
    user_agent: str = "focused"
    obey_robots: bool = True
    robots_expiry: float = 86_400.0
    retries: int = 2
    max_redirects: int = 20
    max_wait: float = 600.0
    """With nothing else to do, a crawl waits this long for a host."""
    outage_wait: float = 120.0
    private_hosts: tuple[str, ...] = ()
    min_body_score: float = 0.0
    logins: Logins = field(default_factory=Logins)
    throttle: Throttle | None = None

    def with_passwords(self, credentials: Iterable[tuple[str, str]]) -> Self:
        return replace(self, logins=self.logins.with_passwords(credentials))
