"""Says the server's messages in Chinese.

Messages are made in English, often by another process or long ago, and stored. So they are translated on their way
out, by the templates in chinese.toml, whose parts may be messages in turn. One with no template stays as it is.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_MESSAGES = frozenset(["error", "reason", "notice", "notices", "advice", "quality", "failing_hosts"])
_OF_THE_USER = frozenset(["fields", "tree", "options", "searches", "categories", "paths"])
_LONGEST = 1_500
_SEPARATORS = {"; ": "；", " and ": "，且", ": ": "：", ", ": "，"}
_ADDED_SENTENCE = re.compile(r"\{\} [A-Z]")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) (?=[A-Z])")


def wants_chinese(accept_language: str) -> bool:
    return accept_language.strip().lower().startswith("zh")


def in_chinese(value: Any, is_message: bool = False) -> Any:
    """An answer of the API, with its messages translated."""
    if isinstance(value, dict):
        return {
            name: one
            if name in _OF_THE_USER
            else _notes(one)
            if name == "notes"
            else in_chinese(one, is_message or name in _MESSAGES)
            for name, one in value.items()
        }
    if isinstance(value, list):
        return [in_chinese(one, is_message) for one in value]
    return translated(value) if is_message and isinstance(value, str) else value


def _notes(counts: dict[str, int]) -> dict[str, int]:
    return {translated(note): count for note, count in counts.items()}


@cache
def catalogue() -> dict[str, str]:
    """`{}` stands for a part that varies. Where the Chinese has them in another order, `{0}` is the first."""
    return tomllib.loads(files(__package__).joinpath("chinese.toml").read_text(encoding="utf-8"))


@cache
def _templates() -> list[tuple[list[str], str]]:
    """First those that add a sentence to any message, and then those with the most text of their own."""
    split = ((english.split("{}"), chinese) for english, chinese in catalogue().items() if "{}" in english)
    return sorted(split, key=lambda pair: (not _ADDED_SENTENCE.match("{}".join(pair[0])), -len("".join(pair[0]))))


@lru_cache(2_000)
def translated(message: str) -> str:
    if message in catalogue() or len(message) > _LONGEST or " " not in message.strip():
        return catalogue().get(message, message)
    pieces = message.split("; ")
    if pieces[1:] and all(piece.endswith(")") for piece in pieces):
        return "；".join(map(translated, pieces))
    for fixed, chinese in _templates():
        if (parts := _parts(message, fixed)) is not None:
            return chinese.format(*map(translated, parts))
    if (sentences := _BETWEEN_SENTENCES.split(message, 1))[1:]:
        return "".join(map(translated, sentences))
    for separator, chinese in _SEPARATORS.items():
        pieces = message.split(separator, 1)
        if pieces[1:] and (both := list(map(translated, pieces))) != pieces:
            return chinese.join(both)
    return message


def _parts(message: str, fixed: list[str]) -> list[str] | None:
    """What stands between the fixed texts, if the message has them. A regex would backtrack over a long query."""
    first, *middle, last = fixed
    if not (message.startswith(first) and message.endswith(last) and len(message) >= len(first + last)):
        return None
    rest = message[len(first) : len(message) - len(last)]
    parts = []
    for text in middle:
        part, found, rest = rest.partition(text) if text else ("", " ", rest)
        if not found:
            return None
        parts.append(part)
    return [*parts, rest]
