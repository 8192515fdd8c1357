"""`focused crawl --replay`."""

import itertools
import time
from contextlib import closing
from pathlib import Path

from focused.cli.export import write_items
from focused.crawl.archive import Archive
from focused.crawl.export import format_of
from focused.crawl.fetcher import Ending
from focused.crawl.progress import Meter
from focused.crawl.replay import Replay
from focused.crawl.summary import Summary
from focused.errors import FocusedError
from focused.scrapy_app.launch import settings_with
from focused.scrapy_app.manners import read_manners


def run_replay(
    file: Path, arguments: dict[str, str], settings: dict[str, str], append: list[str], overwrite: list[str]
) -> Summary:
    if any(format_of(Path(name)) != "jsonl" for name in append):
        raise FocusedError("With --replay, -o appends to JSON Lines only; use -O for other formats.")
    formats = {name: format_of(Path(name)) for name in overwrite}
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
                write_items(crawl.store.items(), kind, Path(name))
            for name in append:
                write_items(itertools.islice(crawl.store.items(), earlier, None), "jsonl", Path(name), append=True)
            return Summary.of(crawl, ending)
