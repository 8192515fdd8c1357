"""Reads a sample file as a page."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from focused.parse.html import parse_markup, parse_page, parse_text
from focused.records import Page
from focused.topic.files import read_bytes, read_text
from focused.topic.folder import Topic
from focused.topic.options import Options
from focused.topic.verdicts import is_verdict

logger = logging.getLogger(__name__)

_HTML = frozenset([".html", ".htm", ".xhtml", ".shtml"])
_TEXT = frozenset([".txt", ".text", ".md", ".markdown"])
_MARKUP = re.compile(r"(?i)\s*<(?:!doctype|html|head|body|\?xml|!--|meta|div|p|article|h1)\b")
_BINARY = re.compile(rb"%PDF|[^\x00]{0,512}\x00")


@dataclass(frozen=True)
class Sample:
    source: str
    """The file, and for a table the row, as messages name it."""
    on_topic: bool
    page: Page
    category: str = ""
    """Its path in the taxonomy, such as "energy/batteries"."""
    verdict: bool = False


def read_samples(topic: Topic) -> list[Sample]:
    samples = []
    for side in ("positive", "negative"):
        for path in topic.samples(side):
            if page := read_sample(path):
                samples.append(Sample(str(path), side == "positive", page, verdict=is_verdict(path)))
            else:
                logger.warning("Skipped %s: it is neither HTML nor text.", path)
    return samples


def seeds_of(topic: Topic, options: Options) -> list[str]:
    return topic.seeds()


def read_sample(path: Path) -> Page | None:
    """The page in a file, or None if it is neither HTML nor text."""
    if path.suffix.lower() in _HTML:
        return parse_page(read_bytes(path), "")
    if path.suffix.lower() not in _TEXT and _BINARY.match(read_bytes(path)):
        return None
    text = read_text(path)
    return parse_markup(text, "") if _MARKUP.match(text) else parse_text(text)
