"""Changes a topic's keywords, seeds and options, and the user's contact address.

All is checked before anything is written, and comments stay.
"""

import os
import threading
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from focused.atomic import write_whole
from focused.errors import FocusedError, about_field, unknown
from focused.http import contact
from focused.messages import Message
from focused.search.filters import Filters
from focused.search.query_parser import parse
from focused.service.webhooks import SECRET
from focused.topic import masking
from focused.topic.files import plain_toml, read_text
from focused.topic.folder import Topic
from focused.topic.options import options_in, read_options
from focused.topic.terms.keywords import parse_keywords
from focused.topic.url_lists import read_urls

EDITABLE = (
    *("about", "max_pages", "max_depth", "same_site", "allowed_domains", "denied_domains", "allowed_urls"),
    *("denied_urls", "languages", "engines", "schedule", "refresh_pages", "max_disk", "webhook", "settings"),
    "records",
)
"""The options that a request may change. None of them names a class or a model to load."""
_LABELS = {
    "max_pages": Message("Pages to fetch"),
    "max_depth": Message("Greatest depth"),
    "allowed_domains": Message("Only these domains"),
    "denied_domains": Message("Never these domains"),
    "allowed_urls": Message("Only URLs that match"),
    "denied_urls": Message("Never URLs that match"),
    "languages": Message("Languages"),
    "engines": Message("Search engines"),
    "schedule": Message("Schedule"),
    "refresh_pages": Message("Pages for each refresh"),
    "max_disk": Message("Disk budget"),
    "webhook": Message("Webhook"),
    "records": Message("Kind of record"),
    "USER_AGENT": Message("User agent"),
    "DOWNLOAD_DELAY": Message("Seconds between requests to a host"),
}
"""What the forms call these options, and so their messages too."""
_LONGEST_NAME = 100
_WITH_SECRETS: dict[str, masking.Finder] = {
    "seeds": masking.passwords,
    "engines": masking.engine_secrets,
    "webhook": masking.webhook_secrets,
}

_writing = threading.RLock()


class EditConflictError(FocusedError):
    """An edit would overwrite what has been changed since its author read the settings."""

    def __init__(self, conflicts: list[dict[str, Any]], stored: dict[str, Any]) -> None:
        super().__init__(Message("Nothing was saved, since these settings were changed after you opened them."))
        self.conflicts = conflicts
        """The settings in conflict, each as a `field` with its `stored` and its `sent` value."""
        self.stored = stored


def editable(topic: Topic) -> dict[str, Any]:
    """Return the keywords, the seeds, the contact address and the options that are set, with secrets masked."""
    written = _document(topic).unwrap()
    return {
        "keywords": _text(topic.keywords_file),
        "seeds": _masked("seeds", _text(topic.seeds_file)),
        "contact": contact.stored(),
        "options": {name: _masked(name, written[name]) for name in EDITABLE if name in written},
    }


def edit(
    topic: Topic,
    keywords: str | None,
    seeds: str | None,
    options: Mapping[str, Any],
    before: Mapping[str, Any],
    address: str | None = None,
) -> list[str]:
    """Change the settings, and return the notices on how lines were read.

    None leaves a list or the contact address as it is, and takes an option out. A mask stands for the stored secret.
    `before` holds any of the parts that `editable` gave when the edit began, and nothing is written if it would undo
    a later change.
    """
    with _writing:
        _refuse_conflicts(editable(topic), {"keywords": keywords, "seeds": seeds, "contact": address}, options, before)
        written = _document(topic).unwrap()
        seeds = _unmasked("seeds", seeds, _text(topic.seeds_file))
        options = {name: _unmasked(name, value, written.get(name)) for name, value in options.items()}
        address = None if address is None or address == contact.stored() else contact.checked(address)
        notices = _check_and_write(topic, keywords, seeds, options)
        if address is not None:
            contact.store(address)
        return notices


