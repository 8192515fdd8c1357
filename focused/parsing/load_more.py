"""Tells whether a page is a list that grows when "Load more" is pressed, or when it is scrolled."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice, takewhile
from typing import Any, NamedTuple

from focused.parsing.actions import mentions_action, words_in
from focused.parsing.scripts import FETCHES, may_build_the_page
from focused.records import ParsedPage

_FEWEST_ROWS = 3
_ARTICLE = 2_000
_DATED_ARTICLE = 600
"""The bytes of unbroken text from which a page is something to read, and no list."""
_LONGEST_LABEL = 40
_LONGEST_VALUE = 300
_SMALL_PAGE = 20_000
_MOST_CONTROLS = 5
_MOST_CANDIDATES = 2_000
_MOST_LOOKS = 50

_ROWS = (
    r"(?:articles|stories|posts|news|results|items|products|entries|jobs|events|videos|episodes|recipes|listings"
    r"|headlines|papers|topics|threads|artikel|beiträge|ergebnisse)"
)
_SURE_LABEL = re.compile(
    rf"load (?:more|older|next)(?: \w+){{0,2}}|(?:(?:show|view|see|browse) )?(?:more|older) (?:\w+ )?{_ROWS}"
    rf"|(?:mehr|weitere)(?: {_ROWS})? laden|(?:charger plus|cargar más|carregar mais)(?: \w+){{0,2}}|загрузить ещ[её]"
    r"|(?:点击|點擊|继续|繼續)? ?(?:加载|加載|载入|載入)更多\w{0,3}|さらに読み込む"
    r"|carica altr[eio](?: \w+)?|meer (?:\w+ )?laden|laad meer(?: \w+)?|(?:załaduj|wczytaj) więcej(?: \w+)?"
    r"|ladda (?:fler|mer)(?: \w+)?|daha fazla (?:\w+ )?yükle|завантажити ще"
)
# These also unfold a text, a menu or a set of filters.
_LIKELY_LABEL = re.compile(
    r"(?:show|view|see) more|mehr anzeigen|(?:voir|afficher) plus|(?:ver|mostrar) (?:más|mais)|показать ещ[её]"
    r"|(?:点击|點擊)?(?:查看|显示|顯示|浏览)更多\w{0,2}|もっと見る|더 ?보기"
    r"|mostra (?:altr[eio]|di più)|toon meer|meer tonen|pokaż więcej|visa (?:fler|mer)|daha fazla göster|показати ще"
)
_BARE_LABELS = frozenset(["more", "更多"])
_NAMED_LOAD_MORE = re.compile(r"\bload ?more\b")
_NOT_THE_LIST = re.compile(
    r"\b(?:comments?|reviews?|replies|related|sidebar|filters?|facets?|refinements?|menu|dropdown|tags)\b|评论|評論"
    r"|\b(?:kommentar\w+|commentaires|coment[aá]rios|commenti|reacties|yorum)\b"
)
_AROUND_THE_CONTENT = frozenset(["nav", "aside", "header", "footer"])
_CONTROLS = (
    "button, a:not([href]), a[href=''], a[href^='#'], a[href^=javascript], input[type=button], [role=button], "
    "[onclick], [class*=more i], [id*=more i], [class*=load i]"
)
_OF_ROWS = re.compile(r"\b(?:add|create|update|reset)\b")
"""What a script does to the rows of a list, or a class to a button's style. It is no action on the site."""
_HAS_ADDRESS = re.compile(r"""(?:[^>]{0,300}\s)?href=["']?(?!javascript)[\w/?.]""")
_HIDDEN = re.compile(r"display\s*:\s*none")

