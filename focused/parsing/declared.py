"""Reads what a page declares about itself to programs, in meta tags and JSON-LD."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from html import unescape
from typing import Any, Self

from resiliparse.extract.html2text import extract_plain_text

from focused.parsing.days import day_in
from focused.parsing.limits import within_limits
from focused.parsing.names import names_in

DECLARING = 'meta[content], script[type*="ld+json" i]'

_AUTHORS = (
    "citation_author author article:author og:article:author dc.creator dcterms.creator parsely-author "
    "sailthru.author byl"
).split()
_DATES = (
    "article:published_time og:article:published_time og:published_time datepublished pubdate publishdate "
    "publish_date publish-date publication_date article:published article.published og:pubdate og:release_date "
    "parsely-pub-date sailthru.date citation_publication_date citation_date citation_online_date dc.date.issued "
    "dcterms.issued"
).split()
_OTHER_DATES = re.compile(r"publish|pub.?(?:date|time)|publication|creat|issued|date.original")
_VAGUE_DATES = "dc.date dcterms.date date og:time og:date".split()
_UTC = re.compile(r"\d(?:Z|\s?(?:GMT|UTC)?\+00:?00| GMT| UTC)$")
_MIDDAY = re.compile(r"[T ](?:0[89]|1[0-3]):")
_WORK = re.compile(r"Article|Posting|Report|Recipe|HowTo|Question|Episode|Blog$|^Review")
_PAGE = re.compile(r"Page$|VideoObject")
_MAX_TAGS = 300
_MAX_SCRIPTS = 10
_MAX_JSON = 300_000
_MAX_THINGS = 100
_MAX_VALUE = 1_000
_MAX_MOMENT = 50


class Declared:
    """A page's meta tags, and the schema.org things that are the page itself."""

    def __init__(self, metas: Sequence[Any], scripts: Sequence[Any]) -> None:
        """Read the elements that `DECLARING` selects."""
        self._meta: dict[str, list[str]] = {}
        for tag in metas[:_MAX_TAGS]:
            # Microdata in the body may be about a comment or another article.
            name = (
                tag.getattr("property") or tag.getattr("name") or (tag.parent.tag == "head" and tag.getattr("itemprop"))
            )
            if name:
                self._meta.setdefault(name.strip().lower(), []).append(tag.getattr("content") or "")
        things = list(_json_ld(scripts))[:_MAX_THINGS]
        self._by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str) and "name" in thing}
        works = _of_type(things, _WORK)
        if len({str(work["headline"]) for work in works if "headline" in work}) > 2:
            # A list of other pages.
            works = []
        self._own = works + _of_type(things, _PAGE)
        self._sites = _of_type(things, re.compile("^WebSite$"))
        self.is_article = bool(works) or "article" in self.meta("og:type")

    @classmethod
    def of(cls, document: Any) -> Self:
        found = document.query_selector_all(DECLARING)[:]
        return cls(*([element for element in found if element.tag == tag] for tag in ("meta", "script")))

    def meta(self, *names: str) -> list[str]:
        """Return the contents of these meta tags, in the order of the names."""
        return [text for name in names for value in self._meta.get(name, ()) if (text := _tidy(value))]

    def linked(self, name: str) -> list[str]:
        """Return the values of a JSON-LD property. A person or an organization is given by name."""
        return [text for thing in self._own for text in self._texts(thing.get(name))]

    def article_body(self) -> str:
        """Return JSON-LD's `articleBody` as plain text, or "". Some pages give it as HTML."""
        bodies = (body for thing in self._own if isinstance(body := thing.get("articleBody"), str))
        body = next(bodies, "").encode(errors="ignore").decode()
        if "</" in body or "<br" in body:
            return str(extract_plain_text(within_limits(body)[0], list_bullets=False, alt_texts=False)).strip()
        return unescape(body).strip()

    def site_names(self) -> list[str]:
        linked = [text for site in self._sites for text in self._texts(site)]
        return [
            *self.meta("og:site_name", "sitename"),
            *linked,
            *self.linked("publisher"),
            *self.meta("application-name"),
        ]

    def published(self) -> str | None:
        return day_in(self._moment)

    def may_differ_locally(self) -> bool:
        """Return whether the time of publication is in UTC, and may fall on another day in another zone."""
        return bool(_UTC.search(self._moment)) and not _MIDDAY.search(self._moment)

    def dated(self) -> str | None:
        """Return a declared day that may be that of the publication or of the last change."""
        changed = [*self.meta("article:modified_time"), *self.linked("dateModified")] if self.is_article else []
        return next(filter(None, map(day_in, [*self.meta(*_VAGUE_DATES), *changed])), None)

    @cached_property
    def _moment(self) -> str:
        others = self.meta(*filter(_OTHER_DATES.search, self._meta))
        values = [*self.meta(*_DATES), *self.linked("datePublished"), *self.linked("dateCreated"), *others]
        return next((value for value in values if day_in(value[:_MAX_MOMENT])), "")

    def authors(self) -> Iterator[str]:
        """Yield each statement of who wrote the page, the most trusted first."""
        linked = (self._texts(thing.get("author")) for thing in self._own)
        return filter(None, (names_in(*values) for values in (*linked, *map(self.meta, _AUTHORS))))

    def _texts(self, value: Any) -> list[str]:
        values = [
            self._by_id.get(str(one.get("@id")), {}).get("name") if "name" not in one else one["name"]
            for one in _listed(value)
            if isinstance(one, dict)
        ]
        plain = (one for some in (value, *values) for one in _listed(some) if isinstance(one, str))
        return list(filter(None, map(_tidy, plain)))


def _tidy(value: str) -> str:
    # JSON can spell half of a surrogate pair, which can't be stored.
    return " ".join(unescape(value[:_MAX_VALUE]).encode(errors="ignore").decode().split())


def _listed(value: Any) -> list[Any]:
    return value[:_MAX_THINGS] if isinstance(value, list) else [value]


def _of_type(things: list[dict[str, Any]], types: re.Pattern[str]) -> list[dict[str, Any]]:
    return [thing for thing in things if any(types.search(str(kind)) for kind in _listed(thing.get("@type")))]


def _json_ld(scripts: Sequence[Any]) -> Iterator[dict[str, Any]]:
    for script in scripts[:_MAX_SCRIPTS]:
        text = script.text[:_MAX_JSON]
        with suppress(ValueError, RecursionError):
            # Comment marks often stand around the JSON, and raw line breaks in it.
            start = re.search(r"\[\s*\{|\{|$", text)
            value, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)
            for top in _listed(value):
                if isinstance(top, dict):
                    things = (top, *_listed(top.get("@graph")), top.get("mainEntity"))
                    yield from (thing for thing in things if isinstance(thing, dict))
