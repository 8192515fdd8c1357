"""Parses markup or plain text into a `ParsedPage`."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from focused import urls
from focused.html_tree import LazyTree
from focused.parsing import directives
from focused.parsing.composition import composed
from focused.parsing.days import day_in_url
from focused.parsing.declared import DECLARING, Declared
from focused.parsing.language import language_of
from focused.parsing.limits import MAX_TEXT, within_limits
from focused.parsing.links import extract_links
from focused.parsing.script_links import SCRIPTED, script_links
from focused.reasons import Reason
from focused.records import Link, ParsedPage

_MAX_TITLE = 500
_LITTLE_TEXT = 400
_MAY_BE_A_SHELL = 1_000
_FEW_LINKS = 30
_DIRECTING = f'{DECLARING}, base[href], link[rel~="canonical" i], {SCRIPTED}'
_CHALLENGE = (
    'input[type="password" i], [class*="captcha" i], [id*="captcha" i], [src*="captcha" i], [name*="captcha" i], '
    ".cf-turnstile, #challenge-form"
)
_CHALLENGE_WORDS = re.compile(
    r"(?i)captcha|you are (?:a )?human|not a robot|are you a robot|access denied|unusual traffic"
    r"|验证码|安全验证|人机验证|访问过于频繁"
)

_INVISIBLE = re.compile(r"visibility\s*:\s*hidden")


def parse_markup(
    html: str, url: str, headers: Mapping[str, str] | None = None, agent: str = "focused", encoding: str = "utf-8"
) -> ParsedPage:
    headers = headers or {}
    html, limit = within_limits(html)
    notes = Counter([limit] if limit else [])
    lazy_tree = LazyTree(html)
    tree = lazy_tree.get()
    document: Any = tree.document
    text = _text(tree, main_content=True)
    # Only a page that shows little is searched for more. Any other can be scored as it is.
    shows_little = len(text) < _MAY_BE_A_SHELL and len(text.encode()) < _MAY_BE_A_SHELL
    if shows_little and (whole := composed(html)) != html:
        html = within_limits(whole)[0]
        lazy_tree = LazyTree(html)
        tree = lazy_tree.get()
        document = tree.document
        text = _text(tree, main_content=True)
    if _INVISIBLE.search(html) and (hidden := _hidden_article(document, len(text))):
        style = hidden.getattr("style")
        hidden.setattr("style", "")
        text = _text(tree, main_content=True)
        hidden.setattr("style", style)
    text = text or _text(tree, main_content=False)
    if len(text) > MAX_TEXT:
        notes[Reason.TEXT_TOO_LONG()] += 1
        text = text[:MAX_TEXT]
    title = " ".join((tree.title or "").split())[:_MAX_TITLE]

    # Each query walks the whole tree, so one serves for all of these.
    tags = defaultdict[str, list[Any]](list)
    for element in document.query_selector_all(_DIRECTING)[:]:
        tags[element.tag if element.tag in ("meta", "script", "base", "link") else ""].append(element)
    bases = (urls.fetchable(tag.getattr("href") or "", url, encoding) for tag in tags["base"])
    base = next(filter(None, bases), url)
    canonicals = (tag.getattr("href") for tag in tags["link"] if "canonical" in _words_of(tag, "rel"))
    canonical = directives.canonical_link(headers.get("link", "")) or next(filter(None, canonicals), None)
    refreshes = [tag.getattr("content") or "" for tag in tags["meta"] if _words_of(tag, "http-equiv") == ["refresh"]]
    refresh = next(filter(None, map(directives.refresh_target, [headers.get("refresh", ""), *refreshes])), None)
    declared = Declared(tags["meta"], tags["script"])
    if shows_little and len(body := declared.article_body()) > 2 * len(text):
        text = body
    asked = directives.robots_directives(headers, agent, tags["meta"])
    links = [] if "nofollow" in asked or not url else extract_links(document, base, encoding, text, notes)
    if tags[""] and url and "nofollow" not in asked:
        links += script_links(tags[""], base, encoding, links)

    nearly_empty = len(text.encode()) < _LITTLE_TEXT and len(links) < _FEW_LINKS
    target = urls.fetchable(refresh[1], base, encoding) if refresh else None
    if refresh and target and not (nearly_empty and refresh[0] <= directives.MAX_REFRESH_DELAY):
        # A page with something to read is kept, and its refresh is only a link.
        if "nofollow" not in asked:
            links.append(Link(target))
        target = None
    return ParsedPage(
        url=url,
        title=title,
        text=text,
        language=language_of(f"{title}\n{text}"),
        encoding=encoding,
        author=next(declared.authors(), None),
        published=declared.published() or day_in_url(url),
        links=tuple(links),
        canonical=urls.fetchable(canonical, base, encoding) if canonical else None,
        refresh=target,
        noindex="noindex" in asked,
        nofollow="nofollow" in asked,
        challenge=nearly_empty
        and (document.query_selector(_CHALLENGE) is not None or bool(_CHALLENGE_WORDS.search(f"{title} {text}"))),
        notes=notes,
        markup=html,
        lazy_tree=lazy_tree,
    )


def _words_of(element: Any, attribute: str) -> list[str]:
    return str(element.getattr(attribute) or "").lower().split()


def _text(tree: HTMLTree, main_content: bool) -> str:
    return extract_plain_text(tree, main_content=main_content, list_bullets=False, alt_texts=False).strip()


def _hidden_article(document: Any, shown: int) -> Any:
    """Return an invisible box with more text than the page shows, or None. It is an article that awaits its script."""
    for element in document.query_selector_all('[style*="visibility"]')[:20]:
        if _INVISIBLE.search(element.getattr("style")) and len(element.text) > shown:
            text = extract_plain_text(element.html, list_bullets=False, alt_texts=False)
            linked = sum(len(link.text.strip()) for link in element.query_selector_all("a")[:500])
            if len(text) - 2 * linked > shown:
                return element
    return None


def parse_text(text: str) -> ParsedPage:
    """Return plain text as a page. A short first line is its title."""
    text = text.strip()[:MAX_TEXT]
    first, _, rest = text.partition("\n")
    title = first.strip("# \r") if rest and len(first) <= 120 else ""
    return ParsedPage(url="", title=title, text=text, language=language_of(text))
