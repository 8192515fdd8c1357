import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from focused import console
from focused.cli.options import AsJson, CrawlName
from focused.crawl.export import WRITERS, format_of
from focused.errors import FocusedError, unknown
from focused.records import Item


def export(
    data: CrawlName,
    kind: Annotated[
        str | None, Option("--format", metavar="NAME", help="jsonl or csv. Default: by the file's name, or jsonl.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "-O", "--output", metavar="FILE", help="Default: standard output.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write out a crawl's items."""
    from focused.crawl.stored import open_stored

    kind = kind.lower() if kind else format_of(output) if output and not as_json else "jsonl"
    if kind not in WRITERS:
        raise unknown("format", kind, WRITERS)
    with open_stored(data) as crawl:
        write_items(crawl.store.items(), kind, output)
        if output and output != Path("-"):
            console.say(f"Wrote {crawl.store.count_items()} items to {output}.")


def write_items(items: Iterable[Item], kind: str, path: Path | None, append: bool = False) -> None:
    """A file is replaced in one step, so a failed export leaves the last one as it was."""
    path = None if path == Path("-") else path
    try:
        if path is None:
            WRITERS[kind](items, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        elif append or path.is_symlink() or (path.exists() and not path.is_file()):
            with path.open("ab" if append else "wb") as out:
                WRITERS[kind](items, out)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.{os.getpid()}")
            try:
                with partial.open("wb") as out:
                    WRITERS[kind](items, out)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FocusedError(f"Cannot write to {path or 'standard output'}: {error.strerror}.") from None
