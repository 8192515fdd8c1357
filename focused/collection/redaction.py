"""Takes the passwords and tokens out of a backup, and says where each of them stood."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from focused.frontier.state import FolderState
from focused.storage.folder import DataFolder
from focused.topic import masking
from focused.topic.files import files_under, parse_toml, plain_toml, read_decoded, read_text
from focused.topic.folder import Topic
from focused.topic.samples.browsing import is_bookmarks
from focused.topic.samples.source import read_url_list
from focused.topic.samples.sources import MODEL_LABELLED, VERDICTS
from focused.topic.samples.tables import SUFFIXES

# In a table or in markup, a URL ends at the end of its cell or attribute.
_ENCLOSED_PASSWORD = re.compile(r"""(?i)(https?://)([^/?#\s,;"<>:]*):[^/?#\s,;"<>]*@([\w.:\[\]-]+)""")
# Narrower than the names of a URL's parameters, or a spider would lose its `postcode`.
_SECRET_ARGUMENT = re.compile(r"(?i)(?:.*_)?(?:pass|passwd|password|token|secret|api_?key)")


class LeftOut(NamedTuple):
    """A secret that a backup lacks."""

    file: Path
    place: str
    """The line or the option."""
    url: str
    """The URL, with a mask where the secret stood."""


def redact_topic(topic: Topic) -> Iterator[LeftOut]:
    """Rewrite a copy of a topic without its secrets. Sample pages are other people's text, and stay as they are."""
    if topic.options_file.exists():
        yield from _redact_options(topic.options_file)
    for file in files_under(topic.path):
        suffix = file.suffix.lower()
        if file.parent.name in (VERDICTS, MODEL_LABELLED) or file.parent == topic.fetched.path:
            continue
        if suffix in SUFFIXES and zipfile.is_zipfile(file):
            yield from _redact_workbook(file)
        elif suffix in SUFFIXES or file == topic.options_file or (suffix in (".html", ".htm") and is_bookmarks(file)):
            yield from _redact_lines(file, _enclosed_passwords)
        elif file == topic.seeds_file or (suffix == ".txt" and _is_list_with_logins(file)):
            yield from _redact_lines(file, masking.passwords)


def redact_arguments(folder: DataFolder) -> Iterator[LeftOut]:
    """Take the secrets out of what a copied crawl was given with `-a`: its engines, and a spider's own arguments."""
    with closing(folder.connect()) as db:
        state = FolderState(db)
        # Only a crawl that was last run by an earlier release has an engine's secrets.
        engines = masking.listed_urls(state.arguments.get("engines"))
        cleaned = masking.without_engine_secrets(state.arguments)
        secret = [name for name in state.spider_arguments if _SECRET_ARGUMENT.fullmatch(name)]
        if cleaned == state.arguments and not secret:
            return
        with db:
            state.arguments = cleaned
            state.spider_arguments = {name: one for name, one in state.spider_arguments.items() if name not in secret}
        # SQLite leaves a value that was replaced in the file's unused space.
        db.execute("VACUUM")
    for url in (url for url in engines if any(masking.engine_secrets(url))):
        yield LeftOut(folder.path, "-a engines of the next crawl", masking.masked(url, masking.engine_secrets))
    for name in secret:
        yield LeftOut(folder.path, f"-a {name} of the next crawl", "***")


def _is_list_with_logins(file: Path) -> bool:
    return b"@" in file.read_bytes() and bool(read_url_list(file, True, ""))


def _enclosed_passwords(line: str) -> Iterator[masking.Secret]:
    for found in _ENCLOSED_PASSWORD.finditer(line):
        yield masking.Secret((), slice(found.end(2) + 1, found.start(3) - 1), slice(found.end(1), found.start(3)))


def _redact_lines(file: Path, find: masking.Finder) -> Iterator[LeftOut]:
    if b"@" not in file.read_bytes():
        return
    text, codec = read_decoded(file)
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    cleaned = [masking.without_secrets(line, find) for line in lines]
    if cleaned != lines:
        _rewrite(file, "".join(cleaned).encode(codec))
    for number, line in enumerate(lines, 1):
        if line != cleaned[number - 1]:
            yield LeftOut(file, f"line {number}", masking.masked(line, find).strip()[:200])


def _redact_options(file: Path) -> Iterator[LeftOut]:
    text = read_text(file)
    written = parse_toml(text, file.name)
    document: Any = tomlkit.parse(plain_toml(text) + "\n")
    found = []
    engines = masking.listed_urls(written.get("engines", ()))
    if secret := [url for url in engines if any(masking.engine_secrets(url))]:
        document["engines"] = [masking.without_secrets(url, masking.engine_secrets) for url in engines]
        found += [LeftOut(file, "engines", masking.masked(url, masking.engine_secrets)) for url in secret]
    if any(masking.webhook_secrets(webhook := str(written.get("webhook", "")))):
        # Without its token, the address would be some other receiver's.
        document["webhook"] = ""
        found.append(LeftOut(file, "webhook", masking.masked(webhook, masking.webhook_secrets)))
    if found:
        _rewrite(file, tomlkit.dumps(document).encode())
    yield from found


def _redact_workbook(file: Path) -> Iterator[LeftOut]:
    with zipfile.ZipFile(file) as book:
        # Latin-1 gives every byte back as it was, and a URL's delimiters are ASCII.
        parts = {name: book.read(name).decode("latin-1") for name in book.namelist()}
    texts = {name: part for name, part in parts.items() if name.endswith((".xml", ".rels"))}
    shown = {
        f"{scheme}{user}:{masking.MASK}@{host}"
        for part in texts.values()
        for scheme, user, host in _ENCLOSED_PASSWORD.findall(part)
    }
    if shown:
        parts |= {name: masking.without_secrets(part, _enclosed_passwords) for name, part in texts.items()}
        file.unlink()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
            for name, part in parts.items():
                book.writestr(name, part.encode("latin-1"))
    yield from (LeftOut(file, "its cells", url) for url in sorted(shown))


def _rewrite(file: Path, content: bytes) -> None:
    """Replace a file, which may be read-only, or a link to the user's own."""
    file.unlink()
    file.write_bytes(content)
