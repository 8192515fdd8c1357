"""Turns what a user has into the files of a new topic. All of it is checked before the topic is written."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from focused import urls
from focused.errors import FocusedError, about_field
from focused.messages import Message
from focused.topic.engines import EngineAddress
from focused.topic.files import files_under, is_system_file
from focused.topic.ontology import stored
from focused.topic.ontology.branch import Branch
from focused.topic.ontology.reading import read_ontology
from focused.topic.options import options_in
from focused.topic.pattern import parse_pattern, schema_types
from focused.topic.samples.browsing import is_bookmarks, is_database, read_bookmarks, read_history
from focused.topic.samples.source import Skipped, Source
from focused.topic.samples.sources import in_file, in_taxonomy, resolve_labels
from focused.topic.samples.tables import SUFFIXES, read_table
from focused.topic.seed_file import INHERITED
from focused.topic.terms.keyword_table import read_keyword_table
from focused.topic.terms.keywords import Keyword, keywords_text, parse_keywords
from focused.topic.url_lists import is_listed, read_urls, url_line

_MOST_SAMPLE_SEEDS = 5
_SEEDS_NOTE = "# Start URLs, one a line. While there are none, the on-topic samples' URLs are the seeds.\n"
_QUERIES_NOTE = "# What a search engine is asked first, one query a line.\n"
_OPTIONS_NOTE = "# Any option of a crawl can be set here, such as:\n# max_pages = 1000\n"


@dataclass(frozen=True, kw_only=True)
class Materials:
    """What a user gives to make a topic, named as the options of `focused new` are."""

    like: Sequence[str | Path] = ()
    unlike: Sequence[str | Path] = ()
    keywords: Sequence[str] = ()
    seeds: Sequence[str] = ()
    table: Sequence[str | Path] = ()
    taxonomy: str | Path | None = None
    want: Sequence[str] = ()
    bookmarks: str | Path | None = None
    folder: Sequence[str] = ()
    history: str | Path | None = None
    words: Sequence[str] = ()
    site: Sequence[str] = ()
    schema: Sequence[str] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    regex: str | None = None
    records: str = ""
    about: str = ""
    language: str = ""
    """The code of the sentence's language. By default it is told from the sentence."""
    terms: str | None = None
    """Terms in the form of keywords.txt, which take the place of those that the sentence would give."""
    queries: Sequence[str] = ()
    engine: Sequence[str] = ()
    ontology: str | Path | None = None
    concept: Sequence[str] = ()


