"""The feeds and sitemaps that a page's head announces."""

import re
from typing import Any

from resiliparse.parse.html import HTMLTree

from focused import urls
from focused.records import Page

_MAX_HEAD = 200_000
_FEEDS = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_OF_COMMENTS = re.compile(r"(?i)comment|kommentar|comentario|评论|評論|留言|迴響|recentchanges|action=history")


def announced_sitemaps(page: Page) -> list[str]:
    end = page.markup.find("</head>", 0, _MAX_HEAD)
    head = page.markup[: end if end > 0 else _MAX_HEAD]
    if "+xml" not in head and "sitemap" not in head:
        return []
    document: Any = HTMLTree.parse(head).document
    base = base_of(document, page)
    found = []
    for link in document.query_selector_all("link[rel][href]")[:]:
        rel = link.getattr("rel").lower().split()
        kind = (link.getattr("type") or "").strip().lower()
        if "sitemap" in rel or (kind in _FEEDS and ("alternate" in rel or "feed" in rel)):
            url = urls.fetchable(link.getattr("href"), base, page.encoding)
            if url and not _OF_COMMENTS.search(f"{link.getattr('title') or ''} {' '.join(urls.split(url)[2:])}"):
                found.append(url)
    return [] if says_nofollow(document) else found


def says_nofollow(document: Any) -> bool:
    tags = document.query_selector_all('meta[name="robots" i][content]')[:]
    return any(re.search(r"(?i)\b(?:nofollow|none)\b(?<!:none)", tag.getattr("content")) for tag in tags)


def base_of(document: Any, page: Page) -> str:
    base = document.query_selector("base[href]")
    return (base is not None and urls.fetchable(base.getattr("href"), page.url, page.encoding)) or page.url
