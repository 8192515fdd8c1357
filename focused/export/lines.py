"""JSON Lines, plain and for Elasticsearch's bulk API."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import BinaryIO

from focused import urls
from focused.export.escaping import json_line
from focused.records import Item


def item_id(url: str) -> str:
    """The same in every crawl and for every spelling of the URL. No two pages of a crawl share one."""
    return f"{urls.key(url) % 2**64:016x}"


def write_jsonl(items: Iterable[Item], out: BinaryIO) -> int:
    count = 0
    for item in items:
        out.write(f"{json_line(asdict(item))}\n".encode())
        count += 1
    return count


def write_bulk(items: Iterable[Item], out: BinaryIO) -> int:
    """The index is left for the request's URL to name."""
    count = 0
    for item in items:
        action = {"index": {"_id": item_id(item.url)}}
        out.write(f"{json_line(action)}\n{json_line(asdict(item))}\n".encode())
        count += 1
    return count
