"""The routes' parameters, as pydantic models, and the code that reads a request into one."""

import json
from typing import Annotated, Any, Literal

from aiohttp import web
from pydantic import BaseModel, Field, StrictBool, StrictInt, StringConstraints, ValidationError

from focused.collection.review_queue import Why
from focused.errors import RequestError, about_the_request, unknown
from focused.export.formats import FORMATS
from focused.messages import Message
from focused.search.filters import NAMES as FILTER_NAMES
from focused.service.creation import LARGEST_REQUEST
from focused.service.editing import EDITABLE

Count = Annotated[int, Field(ge=1, le=100)]
_LARGEST_BODY = 2**20


class Parameters(BaseModel):
    pass


class Url(Parameters):
    url: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Query(Parameters):
    q: str = ""


class Listing(Parameters):
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    count: Count = 10
    site: str = ""
    language: str = ""
    after: str = ""
    before: str = ""
    until: str = ""
    category: str = ""
    kind: str = ""
    concept: str = ""
    rising: str = ""
    sort: str = Field("", description="A field, with a minus sign for the greatest first")

    def filters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FILTER_NAMES}


class Search(Listing, Query):
    all: bool = Field(False, description="Search all topics")


class Records(Listing, Query):
    pass


class Similar(Listing, Url):
    pass


class Reading(Query, Url):
    pass


class Name(Parameters):
    name: str


class SavedSearch(Name):
    q: str | None = None
    filters: dict[str, str] = Field({}, json_schema_extra={"propertyNames": {"enum": [*FILTER_NAMES]}})


class Top(Parameters):
    top: Count = 10


class Review(Parameters):
    count: Count = 20
    only: str = Field(Why.DOUBTFUL.value, json_schema_extra={"enum": [*map(str, Why)]})


class Verdict(Url):
    verdict: Literal["on", "off"] | None


class Verdicts(Parameters):
    verdicts: list[Verdict]


class Mark(Verdict):
    title: str = ""
    text: str = ""
    seed: StrictBool = False


class Examples(Url, extra="forbid"):
    values: dict[str, str | list[str] | None] = Field(
        description="Each field's value on the page, a list of its values in example rows, or null to remove its rules"
    )


class Upload(BaseModel):
    name: str
    base64: str


class NewTopic(Name, extra="forbid"):
    about: str = ""
    language: str = ""
    terms: str = ""
    queries: str = ""
    keywords: str = ""
    schema_type: str = Field("", alias="schema")
    folder: str = ""
    engine: str = ""
    records: str = ""
    contact: str = ""
    like: list[str] = Field([])
    unlike: list[str] = Field([])
    seeds: list[str] = Field([])
    table: Upload | None = None
    bookmarks: Upload | None = None
    dry_run: bool | None = False
    needs_start: bool | None = False


class Crawl(Parameters):
    more_pages: Annotated[StrictInt, Field(ge=1, le=10**12)] | None = None


class Refresh(Parameters):
    all: bool | None = False


class Settings(Parameters):
    keywords: str | None = None
    seeds: str | None = None
    contact: str | None = None
    options: dict[str, Any] = Field(default={}, json_schema_extra={"propertyNames": {"enum": [*EDITABLE]}})


class SettingsEdit(Settings, extra="forbid"):
    before: Settings = Settings()
    notices: Any = Field(None, description="Ignored, so that an answer can be sent back as it is")


class Export(Parameters):
    format: str = Field("xlsx", json_schema_extra={"enum": [*FORMATS]})
    min_score: float | None = None
    after: str | None = None
    before: str | None = None
    site: str = ""
    language: str = ""
    category: str = ""
    kind: str = ""
    q: str = ""
    until: str = ""
    concept: str = ""
    rising: str = ""
    sort: str = ""
    records: bool = False
    chunk_size: int | None = None
    chunk_overlap: int | None = None
    plain_text: bool = False


class Deletion(Parameters):
    confirm: str


async def values_of(request: web.Request, model: type[Parameters]) -> dict[str, Any]:
    """Return a POST's JSON object, or else the parameters in the address that are not empty."""
    if request.method != "POST":
        return {name: request.query[name] for name in request.query if request.query[name]}
    # A form on another site can send any other type without asking first.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(reason=Message("Send the body as application/json."))
    largest = LARGEST_REQUEST if model is NewTopic else _LARGEST_BODY
    if (size := request.content_length or 0) > largest:
        reason = Message("The limit is {megabytes} MB.", megabytes=largest // 2**20)
        raise web.HTTPRequestEntityTooLarge(largest, size, reason=reason)
    try:
        body = json.loads(await request.clone(client_max_size=largest).read())
        # JSON can spell half a surrogate pair, which no file or argument can hold.
        body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RequestError(Message("The body must be a JSON object."))
    return body


def checked(model: type[Parameters], values: dict[str, Any]) -> Parameters:
    """Return the values as a model, or raise a RequestError about the first that is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    name = ".".join(map(str, fault["loc"]))[:40]
    if fault["type"] == "extra_forbidden":
        with about_the_request():
            raise unknown(Message("field"), name, model.model_json_schema()["properties"])
    message = _message(fault["type"], name, str(fault["input"])[:40], fault.get("ctx", {}))
    raise RequestError(message, field=name.partition(".")[0])


def _message(fault: str, name: str, value: str, limits: dict[str, Any]) -> Message:
    """Return the message for one of pydantic's error types, whose own sentences can't be translated."""
    match fault:
        case "missing" | "string_too_short":
            return Message("{name} is missing.", name=name)
        case "greater_than_equal":
            return Message("{name} must be at least {least}, not {value}.", name=name, least=limits["ge"], value=value)
        case "less_than_equal":
            return Message("{name} must be at most {most}, not {value}.", name=name, most=limits["le"], value=value)
        case "int_type" | "int_parsing":
            return Message("{name} must be a whole number, not {value!r}.", name=name, value=value)
        case "float_parsing":
            return Message("{name} must be a number, not {value!r}.", name=name, value=value)
        case "bool_type" | "bool_parsing":
            return Message("{name} must be true or false, not {value!r}.", name=name, value=value)
        case "literal_error" if name.endswith("verdict"):
            return Message('verdict must be "on", "off" or null, not {value!r}.', value=value)
        case "string_type":
            return Message("{name} must be a string.", name=name)
        case "list_type":
            return Message("{name} must be a list.", name=name)
        case "dict_type" | "model_type":
            return Message("{name} must be a JSON object.", name=name)
    return Message("{name} can't be {value!r}.", name=name, value=value)
