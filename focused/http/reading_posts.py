"""Tells a POST that only reads from one that may change something. In doubt, it does not read."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from focused import urls
from focused.parsing.actions import MODE_FIELDS, OPERATION_FIELDS, is_only_action, mentions_action, words_in

_MAX_BODY = 2**18

_GRAPHQL_TOKEN = re.compile(r'"""(?:\\"""|.)*?"""|"(?:[^"\\\n]|\\.)*"|#[^\r\n]*|\w+|[{}()"]', re.DOTALL)
_GRAPHQL_START = re.compile(r"[\s,\ufeff]*(?:#|(?:query|mutation|subscription|fragment)\b[^{]*\{|\{\s*[\w.#])")
_PERSISTED = ("doc_id", "documentId", "queryId", "query_id", "query_hash", "sha256Hash")
_PART = re.compile(r'(?is).*?\r\ncontent-disposition: form-data; name="([^"\r]*)"\r\n\r\n(.*)')
_READING_VERBS = frozenset("get fetch load loadmore list query queries find browse more next".split())
_READING_NOUNS = frozenset("search msearch feed detail details info results timeline infinite pagination".split())
_QUALIFIERS = frozenset("list all by id slug top recent popular featured paginated connection".split())
_GLUED = re.compile(
    r"(?:get|load|query|fetch)(?:all|more|list|data|page|news|posts?|article|info|detail)\w*"
    r"|(?:news|article|post|product|item|data|page)s?list"
)
_CONTENT = re.compile(
    r"(?:article|post|page|item|product|content|document|job|recipe|paper|video|listing|topic|thread|section)s?"
    r"|(?:stor|categor|entr)(?:y|ies)|news|blog|home|index|catalog(?:ue)?|data|latest"
)
_WRITES = re.compile(
    r"track(?:ing)?|logs?|collect|beacon|analytics|metrics|telemetry|stats|ping|hits?|impressions?|clicks?|pageviews?"
    r"|count(?:er)?|incr(?:ement)?|set|put|patch|insert|write|mark|toggle|rate|react|bookmark|publish|clear|claim"
    r"|redeem|join|reserve|apply|mutation|mutate|orders?|checkout|coupons?|captcha|sms|invite|flag"
    r"|change|modify|move|rename|mute|hide|pin|block|dismiss|enable|disable|import"
)
_PAGING = re.compile(
    r"(?:cur(?:rent)?|next)?page(?:d|no|num|number|index)?|p|pn|offset|skip|start|from|current|pagesize|perpage|limit"
)
_CURSORS = frozenset("cursor after before nextcursor pagetoken nexttoken continuation lastid maxid sinceid".split())
_SELECTORS = re.compile(r"\w*(?:id|ids|slug)|path|url|route|lang|language|locale|type|category|tag|section|sort|size")
_PERSONAL = re.compile(
    r"\w*(?:e?mail|password|passwd|pwd|phone|mobile)|username|message|comment|body|quantity|qty|amount|rating|choice"
    r"|title|text|content|description|captcha|card\w*|vote|event|eventname"
)


def only_reads(url: str, content_type: str, body: bytes) -> bool:
    """Return whether a POST asks for content and does nothing else. Of a batch, each request must."""
    if len(body) > _MAX_BODY:
        return False
    try:
        text = body.decode()
        if content_type.lower().startswith("application/graphql") and "json" not in content_type.lower():
            return _is_query(text)
        requests, is_form = _requests(content_type, text)
        return bool(requests) and all(isinstance(one, dict) and _reads(url, one, is_form) for one in requests)
    except (ValueError, RecursionError):
        return False


def holds_mutation(url: str) -> bool:
    """Return whether a URL's query holds a GraphQL document that is not a query. Lax servers run those for a GET."""
    documents = (value for name, value in parse_qsl(urls.split(url).query) if name == "query")
    return any("mutation" in text and _GRAPHQL_START.match(text) and not _is_query(text) for text in documents)


