"""`export --since`: each item's latest change, removals included, for keeping a copy elsewhere in step."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from focused import urls
from focused.errors import FocusedError
from focused.export.escaping import json_line
from focused.export.files import writing
from focused.export.formats import check_compression
from focused.export.lines import item_id
from focused.export.selection import Selection, bound
from focused.export.tables import write_records
from focused.records import Item
from focused.storage.details import covered
from focused.storage.history import History, timestamp
from focused.storage.pages import PageStore


def changes(store: PageStore, history: History, since: date | str, selection: Selection) -> Iterator[dict[str, Any]]:
    """An item that no longer passes the filters counts as removed, since a filtered copy may have it."""
    moment = (bound(since) or datetime.fromtimestamp(0, UTC)).timestamp()
    wanted = covered(selection.categories, store.details.categories()) if selection.categories else None
    for change in history.changes(moment):
        if selection.hosts and not urls.within(urls.split(change.url).host, selection.hosts):
            continue
        at = timestamp(change.changed_at)
        kind = change.kind(moment)
        row = store.get(change.key)
        details = store.details.get(change.key)
        if kind != "removed" and row and selection.matches(row) and (wanted is None or details.category in wanted):
            yield {"change": kind, "changed_at": at} | asdict(store.item(row))
        elif kind != "added":
            reason = change.removed or "it doesn't pass the filters"
            yield {"change": "removed", "changed_at": at, "url": change.url, "reason": reason}


def write_changes(records: Iterator[dict[str, Any]], kind: str, path: Path | None) -> int:
    if kind not in ("jsonl", "csv", "elasticsearch"):
        raise FocusedError(f"The {kind} format can't show a removal; with --since use jsonl, csv or elasticsearch.")
    check_compression(kind, path)
    count = 0
    with writing(path) as out:
        if kind == "csv":
            return write_records(
                ["change", "changed_at", "reason", *(field.name for field in fields(Item))], records, out
            )
        for record in records:
            lines = [record] if kind == "jsonl" else _actions(record)
            out.write("".join(f"{json_line(line)}\n" for line in lines).encode())
            count += 1
    return count


def _actions(record: dict[str, Any]) -> list[dict[str, Any]]:
    target = {"_id": item_id(record["url"])}
    item = {name: value for name, value in record.items() if name not in ("change", "changed_at")}
    return [{"delete": target}] if record["change"] == "removed" else [{"index": target}, item]
