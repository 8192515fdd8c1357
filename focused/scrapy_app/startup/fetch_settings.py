"""Reads and checks the Scrapy settings that the crawl's core obeys."""

import difflib
import logging
import math
import re
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from focused import urls
from focused.errors import FocusedError, unknown
from focused.frontier.entries import RateLimits
from focused.http.login_files import Site
from focused.http.logins import Logins
from focused.http.settings import FetchSettings, Throttle
from focused.scrapy_app import settings as defaults

logger = logging.getLogger(__name__)

_REDIS_SETTINGS = ("REDIS_URL", "REDIS_HOST", "REDIS_PORT", "REDIS_PARAMS", "REDIS_START_URLS_KEY", "REDIS_ITEMS_KEY")
_KNOWN = sorted({*vars(default_settings), *vars(defaults), *_REDIS_SETTINGS})
# A registered domain may take this many hosts' worth of load.
TIMEOUTS_FOR_A_LIST = 10
"""A list may go on loading further screenfuls for this many times FOCUSED_RENDER_TIMEOUT."""

_HOSTS_PER_DOMAIN = 4


def read_fetch_settings(settings: BaseSettings) -> FetchSettings:
    known = [name for name in vars(defaults) if name.startswith("FOCUSED_")]
    for name in settings:
        if str(name).startswith("FOCUSED_") and name not in known:
            raise unknown("setting", str(name), known)
    # Any other name may be a setting of the user's own components.
    for name in map(str, settings):
        if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"] and name not in _KNOWN:
            for nearest in difflib.get_close_matches(name.upper(), _KNOWN, n=1, cutoff=0.9):
                logger.warning("The setting %s is not known; did you mean %s?", name, nearest)
    for name in ("CONCURRENT_REQUESTS", "DOWNLOAD_MAXSIZE", "DNSCACHE_SIZE"):
        _whole(settings, name)
    for server in settings.getlist("FOCUSED_DNS_SERVERS"):
        if not re.fullmatch(r"[^\[]*|\[.*\](:\d+)?", server) or not (
            urls.address(server) or urls.address(urls.hostname(server))
        ):
            raise FocusedError(
                "The setting FOCUSED_DNS_SERVERS takes addresses such as 9.9.9.9 or 9.9.9.9:53, not {server!r}.",
                server=server,
            )
    number(settings, "DNS_TIMEOUT")
    _flag(settings, "DOWNLOAD_VERIFY_CERTIFICATES")
    delay = number(settings, "DOWNLOAD_DELAY")
    concurrency = _whole(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", least=1)
    _whole(settings, "FOCUSED_RENDER_REQUESTS")
    # A page keeps its lease while it waits for a tab.
    turns = 1 + (_whole(settings, "CONCURRENT_REQUESTS") or 1_000) / _whole(settings, "FOCUSED_RENDER_TABS", least=1)
    render_timeout = number(settings, "FOCUSED_RENDER_TIMEOUT", least=0.1)
    rendering = turns * (render_timeout + 20) + (TIMEOUTS_FOR_A_LIST + 2) * render_timeout
    limits = RateLimits(
        delay=delay,
        jitter=number(settings, "DOWNLOAD_DELAY_JITTER"),
        concurrency=concurrency,
        domain_delay=number(settings, "FOCUSED_DOMAIN_DELAY", delay / _HOSTS_PER_DOMAIN),
        domain_concurrency=_whole(settings, "FOCUSED_DOMAIN_CONCURRENCY", concurrency * _HOSTS_PER_DOMAIN, least=1),
        patience=number(settings, "FOCUSED_PATIENCE"),
        lease_time=2 * number(settings, "DOWNLOAD_TIMEOUT", least=0.001) + 60 + rendering,
    )
    agent = re.search(
        r"compatible; *([\w-]+)/|^([\w-]+)(?!.*compatible; *[\w-]+/)",
        settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "",
    )
    return FetchSettings(
        limits=limits,
        agent=(agent[1] or agent[2]).lower() if agent else FetchSettings.agent,
        user_agent=settings["USER_AGENT"] or FetchSettings.user_agent,
        obey_robots=_flag(settings, "ROBOTSTXT_OBEY"),
        robots_expiry=number(settings, "FOCUSED_ROBOTS_EXPIRY"),
        retries=_whole(settings, "RETRY_TIMES") * _flag(settings, "RETRY_ENABLED"),
        max_redirects=_whole(settings, "REDIRECT_MAX_TIMES") * _flag(settings, "REDIRECT_ENABLED"),
        max_wait=max(number(settings, "FOCUSED_MAX_WAIT"), 2 * delay * (1 + limits.jitter), 2 * limits.domain_delay),
        outage_wait=number(settings, "FOCUSED_OUTAGE_WAIT"),
        private_hosts=tuple(name.strip() for name in settings.getlist("FOCUSED_PRIVATE_HOSTS")),
        min_body_score=number(settings, "FOCUSED_MIN_BODY_SCORE"),
        logins=_logins(settings),
        throttle=_throttle(settings) if _flag(settings, "AUTOTHROTTLE_ENABLED") else None,
    )


def _throttle(settings: BaseSettings) -> Throttle:
    return Throttle(
        number(settings, "AUTOTHROTTLE_START_DELAY"),
        number(settings, "AUTOTHROTTLE_MAX_DELAY"),
        number(settings, "AUTOTHROTTLE_TARGET_CONCURRENCY", least=0.001),
    )


def _logins(settings: BaseSettings) -> Logins:
    cookies, headers = (
        Path(settings[name]).expanduser() if settings[name] else None
        for name in ("FOCUSED_COOKIES_FILE", "FOCUSED_HEADERS_FILE")
    )
    try:
        named = [Site.from_typed(name, subdomains=True) for name in settings.getlist("FOCUSED_LOGIN_HOSTS")]
    except ValueError as cause:
        raise FocusedError(
            "The setting FOCUSED_LOGIN_HOSTS takes hosts with commas between, but {cause}.", cause=cause
        ) from None
    if named and not cookies:
        raise FocusedError("FOCUSED_LOGIN_HOSTS says where the cookies go, so give FOCUSED_COOKIES_FILE too.")
    logins = Logins.read(cookies, headers, named)
    if logins.cookies and not _flag(settings, "COOKIES_ENABLED"):
        raise FocusedError("A login's cookies can't be sent while COOKIES_ENABLED is False.")
    return logins


def leave_pacing_to_the_frontier(settings: BaseSettings) -> None:
    """Turn off Scrapy's delays. A request that waited there could not be re-scored, and would block other hosts."""
    settings.set("DOWNLOAD_DELAY", 0, "cmdline")
    settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", 2**20, "cmdline")
    settings.set("AUTOTHROTTLE_ENABLED", False, "cmdline")


def number(settings: BaseSettings, name: str, unset: float = 0.0, least: float = 0.0) -> float:
    try:
        if least <= (value := settings.getfloat(name, unset)) < math.inf:
            return value
    except (TypeError, ValueError):
        pass
    raise FocusedError(
        "The setting {name} must be a number of at least {least:g}, not {settings!r}.",
        name=name,
        least=least,
        settings=settings[name],
    )


def _whole(settings: BaseSettings, name: str, unset: int = 0, least: int = 0) -> int:
    try:
        if (value := settings.getint(name, unset)) >= least:
            return value
    except (TypeError, ValueError):
        pass
    raise FocusedError(
        "The setting {name} must be a whole number of at least {least}, not {settings!r}.",
        name=name,
        least=least,
        settings=settings[name],
    )


def _flag(settings: BaseSettings, name: str) -> bool:
    try:
        return settings.getbool(name)
    except ValueError:
        raise FocusedError(
            "The setting {name} must be True or False, not {settings!r}.", name=name, settings=settings[name]
        ) from None
