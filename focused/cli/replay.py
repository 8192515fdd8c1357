"""`focused crawl --replay`."""

import itertools
import time
from contextlib import closing
from pathlib import Path

from focused.crawl.fetching.archive import Archive
from focused.crawl.fetching.fetcher import Ending
from focused.crawl.progress import Meter
from focused.crawl.replay import Replay
from focused.crawl.summary import Summary
from focused.errors import FocusedError
from focused.export.files import writing
from focused.export.formats import format_of, write
from focused.export.lines import write_jsonl
from focused.export.selection import Selection
from focused.frontier.census import redirect_hops
from focused.scrapy_app.launch import settings_with
from focused.scrapy_app.manners import read_manners


def run_replay(
    file: Path, arguments: dict[str, str], settings: dict[str, str], append: list[str], overwrite: list[str]
) -> Summary:
    if any(format_of(name) != "jsonl" for name in append):
        raise FocusedError("With --replay, -o appends to JSON Lines only; use -O for other formats.")
    formats = {name: format_of(name) for name in overwrite}
    manners = read_manners(settings_with(settings))
    with closing(Archive(file)) as archive:
        replay = Replay(arguments, archive.get, manners)
        with closing(replay.crawl) as crawl, crawl.folder.errors():
            earlier, shown = crawl.items, 0.0
            with closing(Meter(crawl)) as meter:
                for _ in replay.run():
                    if time.monotonic() - shown > 0.25:
                        shown = time.monotonic()
                        meter.show()
            ending = crawl.ending() or Ending.INTERRUPTED
            crawl.finish(ending)
            for name, kind in formats.items():
                write(crawl.store, Selection(), kind, _path(name), redirect_hops(crawl.db))
            for name in append:
                with writing(_path(name), append=True) as out:
                    write_jsonl(itertools.islice(crawl.store.items(), earlier, None), out)
            return Summary.of(crawl, ending)


def _path(name: str) -> Path | None:
    return None if name == "-" else Path(name)