def _refuse_conflicts(
    stored: dict[str, Any], texts: Mapping[str, str | None], options: Mapping[str, Any], before: Mapping[str, Any]
) -> None:
    sent = {name: text for name, text in texts.items() if text is not None and name in before}
    sent_options = options if "options" in before else {}
    versions = [(name, text, before[name], stored[name]) for name, text in sent.items()]
    versions += [
        (name, value, before["options"].get(name), stored["options"].get(name)) for name, value in sent_options.items()
    ]
    conflicts = [
        {"field": name, "stored": now, "sent": _masked(name, new)}
        for name, new, old, now in versions
        if now not in (old, new)
    ]
    if conflicts:
        raise EditConflictError(conflicts, stored)


def _masked(name: str, value: Any) -> Any:
    if not (find := _WITH_SECRETS.get(name)) or not (lines := _lines(name, value)):
        return value
    return _rejoined(name, value, [masking.masked(line, find) for line in lines])


def _unmasked(name: str, value: Any, stored: Any) -> Any:
    if not (find := _WITH_SECRETS.get(name)) or not (lines := _lines(name, value)):
        return value
    if value == _masked(name, stored):
        return stored
    with about_field(name):
        return _rejoined(name, value, masking.unmasked(lines, _lines(name, stored), find))


def _lines(name: str, value: Any) -> list[str]:
    if name == "engines":
        return masking.listed_urls(value)
    return value.split("\n") if isinstance(value, str) else []


def _rejoined(name: str, value: Any, lines: list[str]) -> Any:
    """Return the value that these lines make, or the value itself if they are its own."""
    if lines == _lines(name, value):
        return value
    return lines if name == "engines" else "\n".join(lines)


def _check_and_write(topic: Topic, keywords: str | None, seeds: str | None, options: Mapping[str, Any]) -> list[str]:
    notices: list[str] = []
    for name in options.keys() - EDITABLE:
        raise unknown("option", name[:40], EDITABLE)
    texts = {}
    if keywords is not None and keywords != _text(topic.keywords_file):
        with about_field("keywords"):
            wanted = any(one.weight > 0 for one in parse_keywords(keywords, Message("Keywords"), notices.append))
            if not (wanted or topic.pattern_file.exists() or any(one.on_topic for one in topic.listing().sources)):
                raise FocusedError("This topic has no samples, so it needs a keyword that counts for it.")
        texts[topic.keywords_file] = f"{keywords.rstrip()}\n"
    if seeds is not None and seeds != _text(topic.seeds_file):
        with about_field("seeds"):
            read_urls(seeds, Message("Seeds"), notices.append)
        texts[topic.seeds_file] = f"{seeds.rstrip()}\n"
    set_options(topic, options)
    for file, text in texts.items():
        _write(file, text)
    if options.get("webhook") and not os.environ.get(SECRET):
        notices.append(
            Message("Nothing is sent to the webhook until the server is started with {secret} set.", secret=SECRET)
        )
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
                raise FocusedError(
                    "{name} can't be {value!r}.", name=name, value=str(value)[:100], field=name
                ) from None
        if changed:
            options_in(text := tomlkit.dumps(document), Message("The options"), {}, _LABELS)
            _write(topic.options_file, text)


def save_search(topic: Topic, name: str, query: str | None, filters: Mapping[str, str]) -> None:
    """Store a named search and the filters beside it in the topic's options, or delete it if `query` is None."""
    with _writing:
        searches = dict(read_options(topic.options_file, {}).searches)
        if query is None:
            searches.pop(name, None)
        else:
            if not 0 < len(name) <= _LONGEST_NAME or "Cc" in map(unicodedata.category, name):
                raise FocusedError(
                    "A saved search needs a name of at most {limit} characters.", limit=_LONGEST_NAME, field="name"
                )
            parse(query)
            Filters.of(filters)
            given = {key: value for key, value in filters.items() if value.strip()}
            searches[name] = {"q": query, **given} if given else query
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
        raise FocusedError("Cannot write {file}: {cause}.", file=file, cause=error.strerror) from None
