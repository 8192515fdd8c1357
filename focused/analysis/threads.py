"""Recognises forum threads and question pages, and finds their posts."""

import re
from collections import Counter, defaultdict
from typing import Any

from focused.analysis import boilerplate
from focused.analysis.article import Article
from focused.analysis.boilerplate import Sums, box_words, is_link, prose
from focused.analysis.outline import Box, Line, Outline

_ADDRESS = re.compile(
    r"(?i)(?<![a-z])(?:forums?|bbs|(?:show|view)?threads?|viewtopic|questions?|discussions?|community|topic|t)(?![a-z])"
)
_SCHEMA = re.compile(r"(?:schema\.org/|\"@type\"\s*:\s*\")(?:DiscussionForumPosting|QAPage)")
_POST = frozenset("post posts message comment reply answer question postbody postmessage msg topic thread floor".split())
_BODY = frozenset("body content text message postbody postmessage cooked prose markdown txt detail".split())
_ABOUT_POST = frozenset(
    "signature sig sign user username userinfo profile postprofile avatar actions controls reactions likes vote votes "
    "stats badge badges attribution lastedit edited".split()
)
_DIGITS = re.compile(r"\d+")


def find_posts(outline: Outline, article: Article, url: str, markup: str) -> list[Line]:
    """The lines of every post, or none if the page is not a thread."""
    lines = outline.lines
    is_forum = bool(_ADDRESS.search(url) or (("QAPage" in markup or "ForumPosting" in markup) and _SCHEMA.search(markup)))
    repeats = Counter(_DIGITS.sub("0", line.text) for line in lines)
    amounts = [prose(line) if line.size > 80 or repeats[_DIGITS.sub("0", line.text)] == 1 else 0 for line in lines]
    outside = [False] * len(lines)
    groups: dict[tuple[str, str], list[Box]] = defaultdict(list)
    for box in outline.boxes[1:]:
        if box.start == box.end:
            continue
        words = box_words(box)
        if box.hidden or box.tag in ("nav", "footer") or not _ABOUT_POST.isdisjoint(words) or boilerplate.is_boilerplate(box):
            if not (box.start <= article.box.start and article.box.end <= box.end) and box.end - box.start < 0.5 * len(lines) and _BODY.isdisjoint(words):
                outside[box.start : box.end] = [True] * (box.end - box.start)
        for name in {*_DIGITS.sub("", box.classes).split(), _DIGITS.sub("", box.id)} - {""}:
            group = groups[box.tag, name]
            if not group or group[-1].end <= box.start:
                group.append(box)
    scores = Sums([-5 if out else amount - 12 * (amount < 20) for amount, out in zip(amounts, outside, strict=True)])
    text = Sums([0 if out else amount for amount, out in zip(amounts, outside, strict=True)])

    def score(key: tuple[str, str]) -> float:
        words = boilerplate.name_words(key[1])
        weight = 1 + 0.3 * (not _BODY.isdisjoint(words)) + 0.2 * (not _POST.isdisjoint(words))
        return weight * sum(max(scores.of(box), 0) for box in groups[key])

    candidates = [key for key, boxes in groups.items() if len(boxes) > 1 and _are_posts(boxes, lines, is_forum)]
    if not candidates:
        return []
    best = max(candidates, key=score)
    posts = groups[best]
    held = sum(map(text.of, posts))
    has_lead = any(post.start < article.box.end and article.box.start < post.end for post in posts)
    if not is_forum and (not has_lead or held < 0.7 * article.prose or sum(text.of(post) > 20 for post in posts) < 2):
        return []
    chosen = {line for post in posts for line, out in zip(lines[post.start : post.end], outside[post.start : post.end]) if not out}
    if not has_lead:
        chosen.update(article.lines)
    return [line for line in lines if line in chosen]


_WHEN = re.compile(r"(?i)\d:\d\d|\d{4}[-/.年]\d|\d[-/.]\d{4}|\d,? 20\d\d|[a-z]{3} 20\d\d|\bago\b|[天时钟月年]前")


def _are_posts(boxes: list[Box], lines: list[Line], is_forum: bool) -> bool:
    """Posts are named so, and each has a date in or beside it."""
    named = dated = 0
    for box, following in zip(boxes[:6], [*boxes[1:6], None]):
        outer = box
        words = set(box_words(box))
        while outer.parent and not any(other is not box and outer.parent.start <= other.start < outer.parent.end for other in boxes[:7]):
            outer = outer.parent
            words |= box_words(outer)
        named += not _POST.isdisjoint(words)
        near = lines[outer.start : outer.end]
        dated += any(line.size < 200 and _WHEN.search(line.text) for line in near[:20] + near[-10:])
    least = min(len(boxes), 6) * 0.6
    return (named > least or dated > least) if is_forum else (named > least and dated > least)
