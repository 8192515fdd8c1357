"""Finds the places where a page has a value that the user has typed, and makes candidate rules for each."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from focused.extract.records.nodes import is_elsewhere, short_elements
from focused.extract.records.rules import RulePage, typed
from focused.extract.records.xpaths import XML_NAME, paths_to
from focused.parsing.amounts import amounts_in, names_text, plain, whole_amount
from focused.parsing.days import days_in
from focused.topic.field_rules import SiteRule

_SCRIPT_ENTRY = re.compile(r"""(?<![\w$])([A-Za-z_]\w{0,40})(\\?["']?\s{0,3}[:=]\s{0,3}\[?)(\\?["'])?""")
_MAX_PLACES = 12
_SHOWN_TEXTS = "//body//text()[not(parent::script or parent::style)]"


class Candidate(NamedTuple):
    """A rule that may give a value."""

    rule: SiteRule
    prior: float
    """How likely its kind is to hold on other pages."""
    place: object
    """Where it found the value. Rules for one place are no independent witnesses."""


Candidates = Iterator[Candidate]


def types_of(name: str, text: str, language: str) -> list[str]:
    """Return the types that a typed value may have, the likeliest first."""
    if whole_amount(text) and not names_text(name):
        return ["number"]
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text) or any(
        day.end - day.start >= len(text) - 1 for day in days_in(text, language, future=True)
    )
    return ["date", "text"] if is_day else ["text"]


def folded(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value


class Finder:
    """Proposes rules for the places where one page has a value."""

    def __init__(self, page: RulePage, text: str, kind: str) -> None:
        self._page = page
        self._text = plain(text)
        self._kind = kind
        self._value = folded(typed(text, kind, page.page.language))

    def candidates(self) -> Candidates:
        yield from self._in_elements()
        yield from self._in_long_texts()
        yield from self._in_attributes()
        yield from self._in_scripts()
        if self._kind == "text":
            yield from self._in_address()
            yield from self._in_title()

    def span(self, text: str) -> tuple[int, int] | None:
        """Return where a text has the value, however it is written there."""
        if self._kind == "number":
            amounts = amounts_in(text, self._page.page.language)
            same = sorted((at for at in amounts if at.value == abs(self._value)), key=lambda at: not at.sign)
            return (same[0].start, same[0].end) if same else None
        if self._kind == "date":
            if (start := text.find(self._value)) >= 0:
                return start, start + len(self._value)
            days = days_in(text, self._page.page.language, future=True)
            return next(((day.start, day.end) for day in days if day.iso == self._value), None)
        # A label may run into the digits that follow it, as in No12345.
        before = r"\d" if self._text[:1].isdigit() else "[a-z0-9]"
        match = re.search(rf"(?i)(?<!{before}){re.escape(self._text)}(?![a-z0-9])", text)
        return match.span() if match else None

    def _shape(self, text: str, end: int) -> str:
        """Return an expression for values like the one that ends at this place in a text."""
        if self._kind != "text":
            return "(.+)"
        if re.fullmatch(r"[\w./-]+", self._text) and re.search(r"\d", self._text):
            is_cut_short = re.match(r"[./_-]\w", text[end:]) and self._text.isalnum()
            return r"((?=[^\W_]*\d)[^\W_]+)" if is_cut_short else r"((?=[\w./-]*\d)\w(?:[\w./-]*\w)?)"
        following = re.match(r"\s*(?:[^\w\s]|[^\W\d]+)", text[end:])
        return f"(.+?)(?:{escaped(following[0])}|$)" if following else "(.+)"

    def regexes(self, text: str, start: int, end: int) -> Iterator[str]:
        """Yield the expressions that may cut the value out of a text. The empty one takes it whole."""
        yield ""
        label = re.search(r"[^\d]{1,20}$", text[:start].rstrip())
        words = label[0].split() if label else []
        shape = self._shape(text, end)
        # A label's last word comes first, and a bare colon or dash says too little to stand alone.
        for lead in sorted({" ".join(words[-count:]) for count in (1, 2, 3) if words}, key=_lacks_letters_and_length):
            yield rf"{escaped(lead)}\s*{shape}"
        if self._kind == "number" and start and (found := amounts_in(text[start:end])) and found[0].sign:
            sign = re.escape(found[0].sign)
            yield rf"{sign} ?\d[\d.,]*|\d[\d.,]*(?: \d{{3}}[\d.,]*)? ?{sign}"
        if not start and end < len(text):
            yield f"^{shape}"
        if start and not words and self._kind == "text" and end == len(text):
            yield rf"\s{shape}$"

    def elements(self, within: Any = None) -> Iterator[tuple[Any, str, tuple[int, int]]]:
        """Yield each smallest element that shows the value, with its text and the value's span in that."""
        holding = set()
        for element, _ in short_elements(self._page.root if within is None else within, len(self._text) + 100):
            if element not in holding and (span := self.span(text := self._page.text_of(element))):
                holding.update(element.iterancestors())
                yield element, text, span

    def attributes(self, within: Any = None) -> Iterator[tuple[Any, str]]:
        """Yield each element and the name of its attribute that is the value."""
        is_address = self._text.startswith(("http://", "https://"))
        for element in (self._page.root if within is None else within).iter("*"):
            for name, value in element.items():
                if is_address and name in ("href", "src"):
                    value = self._page.address(value)
                elif name not in ("content", "value", "datetime", "title", "alt") and not name.startswith("data-"):
                    continue
                is_short = len(value) <= len(self._text) + 25 and XML_NAME.fullmatch(name)
                if is_short and folded(typed(value, self._kind, self._page.page.language)) == self._value:
                    yield element, name

    def _in_elements(self) -> Candidates:
        for element, text, span in islice(self.elements(), _MAX_PLACES):
            yield from self._in_element(element, text, span)
            # The element around it may have a label or a currency, and on other pages further names.
            if (outer := element.getparent()) is not None:
                text = self._page.text_of(outer) if len("".join(outer.itertext()).split()) < 30 else ""
                if len(text) < len(self._text) + 30 and (outer_span := self.span(text)):
                    yield from self._in_element(outer, text, outer_span)

    def _in_element(self, element: Any, text: str, span: tuple[int, int]) -> Candidates:
        expressions = list(self.regexes(text, *span))
        aside = 0.25 * is_elsewhere(element)
        # The first number of a longer text may be the value by chance, as a day of the month is.
        is_loose = self._kind == "number" and len(text) > span[1] - span[0] + 12
        for path, prior in paths_to(element):
            for place, expression in enumerate(expressions):
                # A label in the text finds the value, however little the path says.
                is_labelled = bool(re.match(r"\W*[^\W\d]{3}", expression)) and "]/" not in path
                rule = SiteRule(path, expression, self._kind)
                doubt = 0.05 * place + aside + 0.3 * (is_loose and not expression)
                yield Candidate(rule, max(prior, 0.8 * is_labelled) - doubt, element)
        # The site's other layouts may have the same label, in another element and with other punctuation.
        if loose := self._after_label(text, span):
            yield Candidate(SiteRule("//body//*[not(*/*)]", loose, self._kind), 0.72, element)

    def _after_label(self, text: str, span: tuple[int, int]) -> str:
        """Return an expression for what follows the words before a span, or "" if there are none."""
        label = re.search(r"((?:[^\W\d]+ )?[^\W\d]+)\W{0,4}$", text[max(span[0] - 40, 0) : span[0]])
        return rf"(?i)\b{escaped(label[1])}[\s:#.-]*{self._shape(text, span[1])}" if label else ""

    def _in_long_texts(self) -> Candidates:
        """Yield rules for a value that stands in a sentence, or on one line of a long description."""
        least = len(self._text) + 100
        found = 0
        for node in self._page.root.xpath(f"{_SHOWN_TEXTS}[normalize-space()][string-length(..) > {least}]"):
            text = plain(node[:5_000])
            if (span := self.span(text)) and (loose := self._after_label(text, span)):
                yield Candidate(SiteRule(_SHOWN_TEXTS, loose, self._kind), 0.3, "long text")
                found += 1
            if found == _MAX_PLACES:
                return

    def _in_attributes(self) -> Candidates:
        for element, name in islice(self.attributes(), _MAX_PLACES):
            for path, prior in paths_to(element):
                yield Candidate(SiteRule(f"{path}/@{name}", "", self._kind), prior - 0.1, element)
            if name.startswith("data-"):
                yield Candidate(SiteRule(f"//@{name}", "", self._kind), 0.6, element)

    def _in_title(self) -> Candidates:
        text = plain(self._page.root.xpath("string(//title)"))
        for expression in self.regexes(text, *span) if (span := self.span(text)) else ():
            yield Candidate(SiteRule("//title", expression, "text"), 0.3, "title")

    def _in_scripts(self) -> Candidates:
        for script in self._page.root.iter("script"):
            text = script.text or ""
            is_json_ld = script.get("type") == "application/ld+json"
            path = '//script[@type="application/ld+json"]' if is_json_ld else "//script"
            for entry in _SCRIPT_ENTRY.finditer(text):
                shape = r"([^\x22\\]+)" if entry[3] else r"([\d.]+)"
                shape = shape.replace("x22", "x27") if entry[3] == "'" else shape
                value = re.match(shape, text[entry.end() : entry.end() + len(self._text) + 25])
                if value and folded(typed(value[1], self._kind)) == self._value:
                    expression = rf"\b{escaped(entry[0])}{shape}"
                    yield Candidate(SiteRule(path, expression, self._kind), 0.9 if is_json_ld else 0.4, script)

    def _in_address(self) -> Candidates:
        url = self._page.page.url
        if (start := url.rfind(self._text)) <= 0:
            return
        characters = r"\d" if self._text.isdigit() else r"[^\W_]" if self._text.isalnum() else "[^/?&.]"
        # Other codes are about as long, unlike the sizes and years in a product's name.
        shape = f"({characters}{{{max(min(len(self._text) - 2, 5), 1)},}})"
        before = re.search(r"[?&]\w+=$|[/_-][A-Za-z]{1,2}$|.$", url[:start])
        after = re.match(r"\.\w+|/$|.|$", url[start + len(self._text) :])
        if before and after:
            ending = escaped(after[0]) if after[0] not in ("", "?", "&", "/") else "(?:[/?&]|$)"
            opening = ".*" if "?" in url[:start] else "^[^?]*"
            yield Candidate(SiteRule("", opening + escaped(before[0]) + shape + ending, "text"), 0.5, "address")


def _lacks_letters_and_length(lead: str) -> tuple[bool, int]:
    return not any(map(str.isalpha, lead)), len(lead)


def escaped(text: str) -> str:
    return r"\s*".join(map(re.escape, re.split(r"\s+", text)))
