"""`focused extract`: makes a stored crawl's items anew from their bodies, with no fetch."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from focused.engine.config import CrawlConfig
from focused.modes.mode import FolderMode
from focused.project.stored_crawl import open_stored
from focused.storage.extractions import ExtractionStore


def extract_again(data: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Make a crawl's items anew, and return the counts. `arguments` override its options from now on."""
    with open_stored(data) as stored:
        before = stored.store.count_items()
        where = {"topic": stored.folder.topic_path(), "data": stored.folder.path}
        options = {**stored.state.arguments, **arguments}
    with closing(FolderMode(CrawlConfig.read(options | where))) as mode, mode.folder.errors():
        mode.state.arguments = mode.config.arguments_to_store
        ExtractionStore(mode.db).clear()
        mode.maintenance.extract_all()
        mode.maintenance.catch_up()
        mode.commit()
        mode.failures.check()
        return {"data": str(mode.folder.path), "items": mode.items, "items_before": before}
