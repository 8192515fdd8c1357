"""Loads the recorded webs and their tasks, with the task builders of the folder that holds them.

That folder is ../shared/bench, unless the environment variable FOCUSED_BENCH names another.
"""

import functools
import importlib
import mmap
import os
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks import disk_cache
from benchmarks.webs import manuals, translations
from focused.atomic import write_whole
from focused.modes.replay import Source
from focused.records import Response

Spec = dict[str, Any]
"""A task as its TOML file gives it."""
_BUILT_BY = dict.fromkeys(manuals.MANUALS, manuals.__name__) | dict.fromkeys(translations.NAMES, translations.__name__)


def bench_folder() -> Path:
    folder = Path(os.environ.get("FOCUSED_BENCH") or disk_cache.PROJECT.parent / "shared" / "bench")
    if not (folder / "harvest.py").exists():
        sys.exit(f"The recorded webs are not in {folder}; set FOCUSED_BENCH to their folder.")
    return folder.resolve()


def task_file(name: str) -> Path:
    """Find a file of tasks by its path, or by its name among the recorded webs' files and the project's."""
    for folder in (Path(), bench_folder(), Path(__file__).parent):
        if (folder / name).is_file():
            return (folder / name).resolve()
    sys.exit(f"There is no task file {name}.")


def read_specs(file: Path, prefixes: tuple[str, ...] = ("",)) -> dict[str, Spec]:
    """Return the tasks whose names start with one of the prefixes, less those on manuals that have not been built."""
    specs = tomllib.loads(file.read_text(encoding="utf-8"))
    specs = {name: spec for name, spec in specs.items() if name.startswith(prefixes)}
    missing = {spec["web"] for spec in specs.values() if spec["web"] in _BUILT_BY}
    missing = {web for web in missing if not (manuals.WEBS / web).exists()}
    for web in sorted(missing):
        print(f"Left out the tasks on {web}, which `python -m {_BUILT_BY[web]}` builds.", file=sys.stderr)
    return {name: spec for name, spec in specs.items() if spec["web"] not in missing}


def harvest_task(name: str, spec: Spec, draw: int = 1) -> Any:
    """Return a task of harvest.py, whose topic is made of sample pages."""
    return _builders("harvest").make_task(name, spec, draw, _folder_of(spec["web"]))


def collect_task(name: str, spec: Spec, file: Path, draw: int = 1) -> Any:
    """Return a task of collect.py, whose topic is a sentence or three URLs. `file` is the one that lists it."""
    own = file.with_name("narrow.tsv")
    narrow = own if own.exists() else bench_folder() / "narrow.tsv"
    return _builders("collect").make_task(name, spec, narrow, draw, _folder_of(spec["web"]))


def load_web(name: str) -> Any:
    return _builders("harvest").load_graph(name, _folder_of(name))[0]


def link_graph(name: str) -> dict[str, list[str]]:
    """Return the recorded pages that each page of a web links to."""
    return _builders("harvest").load_graph(name, _folder_of(name))[1]


def source_of(web: Any, log: list[str] | None = None) -> Source:
    """Return a source that answers as the recorded webs' proxy does, and that adds each URL but robots.txt to `log`."""

    def answer(url: str) -> Response:
        found = web.find(url)
        if log is not None and not url.endswith("/robots.txt"):
            log.append(found or url)
        return Response(200 if found else 404, {"content-type": "text/html"}, web.pages[found] if found else b"")

    return answer


def _folder_of(web: str) -> Path:
    return manuals.WEBS if web in _BUILT_BY else bench_folder() / "webs"


@functools.cache
def _builders(name: str) -> ModuleType:
    """Import harvest.py or collect.py, with their passes over a whole web cached on disk."""
    if name != "harvest":
        _builders("harvest")
        return importlib.import_module(name)
    sys.path.append(str(bench_folder()))
    harvest = importlib.import_module("harvest")
    load_graph = harvest.load_graph.__wrapped__
    template_texts = harvest.template_texts.__wrapped__

    def unpack(web_name: str, root: Path, stem: str) -> tuple[Any, dict[str, list[str]]]:
        web, graph = load_graph(web_name, root)
        web.pages = _MappedPages(web.pages, stem)
        return web, graph

    @functools.cache
    def cached_graph(web_name: str, root: Path) -> tuple[Any, dict[str, list[str]]]:
        recording = sorted((root / web_name.removesuffix("-blind")).iterdir())
        scripts = [bench_folder() / "harvest.py", bench_folder() / "replay.py"]
        stem = f"{web_name}-{disk_cache.hash_of_files([*recording, *scripts])}"
        return disk_cache.cached_file(stem, lambda: unpack(web_name, root, stem))

    @functools.cache
    def cached_template_texts(web: Any) -> set[bytes]:
        return disk_cache.cached_file(f"{web.pages.stem}-template", lambda: template_texts(web))

    harvest.load_graph = cached_graph
    harvest.template_texts = cached_template_texts
    return harvest


class _MappedPages(Mapping[str, bytes]):
    """Holds a web's pages in one file in the cache, so that a process reads only those that it fetches."""

    def __init__(self, pages: Mapping[str, bytes], stem: str) -> None:
        self.stem = stem
        self._spans = {}
        start = 0
        for url, body in pages.items():
            self._spans[url] = slice(start, start + len(body))
            start += len(body)
        write_whole(disk_cache.FOLDER / f"{stem}.pages", b"".join(pages.values()))

    @functools.cached_property
    def _bodies(self) -> mmap.mmap:
        with (disk_cache.FOLDER / f"{self.stem}.pages").open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def __getitem__(self, url: str) -> bytes:
        return self._bodies[self._spans[url]]

    def __contains__(self, url: object) -> bool:
        return url in self._spans

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)