class Draft:
    """A new topic's files, checked but not yet written."""

    def __init__(self, given: Materials, labels: Mapping[str, str] | None = None) -> None:
        """`labels` are what messages call the materials, in place of the command's flags."""
        self._labels = labels or {}
        self.files: dict[str, Path | str] = {}
        """Each file by its path in the topic, as a file to copy or the text to write."""
        self.passed_over: list[Skipped] = []
        """What was left out of the bookmarks and the history."""
        self.notices: list[str] = []
        """How ambiguous lines were read. The files that are written are not ambiguous."""
        self._found: list[Source | Skipped] = []
        self._taken: set[str] = set()
        typed = (str(value) for value in (*given.like, *given.unlike, *given.seeds))
        self._credentials = dict(urls.credentials_in("\n".join(typed)))
        self._tabled: list[Keyword] = []
        with about_field("like"):
            self._add_samples(self._called("like"), given.like, on_topic=True)
        liked = [found.url for found in self._found if isinstance(found, Source) and found.needs_fetch]
        with about_field("unlike"):
            self._add_samples(self._called("unlike"), given.unlike, on_topic=False)
        with about_field("table"):
            self._add_labelled(given)
        with about_field("bookmarks"):
            self._add_browsing(given)
        with about_field("terms"):
            self.terms = parse_keywords(given.terms or "", Message("Its terms"), self.notices.append)
            """The terms that were taken from the sentence."""
        with about_field("keywords"):
            self._add_keywords("\n".join(given.keywords), [*self._from_ontology(given), *self.terms, *self._tabled])
        with about_field("schema"):
            self._add_pattern(given)
        with about_field("seeds"):
            self.seeds = read_urls("\n".join(given.seeds), self._called("seeds"), self.notices.append)
        self.files["seeds.txt"] = self._seeds_file(liked)
        if queries := [" ".join(query.split()) for query in given.queries if query.strip()]:
            self.files["queries.txt"] = _QUERIES_NOTE + "".join(f"{query}\n" for query in queries)
        options = {
            "about": " ".join(given.about.split()),
            "categories": given.want,
            "engines": [_engine(self._called("engine"), typed) for typed in given.engine],
            "records": options_in("", "", {"records": given.records}, {"records": self._called("records")}).records,
        }
        lines = "".join(f"{name} = {_toml(value)}\n" for name, value in options.items() if value)
        self.files["topic.toml"] = _OPTIONS_NOTE + (f"\n{lines}" if lines else "")
        with about_field("unlike" if given.unlike else "table"):
            self.listing = resolve_labels(self._found, given.want)

    def _seeds_file(self, liked: Sequence[str]) -> str:
        """Return the text of seeds.txt. Samples on the seeds' own sites join them, as the shortest way to the topic."""
        sites = {urls.domain(urls.split(seed).host) for seed in self.seeds}
        others = [url for url in dict.fromkeys(liked) if url not in self.seeds]
        near = [url for url in others if urls.domain(urls.split(url).host) in sites]
        lines = [*map(self._line, self.seeds), *(self._line(url) + INHERITED for url in near[:_MOST_SAMPLE_SEEDS])]
        return _SEEDS_NOTE + "".join(f"{line}\n" for line in lines)

    def _called(self, material: str) -> str:
        return self._labels.get(material, f"--{material}")

    def _add_samples(self, flag: str, typed: Sequence[str | Path], on_topic: bool) -> None:
        side = "positive" if on_topic else "negative"
        listed = []
        for value in typed:
            path = _existing(value)
            if path is None and (isinstance(value, Path) or not _meant_as_url(value)):
                shown = urls.without_credentials(str(value))[:200]
                raise FocusedError(
                    "{flag}: {shown!r} is neither a file nor an http or https URL.", flag=flag, shown=shown
                )
            if path is None:
                listed += [Source(flag, on_topic, url=url) for url in read_urls(str(value), flag, self.notices.append)]
                continue
            for file in files_under(path) if path.is_dir() else [path]:
                if is_bookmarks(file) or is_database(file):
                    raise FocusedError(f"{flag}: {file} is no sample; give it with --bookmarks or --history.")
                self._found += in_file(file, on_topic)
                self._add(f"{side}/", file.stem, file.suffix, file)
        self._add_list(f"{side}/", "urls", listed)

    def _add_labelled(self, given: Materials) -> None:
        for file in (_file("--table", value) for value in given.table):
            if (keywords := read_keyword_table(file, self.notices.append)) is not None:
                self._tabled += keywords
                continue
            self._found += read_table(file)
            # Excel's "Unicode text" is a table too, and the separator is told from the content.
            self._add("", file.stem, file.suffix if file.suffix.lower() in SUFFIXES else ".csv", file)
        if given.taxonomy is not None:
            folder = _existing(given.taxonomy)
            if folder is None or not folder.is_dir():
                raise FocusedError(f"--taxonomy: {given.taxonomy} is not a folder; a table of paths goes with --table.")
            self._found += in_taxonomy(folder)
            self.files |= {f"categories/{file.relative_to(folder)}": file for file in files_under(folder)}

    def _add_browsing(self, given: Materials) -> None:
        """Add samples from bookmarks and a history. Only the chosen URLs go into the topic, never the file."""
        if given.bookmarks is not None:
            file = _file("--bookmarks", given.bookmarks)
            marked = list(read_bookmarks(file, given.folder, option=self._called("folder")))
            with about_field("folder" if given.folder else "bookmarks"):
                self._add_list("positive/", "bookmarks", _some(file, marked))
        elif given.folder:
            raise FocusedError(
                "{called} chooses among bookmarks, so it needs {other_called}.",
                called=self._called("folder"),
                other_called=self._called("bookmarks"),
            )
        if given.history is not None:
            file = _file("--history", given.history)
            phrases = [phrase for words in given.words for phrase in re.split("[,，、;；]", words)]
            sites = [_site(site) for sites in given.site for site in re.findall(r"[^\s,，、;；]+", sites)]
            self._add_list("positive/", "history", _some(file, read_history(file, phrases, sites)))
        elif given.words or given.site:
            raise FocusedError("--words and --site choose from a history, so they need --history FILE.")

    def _from_ontology(self, given: Materials) -> list[Keyword]:
        if given.ontology is None:
            if given.concept:
                raise FocusedError("--concept chooses from an ontology, so it needs --ontology FILE.")
            return []
        ontology = read_ontology(_file("--ontology", given.ontology), self.notices.append)
        if not given.concept:
            raise FocusedError(f"Name the concept that the topic is about with --concept; {ontology.choice()}")
        branch = Branch(ontology, given.concept)
        self.files[stored.FILE] = stored.concepts_text(branch.stored())
        return branch.keywords(self.notices.append)

    def _add_keywords(self, text: str, derived: list[Keyword]) -> None:
        """Add the derived keywords and then the typed ones, so that the user's own weight for a term wins."""
        if text.endswith(".txt") and not self._labels and _existing(text):
            raise FocusedError(f'--keywords takes the terms themselves; for a file, write --keywords "$(cat {text})".')
        typed = parse_keywords(text, self._called("keywords"), self.notices.append)
        self.keywords = list({keyword.terms: keyword for keyword in [*derived, *typed]}.values())
        if self.keywords:
            self.files["keywords.txt"] = keywords_text(self.keywords)

    def _add_pattern(self, given: Materials) -> None:
        lines = []
        if given.schema:
            # Checked by itself, since the user has not seen the file that a message about the pattern would name.
            schema_types(list(given.schema))
            lines.append(f"schema = {_toml(', '.join(given.schema))}")
        if given.regex is not None:
            lines.append(f"regex = {_toml(given.regex)}")
        if given.fields:
            lines.append("[fields]")
        for name, rule in given.fields.items():
            key = name.strip()
            lines.append(f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _toml(key)} = {_toml(rule)}")
        if lines:
            text = "\n".join(lines).encode(errors="replace").decode() + "\n"
            parse_pattern(text, Message("The data pattern"))
            self.files["pattern.toml"] = text

    def _add_list(self, folder: str, name: str, found: Sequence[Source | Skipped]) -> None:
        sources = [one for one in found if isinstance(one, Source)]
        self._found += sources
        self.passed_over += [one for one in found if isinstance(one, Skipped)]
        # In a list, a browsed URL would contradict the user's own label instead of yielding to it.
        off = {one.url for one in self._found if isinstance(one, Source) and not one.on_topic}
        off = set(map(urls.identity, filter(None, off)))
        kept = [source for source in sources if not (source.browsed and urls.identity(source.url) in off)]
        if kept:
            lines = (self._line(source.url) + (f"  # {source.title}" if source.title else "") for source in kept)
            self._add(folder, name, ".txt", "".join(f"{line}\n" for line in lines))

    def _line(self, url: str) -> str:
        """Return a URL as a line of a list, with the user name and password that were typed for it put back."""
        given = self._credentials.get(urls.origin(url))
        return url_line(url.replace("://", f"://{given}@", 1) if given else url)

    def _add(self, folder: str, stem: str, suffix: str, content: Path | str) -> None:
        """Add a file under a name that no other has, even on a file system that ignores case."""
        stem = stem.strip(".~$") or "sample"
        name = f"{stem}{suffix}"
        number = 1
        while (folder + name).casefold() in self._taken or is_system_file(name):
            number += 1
            name = f"{stem}-{number}{suffix.rstrip('~').removesuffix('files')}"
        self._taken.add((folder + name).casefold())
        self.files[folder + name] = content


