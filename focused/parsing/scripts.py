"""Tells from a page as it was served whether its text or links would appear only with JavaScript."""

import re
from typing import Any

from focused import urls
from focused.records import ParsedPage

# In bytes of main text, since a Chinese character says as much as three Latin ones.
_ENOUGH_TEXT = 1_000
_NEXT_TO_NO_TEXT = 200
_NEXT_TO_NO_LINKS = 3
_MANY_LINKS = 150
_SCRIPT = re.compile(r"<(?:script|SCRIPT)")
_RUNS = re.compile(r"(?i)\s*(?:module|\w+/(?:x-)?(?:java|ecma)script.*)?\s*")
_COUNTS_VISITS = re.compile(r"(?i)analytics|gtag|googletagmanager|adsbygoogle|hm\.baidu|cnzz|matomo|piwik|plausible")
FETCHES = re.compile(r"\bfetch\(|XMLHttpRequest|(?:\$|jQuery)\.(?:ajax|get|getJSON|post)\(|\baxios\b")
_WRITES = re.compile(
    r"document\.write|innerHTML|innerText|textContent|insertAdjacent|createElement|\.(?:html|append)\(|\bimport\b"
    r"|\blocation(?:\.href)?\s?=[^=]|\blocation\.(?:replace|assign)\("
)
_APP_ROOTS = "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #react-root, app-root, [ng-view], [ui-view]"
_ROUTE_OUTLETS = "router-view, router-outlet, ng-view, ui-view, [ng-app], [data-ng-app]"
_ROUTES = re.compile(r"hashchange|location\.hash")
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?i)(?:enable|turn on|activate|requires?|needs?|without)\b.{0,30}javascript"
    r"|javascript.{0,20}(?:required|disabled)|(?:启用|开启|打开|啟用|開啟|需要|支持).{0,12}(?:javascript|js|脚本)"
)
_PLACEHOLDER = re.compile(r"\{\{ ?[\w$.]{1,60} ?\}\}")
_LOADING = 40
"""An app's root holds no more than a word about loading."""


def needs_scripts(page: ParsedPage) -> bool:
    # Nearly every page is settled here, at no cost.
    if len(page.text) >= _ENOUGH_TEXT or len(page.links) >= _MANY_LINKS:
        return False
    if (size := len(page.text.encode(errors="replace"))) >= _ENOUGH_TEXT or not _SCRIPT.search(page.markup):
        return False
    document = page.document
    scripts = [tag for tag in document.query_selector_all("script")[:] if may_build_the_page(tag)]
    if not scripts:
        return False
    if any(_is_empty(root) for root in document.query_selector_all(_APP_ROOTS)[:]):
        return True
    if len(_PLACEHOLDER.findall(page.text)) > 1:
        return True
    if size >= _NEXT_TO_NO_TEXT:
        return False
    if any(_ASKS_FOR_SCRIPTS.search(tag.text[:500]) for tag in document.query_selector_all("noscript")[:]):
        return True
    if len(page.links) < _NEXT_TO_NO_LINKS:
        return True
    # Menus, and a script that fetches what goes between them.
    return any(FETCHES.search(tag.text) and _WRITES.search(tag.text) for tag in scripts)


def shows_routes(page: ParsedPage) -> bool:
    """Return whether a page's scripts may show something else for each route.

    Many shops put a product's size or colour after "#/", on pages that are whole as they are served.
    """
    document = page.document
    scripts = [tag for tag in document.query_selector_all("script")[:] if may_build_the_page(tag)]
    if not scripts:
        return False
    if len(page.text.encode(errors="replace")) < _NEXT_TO_NO_TEXT:
        return True
    if document.query_selector(f"{_APP_ROOTS}, {_ROUTE_OUTLETS}") is not None:
        return True
    own = f"{urls.without_fragment(page.url)}#"
    return any(link.url.startswith(own) for link in page.links) or any(_ROUTES.search(tag.text) for tag in scripts)


def may_build_the_page(script: Any) -> bool:
    source = script.getattr("src")
    code = script.text
    if not _RUNS.fullmatch(script.getattr("type") or "") or _COUNTS_VISITS.search(source or code[:600]):
        return False
    return bool(source or _WRITES.search(code) or FETCHES.search(code))


def _is_empty(root: Any) -> bool:
    return len(" ".join(root.text.split())) <= _LOADING and root.query_selector("a[href], img, input") is None
