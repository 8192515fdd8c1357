"""Sends an export as a download. The file is written whole first, so that a failure gives an error response."""

import shutil
from asyncio import to_thread
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from focused.atomic import temporary_folder
from focused.export.formats import Layout, format_of, write
from focused.export.selection import Selection
from focused.frontier.queries import redirect_hops
from focused.project.stored_crawl import open_stored
from focused.search.filters import NAMES
from focused.service.served import Served
from focused.web.parameters import Export

_ENDINGS = {"elasticsearch": "bulk.ndjson", "graph": "graph.csv", "warc": "warc.gz", "chunks": "chunks.jsonl"}
_AT_A_TIME = 2**18


async def send_export(request: web.Request, served: Served, given: Export) -> web.StreamResponse:
    kind = format_of(None, given.format)
    hosts, languages, categories, kinds = (
        value or () for value in (given.site, given.language, given.category, given.kind)
    )
    selection = Selection(given.min_score, None, given.after, given.before, hosts, languages, categories, kinds)
    collection = served.collection()
    layout = Layout(
        (), given.chunk_size, False, served.topic.name, given.chunk_overlap, given.plain_text, given.records
    )
    only_in_search = {"until": given.until, "concept": given.concept, "rising": given.rising, "sort": given.sort}
    if given.q.strip() or any(only_in_search.values()):
        # Whether a query is loosened depends on all its filters.
        filters = {name: getattr(given, name) for name in NAMES}
        selection = await to_thread(collection._for_export, selection, given.q, **filters)
    with temporary_folder(served.folder.path) as scratch:
        file = await to_thread(_written, served, kind, selection, layout, scratch)
        name = quote(served.topic.name + file.name.removeprefix("items"), safe="", errors="replace")
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
            "Content-Type": "application/octet-stream",
        }
        response = web.StreamResponse(headers=headers)
        response.content_length = file.stat().st_size
        await response.prepare(request)
        with file.open("rb") as content:
            while request.method != "HEAD" and (piece := await to_thread(content.read, _AT_A_TIME)):
                await response.write(piece)
        return response


def _written(served: Served, kind: str, selection: Selection, layout: Layout, scratch: Path) -> Path:
    path = scratch / f"items.{_ENDINGS.get(kind, kind)}"
    with open_stored(served.folder.path) as crawl:
        write(crawl.store, selection, kind, path, redirect_hops(crawl.db), layout)
    if kind != "markdown":
        return path
    path.mkdir(exist_ok=True)
    return Path(shutil.make_archive(str(path), "zip", path))
