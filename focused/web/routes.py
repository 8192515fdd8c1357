"""The server's routes, as data. The server is built from this table, and so is its OpenAPI description."""

from typing import Any, NamedTuple

from pydantic.json_schema import models_json_schema

from focused import __version__
from focused.web import parameters as takes

JSON = "application/json"
_TEXT = {"type": "string"}


class Route(NamedTuple):
    """One method and path. A GET takes its parameters in the address, and a POST as a JSON object."""

    method: str
    path: str
    summary: str
    parameters: type[takes.Parameters] = takes.Parameters
    access: str = "full"
    """The least that a visitor must have: the full token, the one for readers, or none."""
    of_a_topic: bool = True
    gives: str = JSON

    @property
    def name(self) -> str:
        """The name of the route's handler, which is a method of Api."""
        return f"{self.method.lower()}_{self.path.rpartition('/')[2].removesuffix('.json')}"


ROUTES = (
    Route("GET", "/api/topics", "List the topics, each with its state", access="reader", of_a_topic=False),
    Route("GET", "/api/topic", "Say which topic this is, and whether it has a crawl", access="reader"),
    Route("GET", "/api/search", "Search the items", takes.Search, "reader"),
    Route("GET", "/api/similar", "Find the items like one", takes.Similar, "reader"),
    Route("GET", "/api/records", "List the records that a search finds, as a table", takes.Records, "reader"),
    Route("GET", "/api/categories", "Count the items in each category", access="reader"),
    Route("GET", "/api/page", "Read a stored page", takes.Url, "reader"),
    Route("GET", "/api/reading", "Read a stored page, with its Markdown parsed", takes.Reading, "reader"),
    Route("GET", "/api/searches", "List the saved searches", access="reader"),
    Route("GET", "/feed", "Follow a saved search", takes.Name, "reader", gives="application/atom+xml"),
    Route("POST", "/api/searches", "Save a search, or with no query delete it", takes.SavedSearch),
    Route("GET", "/api/status", "Show how the crawl stands", takes.Top),
    Route("GET", "/api/job", "Show the topic's state and its last job"),
    Route("GET", "/api/explain", "Say why a URL was kept, dropped or is waiting", takes.Url),
    Route("GET", "/api/hot", "Show rising terms, and the leading stories, hubs and sites", takes.Top),
    Route("GET", "/api/precision", "Estimate the precision, also while the crawl runs"),
    Route("GET", "/api/review", "List pages to judge", takes.Review),
    Route("POST", "/api/verdict", "Judge a stored page", takes.Verdict),
    Route("POST", "/api/verdicts", "Judge several stored pages at once", takes.Verdicts),
    Route("GET", "/api/mark", "Show how any page is marked", takes.Url),
    Route("POST", "/api/mark", "Mark any page", takes.Mark),
    Route("GET", "/api/fields", "Show a stored page's whole text, and its site's taught fields", takes.Url),
    Route("POST", "/api/fields", "Teach fields by their values on a stored page, or remove them", takes.Examples),
    Route("POST", "/api/new", "Create a topic", takes.NewTopic, of_a_topic=False),
    Route("POST", "/api/crawl", "Start, resume or extend the crawl", takes.Crawl),
    Route("POST", "/api/refresh", "Start a refresh", takes.Refresh),
    Route("POST", "/api/pause", "Pause the crawl or the refresh"),
    Route("GET", "/api/settings", "Read the keywords, the seeds, the contact address and the options"),
    Route("POST", "/api/settings", "Change them", takes.SettingsEdit),
    Route("GET", "/api/export", "Download an export", takes.Export, gives="application/octet-stream"),
    Route("POST", "/api/delete", "Delete the topic, its model and its crawl", takes.Deletion),
    Route("GET", "/api/openapi.json", "Describe the API", access="reader", of_a_topic=False),
    Route("GET", "/metrics", "Give figures for Prometheus", of_a_topic=False, gives="text/plain"),
    Route("GET", "/healthz", "Say whether the server works", access="none", of_a_topic=False),
)


def openapi() -> dict[str, Any]:
    """Return the OpenAPI description of the routes."""
    _, models = models_json_schema(
        [(route.parameters, "validation") for route in ROUTES if route.method == "POST"],
        ref_template="#/components/schemas/{model}",
    )
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    error = {"type": "object", "properties": {"error": _TEXT, "field": _TEXT}, "required": ["error"]}
    return {
        "openapi": "3.1.0",
        "info": {"title": "focused", "version": __version__},
        "servers": [{"url": ".."}],
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": models["$defs"] | {"Error": error},
        },
    }


def _operation(route: Route) -> dict[str, Any]:
    query = route.parameters.model_json_schema() if route.method == "GET" else {"properties": {}}
    in_query = ({"topic": _TEXT} if route.of_a_topic else {}) | query["properties"]
    failure = {"description": "An error", "content": {JSON: {"schema": {"$ref": "#/components/schemas/Error"}}}}
    success = {
        "description": "The answer",
        "content": {route.gives: {"schema": {"type": "object"}} if route.gives == JSON else {}},
    }
    operation: dict[str, Any] = {
        "operationId": route.name,
        "summary": route.summary,
        "tags": [route.access],
        "parameters": [
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
            for name, schema in in_query.items()
        ],
        "responses": {"200": success, "default": failure},
    }
    if route.method == "POST":
        body = {"$ref": f"#/components/schemas/{route.parameters.__name__}"}
        operation["requestBody"] = {"required": True, "content": {JSON: {"schema": body}}}
    return operation | ({"security": []} if route.access == "none" else {})
