"""Converts URLs and hosts to and from the Lua script's records. A URL's has the fields of `Entry` but its key."""

from typing import Any, NamedTuple

from focused import urls
from focused.frontier.entries import Candidate, Entry, Host, Revision, Standing, State
from focused.frontier.redis.connection import STAMP_BYTES, new_stamp, pack, unpack
from focused.reasons import pack_reason, unpack_reason

_HOST, _STATE, _URGENCY, _PRIORITY, _DEPTH, _EVIDENCE, _VALUE, _NUMBER = 1, 3, 4, 5, 6, 9, 14, 15
_HOLDER, _STAMP = 16, 18
_URGENT = 1e9


def to_bytes(key: int) -> bytes:
    return key.to_bytes(8, signed=True)


def to_key(packed: bytes) -> int:
    return int.from_bytes(packed, signed=True)


def or_false(value: Any) -> Any:
    """Return False in place of None, since a nil would leave a hole in a Lua list."""
    return False if value is None else value


def text_or_none(value: bytes | bool) -> str | None:
    return value.decode() if isinstance(value, bytes) else None


def link_of(entry: Entry) -> tuple[bytes, list[Any], str]:
    """Return an entry's key, record and domain, as the Lua script takes them."""
    record = [
        *(entry.url, entry.host, entry.kind, entry.state, entry.urgency, entry.priority, entry.depth),
        *(entry.parent is not None and to_bytes(entry.parent), entry.anchor, entry.evidence, entry.attempts),
        *(" ".join(entry.via), or_false(entry.outcome), pack_reason(entry.reason), or_false(entry.value)),
    ]
    return to_bytes(entry.key), record, urls.domain(entry.host)


def new_link(new: Candidate, via: tuple[str, ...] = ()) -> tuple[bytes, list[Any], str]:
    return link_of(
        Entry(
            *(new.key, new.url, urls.split(new.url).host, new.kind, new.state, new.urgency, new.priority, new.depth),
            *(new.parent, new.anchor, new.evidence, 0, via, new.outcome, new.reason, None),
        )
    )


def to_entry(key: bytes, packed: bytes) -> Entry:
    url, host, kind, state, urgency, priority, depth, parent, anchor, evidence, *rest = unpack(packed)
    attempts, via, outcome, reason, value = rest[:5]
    return Entry(
        *(to_key(key), url.decode(), host.decode(), kind, state, urgency, float(priority), depth),
        *(to_key(parent) if parent else None, anchor.decode(), evidence, attempts, tuple(via.decode().split())),
        *(text_or_none(outcome), unpack_reason(reason.decode()), None if value is False else float(value)),
    )


def to_standing(key: bytes, packed: bytes) -> Standing:
    record = unpack(packed)
    value = None if record[_VALUE] is False else record[_VALUE]
    return Standing(to_key(key), record[_STATE], record[_PRIORITY], record[_DEPTH], value, record[_EVIDENCE])


def evidence_in(packed: bytes) -> bytes:
    return bytes(unpack(packed)[_EVIDENCE])


class Rewrite(NamedTuple):
    """A change to a URL's record, as the Lua script's step `rewrite` takes it."""

    key: bytes
    stamp: bytes
    """The end of the record that the change builds on."""
    after: bytes
    queue: bytes | bool = False
    """The host in whose queue the URL moves, if it does."""
    score: str = ""
    place: bytes = b""


def rewrite(key: bytes, packed: bytes, priority: float | None, revision: Revision | None = None) -> Rewrite:
    """Return the change that gives a record this priority, if any, and the depth and evidence of any revision."""
    record = unpack(packed)
    # A record of an earlier format has no stamp, and has the fields of a lease only while it is leased.
    record[_HOLDER:] = [*(record[_HOLDER:_STAMP] or (False, False)), new_stamp()]
    if revision:
        record[_DEPTH] = revision.depth
        record[_EVIDENCE] = revision.evidence
    if priority is not None:
        record[_PRIORITY] = priority
    if priority is None or record[_STATE] != State.WAITING:
        return Rewrite(key, packed[-STAMP_BYTES:], pack(record))
    score = repr(-(record[_URGENCY] * _URGENT + priority))
    return Rewrite(key, packed[-STAMP_BYTES:], pack(record), record[_HOST], score, record[_NUMBER].to_bytes(6) + key)


def to_host(name: str, record: dict[bytes, Any]) -> Host:
    paused = text_or_none(record[b"paused"])
    return Host(
        *(name, record[b"pages"], record[b"failures"], record[b"hold_until"]),
        *(paused and unpack_reason(paused), text_or_none(record[b"last_good"]), record[b"delay"]),
    )
