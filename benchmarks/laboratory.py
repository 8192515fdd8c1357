"""What the replayed benchmarks share: one crawl over recorded responses, with signals taken out on request."""

import argparse
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from focused.crawl.replay import Replay, Source
from focused.records import Outcome
from focused.relevance import link_model

SIGNALS = {
    "parents": ("best parent", "on-topic parents", "off-topic parents", "links on the parents"),
    "text": ("anchor", "text around the anchor", "words in the URL"),
    "word-use": tuple(name for name in link_model.PRIOR if name.startswith("anchor words")),
    "blocks": ("its lists", "its best list", "its neighbours", "its place in the template"),
    "site": ("its host", "its directory", "its URL pattern", "URLs with its words"),
    "anchor-kinds": tuple(name for name in link_model.PRIOR if name.startswith("anchors ")),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-a", dest="arguments", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--without", nargs="+", default=[], choices=[*SIGNALS, "lead", "learning"])


def write_warc(pages: Mapping[str, bytes], path: Path) -> Path:
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=path.suffix == ".gz")
        for url, body in pages.items():
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=headers)
            )
    return path


@contextmanager
def without(groups: Iterable[str]) -> Iterator[None]:
    dropped = {name for group in groups for name in SIGNALS.get(group, ())}
    mask = np.array([name not in dropped for name in link_model.PRIOR], np.float32)
    features = link_model.LinkModel._features
    with ExitStack() as patches:
        patches.enter_context(
            mock.patch.object(link_model.LinkModel, "_features", lambda *args: features(*args) * mask)
        )
        for group, constant in (("lead", "_LEAD"), ("learning", "_DOUBT")):
            if group in groups:
                patches.enter_context(mock.patch.object(link_model, constant, 0.0))
        yield


def replayed(
    topic: Path, source: Source, budget: int, options: argparse.Namespace | None = None
) -> tuple[list[str], set[str]]:
    """The URLs fetched, in order, and those that were kept."""
    arguments = {"topic": topic, "data": topic.with_name("data"), "max_pages": budget, "copies": "keep"}
    arguments |= dict(pair.split("=", 1) for pair in (options.arguments if options else ()))
    with without(options.without if options else ()):
        replay = Replay(arguments, source)
        with closing(replay.crawl) as crawl:
            visits = list(replay.run())
            ends = [crawl.frontier.entry(entry.key) for entry, _ in visits]
    fetched = [end.url for end in ends if end and end.outcome != Outcome.NOT_RECORDED]
    return fetched, {item.url for _, item in visits if item}
