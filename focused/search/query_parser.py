"""The query parser: reads what a user typed. Anything gives a query or a clear message."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime

from focused import urls
from focused.analysis.dates import EXAMPLES, read_moment
from focused.errors import FocusedError
from focused.search.tokens import PIECE, is_han, phrase
from focused.storage.details import kind_from_typed
from focused.text import language_code, words

MAX_LENGTH = 1_000
_MAX_DEPTH = 10

_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』", '"'))
_LEXEME = re.compile(r'(?:(?<!\S)|(?<=\())-(?=[^\s-])|(?i:category:|kind:|concept:)?"[^"]*"|[()]|[^\s()"]+')
_FILTER = re.compile(r"(?i)(site|lang|language|after|before|category|kind|concept):(.+)")


@dataclass
class Query:
    """A parsed query: what the text must match, and the filters."""

    match: str = ""
    """An FTS5 expression; "" matches every item."""
    excluded: str = ""
    """What to leave out, where there is nothing to match."""
    loose: str = ""
    """What to try if nothing matches."""
    wanted: list[str] = field(default_factory=list)
    """The words and phrases to mark."""
    whole: str = ""
    """All the words as one phrase, which a title earns more for."""
    sites: list[str] = field(default_factory=list)
    not_sites: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)
    not_languages: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    not_categories: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    not_kinds: list[str] = field(default_factory=list)
    concepts: list[str] = field(default_factory=list)
    not_concepts: list[str] = field(default_factory=list)
    after: datetime | None = None
    before: datetime | None = None

    def narrow(self, name: str, value: str, negated: bool = False) -> None:
        if name == "site":
            try:
                host = urls.host_from_typed(value)
            except ValueError:
                raise FocusedError(f"site: takes a domain such as example.org, not {value!r}.") from None
            (self.not_sites if negated else self.sites).append(host)
        elif name in ("lang", "language"):
            try:
                (self.not_languages if negated else self.languages).append(language_code(value))
            except ValueError as cause:
                raise FocusedError(f"{value!r} is not a language code ({cause}).") from None
        elif name == "category":
            (self.not_categories if negated else self.categories).append(value.strip('"'))
        elif name == "concept":
            (self.not_concepts if negated else self.concepts).append(value.strip('"'))
        elif name == "kind":
            (self.not_kinds if negated else self.kinds).append(kind_from_typed(value.strip('"')))
        elif (name == "after") != negated:
            self.after = _moment(name, value)
        else:
            self.before = _moment(name, value)


def parse(text: str) -> Query:
    if len(text) > MAX_LENGTH:
        raise FocusedError(f"The query is longer than the limit of {MAX_LENGTH} characters.")
    text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).translate(_QUOTES)
    query = Query()
    lexemes = list[str]()
    for lexeme in _LEXEME.findall(text):
        if found := _FILTER.fullmatch(lexeme):
            negated = lexemes[-1:] in (["-"], ["NOT"])
            if negated:
                lexemes.pop()
            query.narrow(found[1].lower(), found[2], negated)
        else:
            lexemes.append(lexeme)
    query.match, query.excluded = _Parser(lexemes, query.wanted).all_of()
    if text.strip() and query == Query():
        raise FocusedError("The query has no words to search for.")
    if query.match and not any(lexeme in ("-", "NOT", "OR", "AND") or lexeme[0] == '"' for lexeme in lexemes):
        query.whole = phrase(plain := " ".join(lexemes))
        # Chinese is copied out of a page by the character, which can cut a number or a name at either end.
        if any(map(is_han, (parts := words(plain))[1:-1] or parts)) and " " not in text.strip():
            query.loose = " AND ".join(phrase(word) for word in parts if is_han(word) and len(word) > 1)
    return query


class _Parser:
    """Words side by side must all match. OR joins its neighbours, as on web search engines. Strays are passed over."""

    def __init__(self, lexemes: list[str], wanted: list[str]) -> None:
        self._rest = lexemes[::-1]
        self._wanted = wanted

    def all_of(self, depth: int = 0) -> tuple[str, str]:
        """What must match; or, if nothing must, what must not."""
        clauses: list[list[str]] = []
        excluded: list[str] = []
        joining = negating = False
        while self._rest:
            lexeme = self._rest.pop()
            marked = len(self._wanted)
            if lexeme == ")" and depth:
                break
            if lexeme in ("AND", "OR", "NOT", "-"):
                joining = joining or lexeme == "OR"
                negating = negating or lexeme in ("NOT", "-")
                continue
            if lexeme == "(" and depth == _MAX_DEPTH:
                raise FocusedError(f"The query has brackets more than {_MAX_DEPTH} deep.")
            part, unwanted = self.all_of(depth + 1) if lexeme == "(" else (self._words(lexeme, negating), "")
            if unwanted:
                excluded.append(unwanted)
            if part and negating:
                excluded.append(f"({part})")
                del self._wanted[marked:]
            elif part and joining and clauses:
                clauses[-1].append(f"({part})")
            elif part:
                clauses.append([f"({part})"])
            joining = negating = False
        match = " AND ".join(clause[0] if len(clause) == 1 else f"({' OR '.join(clause)})" for clause in clauses)
        if match and excluded:
            return f"{match} NOT ({' OR '.join(excluded)})", ""
        return match, " OR ".join(excluded)

    def _words(self, lexeme: str, whole: bool) -> str:
        """Chinese is typed without spaces, so it is cut into words that may stand apart. `scikit-learn` is one."""
        has_han = any(map(is_han, PIECE.findall(lexeme)))
        parts = words(lexeme) if has_han and not whole and lexeme[0] != '"' else [lexeme]
        # A lone character among words is a particle, or the stump of a word cut short.
        needed = [part for part in parts if len(part) > 1 or not is_han(part)] or parts
        self._wanted += [*needed, lexeme] if len(parts) > 1 else needed
        return " AND ".join(filter(None, map(phrase, needed)))


def _moment(name: str, value: str) -> datetime:
    if moment := read_moment(value):
        return moment
    raise FocusedError(f"{name}: takes a date such as {EXAMPLES}, not {value!r}.")
