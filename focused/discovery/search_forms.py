"""Asks a site's search form for the topic's terms, a few at a time, and for more while those find on-topic pages."""

import re
from itertools import islice
from urllib.parse import unquote_plus

from focused import urls
from focused.frontier.contract import Frontier
from focused.frontier.entries import OPEN, Entry
from focused.http.scope import Scope
from focused.links.prioritizer import LinkPrioritizer
from focused.parsing.forms import SearchForm, search_form
from focused.records import ParsedPage
from focused.relevance.queries import best_terms
from focused.text import stem, words

_AT_A_TIME = 3
_MOST_TERMS = 30
_PAGES_OF_RESULTS = 3
_SEARCH_PATH = re.compile(r"(?i)/(?:(?:site)?search(?:[-_]?results?)?|results?|find|query|so?)(?:\.\w+)?(?:/|$)")
_PARTS = re.compile(r"[/?&=]")


class SearchForms:
    """Keeps each site's search form, and the searches made with it so far."""

    def __init__(self, frontier: Frontier, scope: Scope, prioritizer: LinkPrioritizer) -> None:
        self._frontier = frontier
        self._state = frontier.state
        self._scope = scope
        self._prioritizer = prioritizer

    def note(self, page: ParsedPage) -> bool:
        """Remember a page's search form, and return whether it has one that may be used."""
        form = search_form(page)
        if form is None or self._scope.rejection(form.url("a") or form.action, 1):
            return False
        self._state.form_origin[urls.origin(page.url)] = urls.origin(form.action)
        known = self._form_at(form.action)
        # A POST form's token lasts only as long as the run's cookies.
        if known is None or (known.posts and form.posts and (known.action, known.field) == (form.action, form.field)):
            self._state.forms[urls.origin(form.action)] = list(form)
        return True

    def open(self, origin: str, depth: int, text: str) -> None:
        if (at := self._state.form_origin[origin]) and not self._asked(at) and (form := self._form_at(at)):
            self._ask(form, depth + 1, text)

    def is_results_page(self, entry: Entry) -> bool:
        """Return whether a page lists search results. A search may redirect to those, or straight to its only hit."""
        if self.is_search(entry.url):
            return True
        if not _SEARCH_PATH.search(urls.split(entry.url).path):
            return False
        if entry.via and self.is_search(entry.via[0]):
            return True
        # The further pages of a search that redirected.
        if (form := self._form_at(entry.url)) is None:
            return False
        parts = {unquote_plus(part, form.encoding) for part in _PARTS.split(entry.url)}
        return not parts.isdisjoint(map(form.term_in, self._asked(entry.url)))

    def is_search(self, url: str) -> bool:
        return _has_fields(url) and (form := self._form_at(url)) is not None and form.term_in(url) is not None

    def credit(self, entry: Entry, page: ParsedPage) -> None:
        """Make a site's next searches if its latest ones led to this on-topic page."""
        step: Entry | None = entry
        for _ in range(_PAGES_OF_RESULTS + 1):
            if step is None:
                return
            first = step.first_url
            if _has_fields(first) and first in self._asked(first)[-_AT_A_TIME:] and (form := self._form_at(first)):
                self._ask(form, step.depth, page.text)
                return
            if step.parent is None or (step is not entry and not self.is_results_page(step)):
                return
            step = self._frontier.entry(step.parent)

    def _ask(self, form: SearchForm, depth: int, text: str) -> None:
        asked = self._asked(form.action)
        if (room := min(_AT_A_TIME, _MOST_TERMS - len(asked))) <= 0:
            return
        # A word may be spelt otherwise this time.
        said = {_stems(form.term_in(url) or "") for url in asked}
        terms = best_terms(self._prioritizer.link_features.model, form.language, _MOST_TERMS, text)
        new = list(islice(filter(None, (form.url(term) for term in terms if _stems(term) not in said)), room))
        for url in new:
            self._frontier.requeue(self._prioritizer.seed(url)._replace(depth=depth), only=OPEN)
        if new:
            self._state.searches[urls.origin(form.action)] = asked + new
            self._state.searched = True

    def _asked(self, url: str) -> list[str]:
        return self._state.searches[urls.origin(url)]

    def _form_at(self, url: str) -> SearchForm | None:
        stored = self._state.forms[urls.origin(url)]
        return SearchForm(*stored) if stored else None


def _has_fields(url: str) -> bool:
    return "?" in url or bool(urls.posted_fields(url))


def _stems(term: str) -> str:
    return " ".join(map(stem, words(term)))
