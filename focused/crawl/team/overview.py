"""How a shared crawl stands, and each of its workers, as plain data."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from redis import Redis

from focused.crawl.merge import reading
from focused.errors import FocusedError
from focused.frontier.entries import Pace
from focused.frontier.facts import Facts
from focused.frontier.redis.line import Line
from focused.store.folder import DataFolder


def crawl_name(given: str) -> str:
    """The name of the crawl that a worker's folder is in. Anything else is taken as a name, or a topic's path."""
    with reading(DataFolder(Path(given))) as db:
        team = db and Facts(db).get("team")
    return str(json.loads(team)["name"]) if team else Path(given).name if Path(given).is_dir() else given


def ask_about(client: Redis, name: str) -> dict[str, Any]:
    """The overview of a crawl, for one who is no worker in it."""
    line = Line(client, name, Pace())
    if not (found := overview(line))["workers"] and not found["pages"]:
        raise FocusedError(f"Redis at {line.address} has no crawl named {name!r}.")
    return found


def overview(line: Line) -> dict[str, Any]:
    answer = line.ask("overview")
    counts = zip(answer[b"counts"][::2], map(int, answer[b"counts"][1::2]), strict=True)
    outcomes = {name[8:].decode(): count for name, count in counts if name.startswith(b"outcome ") and count}
    workers = [
        {
            "name": worker[b"name"].decode(),
            "state": "running" if worker.get(b"alive") else "left" if worker.get(b"left") else "dead",
            **{name: worker[name.encode()] for name in ("pid", "pages", "items", "leases")},
            "seen_at": _moment(worker[b"seen"]),
        }
        for worker in answer[b"workers"]
    ]
    # The time comes first, so that the later of two overviews is the greater as JSON.
    return {
        "as_of": _moment(line.now()),
        "name": line.name,
        "pages": line.attempted,
        "items": line.kept,
        "waiting": outcomes.pop("waiting", 0),
        "outcomes": dict(sorted(outcomes.items(), key=lambda pair: -pair[1])),
        "workers": sorted(workers, key=lambda worker: worker["name"]),
    }


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
