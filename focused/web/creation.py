"""Creates a topic as `focused new` does. From the web it takes a plain name and URLs, never a path."""

import asyncio
import base64
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from focused.atomic import temporary_folder
from focused.errors import FocusedError, unknown
from focused.jobs import Job
from focused.topic import tables
from focused.topic.folder import Topic
from focused.topic.lists import Notify
from focused.topic.url_lists import read_urls, url_line
from focused.web.served import Served, command

LARGEST_FILE = 10 * 2**20
LARGEST_REQUEST = 3 * LARGEST_FILE
"""Both files in base64, and the rest."""

_MOST_URLS = 100
_LONGEST_TEXT = 10_000
_NAME = re.compile(r"\w[\w.-]{0,59}")
_LISTS = ("like", "unlike", "seeds")
_TEXTS = ("about", "keywords", "folder", "schema", "engine")
_FILES = {"table": (*tables.SUFFIXES, ".txt"), "bookmarks": (".html", ".htm")}
_FIELDS = ("name", "dry_run", "terms", "queries", *_LISTS, *_TEXTS, *_FILES)


class Creation:
    """Checks the form, and has a job make the topic, one at a time."""

    def __init__(self, served: Served, settings: Mapping[str, str]) -> None:
        self._served = served
        self._settings = settings
        self._busy = asyncio.Lock()

    async def run(self, form: Mapping[str, Any]) -> dict[str, Any]:
        if self._busy.locked():
            raise FocusedError("Another topic is being created; wait for that to finish.")
        notices: list[str] = []
        async with self._busy:
            with temporary_folder() as uploads:
                materials = await asyncio.to_thread(_materials, form, uploads, notices.append)
                with Job("focused.api:new", quiet=True, settings=dict(self._settings), **materials) as job:
                    try:
                        answer = json.dumps(await asyncio.to_thread(job.result), ensure_ascii=False)
                    except FocusedError as error:
                        raise FocusedError(str(error).replace(f"{uploads}/", "")) from None
        # The uploads' folder means nothing to the user.
        report: dict[str, Any] = json.loads(answer.replace(f"{uploads}/", ""))
        report["notices"] += notices
        if form.get("dry_run"):
            return report
        topic = Topic(Path(report["path"]))
        # A topic that is being served stays, or the bookmarklet would quietly start to feed another.
        self._served.topic = self._served.topic or topic
        verbs = ("crawl",) if self._served.topic == topic else ("crawl", "serve")
        return report | {"commands": [command(verb, topic) for verb in verbs]}


def _materials(form: Mapping[str, Any], uploads: Path, notify: Notify) -> dict[str, Any]:
    for field in form.keys() - _FIELDS:
        raise unknown("field", field[:40], _FIELDS)
    name = _text(form, "name")
    if not _NAME.fullmatch(name):
        raise FocusedError(f"A name has 1 to 60 letters, digits, '_', '-' and '.', and no path; not {name[:70]!r}.")
    return {
        "name": name,
        "dry_run": bool(form.get("dry_run")),
        "terms": _text(form, "terms") if "terms" in form else None,
        "queries": _text(form, "queries").splitlines(),
        **{field: _urls(form, field, notify) for field in _LISTS},
        **{field: _text(form, field) or None for field in _TEXTS},
        **{field: str(_saved(form[field], field, uploads)) for field in _FILES if form.get(field)},
    }


def _text(form: Mapping[str, Any], field: str) -> str:
    text = form.get(field, "")
    if not isinstance(text, str) or len(text) > _LONGEST_TEXT or "\0" in text:
        raise FocusedError(f"{field} must be text, of at most {_LONGEST_TEXT:,} characters.")
    return text.strip()


def _urls(form: Mapping[str, Any], field: str, notify: Notify) -> list[str]:
    """Each comes out with a scheme, so that it can't be taken for a file."""
    lines = form.get(field, [])
    if not isinstance(lines, list) or not all(isinstance(line, str) and len(line) <= _LONGEST_TEXT for line in lines):
        raise FocusedError(f"{field} must be a list of lines, each of at most {_LONGEST_TEXT:,} characters.")
    found = read_urls("\n".join(lines), field, notify)
    if len(found) > _MOST_URLS:
        raise FocusedError(f"{field} must be a list of at most {_MOST_URLS} URLs; a table may hold more.")
    return list(map(url_line, found))


def _saved(upload: object, field: str, uploads: Path) -> Path:
    """Of the uploaded name, only the ending is used."""
    match upload:
        case {"name": str(name), "base64": str(encoded)}:
            if (suffix := Path(name).suffix.lower()) not in _FILES[field]:
                raise FocusedError(f"The {field} file must end in {', '.join(_FILES[field])}; not {name[:100]!r}.")
            try:
                content = base64.b64decode(encoded, validate=True)
            except ValueError:
                raise FocusedError(f"The {field} file is not in base64.") from None
            if len(content) > LARGEST_FILE:
                raise FocusedError(f"The {field} file is larger than the limit of {LARGEST_FILE // 2**20} MB.")
            (path := uploads / f"{field}{suffix}").write_bytes(content)
            return path
    raise FocusedError(f'{field} must be an uploaded file: an object with "name" and "base64".')
