"""The command that cuts a topic out of web archives: `mine`."""

import gc
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from focused import console
from focused.cli.options import Arguments, AsJson, DataPath, TopicName, typed_options
from focused.cli.output import counted, show_json
from focused.errors import FocusedError


def mine(
    topic: TopicName,
    archives: Annotated[
        list[str],
        Argument(metavar="ARCHIVE...", help="WARC or WET files, folders, globs, URLs or warc.paths.gz lists."),
    ],
    data: DataPath = None,
    parquet: Annotated[Path | None, Option(metavar="DIR", help="Write Parquet files, and no data folder.")] = None,
    base: Annotated[str | None, Option(metavar="URL", help="What the paths in a list are relative to.")] = None,
    processes: Annotated[int | None, Option(metavar="N", min=1, max=1024, help="Default: one for each core.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    arguments: Arguments = None,
    as_json: AsJson = False,
) -> None:
    """Collect a topic from web archives such as Common Crawl's. Running it again resumes."""
    # Most new objects are those of libraries that are being loaded, and collecting among them finds nothing.
    gc.set_threshold(20_000)
    from focused.http.contact import with_contact
    from focused.mining import files
    from focused.mining import mine as mining
    from focused.relevance.training.sample_urls import fetch_samples
    from focused.scrapy_app.settings import USER_AGENT
    from focused.topic.folder import Topic
    from focused.topic.options import read_options

    if data and parquet:
        raise FocusedError("Give either --data or --parquet.")
    if processes and scheduler:
        raise FocusedError("The cluster decides how many processes there are, so leave out --processes.")
    folder = Topic.find(topic)
    user_agent = str(read_options(folder.options_file, {}).settings.get("USER_AGENT") or with_contact(USER_AGENT))
    found = files.archives(archives, base, user_agent)
    fetch_samples(folder, {})
    result = mining.mine(
        typed_options(arguments) | {"topic": topic, "data": data}, found, parquet, processes, scheduler, user_agent
    )
    # Python would otherwise walk all the libraries' objects again on its way out.
    gc.freeze()
    if as_json:
        show_json(result)
    else:
        before = f", and {result['done_before']} had been read before" * bool(result["done_before"])
        console.say(f"Read {counted(result['pages'], 'page')} in {counted(result['files'], 'file')}{before}.")
        if result["damaged"]:
            console.say(f"Passed over {counted(result['damaged'], 'damaged place')}.")
        if result["truncated"]:
            console.say(f"Passed over {counted(result['truncated'], 'page')} of which the archive holds too little.")
        console.say(f"There are {counted(result['items'], 'item')} in {parquet or result['data']}.")
        if not parquet:
            more = ["focused", "crawl", topic, "--data", result["data"], "--max-pages", str(result["judged"] + 1000)]
            console.say(f"Next:\n  focused export {shlex.quote(result['data'])} -o items.jsonl\n  {shlex.join(more)}")
    if result["failed"]:
        console.say(f"Error: {counted(len(result['failed']), 'file')} could not be read; the same command tries again.")
        raise Exit(1)
