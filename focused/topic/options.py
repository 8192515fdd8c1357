"""A crawl's options, from topic.toml and from `-a`, which wins."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from focused import urls
from focused.errors import FocusedError, unknown
from focused.messages import Message, joined
from focused.text import fold, language_code
from focused.topic.engines import EngineAddress
from focused.topic.files import parse_toml, read_text
from focused.topic.masking import listed_urls
from focused.topic.schedule import trigger_of

MAX_SENTENCE = 2_000


class _Number(NamedTuple):
    """What a numeric setting may be."""

    least: float = 0
    whole: bool = False


SETTINGS: dict[str, _Number | type] = {
    "USER_AGENT": str,
    "DOWNLOAD_DELAY": _Number(),
    "DOWNLOAD_DELAY_JITTER": _Number(),
    "DOWNLOAD_TIMEOUT": _Number(0.001),
    "CONCURRENT_REQUESTS": _Number(whole=True),
    "RETRY_TIMES": _Number(whole=True),
    "CONCURRENT_REQUESTS_PER_DOMAIN": _Number(1, whole=True),
    "AUTOTHROTTLE_ENABLED": bool,
    "FOCUSED_DOMAIN_DELAY": _Number(),
    "FOCUSED_DOMAIN_CONCURRENCY": _Number(1, whole=True),
    "FOCUSED_PATIENCE": _Number(),
    "FOCUSED_MAX_WAIT": _Number(),
    "FOCUSED_OUTAGE_WAIT": _Number(),
    "FOCUSED_MIN_BODY_SCORE": _Number(),
}
"""The settings that a topic may have. People pass topics on, so none names a class, a file or a private host."""

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
# A model belongs to its topic's folder, so one run can't choose other samples.
_CHOOSE_SAMPLES = frozenset(["categories", "bookmark_folders", "history_words", "history_sites"])
_TOPIC_ONLY = frozenset(["schedule", "refresh_pages", "webhook", "searches", "settings"])
# The re module's usual complaints, which can't be translated as they are.
_PATTERN_FAULTS = {
    "missing ), unterminated subpattern": Message("a ( is not closed"),
    "unterminated character set": Message("a [ is not closed"),
    "unbalanced parenthesis": Message("a ) closes nothing"),
    "nothing to repeat": Message("a *, + or ? follows nothing; write .* for any text"),
}


def _listed(value: Any) -> Any:
    return [part for part in re.split(r"[\s,，、;；]+", value) if part] if isinstance(value, str) else value


def _phrases(value: Any) -> Any:
    return (
        [part.strip() for part in re.split(r"[,，、;；]", value) if part.strip()] if isinstance(value, str) else value
    )


def _pattern_list(value: Any) -> Any:
    """Return patterns as a list. Text is never split, as it may hold commas, and "" is dropped, as it matches all."""
    if isinstance(value, str):
        return [value] if value else []
    return [one for one in value if one != ""] if isinstance(value, list) else value


def _url_list(value: Any) -> Any:
    """Split a text into URLs, which may hold a comma but no space."""
    return listed_urls(value) if isinstance(value, str) else value


def _engine(value: str) -> str:
    EngineAddress.from_typed(value)
    return value


def _size(value: Any) -> Any:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt])i?b?", value.strip().lower())):
        value = int(float(match[1]) * 1024 ** ("kmgt".index(match[2]) + 1))
        if value < 2**20:
            raise ValueError(Message("it should be at least 1MB"))
    if value is not None and not (isinstance(value, int) and value >= 2**20):
        raise ValueError(Message('give a size with its unit, such as "500MB" or "20GB"'))
    return value


def _webhook(value: str) -> str:
    if value.strip() and urls.from_typed(value) and not re.match(r"(?i)\s*https?://", value):
        raise ValueError(Message("it must start with http:// or https://"))
    return value.strip()


def _schedule(value: str) -> str:
    if value.strip() and not trigger_of(value, 0).get_next_fire_time(None, datetime.now(UTC)):
        raise ValueError(Message("there is no such day"))
    return value.strip()


def _settings(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    for name in (name for name in value if str(name).upper() not in SETTINGS):
        raise ValueError(
            Message(
                "{name} is not among the settings that a topic may have, which are {names}",
                name=name,
                names=", ".join(SETTINGS),
            )
        )
    return {name.upper(): one for name, one in value.items()}


def _setting_fault(name: str, value: Any) -> str:
    """Return why a setting can't have this value, or "" if it can. Numbers and flags may be text, as with `-s`."""
    kind = SETTINGS[name]
    if isinstance(kind, _Number):
        with suppress(ValueError, OverflowError):
            number = int(value) if kind.whole else float(value)
            if kind.least <= number < math.inf and number == float(value) and not isinstance(value, bool):
                return ""
        if kind.whole:
            return Message("it should be a whole number of at least {least:g}", least=kind.least)
        return Message("it should be a number of at least {least:g}, such as 2 or 0.5", least=kind.least)
    if kind is bool:
        is_flag = value in (0, 1, "0", "1", "true", "True", "false", "False")
        return "" if is_flag else Message("it should be true or false")
    return "" if isinstance(value, str) and value.isprintable() else Message("it should be one line of text")


