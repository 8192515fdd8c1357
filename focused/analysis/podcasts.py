"""Finds the transcripts that a podcast's feed names for its episodes."""

import re
from collections import Counter
from itertools import islice
from typing import Any

from focused import urls
from focused.decoding import decode_page

_MAX_FEED = 10 * 2**20
_MAX_EPISODES = 2_000
_TYPES = ("vtt", "subrip", "srt", "json", "plain")
"""The best first."""
_NAMES_ONE = re.compile(rb"<[\w-]+:transcript\s")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")


def episode_transcripts(feed: bytes, url: str) -> dict[str, str]:
    """The address of each episode's page, with that of its transcript."""
    if not _NAMES_ONE.search(feed, 0, _MAX_FEED):
        return {}
    from lxml import etree

    markup = _BARE_AMPERSAND.sub("&amp;", decode_page(feed[:_MAX_FEED], {})[0]).strip().encode()
    root = etree.fromstring(markup, etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False))
    episodes = [] if root is None else islice(root.iter("{*}item", "{*}entry"), _MAX_EPISODES)
    found = [(_page(episode, url), _transcript(episode, url)) for episode in episodes]
    # Where episodes have no pages of their own, each links to the show's.
    counts = Counter(page for page, _ in found)
    return {page: transcript for page, transcript in found if page and transcript and counts[page] == 1}


def _page(episode: Any, base: str) -> str | None:
    links = [link for link in episode.iterfind("{*}link") if link.get("rel", "alternate") == "alternate"]
    hrefs = [link.get("href") or link.text for link in links]
    hrefs += [guid.text for guid in episode.iterfind("guid") if (guid.text or "").strip().startswith("http")]
    return next((urls.fetchable(href.strip(), base) for href in hrefs if href), None)


def _transcript(episode: Any, base: str) -> str | None:
    # A feed may fail to declare the prefix, which then stays a part of the name.
    named = [child for child in episode if str(child.tag).endswith(("}transcript", ":transcript")) and child.get("url")]
    best = (child for kind in _TYPES for child in named if kind in child.get("type", "vtt").lower())
    return next(filter(None, (urls.fetchable(child.get("url"), base) for child in best)), None)
