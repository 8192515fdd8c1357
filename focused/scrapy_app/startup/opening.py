"""Opens the run that a spider's arguments and settings ask for."""

import inspect
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings, Settings

from focused import consent, plugins, urls
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError
from focused.modes.crawl import Crawl
from focused.relevance.training.sample_urls import fetch_samples, still_to_fetch
from focused.scrapy_app import settings as defaults
from focused.scrapy_app.addon import OVER_ALL, warn_of_unused
from focused.scrapy_app.rendering.renderer import check_renderable
from focused.scrapy_app.startup.fetch_settings import read_fetch_settings
from focused.scrapy_app.startup.manners import add_contact
from focused.scrapy_app.startup.redis_settings import names_redis, read_redis_settings
from focused.topic.engines import EngineAddress
from focused.topic.options import FOR_ONE_RUN

_CRAWL_ARGUMENTS = frozenset(["topic", "data", "name", *FOR_ONE_RUN])


def settings_with(overrides: Mapping[str, Any]) -> Settings:
    """Return the crawler's default settings with these overrides, as if given with `-s`."""
    settings = Settings()
    settings.setmodule(defaults, "project")
    settings.setdict(dict(overrides), "cmdline")
    return settings


def spider_arguments(spider: type[Spider], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `-a` arguments that are for a subclass, which has them as attributes or takes them in `__init__`."""
    own = (set(dir(spider)) - set(dir(Spider))) | set(inspect.signature(spider.__init__).parameters)
    return {name: value for name, value in arguments.items() if name in own - _CRAWL_ARGUMENTS}


def prepare(
    spider: type[Spider], arguments: Mapping[str, Any], settings: BaseSettings, stored: bool = False
) -> CrawlConfig:
    """Check the arguments and the settings, and then fetch any new sample URLs.

    Arguments that are `stored` come, at least in part, from a folder, so they allow no class or model.
    """
    attributes = {name: getattr(spider, name) for name in _CRAWL_ARGUMENTS - {"name"} if hasattr(spider, name)}
    own = spider_arguments(spider, arguments)
    given = {name: value for name, value in arguments.items() if name not in own}
    standing = attributes | plugins.chosen_in(settings)
    consent.grant_options(standing if stored else standing | given)
    config = CrawlConfig.read(standing | given, read_fetch_settings(settings))
    if config.options.settings:
        # Above the project's, and below `-s`.
        settings.setdict(dict(config.options.settings), "spider")
        config = replace(config, settings=read_fetch_settings(settings))
    check_renderable(config.options)
    warn_of_unused(settings)
    _ask_for_languages(settings, config.options.languages)
    typed = list(getattr(spider, "start_urls", ()))
    credentials = [*config.topic.credentials(), *urls.credentials_in("\n".join(typed))]
    config = replace(config, settings=config.settings.with_passwords(credentials))
    try:
        start_urls = list(map(urls.from_typed, typed))
    except ValueError as cause:
        raise FocusedError(
            "One of the start_urls of {name} can't be used: {cause}.", name=spider.__name__, cause=cause
        ) from None
    add_contact(settings, _first_visits(config, start_urls))
    user_agent = settings["USER_AGENT"] or config.settings.user_agent
    config = replace(config, settings=replace(config.settings, user_agent=user_agent))
    with config.folder.starting():
        fetched = fetch_samples(config.topic, _for_samples(settings))
    if fetched:
        # The crawl starts on the same hosts, and doesn't know when they were last asked.
        time.sleep(config.limits.delay)
    own_project = spider.__module__ not in defaults.SPIDER_MODULES or settings.getdict("ADDONS")
    if own_project and (project := consent.scrapy_project()):
        consent.grant("project", str(project))
    return replace(config, start_urls=start_urls, spider=spider.name if own_project else "", spider_arguments=own)


def _ask_for_languages(settings: BaseSettings, languages: Sequence[str]) -> None:
    """Have requests ask for the languages that the crawl keeps, unless the user's own headers ask for any."""
    headers = settings.getdict("DEFAULT_REQUEST_HEADERS")
    if languages and "accept-language" not in map(str.lower, headers):
        first, *others = languages
        # A site that has none of them is to answer all the same, since its links may lead to them.
        accepted = ", ".join([first, *(f"{language};q=0.9" for language in others), "*;q=0.1"])
        settings.set("DEFAULT_REQUEST_HEADERS", headers | {"Accept-Language": accepted}, OVER_ALL)


def _first_visits(config: CrawlConfig, start_urls: list[str]) -> Iterator[str]:
    """Yield the URLs of the seeds, the search engines and the new samples."""
    yield from start_urls
    # The crawl gives the notices when it reads the seeds itself.
    yield from config.topic.seeds(notify=lambda notice: None)
    yield from (EngineAddress.from_typed(typed).name for typed in config.options.engines)
    yield from (source.url for source in still_to_fetch(config.topic))


def _for_samples(settings: BaseSettings) -> dict[str, Any]:
    """Return the settings for fetching samples: what the user has changed, less what concerns the crawl's own run."""
    usual = settings_with({}).copy_to_dict()
    changed = {str(name): value for name, value in settings.copy_to_dict().items() if value != usual.get(name)}
    return {name: value for name, value in changed.items() if not name.startswith(("FEEDS", "JOBDIR", "CLOSESPIDER_"))}


def open_crawl(config: CrawlConfig, settings: BaseSettings) -> Crawl:
    """Open the crawl, as a worker if the settings name a Redis server."""
    if not names_redis(settings):
        return Crawl(config)
    from focused.modes.distributed.worker import open_worker

    return open_worker(config, read_redis_settings(settings))