def _number(value: Any) -> Any:
    """Refuse a boolean where a number is wanted, since pydantic would take true for 1."""
    if isinstance(value, bool):
        raise ValueError(Message("it should be a number"))
    return value


def _whole_number(value: Any) -> Any:
    if isinstance(value, str) and _THOUSANDS.fullmatch(value.strip()):
        raise ValueError(Message("write a whole number with no point in it"))
    return _number(value)


def _float_as_typed(text: str) -> str | float:
    """Parse a TOML float, but keep one such as 1.000 as text, since much of the world means a thousand by it."""
    return text if _THOUSANDS.fullmatch(text) else float(text)


def _choice(value: Any) -> Any:
    return fold(value).strip() if isinstance(value, str) else value


def _kind_of_thing(value: str) -> str:
    name = re.sub(r"^(?:https?://)?schema\.org/", "", fold(value).strip())
    if not re.fullmatch("[a-z0-9]*", name):
        raise ValueError(Message("give product, job, event, recipe, article or one type of schema.org"))
    return name.removesuffix("s") if name in ("products", "jobs", "events", "recipes", "articles") else name


def duration(value: Any) -> Any:
    if not isinstance(value, str):
        return _number(value)
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smhd]?)", value.strip().lower())):
        raise ValueError(Message("give seconds, or a time such as 30m or 8h"))
    return float(match[1]) * _SECONDS[match[2]]


def _pattern(value: str) -> str:
    if "\b" in value:
        raise ValueError(Message("in double quotes \\b is a backspace; put the expression in 'single quotes'"))
    try:
        re.compile(value)
    except re.error as error:
        cause = _PATTERN_FAULTS.get(error.msg, str(error))
        raise ValueError(Message("it is not a regular expression ({cause})", cause=cause)) from None
    return value


Count = Annotated[int, Field(ge=1, le=10**12), BeforeValidator(_whole_number)]
Budget = Annotated[int, Field(ge=0, le=10**6), BeforeValidator(_whole_number)]
Seconds = Annotated[float, Field(gt=0, le=86_400), BeforeValidator(duration)]
Domains = Annotated[tuple[Annotated[str, AfterValidator(urls.host_from_typed)], ...], BeforeValidator(_listed)]
Phrases = Annotated[tuple[str, ...], BeforeValidator(_phrases)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], BeforeValidator(_pattern_list)]


class Options(BaseModel):
    """What a crawl fetches and keeps, and when it stops. docs/reference.md describes each option."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    max_pages: Count = 1000
    max_items: Count | None = None
    max_time: Annotated[Annotated[float, Field(gt=0)] | None, BeforeValidator(duration)] = None
    until: Annotated[Literal["budget", "dry"], BeforeValidator(_choice)] = "budget"
    max_depth: Annotated[int, Field(ge=0), BeforeValidator(_whole_number)] | None = None
    max_pages_per_host: Count | None = None
    allowed_domains: Domains = ()
    denied_domains: Domains = ()
    allowed_urls: Patterns = ()
    denied_urls: Patterns = ()
    same_site: bool = False
    languages: Annotated[tuple[Annotated[str, AfterValidator(language_code)], ...], BeforeValidator(_listed)] = ()
    kinds: Annotated[
        tuple[Literal["article", "list", "thread", "gallery", "other"], ...], BeforeValidator(_listed)
    ] = ()
    threshold: Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)] | None = None
    precision: Annotated[float, Field(gt=0, lt=1), BeforeValidator(_number)] | None = None
    strategy: Annotated[Literal["adaptive", "best-first", "bfs", "dfs"], BeforeValidator(_choice)] = "adaptive"
    copies: Annotated[Literal["merge", "keep"], BeforeValidator(_choice)] = "merge"
    records: Annotated[str, AfterValidator(_kind_of_thing)] = ""
    extractor: str = ""
    """The extractor's name. The default is the thorough one."""
    classifier: str = ""
    link_scorer: str = ""
    semantic: str = ""
    sitemaps: bool = True
    search_forms: bool = False
    render: bool = True
    render_urls: Patterns = ()
    captions: bool = False
    transcribe: str = ""
    transcribe_size: Annotated[float, Field(gt=0, le=500)] = 30.0
    """Megabytes of each recording."""
    transcribe_time: Seconds = 300.0
    ocr: bool = False
    ocr_pages: Count = 20
    ocr_time: Seconds = 120.0
    processes: Annotated[int, Field(ge=0, le=64), BeforeValidator(_whole_number)] | None = None
    about: Annotated[str, Field(max_length=MAX_SENTENCE)] = ""
    llm_calls: Budget = 200
    engines: Annotated[tuple[Annotated[str, AfterValidator(_engine)], ...], BeforeValidator(_url_list)] = ()
    max_queries: Budget = 20
    max_disk: Annotated[Annotated[int, Field(ge=2**20)] | None, BeforeValidator(_size)] = None
    """The limit on the crawl's disk space, in bytes."""
    schedule: Annotated[str, AfterValidator(_schedule)] = ""
    refresh_pages: Count = 1000
    webhook: Annotated[str, AfterValidator(_webhook)] = ""
    searches: dict[str, str | dict[str, str]] = {}
    """The saved searches. Each is a query, or a table of its query `q` and the filters beside that."""
    settings: Annotated[dict[str, str | bool | int | float], BeforeValidator(_settings)] = {}
    categories: Phrases = ()
    bookmark_folders: Phrases = ()
    history_words: Phrases = ()
    history_sites: Domains = ()

    @property
    def transcribe_bytes(self) -> int:
        return max(int(self.transcribe_size * 2**20), 1)


