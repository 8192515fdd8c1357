"""Finds a topic, and lists its seeds and samples."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128

from focused import urls
from focused.errors import FocusedError
from focused.topic.files import read_bytes, read_lines

_BETWEEN_SEEDS = re.compile(r"(?:[，、；]|[,;]?\s)\s*(?=https?://|www\.)")
_LITTER = frozenset(["thumbs.db", "desktop.ini", "__macosx"])


def project_root() -> Path:
    """The folder that holds topics/, models/ and data/: the Scrapy project above us, or else where we are."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "scrapy.cfg").exists() and (folder / "topics").is_dir():
            return Path(os.path.relpath(folder))
    return Path()


@dataclass(frozen=True)
class Topic:
    path: Path

    @classmethod
    def find(cls, name_or_path: str | Path) -> "Topic":
        given, home = str(name_or_path), project_root() / "topics"
        if given and Path(given).name == given and (home / given).is_dir():
            return cls(home / given)
        if given and Path(given).expanduser().is_dir():
            return cls(Path(given).expanduser())
        known = sorted(path.name for path in home.glob("[!.]*") if path.is_dir())
        choice = f"the known topics are {', '.join(known)}" if known else f"{home.resolve()} has none, so give a path"
        if not given:
            raise FocusedError(f"Name a topic with -a topic=NAME_OR_PATH; {choice}.")
        nearest = "".join(f" (did you mean {name!r}?)" for name in difflib.get_close_matches(given, known, n=1))
        raise FocusedError(f"Unknown topic {given!r}{nearest}; {choice}.")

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
    def keywords_file(self) -> Path:
        return self._file("keywords.txt")

    @property
    def pattern_file(self) -> Path:
        return self._file("pattern.toml")

    def _file(self, name: str) -> Path:
        """Notepad adds .txt to a name, and Windows then hides it."""
        plain, doubled = self.path / name, self.path / f"{name}.txt"
        return doubled if doubled.exists() and not plain.exists() else plain

    def seeds(self) -> list[str]:
        file, seeds = self._file("seeds.txt"), []
        for number, line in read_lines(file) if file.exists() else ():
            try:
                seeds += [urls.from_typed(seed.strip("\"'“”<>。，、；")) for seed in _BETWEEN_SEEDS.split(line)]
            except ValueError as cause:
                shown = urls.without_credentials(line)[:100]
                raise FocusedError(f"{file}, line {number}: {shown!r} can't be a seed: {cause}.") from None
        if not seeds:
            raise FocusedError(f"There are no seeds: put start URLs in {file}, one a line.")
        return seeds

    def samples(self, side: str) -> list[Path]:
        """The files under positive/ or negative/, less what systems and browsers leave beside them."""
        folder = self.path / side
        return sorted(
            path
            for path in folder.rglob("*")
            if path.is_file() and not any(map(_is_litter, path.relative_to(folder).parts))
        )

    def fingerprint(self) -> str:
        """Changes when the samples do."""
        digest = xxh3_128()
        for side in ("positive", "negative"):
            for path in self.samples(side):
                digest.update(f"{side} {path.suffix} {xxh3_128(read_bytes(path)).hexdigest()}".encode())
        return digest.hexdigest()


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith(("_files", ".files", "~")) or name.lower() in _LITTER
