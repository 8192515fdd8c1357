"""Recognises forum threads and question pages, and finds their posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from focused.analysis import boilerplate
from focused.analysis.article import Article, find_article
from focused.analysis.layout import Layout
from focused.analysis.outline import Box, Line, name_words
from focused.records import Page

_ADDRESS = re.compile(
    r"(?i)[/.](?:forums?|bbs|(?:show|view)?threads?|viewtopic|questions?|discussions?|community|t)(?:[/.]|-\d)"
)
_TITLE = re.compile(r"(?i)[-|_–]\s*[^-|_–]{0,30}(?:forums?\b|论坛|論壇|问答|贴吧)")
_SCHEMA = re.compile(r"(?:schema\.org/|\"@type\"\s*:\s*\")(?:DiscussionForumPosting|QAPage)")
_FORUM = frozenset("forum forums bbs question thread topic discussion postlist".split())
_POST = frozenset("post message comment reply answer question postbody postbit postmessage msg floor".split())
_BODY = frozenset("body content text message msg postbody postmessage cooked prose markdown txt detail".split())
_ABOUT_POST = frozenset(
    "actions alert attribution avatar badge badges controls edited head header lastedit likes postprofile profile "
    "reactions sig sign signature stats user userinfo username vote votes".split()
)
_DATE = re.compile(r"(?i)\d:\d\d|\d{4}[-/.年]\d|\d[-/.]\d{4}|\d,? \d{4}|[a-z]{3} 20\d\d|\bago\b|[天时钟月年]前")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_SAMPLE = 6
_MAX_CANDIDATES = 12


def find_posts(layout: Layout, article: Article, page: Page) -> list[Line]:
    """The lines of every post, or none if the page is not a thread."""
    is_forum = _is_forum(article, page)
    if not is_forum and _POST.isdisjoint(word for box in _upwards(article.box) for word in box.words):
        if not any(not _POST.isdisjoint(box.words) for box in layout.boxes if article.box.start <= box.start < article.box.end):
            return []
    thread = _Thread(layout)
    posts = next((boxes for boxes in thread.candidates() if _are_posts(boxes, layout, is_forum)), [])
    chosen = {line for post in posts for line in thread.lines_in(post)}
    if not is_forum and not _is_only_posts(posts, chosen, article, layout):
        return []
    if not posts:
        return thread.lone_post()
    # A question is often marked up unlike its answers, and so are the comments on them.
    if 0 <= layout.headline < posts[0].start and not _opens_thread(posts[0], layout):
        chosen.update(set(find_article(layout, posts[0].start).lines).intersection(layout.lines[layout.headline :]))
    elif layout.headline < 0 and article.box.end <= posts[0].start:
        chosen.update(article.lines)
    for box in layout.boxes:
        if box.start > posts[0].start and thread.is_comment(box):
            chosen.update(thread.lines_in(box))
    return [line for line in layout.lines if line in chosen]


class _Thread:
    """Scores each box as the body of a post: by its text, less its names, dates and buttons."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._skipped = layout.boilerplate | {box for box in layout.boxes if not _ABOUT_POST.isdisjoint(box.words)}
        self._scores: dict[Box, float] = dict.fromkeys(layout.boxes, 0)
        repeats = Counter(line.text.translate(_NO_DIGITS) for line in layout.lines if line.size < 100)
        for line in layout.lines:
            is_stock = line.size < 100 and (repeats[line.text.translate(_NO_DIGITS)] > 1 or _DATE.search(line.text))
            self._scores[line.box] += -15 if is_stock or line.is_link else max(line.prose, line.size / 2) - 5
        for box in reversed(layout.boxes):
            if box.parent:
                self._scores[box.parent] += -15 * (box.end - box.start) if box in self._skipped else self._scores[box]
        self._aside = layout.count_around(layout.boilerplate | layout.teasers)

    def candidates(self) -> list[list[Box]]:
        """Boxes that share a name, the likeliest to be the bodies of posts first."""
        groups: dict[tuple[str, str], list[Box]] = defaultdict(list)
        for box in self._layout.boxes:
            if box.tag in ("p", "pre", "blockquote") and _POST.isdisjoint(box.words):
                continue
            for name in f"{box.classes} {box.attributes.get('id') or ''}".translate(_NO_DIGITS).split():
                group = groups[box.tag, name]
                if not group or group[-1].end <= box.start:
                    group.append(box)

        def score(key: tuple[str, str]) -> float:
            words = name_words(key[1])
            weight = 1 + 0.3 * (not _BODY.isdisjoint(words)) + 0.2 * (not _POST.isdisjoint(words))
            return weight * sum(map(self._worth, groups[key]))

        keys = sorted((key for key, boxes in groups.items() if len(boxes) > 1), key=score, reverse=True)
        return [groups[key] for key in keys[:_MAX_CANDIDATES] if score(key) > 0]

    def lone_post(self) -> list[Line]:
        """The post of a thread that has no replies."""
        named = (box for box in self._layout.boxes if box.start >= self._layout.headline and not _POST.isdisjoint(box.words))
        best = max(named, key=self._worth, default=None)
        return list(self.lines_in(best)) if best and self._worth(best) else []

    def is_comment(self, box: Box) -> bool:
        return "comment" in box.words and not _BODY.isdisjoint(box.words) and self._worth(box) > 0

    def lines_in(self, post: Box) -> Iterator[Line]:
        for line in self._layout.lines[post.start : post.end]:
            box = line.box
            while box is not post and box not in self._skipped and box.parent:
                box = box.parent
            if box is post and not boilerplate.is_label(line):
                yield line

    def _worth(self, box: Box) -> float:
        if box in self._skipped and _BODY.isdisjoint(box.words):
            return 0
        is_early = box.start < self._layout.headline
        return max(self._scores[box], 0) * 0.3 ** min(self._aside[box.start] + is_early, 3)