# Any page may be searched for these. Each starts with a literal, which makes that nearly as fast as `in`.
_LABEL_SIGNS = {
    "": [r"ore(?<=[Mm]ore)(?:(?<=(?:oad|how|iew|[Ss]ee|.\s\d|\s\d\d).[Mm]ore)|(?<=oad[Mm]ore)|(?<=[>\s]More))"],
    "en": [" MORE", "lder (?<=[Oo]lder )"],
    "zh": [r"更多(?<=[载載入看示览>]更多)"],
    "ja": ["もっと見る", "読み込む"],
    "ko": ["보기"],
    "de": ["ehr (?:laden|anzeigen)", " laden"],
    "fr": ["r plus"],
    "es": ["r más"],
    "pt": ["r mais"],
    "ru": ["ть ещ"],
    "it": ["a altr(?<=(?:ric|str)a altr)", "ostra di più"],
    "nl": ["eer tonen", " laden", " meer(?<=(?:aad|oon) meer)"],
    "pl": [" więcej"],
    "sv": ["a (?:fler|mer)"],
    "tr": ["aha [Ff]azla"],
    "uk": ["ти ще"],
}
_SCROLL_SIGNS = [
    r"nfinite[-_.]?(?:[Ss]croll|[Ll]oad|[Ll]ist)(?=[^<>]{0,300}>)",
    r"has_?(?:[Mm]ore|[Nn]ext_?(?:[Pp]age)?)\\?\"?: ?(?:true|!0)",
]
_NAMES_THE_NEXT = (
    "[hx-trigger*=revealed], [hx-trigger*=intersect], [data-next-page], [data-next-url], [data-next-cursor], "
    "[data-next^='/'], [data-next^='?'], [data-next^=http]"
)
_LISTENS = re.compile(r"IntersectionObserver\s*\(|['\"]scroll['\"]\s*,|onscroll\s*=|\.scroll\s*\(\s*[f(]")
_ADDS_ROWS = re.compile(r"insertAdjacentHTML|innerHTML\s*\+=|\.append(?:To)?\(|createElement\(.(?:li|a|article|tr).\)")
_SHORT_SCRIPT = 5_000
_END_MARKS = (
    "[id*=sentinel i], [class*=sentinel i], #loading, #loader, .loading, .loader, .spinner, [class*=load-more i]"
)
_END_MARK_SIGNS = ["sentinel", r"load(?:er|ing|-more)[\"'>]", r"spinner[\"'>]", "data-next", "hx-trigger"]


class Control(NamedTuple):
    """A "Load more" button, with what a browser needs to find that very element."""

    tag: str
    attributes: dict[str, str]
    label: str
    twins_before: int
    """The number of earlier elements with the same tag, attributes and label."""

    @property
    def name(self) -> str:
        """What stays the same from one screenful to the next."""
        return " ".join([self.tag, *words_in(f"{self.attributes.get('id', '')} {self.label}")])


def may_have_more(page: ParsedPage) -> bool:
    return len(page.links) >= _FEWEST_ROWS and "<script" in page.markup


def has_more(page: ParsedPage, is_seed: bool = False) -> bool:
    """Return whether a page, as it was served, is a list that a script would add to."""
    if not may_have_more(page):
        return False
    is_long = is_article(page)
    # A shop's or a section's list may have a long introduction, but no date.
    if is_long and page.published:
        return False
    if _has_label(page) and controls(page):
        return _runs_scripts(page)
    # The script that scrolls a site's lists is often on all its pages.
    return (is_seed or not is_long) and _asks_to_be_scrolled(page) and _runs_scripts(page)


def may_grow_on_scrolling(page: ParsedPage, is_seed: bool) -> bool:
    return len(page.links) >= _FEWEST_ROWS and ((is_seed and not page.published) or not is_article(page))


