"""Finds a topic, and lists its seeds and samples."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128

from focused import urls
from focused.errors import FocusedError
from focused.messages import Message
from focused.topic.files import files_under, read_bytes, read_lines, read_text
from focused.topic.lists import Notify, warn
from focused.topic.options import read_options
from focused.topic.samples.fetched import Fetched
from focused.topic.samples.source import read_url_list
from focused.topic.samples.sources import SampleList, list_folder
from focused.topic.symlinks import inside
from focused.topic.url_lists import read_urls


def project_root() -> Path:
    """Return the folder of topics/, models/ and data/: the enclosing Scrapy project, or the working folder."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "scrapy.cfg").exists() and (folder / "topics").is_dir():
            return Path(os.path.relpath(folder))
    return Path()


@dataclass(frozen=True)
class Topic:
    """A topic's folder: its samples, keywords, seeds, options and data pattern."""

    path: Path

    @classmethod
    def find(cls, name_or_path: str | Path) -> "Topic":
        given = str(name_or_path)
        home = project_root() / "topics"
        if given and Path(given).name == given and (home / given).is_dir():
            return cls(home / given)
        if given and Path(given).expanduser().is_dir():
            return cls(Path(given).expanduser())
        known = sorted(path.name for path in home.glob("[!.]*") if path.is_dir())
        choice = (
            Message("the known topics are {names}", names=", ".join(known))
            if known
            else Message("{home} has none, so give a path", home=home.resolve())
        )
        if not given:
            raise FocusedError("Name a topic with -a topic=NAME_OR_PATH; {choice}.", choice=choice)
        close = difflib.get_close_matches(given, known, n=1)
        nearest = Message(" (did you mean {name!r}?)", name=close[0]) if close else ""
        raise FocusedError("Unknown topic {given!r}{nearest}; {choice}.", given=given, nearest=nearest, choice=choice)

    @property
    def name(self) -> str:
        return self.path.name if self.path.name not in ("", "..") else self.path.resolve().name

    @property
    def in_project(self) -> bool:
        return self.path.resolve() == (project_root() / "topics" / self.name).resolve()

    @property
    def options_file(self) -> Path:
        return self._file("topic.toml")

    @property
    def seeds_file(self) -> Path:
        return self._file("seeds.txt")

    @property
    def queries_file(self) -> Path:
        return self._file("queries.txt")

    @property
    def fetched(self) -> Fetched:
        return Fetched(self.path)

    @property
    def keywords_file(self) -> Path:
        return self._file("keywords.txt")

    @property
    def dictionary_files(self) -> list[Path]:
        """The topic's jieba dictionaries."""
        return [file for file in map(self._file, ("dict.txt", "user_dict.txt", "userdict.txt")) if file.exists()]

    @property
    def pattern_file(self) -> Path:
        return self._file("pattern.toml")

    @property
    def fields_file(self) -> Path:
        return self._file("fields.toml")

    def _file(self, name: str) -> Path:
        """Return the path of a topic's file, accepting the extra .txt that Notepad adds and Windows hides."""
        plain = self.path / name
        doubled = self.path / f"{name}.txt"
        return inside(self.path, doubled.name if doubled.exists() and not plain.exists() else name)

    def seeds(self, notify: Notify = warn) -> list[str]:
        """Return the URLs in seeds.txt, if there is one."""
        file = self.seeds_file
        return read_urls(read_text(file), str(file), notify) if file.exists() else []

    def credentials(self) -> list[tuple[str, str]]:
        """Return the origin and the `user:password` of each seed or listed sample URL that has them."""
        folders = ("positive", "negative", "categories")
        files = (file for folder in folders for file in files_under(self.path, "**/*.txt", folder))
        texts = (file for file in files if b"@" in read_bytes(file))
        lists = [file for file in texts if read_url_list(file, True, "") is not None]
        lists += filter(Path.exists, [self.seeds_file])
        return [found for file in lists for _, line in read_lines(file) for found in urls.credentials_in(line)]

    def has_content(self) -> bool:
        """Return whether the folder holds any of a topic's own files, or samples."""
        files = (self.options_file, self.seeds_file, self.keywords_file, self.pattern_file)
        return any(map(Path.exists, files)) or bool(self.listing().sources)

    def listing(self) -> SampleList:
        """Return the samples, in whichever forms the folder has them."""
        return list_folder(self.path, read_options(self.options_file, {}))

    def fingerprint(self, verdicts: bool = True) -> str:
        """Return a hash of all that training reads. Comments and the way that a table is saved don't affect it."""
        digest = xxh3_128()
        fetched = self.fetched
        for source in self.listing().sources:
            if (source.verdict and not verdicts) or (source.needs_fetch and not fetched.has(source.url)):
                continue
            file = fetched.file(source.url) if source.needs_fetch else source.file
            content = read_bytes(file) if file else ascii((source.title, source.text)).encode()
            facts = (source.on_topic, source.category, source.verdict, file and file.suffix.lower())
            digest.update(b"teacher" * source.by_teacher)
            digest.update(f"{facts!a} {xxh3_128(content).hexdigest()}".encode())
        if self.keywords_file.exists():
            digest.update("\n".join(line for _, line in read_lines(self.keywords_file)).encode())
        for file in self.dictionary_files:
            digest.update("".join(f"\0{line}" for _, line in read_lines(file)).encode())
        # With a pattern, a topic trains on nothing at all. What the pattern says has no part in the model.
        if self.pattern_file.exists():
            digest.update(b"pattern")
        return digest.hexdigest()
