"""Changes a topic's keywords, seeds and options. All is checked before anything is written, and comments stay."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from focused.atomic import write_whole
from focused.errors import FocusedError, about_field, unknown
from focused.search.query_parser import parse
from focused.service.webhooks import SECRET
from focused.topic.files import plain_toml, read_text
from focused.topic.folder import Topic
from focused.topic.keywords import parse_keywords
from focused.topic.options import options_in, read_options
from focused.topic.url_lists import read_urls

EDITABLE = (
    *("about", "max_pages", "max_depth", "same_site", "allowed_domains", "denied_domains", "allowed_urls"),
    *("denied_urls", "languages", "engines", "schedule", "refresh_pages", "max_disk", "webhook", "settings"),
)
"""None of these names a class or a model to load."""
_LONGEST_NAME = 100

_writing = threading.Lock()


def editable(topic: Topic) -> dict[str, Any]:
    """As they are written. The options that are not set are left out."""
    written = _document(topic).unwrap()
    return {
        "keywords": _text(topic.keywords_file),
        "seeds": _text(topic.seeds_file),
        "options": {name: written[name] for name in EDITABLE if name in written},
    }


def edit(topic: Topic, keywords: str | None, seeds: str | None, options: Mapping[str, Any]) -> list[str]:
    """None leaves a list as it is, and takes an option out. Gives the notices on how lines were read."""
    notices: list[str] = []
    for name in options.keys() - EDITABLE:
        raise unknown("option", name[:40], EDITABLE)
    texts = {}
    if keywords is not None and keywords != _text(topic.keywords_file):
        with about_field("keywords"):
            wanted = any(one.weight > 0 for one in parse_keywords(keywords, "Keywords", notices.append))
            if not (wanted or topic.pattern_file.exists() or any(one.on_topic for one in topic.listing().sources)):
                raise FocusedError("This topic has no samples, so it needs a keyword that counts for it.")
        texts[topic.keywords_file] = f"{keywords.rstrip()}\n"
    if seeds is not None and seeds != _text(topic.seeds_file):
        with about_field("seeds"):
            read_urls(seeds, "Seeds", notices.append)
        texts[topic.seeds_file] = f"{seeds.rstrip()}\n"
    set_options(topic, options)
    for file, text in texts.items():
        _write(file, text)
    if options.get("webhook") and not os.environ.get(SECRET):
        notices.append(f"Nothing is sent to the webhook until the server is started with {SECRET} set.")
    return notices


def set_options(topic: Topic, options: Mapping[str, Any]) -> None:
    with _writing:
        document = _document(topic)
        written = document.unwrap()
        changed = {name: value for name, value in options.items() if value != written.get(name)}
        for name, value in changed.items():
            if value is None:
                del document[name]
                continue
            try:
                document[name] = value
            except (TypeError, ValueError):
                raise FocusedError(f"{name} can't be {str(value)[:100]!r}.", field=name) from None
        if changed:
            options_in(text := tomlkit.dumps(document), "The options", {})
            _write(topic.options_file, text)


def save_search(topic: Topic, name: str, query: str | None) -> None:
    """With None, it is deleted."""
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise FocusedError(f"A saved search needs a name of at most {_LONGEST_NAME} characters.", field="name")
    searches = {key: value for key, value in read_options(topic.options_file, {}).searches.items() if key != name}
    if query is not None:
        parse(query)
        searches[name] = query
    set_options(topic, {"searches": searches or None})


def _document(topic: Topic) -> tomlkit.TOMLDocument:
    read_options(topic.options_file, {})
    return tomlkit.parse(plain_toml(_text(topic.options_file)) + "\n")


def _text(file: Path) -> str:
    return read_text(file) if file.exists() else ""


def _write(file: Path, text: str) -> None:
    try:
        write_whole(file, text.encode())
    except OSError as error:
        raise FocusedError(f"Cannot write {file}: {error.strerror}.") from None
