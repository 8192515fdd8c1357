"""The search engines that a user names: an address, with its kind in front where the address doesn't show that."""

import re
from typing import NamedTuple

from focused import urls
from focused.messages import Message
from focused.text import fingerprint

KINDS = ("searxng", "mediawiki", "opensearch", "focused", "cdx")

_KIND = re.compile(r"(?i)([a-z]+):(?=\S*(?://|\.|localhost))(?!//|\d)")
_KIND_PATTERNS = {
    "opensearch": re.compile(r"(?i)\{searchTerms\}|opensearch|\.(?:xml|osdx)$"),
    "mediawiki": re.compile(r"/api\.php$"),
    "cdx": re.compile(r"(?:/CC-MAIN-[\d-]+-index|/cdx)$"),
}


class EngineAddress(NamedTuple):
    """A search engine. Its URL is as it was typed, since it may be a template, or hold a password or a token."""

    kind: str
    url: str

    @property
    def name(self) -> str:
        """The engine's address without secrets. A short hash stands for any parameters, to tell engines apart."""
        address, _, parameters = urls.without_fragment(urls.from_typed(self.url)).partition("?")
        parameters = re.sub(r"(?:^|&)token=[^&]*", "", parameters) + self.url.partition("#")[2]
        return f"{address}#{fingerprint(parameters) % 256:02x}" if parameters else address

    @classmethod
    def from_typed(cls, typed: str) -> "EngineAddress":
        """Parse an address, with or without its kind in front. Raises ValueError with the cause."""
        url = typed.strip()
        kind = ""
        if named := _KIND.match(url):
            kind = named[1].lower()
            url = url[named.end() :]
        kind = kind or next((name for name, sign in _KIND_PATTERNS.items() if sign.search(url)), "")
        if kind not in KINDS:
            raise ValueError(
                Message("put its kind in front, as in searxng:URL; the kinds are {names}", names=", ".join(KINDS))
            )
        urls.from_typed(url)
        return cls(kind, url if re.match(r"(?i)https?://", url) else f"http://{url}")
