"""Runs `focused mine`: mines the files that are still to do, and adds their shards to the output in order."""

import logging
import os
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from focused import consent
from focused.engine.config import CrawlConfig
from focused.mining import executors
from focused.mining.files import shown
from focused.mining.outputs import IntoFolder, IntoParquet, Output
from focused.mining.shard import Task, bundle
from focused.mining.spool import Spool

logger = logging.getLogger(__name__)


def mine(
    arguments: Mapping[str, Any],
    files: Sequence[str],
    parquet: Path | None,
    processes: int | None,
    scheduler: str | None,
    user_agent: str,
) -> dict[str, Any]:
    """Mine the files and return the report. One that can't be read is listed as `failed`, for the next run to retry."""
    config = CrawlConfig.read(arguments)
    output: Output = IntoParquet(parquet, config) if parquet else IntoFolder(config)
    with closing(output), config.folder.errors():
        spool = Spool(output.spool, config.topic.path)
        in_order = deque(file for file in files if not output.has(file))
        counts = Counter(files=0, pages=0, damaged=0, truncated=0, done_before=len(files) - len(in_order))
        failed: dict[str, str] = {}

        def add_those_in_turn() -> None:
            while in_order and (in_order[0] in failed or spool.has(in_order[0])):
                if (file := in_order.popleft()) not in failed:
                    output.add(file, spool.folder(file), own := spool.counts(file))
                    counts.update(own, files=1)
                    spool.discard(file)

        to_do = [file for file in in_order if not spool.has(file)]
        add_those_in_turn()
        options = {name: value for name, value in arguments.items() if name not in ("topic", "data")}
        options |= config.options.model_dump(include=set(consent.OPTIONS), exclude_defaults=True)
        bundled = bundle(config.topic.path, output.model, but=parquet or config.folder.path)
        task = Task(bundled, options, parquet is not None, user_agent, output.glance)
        shards = (
            executors.on_a_cluster(to_do, task, scheduler)
            if scheduler
            else executors.locally(to_do, task, processes or os.cpu_count() or 1)
        )
        with closing(shards):
            for done, (file, shard) in enumerate(shards, 1):
                if shard.fault:
                    failed[file] = shard.fault
                    logger.warning("Cannot read %s: %s.", shown(file), shard.fault)
                else:
                    spool.put(file, shard)
                    logger.info("%d of %d: %s, %d pages.", done, len(to_do), shown(file), shard.pages)
                    if shard.damaged:
                        logger.warning("%s is damaged or cut short, so some of its pages are missing.", shown(file))
                add_those_in_turn()
        with suppress(OSError):
            output.spool.rmdir()
        return {**output.finish(), **counts, "failed": {shown(file): cause for file, cause in failed.items()}}