def ask_for_queries(body: bytes) -> bytes | None:
    """Return the answer that has a GraphQL client send its queries' text in place of their hashes, if it sent such.

    Only the text shows whether an operation is a mutation. A client with automatic persisted queries sends it next.
    """
    try:
        sent = json.loads(body)
        if not sent or any(one.get("query") or not one["extensions"]["persistedQuery"] for one in _listed(sent)):
            return None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    answer = {"errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]}
    return json.dumps([answer] * len(sent) if isinstance(sent, list) else answer).encode()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _requests(content_type: str, text: str) -> tuple[list[Any], bool]:
    """Return the requests in a body, and whether it is encoded as a form's. Raises ValueError if it is unreadable."""
    if "ndjson" in content_type:
        # Elasticsearch's lines make sense only together.
        return [{"lines": [json.loads(line) for line in text.splitlines() if line.strip()]}], False
    # Many clients send JSON under another type, to spare a preflight.
    if text.lstrip().startswith(("{", "[")):
        return _listed(json.loads(text, object_pairs_hook=_without_repeats)), False
    if content_type.lower().startswith("multipart/"):
        pairs = [(part[1], part[2]) for part in map(_PART.match, text.split("\r\n--")) if part]
        if len(pairs) != text.lower().count("content-disposition:"):
            raise ValueError("it holds a file")
    else:
        pairs = parse_qsl(text, keep_blank_values=True, strict_parsing=bool(text))
    fields = [(f"{name}{at}" if name.endswith("[]") else name, value) for at, (name, value) in enumerate(pairs)]
    return [_without_repeats(fields)], bool(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dict. Servers differ on which of two values counts, so a repeated name is an error."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a name is repeated")
    return fields


def _reads(url: str, request: Mapping[str, Any], is_form: bool) -> bool:
    _, _, path, query = urls.split(url)
    in_url = dict(parse_qsl(query))
    # Some servers prefer the URL's query to the body's.
    documents = [one for one in (request.get("query"), in_url.get("query")) if isinstance(one, str)]
    if any(map(_GRAPHQL_START.match, documents)) or (any(documents) and "graphql" in path.lower()):
        return all(map(_is_query, filter(None, documents)))
    if _is_persisted(request):
        name = request.get("operationName") or request.get("name") or in_url.get("operationName")
        return _name_reads(str(name or ""))
    return _call_reads(path, [*in_url.items(), *_fields(request)], is_form)


def _is_query(document: str) -> bool:
    """Return whether a GraphQL document defines a query, and nothing but queries and fragments."""
    kinds = []
    depth = 0
    starts_definition = True
    for token in (found[0] for found in _GRAPHQL_TOKEN.finditer(document)):
        if token == '"':
            return False
        if token[0] in '#"':
            continue
        if starts_definition:
            kinds.append("query" if token == "{" else token)
        depth += (token in "{(") - (token in "})")
        if depth < 0:
            return False
        starts_definition = token == "}" and not depth
    return starts_definition and "query" in kinds and set(kinds) <= {"query", "fragment"}


def _is_persisted(request: Mapping[str, Any]) -> bool:
    """Return whether a request names a GraphQL operation that the server holds, in place of giving its text."""
    extensions = request.get("extensions")
    by_id = "id" in request and ("variables" in request or "operationName" in request)
    return by_id or any(name in request for name in _PERSISTED) or "persistedQuery" in str(extensions)


def _name_reads(name: str) -> bool:
    """Return whether an operation's name is that of a query. By custom, a mutation's has a verb for what it does."""
    words = words_in(name)
    if not words or _says_write(name):
        return False
    if words[0] in (*_READING_VERBS, "search") or words[-1] == "query":
        return True
    # PostList is a query, and PostArticle may not be.
    if words[0] == "post" and _READING_NOUNS.isdisjoint(words) and _QUALIFIERS.isdisjoint(words):
        return False
    return all(_CONTENT.fullmatch(word) or word in _READING_NOUNS or word in _QUALIFIERS for word in words)


def _says_write(name: str) -> bool:
    return mentions_action(name) or any(map(_WRITES.fullmatch, words_in(name)))


def _call_reads(path: str, fields: list[tuple[str, Any]], is_form: bool) -> bool:
    """Return whether a call to any other API reads, by the names in its path and its fields."""
    # A segment of many words is a headline, and the file's type says nothing.
    segments = [re.sub(r"\.(?:json|php|aspx?|ashx|jsp|do|action|html?)$", "", unquote(one)) for one in path.split("/")]
    segments = [segment for segment in segments if words_in(segment) and segment.count("-") < 3]
    named = [("".join(words_in(name)), value) for name, value in fields]
    operations = [value for name, value in named if name in OPERATION_FIELDS and isinstance(value, str)]
    modes = [value for name, value in named if name in MODE_FIELDS and isinstance(value, str)]
    if any(map(_says_write, [*segments[-2:], *operations])) or any(map(mentions_action, segments)):
        return False
    if any(map(is_only_action, modes)):
        return False
    if any(_PERSONAL.fullmatch(name) and value not in ("", None) for name, value in named):
        return False
    # As in {"id": 3, "delete": true}.
    if any(len(words_in(name)) == 1 and mentions_action(name) and value for name, value in fields):
        return False
    words = [word for name in (*segments[-1:], *operations) for word in words_in(name)]
    if any(word in _READING_VERBS or _GLUED.fullmatch(word) for word in words):
        return True
    if any(name in _CURSORS or (_PAGING.fullmatch(name) and str(value).isdigit()) for name, value in named):
        return True
    # A form's fields are what a reader has filled in, unless the signs above say otherwise.
    if is_form or not words:
        return False
    is_lookup = bool(named) and all(_SELECTORS.fullmatch(name) for name, _ in named) and not operations
    return not _READING_NOUNS.isdisjoint(words) or (is_lookup and _CONTENT.fullmatch(words[-1]) is not None)


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each plain value in some JSON, with the name that it stands under."""
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _fields(inner, inner_name)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, name)
    else:
        yield name, value
