"""Has a topic's sample URLs fetched, each once, and keeps account of those that fail."""

import json
import logging
import subprocess
import sys
import time
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from typing import Any

from focused.errors import FocusedError
from focused.topic.folder import Topic
from focused.topic.source import Source

logger = logging.getLogger(__name__)

_LINE_EVERY = 5.0
_MOST_WARNINGS = 20


def still_to_fetch(topic: Topic, retry: bool = False) -> list[Source]:
    """A URL that failed waits for `retry`, unless the topic has nothing else to say what it is about."""
    fetched = topic.fetched
    missing = []
    can_train = topic.keywords_file.exists() or topic.pattern_file.exists()
    for source in topic.listing().sources:
        if source.needs_fetch and not fetched.has(source.url):
            missing.append(source)
        elif source.on_topic:
            can_train = True
    failed = fetched.failures() if can_train and not retry else {}
    return [source for source in missing if source.url not in failed]


def fetch_samples(
    topic: Topic, settings: Mapping[str, Any], retry: bool = False, announce: bool = True
) -> dict[str, str | None]:
    """Gives each URL that was tried, with why it failed or None."""
    sources = {source.url: source for source in still_to_fetch(topic, retry)}
    if not sources:
        return {}
    if announce and (browsed := [source for source in sources.values() if source.browsed]):
        logger.info("Chosen from your browsing:\n%s", "\n".join(f"  {one.url}  {one.title}" for one in browsed))
    logger.info("Fetching %d sample URL%s into %s.", len(sources), "s" * (len(sources) > 1), topic.fetched.path)
    tried: dict[str, str | None] = {}
    failed = 0
    shown = time.monotonic()
    order = {"folder": str(topic.fetched.path), "urls": list(sources), "settings": dict(settings)}
    try:
        with closing(_in_a_process(order)) as results:
            for url, reason in results:
                tried[url] = reason
                failed = failed + bool(reason)
                if reason and failed <= _MOST_WARNINGS:
                    logger.warning("Could not fetch %s (%s): %s.", url, sources[url].place, reason)
                if time.monotonic() - shown > _LINE_EVERY:
                    shown = time.monotonic()
                    logger.info("%d of %d sample URLs are done.", len(tried), len(sources))
    except KeyboardInterrupt:
        logger.warning("Stopped. The pages fetched so far are kept, and `focused train` or `focused crawl` goes on.")
        raise
    failures = topic.fetched.failures() | tried
    topic.fetched.put_failures({url: reason for url, reason in failures.items() if reason})
    return tried


def _in_a_process(order: Mapping[str, Any]) -> Generator[tuple[str, str | None], None, None]:
    """Scrapy starts only once in a process, and the crawl is still to come."""
    command = [sys.executable, "-m", "focused.scrapy_app.sample_fetcher"]
    # In a session of its own it gets no Ctrl-C, after which it would report the URLs left as failures.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(f"{json.dumps(order, default=str)}\n".encode())
                process.stdin.flush()
            for line in process.stdout:
                # A component of the user's own may print too.
                message = json.loads(line) if line.startswith((b'{"url"', b'{"error"')) else {}
                if "error" in message:
                    raise FocusedError(message["error"])
                if "reason" in message:
                    yield message["url"], message["reason"]
            if process.wait():
                raise FocusedError("The samples could not be fetched; the log above has the cause.")
        finally:
            process.kill()