def is_article(page: ParsedPage) -> bool:
    """Return whether most of a page's text is one long stretch, with no line in it that is a link."""
    enough = _DATED_ARTICLE if page.published else _ARTICLE
    if len(page.text) < enough // 3:
        return False
    anchors = {link.anchor for link in page.links}
    # A card is one link around several lines.
    cards = "\n".join(anchor for anchor in anchors if len(anchor) > 2 * _LONGEST_LABEL)
    stretches = [0]
    for line in page.text.split("\n"):
        if line and (line.strip() in anchors or (len(line) > _LONGEST_LABEL // 2 and line in cards)):
            stretches.append(0)
        else:
            stretches[-1] += len(line) if line.isascii() else len(line.encode(errors="replace"))
    return max(stretches) > max(enough, sum(stretches) / 3)


def controls(page: ParsedPage) -> list[Control]:
    """Return the buttons that add to a page's list of links, and that do nothing else as far as can be told."""
    if page.published and is_article(page):
        return []
    candidates = page.document.query_selector_all(_CONTROLS)[:][-_MOST_CANDIDATES:]
    found = list(filter(_says_more, dict.fromkeys(candidates)))
    # A click on the innermost element reaches those around it too.
    around = {outer for element in found[:_MOST_LOOKS] for outer in islice(_ancestors(element), 1, 4)}
    usable = (element for element in found[:_MOST_LOOKS] if element not in around and _may_be_pressed(element))
    return [_control(element, page) for element in islice(usable, _MOST_CONTROLS)]


def _control(element: Any, page: ParsedPage) -> Control:
    attributes = _attributes(element)
    label = _label(element)
    earlier = takewhile(lambda other: other != element, page.document.get_elements_by_tag_name(element.tag)[:])
    twins = sum(_attributes(other) == attributes and _label(other) == label for other in earlier)
    return Control(element.tag, attributes, label, twins)


def _attributes(element: Any) -> dict[str, str]:
    return {name: element.getattr(name) or "" for name in element.attrs}


def _has_label(page: ParsedPage) -> bool:
    # A list may have too little text to tell its language by.
    languages = ["", page.language, "zh", "en"] if len(page.markup) < _SMALL_PAGE else ["", page.language]
    signs = (sign for language in dict.fromkeys(languages) for sign in _LABEL_SIGNS.get(language, ()))
    found = (match for sign in signs for match in islice(re.finditer(sign, page.markup), _MOST_CANDIDATES))
    return any(_may_be_label(page.markup, match.start()) for match in found)


def _may_be_label(markup: str, at: int) -> bool:
    """Return whether the markup around a "more" may be a control's. Most are in prose or in ordinary links."""
    before = markup[max(at - _LONGEST_VALUE, 0) : at]
    _, opened, link = before.rpartition("<a ")
    if opened and "</a" not in link and _HAS_ADDRESS.match(link):
        return False
    tag, _, start = before.rpartition("<")[2].partition(">")
    if not start and not before.endswith(">"):
        # It is in an attribute, such as a class or a button's value.
        return "load" in tag[-_LONGEST_LABEL:].lower() or tag.startswith(("input", "button"))
    said = _said(unescape(start + markup[at : at + _LONGEST_VALUE].partition("<")[0]))
    return bool(_SURE_LABEL.fullmatch(said) or _LIKELY_LABEL.fullmatch(said)) or (
        said in _BARE_LABELS and "<button" in before
    )


def _said(label: str) -> str:
    """Return a label's words in lower case, without its numbers and arrows."""
    return " ".join(re.findall(r"[^\W\d_]+", label.lower()))


def _runs_scripts(page: ParsedPage) -> bool:
    return any(map(may_build_the_page, page.document.query_selector_all("script")[:]))


def _label(element: Any) -> str:
    """Return an element's text, or enough of it to show that it is no label."""
    text = (element.getattr("value") if element.tag == "input" else element.text) or ""
    return " ".join(text.split(maxsplit=_LONGEST_LABEL)[:_LONGEST_LABEL])


def _says_more(element: Any) -> bool:
    if element.tag == "a" and _leads_somewhere(element):
        return False
    label = _label(element) or element.getattr("aria-label") or ""
    if not 0 < len(label) <= _LONGEST_LABEL:
        return False
    said = _said(label)
    if _SURE_LABEL.fullmatch(said) or (_NAMED_LOAD_MORE.search(_names(element)) and _is_button(element)):
        return _follows_rows(element, levels=4)
    is_likely = _LIKELY_LABEL.fullmatch(said) or (said in _BARE_LABELS and element.tag == "button")
    if not is_likely or element.hasattr("aria-expanded") or _is_within(element, "nav", "footer"):
        return False
    return _follows_rows(element, levels=0)


def _is_button(element: Any) -> bool:
    return element.tag in ("button", "a", "input") or element.hasattr("onclick") or element.getattr("role") == "button"


def _leads_somewhere(link: Any) -> bool:
    """Return whether a link has an address, which the crawl follows like any other."""
    href = (link.getattr("href") or "").strip().lower()
    return bool(href) and not re.match(r"#(?!!?/.)|javascript:", href)


def _follows_rows(element: Any, levels: int) -> bool:
    """Return whether links stand before an element: right before it and its wrappers, or up to some levels further."""
    label = _label(element)
    may_skip = _MOST_LOOKS if levels else 0
    for outer in islice(_ancestors(element), 8):
        if outer.tag == "body":
            break
        if outer != element and _label(outer) != label:
            levels -= 1
        if levels < 0:
            break
        if _links_before(outer, may_skip=may_skip) >= _FEWEST_ROWS:
            return True
    return False


def _links_before(element: Any, may_skip: int) -> int:
    """Count the addresses in the elements before this one, as far back as they all have links."""
    addresses: set[str] = set()
    while len(addresses) < _FEWEST_ROWS and (element := element.prev_element) is not None:
        links = [element] if element.tag == "a" else element.query_selector_all("a[href]")[:_MOST_LOOKS]
        if element.tag in _AROUND_THE_CONTENT:
            links = []
        addresses.update(link.getattr("href") for link in links if _leads_somewhere(link))
        may_skip -= not links and bool(element.text.strip()) and element.tag not in ("script", "style")
        if may_skip < 0:
            break
    return len(addresses)


def _may_be_pressed(element: Any) -> bool:
    """Return whether an element is shown, belongs to the page's own list, submits no form and names no action."""
    ancestors = list(_ancestors(element))
    in_form = _is_within(element, "form")
    for outer in ancestors:
        submits = outer.tag in ("button", "input") and (outer.getattr("type") or "").lower() != "button"
        if submits and (in_form or outer.hasattr("form")):
            return False
        if outer.tag in ("label", "aside", "header") or (outer.tag == "a" and _leads_somewhere(outer)):
            return False
        if outer.hasattr("disabled") or outer.hasattr("hidden") or _HIDDEN.search(outer.getattr("style") or ""):
            return False
    # Wrappers far up, or around the page's heading, are named for the whole layout.
    near = [outer for outer in ancestors[:4] if outer.tag not in ("body", "html", "main")]
    near = [outer for outer in near if outer.query_selector("h1, main") is None]
    if _NOT_THE_LIST.search(" ".join([_label(element).lower(), *map(_own_names, near)])):
        return False
    wrappers = [outer for outer in near if _label(outer) == _label(element)]
    said = [outer.getattr(name) or "" for outer in wrappers for name in outer.attrs if name not in ("style", "type")]
    names = " ".join(word for value in said if len(value) <= _LONGEST_VALUE for word in words_in(value))
    return not mentions_action(f"{_label(element)} {_OF_ROWS.sub('', names)}")


def _ancestors(element: Any) -> Iterator[Any]:
    """Yield an element, and then those around it."""
    while element is not None:
        yield element
        element = element.parent_element


def _is_within(element: Any, *tags: str) -> bool:
    return any(outer.tag in tags for outer in _ancestors(element))


def _names(element: Any) -> str:
    return " ".join(words_in(f"{element.getattr('id') or ''} {element.getattr('class') or ''}"))


def _own_names(element: Any) -> str:
    """Return an element's names, less those that only say what stands beside it."""
    return re.sub(r"\b(?:has|with|no|without) \w+(?: sidebar)?", "", _names(element))


def _asks_to_be_scrolled(page: ParsedPage) -> bool:
    markup = page.markup
    if any(re.search(sign, markup) for sign in _SCROLL_SIGNS):
        return True
    if "scroll" in markup or "IntersectionObserver" in markup:
        scripts = page.document.query_selector_all("script:not([src])")[:]
        if any(_loads_on_scrolling(script.text) for script in scripts if may_build_the_page(script)):
            return True
    if not any(re.search(sign, markup) for sign in _END_MARK_SIGNS):
        return False
    return any(map(_ends_the_list, page.document.query_selector_all(f"{_NAMES_THE_NEXT}, {_END_MARKS}")[:_MOST_LOOKS]))


def _ends_the_list(mark: Any) -> bool:
    """Return whether an element says where a list goes on, or is the empty one below it that a script watches."""
    if _is_within(mark, *_AROUND_THE_CONTENT) or _is_button(mark):
        return False
    if any(name.startswith(("hx-trigger", "data-next")) for name in mark.attrs):
        return len(mark.query_selector_all("a[href]")) >= _FEWEST_ROWS or _follows_rows(mark, 0)
    return len(_label(mark)) <= _LONGEST_LABEL and mark.query_selector("a, button") is None and _follows_rows(mark, 0)


def _loads_on_scrolling(code: str) -> bool:
    """Return whether a script listens for scrolling, and near that fetches or adds rows."""
    for found in islice(_LISTENS.finditer(code), _MOST_LOOKS):
        near = code[max(found.start() - _SHORT_SCRIPT // 2, 0) : found.end() + _SHORT_SCRIPT // 2]
        signs = bool(FETCHES.search(near)), bool(_ADDS_ROWS.search(near))
        if all(signs) or (any(signs) and len(code) <= _SHORT_SCRIPT):
            return True
    return False
