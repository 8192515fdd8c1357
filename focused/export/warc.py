"""A WARC file of the stored pages and the redirects that lead to them, from which the crawl can be replayed."""

import gzip
import hashlib
import re
import sqlite3
from base64 import b32encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from html import escape
from typing import BinaryIO
from uuid import uuid4

from focused import urls
from focused.records import Link
from focused.storage.pages import PageStore, StoredPage

_ABOUT = (
    b"software: focused\r\n"
    b"format: WARC File Format 1.1\r\n"
    b"description: Rebuilt from a crawl's store. Bodies are decoded, cookies are left out and every redirect is a 302."
    b" A resource record lists the links of a page whose body was not kept.\r\n"
)
_HTTP = "application/http; msgtype=response"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def write_warc(
    store: PageStore, pages: Iterable[StoredPage], redirects: Iterable[tuple[str, str]], out: BinaryIO, compress: bool
) -> int:
    """`redirects` are pairs of a URL and its target."""

    def write(record: bytes) -> None:
        # Each record is a gzip member of its own, so that an index can point at it.
        out.write(gzip.compress(record, 6, mtime=0) if compress else record)

    write(_record("warcinfo", None, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "application/warc-fields", _ABOUT))
    count = 0
    with closing(sqlite3.connect("")) as scratch:
        scratch.executescript("CREATE TABLE redirects (url, target, key); CREATE INDEX by_key ON redirects (key)")
        scratch.executemany("INSERT INTO redirects VALUES (?, ?, ?)", ((*r, urls.key(r[1])) for r in redirects))
        for page in pages:
            for url, target in _take_redirects(scratch, page.key):
                write(
                    _record("response", url, page.fetched_at, _HTTP, b"", _head("302 Found", {"location": target}, 0))
                )
            if response := store.response(page.key):
                head = _head("200 OK", response.headers, len(response.body))
                write(_record("response", page.url, page.fetched_at, _HTTP, response.body, head))
            else:
                body = _stand_in(store.links(page.key))
                write(_record("resource", page.url, page.fetched_at, "text/html; charset=utf-8", body))
            count += 1
    return count


def _take_redirects(scratch: sqlite3.Connection, key: int) -> Iterator[tuple[str, str]]:
    """Every hop that ends at a page. Each is given once, so a loop ends."""
    keys = [key]
    while keys:
        key = keys.pop()
        hops = scratch.execute("SELECT url, target FROM redirects WHERE key = ?", (key,)).fetchall()
        scratch.execute("DELETE FROM redirects WHERE key = ?", (key,))
        keys += [urls.key(url) for url, _ in hops]
        yield from hops


def _stand_in(links: Iterable[Link]) -> bytes:
    """A page whose body was not kept may still be the only way to an item."""
    rows = "".join(f'<li><a href="{escape(link.url)}">{escape(link.anchor)}</a></li>\n' for link in links)
    return f'<!doctype html><meta name="robots" content="noindex">\n<ul>\n{rows}</ul>\n'.encode()


def _head(status: str, headers: Mapping[str, str], length: int) -> bytes:
    """The store has dropped the headers that described the body as it was sent."""
    lines = [
        f"{name}: {value}"
        for name, values in headers.items()
        if _HEADER_NAME.fullmatch(name)
        for value in values.replace("\r", " ").split("\n")
    ]
    text = "\r\n".join([f"HTTP/1.1 {status}", *lines, f"content-length: {length}", "", ""])
    return text.encode(errors="surrogateescape")


def _record(kind: str, url: str | None, date: str, content_type: str, payload: bytes, head: bytes = b"") -> bytes:
    block = head + payload
    headers = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{uuid4().urn}>",
        "WARC-Date": date,
        "WARC-Target-URI": url,
        "WARC-Block-Digest": _digest(block),
        "WARC-Payload-Digest": url and _digest(payload),
        "Content-Type": content_type,
        "Content-Length": str(len(block)),
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    return f"WARC/1.1\r\n{lines}\r\n".encode() + block + b"\r\n\r\n"


def _digest(data: bytes) -> str:
    return "sha1:" + b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