def _is_forum(article: Article, page: Page) -> bool:
    if _ADDRESS.search(page.url) or _TITLE.search(page.title):
        return True
    if any(not _FORUM.isdisjoint(box.words) for box in _upwards(article.box)):
        return True
    return ("QAPage" in page.markup or "ForumPosting" in page.markup) and bool(_SCHEMA.search(page.markup))


def _upwards(box: Box | None) -> Iterator[Box]:
    while box:
        yield box
        box = box.parent


def _frame(box: Box, posts: list[Box]) -> list[Box]:
    """A post's body and the boxes around it that hold no other post."""
    others = [other.start for other in posts[: _SAMPLE + 1] if other is not box]
    return [outer for outer in _upwards(box) if not any(outer.start <= start < outer.end for start in others)]


def _are_posts(boxes: list[Box], layout: Layout, is_forum: bool) -> bool:
    """Posts are named so, and each has a date in or beside it. On a forum, either is enough."""
    sample = boxes[:_SAMPLE]
    named = dated = 0
    for box in sample:
        frame = _frame(box, boxes)
        named += any(not _POST.isdisjoint(outer.words) for outer in frame)
        near = layout.lines[max(frame[-1].start - 3 * is_forum, box.start - 25, 0) : min(frame[-1].end, box.end + 10)]
        dated += any(line.size < 150 and _DATE.search(line.text) for line in near)
    return (max(named, dated) if is_forum else min(named, dated)) > 0.6 * len(sample)


def _is_only_posts(posts: list[Box], chosen: set[Line], article: Article, layout: Layout) -> bool:
    """Whether the page's main text is these posts, and neither an article with comments nor a list of teasers."""
    own = [line.prose for line in article.lines if line not in chosen]
    if not posts or sum(own) > 0.3 * article.prose:
        return False
    if any(not layout.teasers.isdisjoint(_upwards(post)) for post in posts[:_SAMPLE]):
        return False
    return sum(any(line.prose > 20 for line in layout.lines[post.start : post.end]) for post in posts) > 2


def _opens_thread(post: Box, layout: Layout) -> bool:
    """Whether no text of any length stands between the headline and it."""
    aside = layout.count_around(layout.boilerplate)
    return not any(layout.lines[at].prose > 50 and aside[at] <= aside[post.start] for at in range(layout.headline + 1, post.start))
