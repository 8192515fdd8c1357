"""Reads sitemaps, their indexes and feeds. The bytes say which it is, since servers label them as anything."""

import codecs
import io
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from focused.decoding import decode_page

_PIECE = 2**18
_OPENING = 2**14
_MAX_FEED = 2 * 2**20
"""feedparser takes some seconds for this much. A feed has its news at the top."""
_MAX_ENTRY = 2**21
_MAX_TITLE = 200
_MAX_SUMMARY = 300
_GZIP = b"\x1f\x8b"
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_MARKUP = re.compile(rb"(?s)<!--.*?(?:-->|$)|<(?:[\w-]+:)?([A-Za-z]+)(?=[\s/>])")
_PROLOGUE = re.compile(rb"(?s)<!--.*?-->|<[?!][^<>]*>")
_ROOTS = {b"urlset": "sitemap", b"sitemapindex": "sitemap", b"rss": "feed", b"feed": "feed", b"RDF": "feed"}
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_TAG = re.compile(r"<[^>]*>?")


class SitemapEntry(NamedTuple):
    href: str
    title: str = ""
    date: str = ""
    """As the listing gives it, which should be in ISO 8601."""
    summary: str = ""
    is_sitemap: bool = False


def is_sitemap(body: bytes) -> bool:
    """Of what was asked for as a page, so nothing may precede the root: a text about feeds may well quote one."""
    opening = _unpack(body, _OPENING)[0]
    form, start = _recognise(opening)
    return form != "" and not _PROLOGUE.sub(b"", opening[:start]).removeprefix(codecs.BOM_UTF8).strip()


class Sitemap:
    def __init__(self, body: bytes, max_size: int) -> None:
        self._body, self.fault = _unpack(body, max_size)
        """What is wrong with it, if anything. Some faults show only once it has been read."""
        self.form, self._start = _recognise(self._body[:_OPENING])
        if not self.form and self._body.lstrip().startswith((b"http://", b"https://")):
            self.form = "text"
        if not self.form:
            self.fault = self.fault or ("it is no sitemap or feed" if self._body.strip() else "it is empty")

    def __iter__(self) -> Iterator[SitemapEntry]:
        readers = {"sitemap": self._sitemap, "feed": self._feed, "text": self._lines}
        return readers[self.form]() if self.form else iter(())

    def _pieces(self, end: bytes) -> Iterator[bytes]:
        """In UTF-8, from the root element on. So no parser sees a DTD, or an entity that one defines."""
        body = self._body
        start = self._start
        _, encoding = decode_page(body[:start], {})
        while start < len(body):
            stop = body.find(end, start + _PIECE, start + 2 * _PIECE) + 1 or start + 2 * _PIECE
            text, encoding = decode_page(body[start:stop], {"content-type": f"text/xml; charset={encoding}"})
            yield text.encode()
            start = stop

    def _lines(self) -> Iterator[SitemapEntry]:
        if self.fault:
            self._body = self._body[: self._body.rfind(b"\n") + 1]
        for piece in self._pieces(b"\n"):
            lines = map(str.strip, piece.decode().splitlines())
            yield from (SitemapEntry(line) for line in lines if line.startswith(("http://", "https://")))

    def _sitemap(self) -> Iterator[SitemapEntry]:
        from lxml import etree

        # It is never closed, which would end a URL that was cut short as if it were whole.
        parser = etree.XMLPullParser(
            tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False, no_network=True, remove_comments=True
        )
        since_entry = 0
        for piece in self._pieces(b">"):
            parser.feed(_BARE_AMPERSAND.sub(b"&amp;", piece))
            since_entry += len(piece)
            element = None
            for _, element in parser.read_events():
                if listed := _sitemap_entry(element):
                    yield listed
            if element is not None and (parent := element.getparent()) is not None:
                since_entry = 0
                del parent[: parent.index(element)]
            elif since_entry > _MAX_ENTRY:
                self.fault = self.fault or "it is damaged"
                return
        if not re.search(rb"(?:urlset|sitemapindex)(?:\s*>|[^<>]*/>)", self._body[self._start :][-_OPENING:]):
            self.fault = self.fault or "it is cut short"

    def _feed(self) -> Iterator[SitemapEntry]:
        import feedparser

        text = b"".join(islice(self._pieces(b">"), _MAX_FEED // _PIECE))
        # Given anything but a stream, it would take it for the name of a file or a URL.
        feed = feedparser.parse(io.BytesIO(text), sanitize_html=False, resolve_relative_uris=False)
        if len(self._body) > len(text) > _MAX_FEED:
            self.fault = self.fault or f"only the first {_MAX_FEED >> 20} MB of a feed are read"
        elif feed.bozo:
            self.fault = self.fault or "it is damaged"
        for entry in feed.entries:
            if href := entry.get("link"):
                moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
                title = _plain(entry.get("title"), _MAX_TITLE)
                summary = _plain(entry.get("summary"), _MAX_SUMMARY)
                yield SitemapEntry(href, title, time.strftime("%Y-%m-%d", moment) if moment else "", summary)


def _sitemap_entry(element: Any) -> SitemapEntry | None:
    href = title = date = ""
    for child in element:
        name = str(child.tag).rpartition("}")[2]
        if name == "loc":
            href = child.text or ""
        elif name == "lastmod":
            date = child.text or ""
        elif len(child):
            # The extensions for news, pictures and videos.
            title = title or _plain(child.findtext("{*}title") or child.findtext("{*}caption"), _MAX_TITLE)
            date = date or child.findtext("{*}publication_date") or ""
    # In CDATA, a bare ampersand needed no repair.
    href = href.strip().replace("&amp;", "&")
    return SitemapEntry(href, title, date.strip()[:10], "", element.tag.endswith("sitemap")) if href else None


def _plain(markup: str | None, most: int) -> str:
    return " ".join(_TAG.sub(" ", (markup or "")[: 10 * most]).split())[:most]


def _unpack(body: bytes, most: int) -> tuple[bytes, str]:
    """At most that much of the content, and why there is no more."""
    fault = ""
    if body.startswith(_GZIP):
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
        out = io.BytesIO()
        with suppress(zlib.error):
            # In small steps, so that what precedes any damage is kept.
            for start in range(0, len(body), 1024):
                out.write(inflater.decompress(body[start : start + 1024]))
                if out.tell() > most or inflater.eof:
                    break
        body = out.getvalue()
        fault = "" if inflater.eof else "it is cut short"
    if len(body) > most:
        body = body[:most]
        fault = f"only its first {most >> 20} MB are read"
    return decode_page(body, {})[0].encode() if body.startswith(_UTF_16) else body, fault


def _recognise(opening: bytes) -> tuple[str, int]:
    """The form of a listing, and where its root element starts."""
    if root := next((found for found in _MARKUP.finditer(opening) if found[1]), None):
        return _ROOTS.get(root[1], ""), root.start()
    lines = opening.removeprefix(codecs.BOM_UTF8).split()
    whole = lines[:-1] if len(opening) >= _OPENING else lines
    return "text" if whole and all(line.startswith((b"http://", b"https://")) for line in whole) else "", 0
