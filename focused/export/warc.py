"""Writes the stored pages and the redirects to them as a WARC file, from which the crawl can be replayed."""

import gzip
import hashlib
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from html import escape
from io import BytesIO
from typing import BinaryIO

from fastwarc.warc import WarcRecord, WarcRecordType

from focused import urls
from focused.records import Link
from focused.storage.pages import PageStore, StoredPage

_DESCRIPTION = (
    "Rebuilt from a crawl's store. Bodies are decoded, cookies are left out and every redirect is a 302."
    " A resource record lists the links of a page whose body was not kept."
)
_ABOUT = f"software: focused\r\nformat: WARC File Format 1.1\r\ndescription: {_DESCRIPTION}\r\n".encode()
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _http_head(status: str, headers: Mapping[str, str], length: int) -> bytes:
    """Return a response's first line and its headers, with the bytes that the server sent."""
    lines = [
        f"{name}: {value}"
        for name, values in headers.items()
        if _HEADER_NAME.fullmatch(name)
        for value in values.replace("\r", " ").split("\n")
    ]
    # The store has dropped the headers that described the body as it was sent.
    head = "\r\n".join([f"HTTP/1.1 {status}", *lines, f"content-length: {length}", "", ""])
    return head.encode(errors="surrogateescape")


def _record(kind: WarcRecordType, fields: Mapping[str, str], body: bytes, head: bytes = b"") -> bytes:
    record = WarcRecord()
    record.init_headers(kind)
    for name, value in fields.items():
        record.headers.set(name, value)
    record.set_bytes_content(head + body)
    digest = None if kind == WarcRecordType.warcinfo else hashlib.sha1(body, usedforsecurity=False).digest()
    record.write(written := BytesIO(), checksum_data=True, payload_digest=digest)
    return written.getvalue()


def write_warc(
    store: PageStore, pages: Iterable[StoredPage], redirects: Iterable[tuple[str, str]], out: BinaryIO, compress: bool
) -> int:
    """Write the pages, and return their number. `redirects` are pairs of a URL and its target."""

    def put(record: bytes) -> None:
        # A gzip member for each record lets a reader start at any of them.
        out.write(gzip.compress(record, mtime=0) if compress else record)

    def write(url: str, date: str, body: bytes, head: bytes = b"") -> None:
        kind = WarcRecordType.response if head else WarcRecordType.resource
        content_type = "application/http; msgtype=response" if head else "text/html; charset=utf-8"
        put(_record(kind, {"WARC-Target-URI": url, "WARC-Date": date, "Content-Type": content_type}, body, head))

    put(_record(WarcRecordType.warcinfo, {"Content-Type": "application/warc-fields"}, _ABOUT))
    count = 0
    with closing(sqlite3.connect("")) as scratch:
        scratch.executescript("CREATE TABLE redirects (url, target, key); CREATE INDEX by_key ON redirects (key)")
        scratch.executemany("INSERT INTO redirects VALUES (?, ?, ?)", ((*r, urls.key(r[1])) for r in redirects))
        for page in pages:
            for url, target in _take_redirects(scratch, page.key):
                write(url, page.fetched_at, b"", _http_head("302 Found", {"location": target}, 0))
            if response := store.response(page.key):
                head = _http_head("200 OK", response.headers, len(response.body))
                write(page.url, page.fetched_at, response.body, head)
            else:
                write(page.url, page.fetched_at, _page_of_links(store.links(page.key)))
            count += 1
    return count


def _take_redirects(scratch: sqlite3.Connection, key: int) -> Iterator[tuple[str, str]]:
    """Remove and yield every redirect that leads to a page. Each is yielded once, so a loop ends."""
    keys = [key]
    while keys:
        key = keys.pop()
        hops = scratch.execute("SELECT url, target FROM redirects WHERE key = ?", (key,)).fetchall()
        scratch.execute("DELETE FROM redirects WHERE key = ?", (key,))
        keys += [urls.key(url) for url, _ in hops]
        yield from hops


def _page_of_links(links: Iterable[Link]) -> bytes:
    """Build a page of only the stored links of one whose body was not kept, as it may be the only way to an item."""
    rows = "".join(f'<li><a href="{escape(link.url)}">{escape(link.anchor)}</a></li>\n' for link in links)
    return f'<!doctype html><meta name="robots" content="noindex">\n<ul>\n{rows}</ul>\n'.encode()
