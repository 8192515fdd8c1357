"""What a page's own markup says is not content: menus, sidebars, toolbars, comments and hidden parts."""

import functools
import re
from itertools import accumulate

from focused.analysis.outline import HEADINGS, PREFORMATTED, Box, Line, Outline

_TAGS = frozenset("nav aside footer dialog marquee".split())
_ROLES = frozenset("navigation banner contentinfo complementary menu menubar dialog alertdialog search toolbar".split())
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WORDS = frozenset(
    "ad ads adv advert advertisement advertising author authors banner bio breadcrumb breadcrumbs btn button buttons "
    "byline consent cookie cookies copyright crumb crumbs date dateline disclaimer dropdown foot footer gdpr login "
    "masthead menu meta metadata modal more nav navbar navbox navfooter navheader navigation newsletter next outbrain "
    "overlay pager pagination popular popup prev previous print promo qr qrcode rank ranking rating recirc recommend "
    "recommendations recommended related share sharedaddy sharing side sidebar signup social sponsor sponsored "
    "subscribe subscription taboola tags time timestamp tool toolbar tools tooltip topbar trending widget cta "
    "keywords gutter".split()
)
_COMMENTS = frozenset("comment comments commentlist cmt disqus replies respond".split())
_CAPTIONS = frozenset("caption credit credits".split())
# Such a class describes the content or its state, not the box.
_DESCRIPTIVE = re.compile(r"(?i)(?:^|\s)(?:tag|category|has|with|no|is|format|author)-\S*(?<!bio)(?<!box)(?<!info)(?=\s|$)")
_SENTENCE = re.compile(r"[.!?:][\"'”’)]*(?:\s|$)|[。！？，；]")


@functools.lru_cache(20_000)
def name_words(names: str) -> frozenset[str]:
    """The words of a class or an id: "postBody post-1" has post and body."""
    return frozenset(word.lower() for word in _NAME_WORDS.findall(_DESCRIPTIVE.sub(" ", names)))


def box_words(box: Box) -> frozenset[str]:
    # In manuals, a section's id is made of its heading.
    is_titled = box.tag in HEADINGS or box.tag in ("section", "dt") or box.classes == "section"
    return name_words(box.classes if is_titled or not box.id else f"{box.classes} {box.id[:100]}")


def is_link(line: Line) -> bool:
    return line.linked > 0.7 * line.size


def prose(line: Line) -> float:
    """How much running text a line has."""
    own = line.size - line.linked
    if own <= 0 or is_link(line):
        return 0
    if line.box.tag in PREFORMATTED:
        return own
    if _SENTENCE.search(line.text):
        return own if own > 50 else own / 2
    return own / 2 if own > 50 else own / 8


def is_comments(box: Box) -> bool:
    return not _COMMENTS.isdisjoint(box_words(box))


def is_boilerplate(box: Box) -> bool:
    if box.hidden or box.tag in _TAGS:
        return True
    if box.tag in PREFORMATTED or box.tag in ("main", "td", "th", "tr"):
        return not {"sidebar", "menu", "nav", "gutter", "footer"}.isdisjoint(box_words(box))
    return not _WORDS.isdisjoint(box_words(box)) or (box.tag == "div" and box.element.getattr("role") in _ROLES)


def is_caption(box: Box) -> bool:
    return box.tag == "figcaption" or not _CAPTIONS.isdisjoint(box_words(box))


def is_label(line: Line) -> bool:
    """Whether all its text is in inline elements that are named as boilerplate."""
    if not line.text or line.box.tag in PREFORMATTED:
        return False
    return all(not _WORDS.isdisjoint(name_words(run.style.names)) for run in line.runs if run.text.strip())


class Sums:
    """A figure for each line, summed over any box at once."""

    def __init__(self, values: list[float]) -> None:
        self._before = [0, *accumulate(values)]

    def of(self, box: Box) -> float:
        return self._before[box.end] - self._before[box.start]


def demerits(outline: Outline, with_comments: bool, lead: Box | None = None) -> list[int]:
    """For each line, how many of the boxes around it are boilerplate."""
    steps = [0] * (len(outline.lines) + 1)
    for box in outline.boxes[1:]:
        if lead and box.start <= lead.start and lead.end <= box.end:
            continue
        if box.start < box.end and (is_boilerplate(box) or (not with_comments and is_comments(box))):
            steps[box.start] += 1
            steps[box.end] -= 1
    return list(accumulate(steps))[:-1]
