"""Creates a topic from a form, as `focused new` does. It takes a plain name and URLs, never a path."""

import base64
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from focused.atomic import temporary_folder
from focused.errors import FocusedError, about_field
from focused.http import contact
from focused.jobs import Job
from focused.messages import Message, pack, unpack
from focused.relevance.training.new_topic import Creation
from focused.topic.draft import Materials
from focused.topic.folder import project_root
from focused.topic.lists import Notify
from focused.topic.samples import tables
from focused.topic.url_lists import read_urls, url_line

LARGEST_FILE = 10 * 2**20
LARGEST_REQUEST = 3 * LARGEST_FILE
"""The limit on a form's size, which has room for both files in base64 and the other fields."""

_MOST_URLS = 100
_LONGEST_TEXT = 10_000
_NAME = re.compile(r"\w[\w.-]{0,59}")
_LISTS = ("like", "unlike", "seeds")
_MAY_BE_SEVERAL = ("keywords", "folder", "schema", "engine", "table")
_FILES = {"table": (*tables.SUFFIXES, ".txt"), "bookmarks": (".html", ".htm")}
_LABELS = {
    "name": Message("Name"),
    "about": Message("What is it about?"),
    "language": Message("Its language"),
    "terms": Message("Its terms"),
    "queries": Message("Search queries"),
    "like": Message("Pages like it"),
    "unlike": Message("Pages unlike it"),
    "keywords": Message("Keywords"),
    "seeds": Message("Seeds"),
    "schema": Message("A schema.org type"),
    "records": Message("Kind of record"),
    "engine": Message("A search engine"),
    "bookmarks": Message("Exported bookmarks"),
    "folder": Message("Bookmark folder"),
    "table": Message("A table or a list"),
}
"""What the form calls its fields, and so its messages too."""


def create(form: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Create a topic in a child process, since training changes how a whole process cuts Chinese into words."""
    notices: list[str] = []
    with temporary_folder() as uploads:
        name, materials = _materials(form, uploads, notices.append)
        # It is stored first, since the samples are fetched under it.
        if (address := contact.checked(form.get("contact", ""))) and not form.get("dry_run"):
            contact.store(address)
        flags = (bool(form.get("dry_run")), bool(form.get("needs_start")))
        folder = project_root() / "topics" / name
        files = {_upload_name(form[field], field): form[field]["name"][:100] for field in _FILES if form.get(field)}
        names = {home / saved: given for saved, given in files.items() for home in (uploads, folder)}
        with Job(f"{__name__}:creation_job", name, materials, *flags, dict(settings), quiet=True) as job:
            try:
                report: dict[str, Any] = _renamed(job.result(), names)
            except FocusedError as error:
                raise FocusedError(_renamed(str(error), names | {folder: name}), field=error.field) from None
    report["notices"] += notices
    return report


def _renamed(answer: Any, names: Mapping[Path, str]) -> Any:
    """Return an answer in which each text that begins with one of the server's paths has the user's name for it."""
    text = json.dumps(pack(answer))
    for path, name in names.items():
        text = text.replace(json.dumps(str(path)).removesuffix('"'), json.dumps(name).removesuffix('"'))
    return json.loads(text, object_hook=unpack)


def creation_job(
    name: str, materials: Materials, dry_run: bool, needs_start: bool, settings: Mapping[str, Any]
) -> dict[str, Any]:
    creation = Creation(name, materials, _LABELS)
    if needs_start and not creation.has_start:
        raise FocusedError(
            "Say where the crawl should start: give seeds, pages like it or a search engine.", field="seeds"
        )
    return creation.preview() if dry_run else creation.run(settings)


def _materials(form: Mapping[str, Any], uploads: Path, notify: Notify) -> tuple[str, Materials]:
    given: dict[str, Any] = {}
    for field in (field for field in _LABELS if field in form or field == "name"):
        with about_field(field):
            if field in _LISTS:
                given[field] = _urls(form, field, notify)
            elif field not in _FILES:
                given[field] = _text(form, field)
            elif form[field]:
                given[field] = str(_saved(form[field], field, uploads))
    if not _NAME.fullmatch(name := given.pop("name")):
        message = Message(
            "A name has 1 to 60 letters, digits, '_', '-' and '.', and no path; not {name!r}.", name=name[:70]
        )
        raise FocusedError(message, field="name")
    given |= {field: [given[field]] * bool(given[field]) for field in given.keys() & _MAY_BE_SEVERAL}
    return name, Materials(**given | {"queries": given.get("queries", "").splitlines()})


def _text(form: Mapping[str, Any], field: str) -> str:
    text = form.get(field, "")
    if len(text) > _LONGEST_TEXT or "\0" in text:
        raise FocusedError(
            "{labels} must be text, of at most {limit:,} characters.", labels=_LABELS[field], limit=_LONGEST_TEXT
        )
    return str(text).strip()


def _urls(form: Mapping[str, Any], field: str, notify: Notify) -> list[str]:
    """Return a field's URLs, each with a scheme so that it can't be taken for a file."""
    lines = form.get(field, [])
    if any(len(line) > _LONGEST_TEXT for line in lines):
        raise FocusedError(
            "{labels} must be a list of lines, each of at most {limit:,} characters.",
            labels=_LABELS[field],
            limit=_LONGEST_TEXT,
        )
    found = read_urls("\n".join(lines), _LABELS[field], notify)
    if len(found) > _MOST_URLS:
        raise FocusedError(
            "{labels} must be a list of at most {limit} URLs; a table may hold more.",
            labels=_LABELS[field],
            limit=_MOST_URLS,
        )
    return list(map(url_line, found))


def _upload_name(upload: Mapping[str, str], field: str) -> str:
    """Return the name under which an upload is saved. Only the suffix of its own name is used."""
    return field + Path(upload["name"]).suffix.lower()


def _saved(upload: Mapping[str, str], field: str, uploads: Path) -> Path:
    """Save an uploaded file and return its path."""
    name = upload["name"]
    if Path(name).suffix.lower() not in _FILES[field]:
        raise FocusedError(
            "The file must end in {names}; not {name!r}.", names=", ".join(_FILES[field]), name=name[:100]
        )
    try:
        content = base64.b64decode(upload["base64"], validate=True)
    except ValueError:
        raise FocusedError("The file is not in base64.") from None
    if len(content) > LARGEST_FILE:
        raise FocusedError("The file is larger than the limit of {limit} MB.", limit=LARGEST_FILE // 2**20)
    (path := uploads / _upload_name(upload, field)).write_bytes(content)
    return path
