"""Runs `focused refresh` under Scrapy."""

from collections.abc import Callable, Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess

from focused.modes.refresh import Order, Refresh
from focused.scrapy_app.opening import open_crawl, project_settings, run_crawl
from focused.scrapy_app.redis_settings import names_redis
from focused.scrapy_app.rendering import check_crawl_renderable
from focused.scrapy_app.supervisor import count_workers, supervise

# Nobody is watching, and what is left undone is first in line next time.
_IMPATIENT = {"FOCUSED_MAX_WAIT": 60, "FOCUSED_OUTAGE_WAIT": 20}


def run_refresh(
    arguments: Mapping[str, Any],
    overrides: Mapping[str, Any],
    order: Order,
    workers: str | None,
    report: Callable[[dict[str, Any]], None],
) -> None:
    """What was done is reported even if the refresh then fails."""
    settings = project_settings(_IMPATIENT | dict(overrides))
    # The folder that holds the pages must take in what workers find, so it can't be one of them.
    count = count_workers(workers or "1", settings) if workers or names_redis(settings) else 0
    check_crawl_renderable(arguments)
    process = AsyncCrawlerProcess(settings)
    refresh = open_crawl(arguments, settings, lambda given, fetch_settings: Refresh(given, fetch_settings, order))
    if count:
        limits = {"max_pages": max(refresh.options.max_pages, 1), "max_items": None}
        supervise(refresh, count, {**arguments, **limits}, settings)
    summary = None
    try:
        summary = run_crawl(process, refresh)
    finally:
        if refresh.report:
            report(refresh.report | {"expired_logins": list(summary.expired_logins) if summary else []})
