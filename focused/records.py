"""What the parts of a crawl hand to each other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

from focused.document_blocks import DocumentBlock
from focused.html_tree import LazyTree
from focused.text import MAX_CHARS, Ids, token_ids

KINDS = ("article", "list", "thread", "gallery", "other")


class Rendering(StrEnum):
    """What a browser made of a page that needs one. These values are stored."""

    WHOLE = "rendered"
    PARTIAL = "rendered in part"
    FAILED = "not rendered"
    NO_BROWSER = "seemed to need JavaScript, and had no browser"


class Link(NamedTuple):
    """A link as it stands on a page."""

    url: str
    anchor: str = ""
    context: str = ""
    """The text on both sides of the anchor, if that stands in the main text."""
    block: str = ""
    """The link's place in the site's template, which is the same on each page that shares the template."""
    group: int = 0
    """The number of the list, menu or paragraph of its page that holds the link."""


class Cue(NamedTuple):
    """Some words of a recording."""

    start: float | None
    """When the words begin, in seconds, or None for a transcript in plain text."""
    text: str


class Recognised(NamedTuple):
    """What OCR made of a scan."""

    text: str
    fault: str = ""
    """Why there is no text, or no more of it."""


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """A parsed response, with its text, links, tree and tokens. Each step is handed it, and none changes it."""

    url: str
    title: str = ""
    text: str = ""
    """The main text, without menus and footers."""
    language: str = ""
    encoding: str = ""
    author: str | None = None
    published: str | None = None
    """YYYY-MM-DD."""
    links: tuple[Link, ...] = ()
    canonical: str | None = None
    refresh: str | None = None
    """Where a meta refresh sends the reader straight away."""
    noindex: bool = False
    nofollow: bool = False
    """The page forbids following: it has no `links`, and its refresh, feeds and forms are not followed either."""
    challenge: bool = False
    """The page is little more than a login form or a captcha."""
    notes: Mapping[str, int] = field(default_factory=dict)
    """Counts of what was malformed or past a limit."""
    markup: str = field(default="", repr=False)
    """The page's HTML, or "" for a PDF or plain text."""
    rendering: Rendering | None = None
    transcript: tuple[Cue, ...] = field(default=(), repr=False)
    """What is said in its audio and video."""
    lazy_tree: LazyTree = field(default=LazyTree(""), compare=False, repr=False)
    """It is a field so that `dataclasses.replace` passes the tree on."""
    blocks: tuple[DocumentBlock, ...] = field(default=(), repr=False)
    """The headings, paragraphs, list items and tables of a PDF, Word or PowerPoint file."""

    def __post_init__(self) -> None:
        if self.lazy_tree.markup != self.markup:
            object.__setattr__(self, "lazy_tree", LazyTree(self.markup))

    @property
    def document(self) -> Any:
        """The root of the markup's tree, as a node of resiliparse. It must not be changed."""
        return self.lazy_tree.get().document

    @property
    def tokens(self) -> Ids:
        """The ids of the words that the page is judged by, in order."""
        return token_ids(self.whole_text[:MAX_CHARS], self.language)

    @property
    def whole_text(self) -> str:
        """The text followed by the transcript, for scoring and comparing."""
        return "\n".join([self.text, *(cue.text for cue in self.transcript)]) if self.transcript else self.text


Page = ParsedPage
"""The name that users know it by."""


class Medium(TypedDict):
    """An image, a sound or a video that belongs to an item."""

    type: str
    """Either image, audio or video."""
    url: str
    caption: str


class Anchor(NamedTuple):
    """What an item's Markdown doesn't say about one of its blocks, and a chunk needs."""

    offset: int
    """Where the block starts in the Markdown."""
    fragment: str = ""
    """The id that a link to this heading or term would use."""
    depth: int = 0
    """The number of definitions that the block is part of."""
    is_term: bool = False
    """Whether the block is the term of a definition."""
    part: str = ""
    """The URL of the later part that the block is from, or "" for the item's own page."""


class FieldRule(NamedTuple):
    """Where a page holds one value. With both a path and a regex, the regex is applied to what the path selects."""

    name: str
    xpath: str = ""
    regex: str = ""
    optional: bool = False
    many: bool = False


class DataPattern(NamedTuple):
    """The data that a page must hold: one of the schema.org types, the regex, and each field that isn't optional."""

    types: tuple[str, ...] = ()
    regex: str = ""
    fields: tuple[FieldRule, ...] = ()
    rows: str = ""
    """The XPath of repeated rows. If there is one, the fields are those of each row."""

    def __repr__(self) -> str:
        # Stored crawls hold hashes of this text, which must stay the same for a pattern without rows.
        rows = f", rows={self.rows!r}" if self.rows else ""
        return f"DataPattern(types={self.types!r}, regex={self.regex!r}, fields={self.fields!r}{rows})"


