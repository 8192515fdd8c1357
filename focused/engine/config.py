"""What a run is told, read and checked before anything is fetched or written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from focused import extras, plugins
from focused.documents import ocr
from focused.errors import FocusedError
from focused.frontier.entries import RateLimits
from focused.http.settings import FetchSettings
from focused.messages import Message
from focused.project import paths
from focused.storage.folder import DataFolder
from focused.topic import masking
from focused.topic.folder import Topic
from focused.topic.options import Options, check_names, read_options


@dataclass(frozen=True)
class CrawlConfig:
    """The topic, the data folder, the options and the settings of one run."""

    topic: Topic
    folder: DataFolder
    options: Options
    settings: FetchSettings
    arguments: Mapping[str, Any]
    """As they were given."""
    spider: str = ""
    """Its name, if it is run in a Scrapy project of the user's own."""
    start_urls: Sequence[str] = ()
    """That spider's, which are seeds besides the topic's."""
    spider_arguments: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, arguments: Mapping[str, Any], settings: FetchSettings | None = None) -> Self:
        given = {name: value for name, value in arguments.items() if name not in ("topic", "data", "name")}
        check_names(given)
        topic = Topic.find(arguments.get("topic", ""))
        options = read_options(topic.options_file, given)
        if options.kinds and options.extractor == "fast":
            raise FocusedError("The fast extractor doesn't tell kinds of page apart; leave out extractor or kinds.")
        if options.transcribe:
            extras.require("media", "transcribe")
        if options.ocr:
            extras.require("ocr", "ocr")
        folder = paths.data_folder(topic, arguments.get("data"))
        plugins.require_allowed(given, Message("The crawl in {path}", path=folder.path))
        plugins.require_allowed(options.model_dump(), topic.options_file)
        for option in plugins.PROTOCOLS:
            plugins.load(option, getattr(options, option))
        folder.check_serves(topic.path)
        return cls(topic, folder, options, settings or FetchSettings(), arguments)

    @property
    def name(self) -> str:
        """Of the crawl in Redis."""
        return str(self.arguments.get("name") or self.topic.name)

    @property
    def arguments_to_store(self) -> dict[str, Any]:
        """The arguments that later runs on the folder go by. A folder may be passed on, so they hold no secret."""
        given = {name: value for name, value in self.arguments.items() if name not in ("topic", "data")}
        return masking.without_engine_secrets(given)

    @property
    def limits(self) -> RateLimits:
        limits = self.settings.limits
        return replace(
            limits,
            max_pages=self.options.max_pages,
            max_pages_per_host=self.options.max_pages_per_host or limits.max_pages_per_host,
            max_items=self.options.max_items or limits.max_items,
            lease_time=limits.lease_time + self.options.ocr * ocr.MAX_WAITING * (self.options.ocr_time + ocr.GRACE),
            patience=limits.patience if self.options.strategy in ("adaptive", "best-first") else 0.0,
        )