def _existing(value: str | Path) -> Path | None:
    try:
        path = Path(value).expanduser()
        return path if str(value) and (path.is_file() or path.is_dir()) else None
    except (OSError, RuntimeError):
        return None


def _file(flag: str, value: str | Path) -> Path:
    if (path := _existing(value)) is None or path.is_dir():
        raise FocusedError("{flag}: there is no file {value}.", flag=flag, value=value)
    return path


def _meant_as_url(value: str) -> bool:
    """Return whether a value is a URL. A mistyped "notes.txt" must not be taken for a host."""
    names_a_file = re.fullmatch(
        r"(?i)[^/]*\.(?:[sx]?html?|mht(?:ml)?|txt|md|[ct]sv|xlsx?|jsonl?|pdf|docx?|pptx)", value
    )
    return not names_a_file and (any(map(is_listed, value.splitlines())) or value.startswith("localhost"))


def _engine(flag: str, typed: str) -> str:
    try:
        EngineAddress.from_typed(typed)
    except ValueError as cause:
        shown = urls.without_credentials(typed).partition("?")[0][:200]
        raise FocusedError(
            "{flag}: {shown!r} can't be used: {cause}.", flag=flag, shown=shown, cause=cause, field="engine"
        ) from None
    return typed.strip()


def _site(typed: str) -> str:
    try:
        return urls.host_from_typed(typed)
    except ValueError as cause:
        raise FocusedError(f"--site: {typed[:100]!r} is no domain: {cause}.") from None


def _some(file: Path, found: Iterable[Source | Skipped]) -> list[Source | Skipped]:
    found = list(found)
    if not any(isinstance(one, Source) for one in found):
        first = [one for one in found[:1] if isinstance(one, Skipped)]
        skipped = Message(" Skipped {place}: {cause}.", place=first[0].place, cause=first[0].cause) if first else ""
        raise FocusedError("No page in {file} fits that choice.{skipped}", file=file, skipped=skipped)
    return found


def _toml(value: str | Sequence[str]) -> str:
    """Return a value as TOML, with backslashes in single quotes where possible so that they stay as typed."""
    if not isinstance(value, str):
        return f"[{', '.join(map(_toml, value))}]"
    if "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