class Extraction(NamedTuple):
    """What a data pattern found in a page."""

    fields: dict[str, Any]
    mismatch: str = ""
    """Why the page doesn't match its data pattern, or "" if it does."""
    records: tuple[dict[str, Any], ...] = ()


class Outcome(StrEnum):
    """How a URL ended. These values are stored."""

    KEPT = "kept"
    OFF_TOPIC = "off topic"
    COPY = "copy"
    NOINDEX = "noindex"
    OTHER_LANGUAGE = "other language"
    SOFT_404 = "soft 404"
    CHALLENGE = "login or captcha"
    REDIRECT = "redirect"
    CHECKED = "checked"

    OUT_OF_SCOPE = "out of scope"
    FORBIDDEN = "robots.txt"
    PRIVATE = "private address"
    MIRROR = "mirror"
    NOT_RECORDED = "not recorded"
    DROPPED = "dropped"
    EMPTY = "no content"
    PART = "part"
    OTHER_KIND = "other kind"

    GONE = "not found"
    REFUSED = "refused"
    HTTP_ERROR = "http error"
    REDIRECT_LOOP = "redirect loop"
    NOT_A_PAGE = "not a page"
    TOO_LARGE = "too large"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    BROKEN = "broken response"
    DNS = "dns"
    CONNECTION = "connection"
    CERTIFICATE = "certificate"


@dataclass(frozen=True, slots=True)
class Scraped:
    """What the user's own spider took from a page, as JSON values."""

    fields: dict[str, Any] = field(default_factory=dict)
    records: list[dict[str, Any]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.fields or self.records)


@dataclass(frozen=True, slots=True)
class Response:
    """An HTTP response with its body decompressed, whether it came from Scrapy, an archive or the store."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names in lower case; the values of a repeated header are joined by newlines."""
    body: bytes = b""
    latency: float = 0.0
    recorded_at: str | None = None
    """When an archived response was fetched."""
    cached: bool = False
    scraped: Scraped = field(default_factory=Scraped)
    recognised: Recognised | None = None
    """The result of OCR, if the response is a scan that has been read."""
    analysed: ParsedPage | str | None = field(default=None, compare=False, repr=False)
    """Its page, or why it has none, if another process has read it."""


class FetchError(Exception):
    """A fetch that gave no usable response."""

    def __init__(self, outcome: Outcome, reason: str, content_type: str = "") -> None:
        super().__init__(reason)
        self.content_type = content_type
        # A reason may quote a header, whose bytes need not be text.
        self.outcome = outcome
        cleaned = reason.encode(errors="replace").decode()
        self.reason = reason if cleaned == reason else cleaned


@dataclass(frozen=True, slots=True)
class Item:
    """A kept page, as users get it."""

    url: str
    title: str
    text: str
    score: float
    language: str
    depth: int
    parent_url: str | None
    fetched_at: str
    canonical_url: str | None
    author: str | None
    published: str | None
    category: str | None = None
    """Its path in the topic's taxonomy."""
    fields: dict[str, Any] = field(default_factory=dict, hash=False)
    """What the topic's data pattern and the user's own spider found in it, as JSON values."""
    media: list[Medium] = field(default_factory=list, hash=False)
    page_title: str = ""
    """The title as the page gave it, with any site name."""
    site_name: str | None = None
    description: str | None = None
    source: str | None = None
    """The source that a reprint credits."""
    kind: str | None = None
    """One of `KINDS`, or None if the item was made without telling kinds apart, as by the fast extractor."""
    parts: list[str] = field(default_factory=list, hash=False)
    """The URLs of all its pages, if it is split over several."""
    markdown: str = ""
    concepts: list[str] = field(default_factory=list, hash=False)
    """The concepts of the topic's ontology that it mentions, the most mentioned first."""
    records: list[dict[str, Any]] = field(default_factory=list, hash=False)
    """Its flat rows: those of the user's own spider if there were several, and those that the topic asks for."""


def flattened(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value under its path, such as offers.price. A list stays one value, unless it is of one object."""
    for name, value in fields.items():
        is_one_object = isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)
        if is_one_object or isinstance(value, dict):
            yield from flattened(value[0] if is_one_object else value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def searched_values(item: Item) -> str:
    """Return what a search finds in an item besides its title and text: its fields, records and captions."""
    return "\n".join([*field_texts([item.fields, item.records]), *(medium["caption"] for medium in item.media)])


def field_texts(value: Any) -> Iterator[str]:
    """Yield the values in an item's fields that are readable text, leaving out URLs and names of types."""
    if isinstance(value, dict):
        value = [inner for name, inner in value.items() if not name.startswith("@")]
    if isinstance(value, list):
        for inner in value:
            yield from field_texts(inner)
    elif value is not None and not str(value).startswith(("http://", "https://")):
        yield str(value)
