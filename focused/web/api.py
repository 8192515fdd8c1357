"""The handlers of the routes in routes.py. Each does its work in a thread."""

from asyncio import Lock, to_thread
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from focused.errors import FocusedError, RequestError
from focused.messages import Message
from focused.service import editing, fields
from focused.service.all_topics import search_all
from focused.service.creation import create
from focused.service.served import Served
from focused.service.unattended import Unattended
from focused.service.workspace import Workspace
from focused.web import downloads, feed, metrics, routes
from focused.web import parameters as takes
from focused.web.guard import is_reader
from focused.web.reading import as_read

Data = dict[str, Any]

_FOR_READERS = ("name", "items", "crawled")
_STALLED_AFTER = 60.0


class Api:
    """Answers the routes. A handler returns plain data, which is sent as JSON, or else a response of its own."""

    def __init__(self, workspace: Workspace, unattended: Unattended, settings: Mapping[str, str]) -> None:
        self._workspace = workspace
        self._settings = settings
        self._creating = Lock()
        self._unattended = unattended

    def _served(self, request: web.Request) -> Served:
        return self._workspace.get(request.query.get("topic"))

    async def answer(self, route: routes.Route, request: web.Request) -> Any:
        """Check a request's parameters, and return what the route's handler makes of them."""
        values = await takes.values_of(request, route.parameters)
        # Passed over in silence, the name of another topic in the body would have the wrong one changed.
        if request.method == "POST" and route.of_a_topic and isinstance(named := values.get("topic"), str):
            known = self._workspace.all()
            if (named in known or self._workspace.serves_one) and known.get(named) is not self._served(request):
                raise FocusedError(Message("Name the topic in the address, as ?topic=NAME."))
        handler = getattr(self, route.name)
        if route.parameters is takes.Parameters:
            return await handler(request)
        return await handler(request, takes.checked(route.parameters, values))

    async def get_topics(self, request: web.Request) -> Data:
        topics = await to_thread(lambda: [served.summary() for served in self._workspace.all().values()])
        return {
            "topics": [{name: one[name] for name in _FOR_READERS} for one in topics] if is_reader(request) else topics
        }

    async def get_topic(self, request: web.Request) -> Data:
        described: Data = {"name": None, "crawled": False, "command": None}
        if request.query.get("topic") or self._workspace.default:
            described = await to_thread(self._served(request).describe)
        described["can_create"] = not (self._workspace.serves_one or is_reader(request))
        return described | ({"command": None, "read_only": True} if is_reader(request) else {})

    async def get_search(self, request: web.Request, given: takes.Search) -> Data:
        if given.all:
            return await to_thread(search_all, self._workspace, given.q, given.page, given.count, **given.filters())
        collection = self._served(request).collection()
        return await to_thread(collection.search, given.q, given.page, given.count, **given.filters())

    async def get_similar(self, request: web.Request, given: takes.Similar) -> Data:
        collection = self._served(request).collection()
        if is_reader(request):
            await self.get_page(request, given)
        return await to_thread(collection.similar, given.url, given.page, given.count, **given.filters())

    async def get_records(self, request: web.Request, given: takes.Records) -> Data:
        collection = self._served(request).collection()
        return await to_thread(collection.table, given.q, given.page, given.count, **given.filters())

    async def get_categories(self, request: web.Request) -> Data:
        return {"categories": await to_thread(self._served(request).categories)}

    async def get_page(self, request: web.Request, given: takes.Url) -> Data:
        collection = self._served(request).collection()
        if not is_reader(request):
            return await to_thread(collection.page, given.url)
        # One answer for a URL that is unknown, waiting, failed or dropped, so that a reader can't tell which.
        with suppress(FocusedError):
            page = await to_thread(collection.page, given.url)
            if page["outcome"] == "kept":
                return page | {"reason": ""}
        raise web.HTTPForbidden(reason=Message("This token can only search and read the items."))

    async def get_reading(self, request: web.Request, given: takes.Reading) -> Data:
        return await to_thread(as_read, await self.get_page(request, given), given.q)

    async def get_searches(self, request: web.Request) -> Data:
        return {"searches": self._saved_searches(request)}

    def _saved_searches(self, request: web.Request) -> dict[str, str | dict[str, str]]:
        """Return the saved searches. A reader gets none where the owner would get an error about topic.toml."""
        served = self._served(request)
        try:
            return served.options().searches
        except FocusedError:
            if is_reader(request):
                return {}
            raise

    async def post_searches(self, request: web.Request, given: takes.SavedSearch) -> Data:
        await to_thread(editing.save_search, self._served(request).topic, given.name.strip(), given.q, given.filters)
        return await self.get_searches(request)

    async def get_feed(self, request: web.Request, given: takes.Name) -> web.Response:
        name = given.name
        if (saved := self._saved_searches(request).get(name)) is None:
            raise RequestError("There is no saved search called {name!r}.", name=name[:100])
        atom = await to_thread(feed.atom, self._served(request), name, saved)
        return web.Response(body=atom, content_type="application/atom+xml", charset="utf-8")

    async def get_explain(self, request: web.Request, given: takes.Url) -> Data:
        return await to_thread(self._served(request).collection().explain, given.url)

    async def get_hot(self, request: web.Request, given: takes.Top) -> Data:
        return await to_thread(self._served(request).collection().hot, given.top)

    async def get_status(self, request: web.Request, given: takes.Top) -> Data:
        served = self._served(request)
        # Read first, so that "learning": false never comes with figures from before the learning.
        learning = {"learning": await to_thread(served.is_learning)}
        return await to_thread(served.collection().status, given.top) | learning

    async def get_precision(self, request: web.Request) -> Data:
        return {"precision": await to_thread(self._served(request).collection().precision)}

    async def get_review(self, request: web.Request, given: takes.Review) -> Data:
        served = self._served(request)
        learning = {"learning": await to_thread(served.is_learning)}
        return await to_thread(served.collection().review, given.count, given.only) | learning

    async def post_verdict(self, request: web.Request, given: takes.Verdict) -> Data:
        served = self._served(request)
        await to_thread(served.collection().set_verdict, given.url, given.verdict)
        served.retrainer.ask()
        return given.model_dump()

    async def post_verdicts(self, request: web.Request, given: takes.Verdicts) -> Data:
        served = self._served(request)
        if given.verdicts:
            await to_thread(served.collection().set_verdicts, {one.url: one.verdict for one in given.verdicts})
            served.retrainer.ask()
        return given.model_dump()

    async def get_mark(self, request: web.Request, given: takes.Url) -> Data:
        return await to_thread(self._served(request).marks().get, given.url)

    async def post_mark(self, request: web.Request, given: takes.Mark) -> Data:
        served = self._served(request)
        marked = await to_thread(served.marks().put, given.url, given.verdict, given.title, given.text, given.seed)
        served.retrainer.ask()
        return marked

    async def get_fields(self, request: web.Request, given: takes.Url) -> Data:
        return await to_thread(fields.describe_page, self._served(request), given.url)

    async def post_fields(self, request: web.Request, given: takes.Examples) -> Data:
        return await to_thread(fields.teach, self._served(request), given.url, given.values)

    async def post_new(self, request: web.Request, given: takes.NewTopic) -> Data:
        if self._workspace.serves_one:
            raise web.HTTPForbidden(
                reason=Message("This server has one collection; start it with none to create topics.")
            )
        if self._creating.locked():
            raise FocusedError("Another topic is being created; wait for that to finish.")
        async with self._creating:
            report = await to_thread(create, given.model_dump(by_alias=True, exclude_unset=True), self._settings)
        if given.dry_run:
            return report
        served = self._workspace.get(Path(report["path"]).name)
        # A default stays, or a bookmarklet that names no topic would quietly start to feed another.
        self._workspace.default = self._workspace.default or served
        verbs = ("crawl",) if served is self._workspace.default else ("crawl", "serve")
        return report | {"commands": list(map(served.command, verbs))}

    async def get_job(self, request: web.Request) -> Data:
        return await to_thread(self._served(request).summary)

    async def post_crawl(self, request: web.Request, given: takes.Crawl) -> Data:
        await to_thread(self._workspace.crawl, self._served(request), given.more_pages)
        return await self.get_job(request)

    async def post_refresh(self, request: web.Request, given: takes.Refresh) -> Data:
        await to_thread(self._workspace.refresh, self._served(request), bool(given.all))
        return await self.get_job(request)

    async def post_pause(self, request: web.Request) -> Data:
        await to_thread(self._workspace.supervisor.pause, self._served(request).folder)
        return await self.get_job(request)

    async def get_settings(self, request: web.Request) -> Data:
        return await to_thread(editing.editable, self._served(request).topic)

    async def post_settings(self, request: web.Request, given: takes.SettingsEdit) -> Data:
        served = self._served(request)
        before = given.before.model_dump(exclude_unset=True)
        notices = await to_thread(
            editing.edit, served.topic, given.keywords, given.seeds, given.options, before, given.contact
        )
        served.edited_options.update(given.options)
        served.retrainer.ask()
        return await self.get_settings(request) | {"notices": notices}

    async def get_export(self, request: web.Request, given: takes.Export) -> web.StreamResponse:
        return await downloads.send_export(request, self._served(request), given)

    async def post_delete(self, request: web.Request, given: takes.Deletion) -> Data:
        served = self._served(request)
        if given.confirm != served.topic.name:
            raise FocusedError("To delete a topic, confirm with its name.", field="confirm")
        await to_thread(self._workspace.delete, served)
        return {"deleted": given.confirm}

    async def get_openapi(self, request: web.Request) -> Data:
        return routes.openapi()

    async def get_metrics(self, request: web.Request) -> web.Response:
        return web.Response(body=await to_thread(metrics.exposition, self._workspace), headers=metrics.HEADERS)

    async def get_healthz(self, request: web.Request) -> Data:
        if self._unattended.seconds_since_look > _STALLED_AFTER:
            raise web.HTTPServiceUnavailable(reason=Message("The server has stopped looking after its jobs."))
        return {"status": "ok"}
