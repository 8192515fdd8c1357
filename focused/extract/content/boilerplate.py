"""Recognises menus, sidebars, toolbars, teasers and hidden parts by a page's own markup."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from focused.extract.content.outline import HEADINGS, PREFORMATTED, Box, Line, Outline, name_words

_TAGS = frozenset("nav aside footer dialog marquee".split())
_ROLES = frozenset("navigation banner contentinfo complementary menu menubar dialog alertdialog search toolbar".split())
_REGIONS = frozenset("footer gutter menu nav navbar navigation sidebar".split())
_WORDS = _REGIONS.union(
    "ad ads adv advert advertisement advertising author authors banner bio breadcrumb breadcrumbs btn button buttons "
    "byline consent cookie cookies copyright crumb crumbs cta date dateline disclaimer donate dropdown foot gdpr "
    "keywords login masthead meta metadata modal navbox navfooter navheader newsletter next overlay pager "
    "pagination player popup prev previous print promo qr qrcode rating recirc recommend recommendations "
    "recommended related share sharing side signup social sponsor sponsored subscribe subscription tags time timestamp "
    "adbox adsbygoogle adsense adslot adunit adverts outbrain taboola "
    "addthis addtoany bdsharebuttonbox sharebar sharebox sharedaddy sharethis "
    "tool toolbar tools tooltip topbar util widget".split()
)
_LISTINGS = frozenset("latest popular rank ranking trending".split())
_CAPTIONS = frozenset("caption credit credits thumbcaption".split())
_EMBEDS = frozenset("embed tweet".split())
_COMMENTS = frozenset("comment comments commentlist cmt disqus replies respond".split())
_CALLOUTS = frozenset(
    "admonition alert attention callout caution danger hint important info note notice tip warning".split()
)
_GENERATED_CALLOUTS = frozenset("admonition admonitionblock callout".split())
_DOCBOOK_CALLOUTS = frozenset("caution important note tip warning".split())
_ADVERT = re.compile(
    r"(?i)\W*(?:(?:(?:story|article) continues (?:below|after) (?:this )?)?ad(?:vert(?:isement|ising)?|(?<=this ad))s?"
    r"(?:\W+(?:scroll to continue|(?:article|story) continues|continue reading).{0,20})?"
    r"|sponsored(?: content| links?)?|anzeige|werbung|广告|廣告)\W*"
)
_LOADING = re.compile(r"\W*(?:视频)?加载中，?(?:请稍候)?\W*")
_LONGEST_LABEL = 60
_LINES_OF_AN_ADVERT = 5
_ON_PAGE = re.compile(r"#(?!!?/.).|javascript:")
_HEADLINE_SIZE = 18
_MAX_SIBLINGS = 200


def is_boilerplate(box: Box) -> bool:
    if box.hidden or box.attributes.get("role") in _ROLES:
        return True
    if box.tag in _TAGS:
        # A quote's footer names its source, and manuals set notes aside.
        return not (box.parent and box.parent.tag == "blockquote") and box.words.isdisjoint(("footnote", "note"))
    if _WORDS.isdisjoint(box.words):
        return False
    # Highlighters name a code block for its parts, as in "code-toolbar" and "brush: js; gutter: true".
    is_code = box.tag in PREFORMATTED or ("code" in box.words and any(one.tag == "pre" for one in box.children))
    if is_code or box.tag in ("main", "td", "th", "tr"):
        return not _REGIONS.isdisjoint(box.words) and "brush" not in box.words
    return box.tag != "article" and _EMBEDS.isdisjoint(box.words)


def is_callout(box: Box, lines: list[Line]) -> bool:
    """Return whether a box is a note or a warning that the text sets apart."""
    if box.tag != "aside":
        is_named = not _GENERATED_CALLOUTS.isdisjoint(box.words) or box.classes in _DOCBOOK_CALLOUTS
        return is_named and box.tag == "div" and not is_boilerplate(box)
    if box.hidden or box.parent is None or "footnote" in box.words or box.end - box.start > 0.7 * len(lines):
        return False
    # In a manual, a sidebar is a digression.
    in_manual = is_section(box.parent) and "id" in box.parent.attributes
    if not _WORDS.isdisjoint(box.words - {"sidebar"} if in_manual else box.words) or is_beside_article(box):
        return False
    if in_manual or not _CALLOUTS.isdisjoint(box.words):
        return True
    return not box.words and _is_remark(box, box.parent, lines)


def _is_remark(box: Box, parent: Box, lines: list[Line]) -> bool:
    """Return whether a box is prose between two paragraphs, and neither a teaser nor a quote from them."""
    own = lines[box.start : box.end]
    if not 0 < box.start < box.end < len(lines) or any(line.is_link or is_headline_link(line) for line in own):
        return False
    beside = (lines[box.start - 1].box, lines[box.end].box)
    if not all(other.tag == "p" and other.parent is parent for other in beside):
        return False
    longest = max(own, key=lambda line: line.prose)
    words = longest.text.strip("\"'“”‘’.")[:40]
    near = lines[max(box.start - 30, 0) : box.end + 30]
    return longest.prose > 10 and sum(words in line.text for line in near) == 1


def adverts(lines: list[Line]) -> Iterator[Box]:
    """Yield the small boxes that open with a label such as "Advertisement", and lead elsewhere."""
    for at, line in enumerate(lines):
        if (
            line.size < _LONGEST_LABEL
            and not line.linked
            and line.box.tag not in HEADINGS
            and _ADVERT.fullmatch(line.text)
        ):
            for box in line.box.upwards():
                if box.start < at or box.end - at > _LINES_OF_AN_ADVERT:
                    break
                inside = lines[at : box.end]
                if any(map(leads_away, inside)) and all(other.prose < 120 for other in inside):
                    yield box


def is_beside_article(box: Box) -> bool:
    """Return whether a box holds comments, a form or a list of pages, none of which belongs to an article."""
    return box.tag == "form" or not (_COMMENTS.isdisjoint(box.words) and _LISTINGS.isdisjoint(box.words))


def is_section(box: Box) -> bool:
    """Return whether a box is marked as a section, the way that manuals do."""
    return (box.tag == "section" and not box.classes) or box.classes.rstrip("12345") in ("section", "sect", "refsect")


def is_caption(line: Line, lines: list[Line]) -> bool:
    """Return whether a line is the caption or the credit of a picture."""
    near = list(islice(line.box.upwards(), 4))
    if not any(box.tag == "figcaption" or not _CAPTIONS.isdisjoint(box.words) for box in near[:2]):
        return False
    figures = (box for box in near if box.end - box.start <= 5)
    return any(run.image for box in figures for other in lines[box.start : box.end] for run in other.runs)


def is_label(line: Line) -> bool:
    """Return whether a line is an advert, stands in for one or for a player, or is all named as boilerplate."""
    if not line.text or line.box.tag in PREFORMATTED:
        return False
    is_named = all(not _WORDS.isdisjoint(name_words(run.style.names)) for run in line.runs if run.text.strip())
    if line.is_link and len(badge := line.runs[0].text) < _LONGEST_LABEL and _ADVERT.fullmatch(badge):
        return True
    is_short = len(line.text) < _LONGEST_LABEL
    return is_named or (is_short and bool(_ADVERT.fullmatch(line.text) or _LOADING.fullmatch(line.text)))


def is_headline_link(line: Line) -> bool:
    """Return whether a line leads to another page, in more words than a menu would use."""
    return line.linked >= _HEADLINE_SIZE and line.linked >= 0.5 * line.size and leads_away(line)


def leads_away(line: Line) -> bool:
    return any(run.style.href and not _ON_PAGE.match(run.style.href) for run in line.runs)


def teasers(outline: Outline) -> set[Box]:
    """Return the boxes that come in a row, each with a link to another page and a few words about it."""
    found: set[Box] = set()
    for parent in outline.boxes:
        if len(parent.children) < 3 or (parent.tag == "table" and _stands_in_text(parent)):
            continue
        alike = defaultdict(list)
        for box in parent.children:
            if 1 < box.end - box.start <= 12 and not is_section(box):
                alike[box.tag, box.classes[:8]].append(box)
        for boxes in alike.values():
            linked = [box for box in boxes if _is_teaser(outline.lines[box.start : box.end])] if len(boxes) > 2 else []
            if len(linked) >= max(3, 0.6 * len(boxes)):
                found.update(linked)
    return found


def _stands_in_text(box: Box) -> bool:
    return box.parent is not None and sum(other.tag == "p" for other in box.parent.children[:_MAX_SIBLINGS]) > 2


def _is_teaser(lines: list[Line]) -> bool:
    for at, line in enumerate(lines):
        if is_headline_link(line):
            return sum(line.prose > 80 for line in lines[at:]) < 2
        if line.prose > 50:
            break
    return False
