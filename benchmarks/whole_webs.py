"""Collections that hold every page of a recorded web, for the benchmarks that search."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from benchmarks.analysed_webs import CACHE
from focused.modes.replay import Replay
from focused.records import Response


class KeepAll:
    def score_page(self, page: object, built_in: float) -> float:
        return 1.0


def collect_all(pages: Mapping[str, bytes], home: Path, **more: str) -> Path:
    """Gives the data folder. Its topic has nothing to do with any task."""
    (home / "topic").mkdir(parents=True, exist_ok=True)
    (home / "topic" / "keywords.txt").write_text("anything")
    (home / "topic" / "seeds.txt").write_text("\n".join(f"<{url}>" for url in pages))
    options = {"max_pages": 10**6, "max_depth": 0, "strategy": "bfs", "extractor": "fast", "sitemaps": False}
    options |= {"topic": home / "topic", "data": home / "data", "classifier": f"{__name__}.KeepAll"}
    with closing(
        Replay(options | more, lambda url: Response(200, body=pages[url]) if url in pages else None)
    ) as replay:
        list(replay.run())
        replay.finish(replay.ending())
    return home / "data"


def indexed(name: str, pages: Mapping[str, bytes]) -> Path:
    """Made once, under build/."""
    home = CACHE.with_name("indexes") / name
    if not (home / "done").exists():
        collect_all(pages, home)
        (home / "done").touch()
    return home / "data"
