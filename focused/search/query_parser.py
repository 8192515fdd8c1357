"""Parses what a user typed into a query. Any input gives either a query or a clear message."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

from focused.errors import FocusedError, about_the_request
from focused.extract.records.row_query import COMPARISON, Comparison
from focused.search import questions, unspaced
from focused.search.filters import Filters
from focused.search.tokens import quoted

MAX_LENGTH = 1_000
_MAX_DEPTH = 10

_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』", '"'))
_LEXEME = re.compile(
    r'(?:(?<!\S)|(?<=\())-(?=[^\s-])|"[^"]+":(?:[<>]=?|[=~])(?:"[^"]*"|[^\s()"]+)'
    r'|(?i:category:|kind:|concept:|sort:-?|[^\W\d][\w.-]*:(?:[<>]=?|[=~]))?"[^"]*"|[()]'
    # A dash between spaces, as in many a title, is no operator.
    r'|(?!-(?:\s|$))[^\s()"]+'
)
_FILTER = re.compile(r"(?i)(site|lang|language|after|before|until|category|kind|concept|sort):(.+)")


@dataclass
class Query:
    """A parsed query: what the text must match, and the filters."""

    match: str = ""
    """An expression, as tokens.py makes them; "" matches every item."""
    excluded: str = ""
    """What to leave out, where there is nothing to match."""
    loose: str = ""
    """A looser expression, to try if nothing matches."""
    wanted: list[str] = field(default_factory=list)
    """The words and phrases to mark."""
    whole: str = ""
    """All the words as one phrase, which a title earns more for."""
    plain: str = ""
    """Its words as they were typed, if it has no quotes or operators."""
    dropped: list[str] = field(default_factory=list)
    """What `loose` leaves out."""
    has_words: bool = True
    """False if it has only symbols where words should be. That matches nothing."""
    filters: Filters = field(default_factory=Filters)
    telling: list[str] = field(default_factory=list)
    """The telling words of a question or of another sentence."""
    is_question: bool = False
    """Whether it matches by most of its telling words, and not by all its words."""

    def as_question(self) -> "Query":
        match = " OR ".join(map(quoted, self.telling))
        return replace(self, match=match, excluded="", loose="", wanted=self.telling, has_words=True, is_question=True)


@about_the_request()
def parse(text: str) -> Query:
    if len(text) > MAX_LENGTH:
        raise FocusedError("The query is longer than the limit of {limit} characters.", limit=MAX_LENGTH)
    text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).translate(_QUOTES)
    query = Query()
    lexemes = list[str]()
    for lexeme in _LEXEME.findall(text):
        if found := COMPARISON.fullmatch(lexeme) or _FILTER.fullmatch(lexeme):
            negated = lexemes[-1:] in (["-"], ["NOT"])
            if negated:
                lexemes.pop()
            if found.re is COMPARISON:
                query.filters.comparisons.append(Comparison.of(found[1], found[2], found[3], negated))
            else:
                query.filters.narrow(found[1].lower(), found[2], negated)
        else:
            lexemes.append(lexeme)
    query.match, query.excluded = _Parser(lexemes, query.wanted).all_of()
    if text.strip() and query == Query():
        raise FocusedError("The query has no words to search for.")
    query.has_words = bool(query.match or query.excluded or not query.wanted)
    if query.match and not any(lexeme in ("-", "NOT", "OR", "AND") or lexeme[0] == '"' for lexeme in lexemes):
        query.plain = " ".join(lexemes)
        query.whole = quoted(query.plain)
        _loosen(query, lexemes)
    # In "What does -v do?", the sign is no operator.
    is_asked = bool(lexemes) and lexemes[-1].endswith("?") and {"OR", "NOT"}.isdisjoint(lexemes)
    if (query.plain or is_asked) and questions.is_question(lexemes):
        query.telling = questions.telling_words(lexemes)
        return query.as_question() if query.telling else query
    if query.plain and questions.is_sentence(lexemes):
        query.telling = questions.telling_words(lexemes)
    return query


def _loosen(query: Query, lexemes: list[str]) -> None:
    """Set the fallback query, without any number or Latin name that copying Chinese text may have cut short."""
    runs: list[list[str]] = []
    for parts in (parts for lexeme in filter(unspaced.needs_cutting, lexemes) for parts in unspaced.runs_of(lexeme)):
        left, dropped = unspaced.without_numbers_and_letters(parts)
        runs += left if dropped else [parts]
        query.dropped += dropped
    if query.dropped and runs:
        others = [quoted(lexeme) for lexeme in lexemes if not unspaced.needs_cutting(lexeme)]
        query.loose = " AND ".join(filter(None, [unspaced.expression(runs)[0], *others]))


class _Parser:
    """Builds the FTS5 expression: adjacent words must all match, OR joins its neighbours, and strays are ignored."""

    def __init__(self, lexemes: list[str], wanted: list[str]) -> None:
        self._rest = lexemes[::-1]
        self._wanted = wanted

    def all_of(self, depth: int = 0) -> tuple[str, str]:
        """Parse a group, and return the expression that must match or, if there is none, the one that must not."""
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
                raise FocusedError("The query has brackets more than {limit} deep.", limit=_MAX_DEPTH)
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
        """Return a lexeme's expression. Chinese is cut into words that may stand apart; `scikit-learn` is one."""
        if not unspaced.needs_cutting(lexeme) or whole or lexeme[0] == '"':
            self._wanted.append(lexeme)
            return quoted(lexeme)
        expression, marked = unspaced.expression(unspaced.runs_of(lexeme))
        self._wanted += [*marked, lexeme]
        return expression