FOR_ONE_RUN = frozenset(Options.model_fields.keys() - _TOPIC_ONLY)


def check_names(arguments: Mapping[str, Any]) -> None:
    for name in arguments.keys() - Options.model_fields.keys():
        raise unknown("argument", name, [*Options.model_fields, "topic", "data", "name"])
    for name in arguments.keys() & _CHOOSE_SAMPLES:
        raise FocusedError(
            "{name} chooses the topic's samples, so set it in topic.toml and not for one run.", name=name
        )
    for name in arguments.keys() & _TOPIC_ONLY:
        raise FocusedError("{name} can only be set in topic.toml.", name=name)


def read_options(file: Path, arguments: Mapping[str, Any]) -> Options:
    return options_in(read_text(file) if file.exists() else "", file, arguments)


def _cause_of(fault: Mapping[str, Any]) -> str:
    """Return what pydantic found wrong with a value, as a message if it is a common fault."""
    match fault:
        case {"type": "value_error", "ctx": {"error": error}}:
            return str(error)
        case {"type": "greater_than_equal", "ctx": {"ge": least}}:
            return Message("it should be greater than or equal to {least:g}", least=least)
        case {"type": "less_than_equal", "ctx": {"le": most}}:
            return Message("it should be less than or equal to {most:,}", most=most)
        case {"type": "int_parsing" | "int_parsing_size" | "int_from_float"}:
            return Message("it should be a whole number")
    return str(fault["msg"]).replace("Input", "it", 1)


def options_in(
    text: str, file: object, arguments: Mapping[str, Any], labels: Mapping[str, str] | None = None
) -> Options:
    """Return the options in a TOML text, overridden by `arguments`.

    `file` is what messages call the text, and `labels` are what a form calls the options.
    """
    written = parse_toml(text, file, _float_as_typed)
    for name in written.keys() - Options.model_fields.keys():
        if name.upper() in SETTINGS:
            raise FocusedError(
                "{file}: {name} is a setting, so put it below a line that says [settings].", file=file, name=name
            )
        raise FocusedError(joined(": ", [str(file), str(unknown("key", name, Options.model_fields))]))
    for name in ("extractor", "classifier", "link_scorer"):
        # A topic is data that people pass on, so it can't have any module imported.
        if "." in str(written.get(name)):
            raise FocusedError(
                "{file}: {name} takes an entry point's name; give a class with -a {name}=PATH.", file=file, name=name
            )
    try:
        options = Options(**{**written, **arguments})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        cause = _cause_of(fault)
        place = Message("The argument {name}", name=name) if name in arguments else joined(": ", [str(file), name])
        place = (labels or {}).get(name, place)
        given = fault["input"]
        if name == "engines":
            given = urls.without_credentials(str(given)).partition("?")[0]
        # These may hold a secret anywhere.
        shown = Message("used") if name in ("settings", "webhook") else urls.without_credentials(repr(given))
        if cause.endswith("?"):
            raise FocusedError(
                "{place} can't be {shown}: {cause}", place=place, shown=shown, cause=cause, field=name
            ) from None
        raise FocusedError(
            "{place} can't be {shown}: {cause}.", place=place, shown=shown, cause=cause, field=name
        ) from None
    for name, value in options.settings.items():
        if cause := _setting_fault(name, value):
            place = (labels or {}).get(name) or joined(": ", [str(file), name])
            shown = urls.without_credentials(repr(value))[:100]
            raise FocusedError("{place} can't be {shown}: {cause}.", place=place, shown=shown, cause=cause, field=name)
    if options.threshold is not None and options.precision is not None:
        place = Message(" ({file} sets one)", file=file) if written.keys() & {"threshold", "precision"} else ""
        raise FocusedError("precision picks the threshold, so give either precision or threshold{place}.", place=place)
    return options
