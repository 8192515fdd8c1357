"""Recognises login and logout controls in URLs, anchors and pages."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from urllib.parse import unquote

from focused import urls
from focused.documents.response import analyse
from focused.languages.wording import rows_for
from focused.records import Response

_LEAVING = r"(?:log|sign)[-_+ ]?(?:out|off)"
_LOGOUT_URL = re.compile(
    # As a word, a word of camelCase, or the end of a name such as "dologout". A headline's slug goes on after it.
    rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[LS])|(?<=do)|(?<=user))(?i:{_LEAVING}|end[-_]?session|tuichu|zhuxiao)"
    r"(?![a-z]|(?:-[a-z]+){3})"
    r"|(?i:[/=](?:exit|quit|deauth|sessions?/(?:destroy|delete|end)|退出(?:登[录陆錄])?|注销|登出)(?:\.\w+|/)?(?:$|[?&]))"
)
_LOGOUT_ANCHOR = re.compile(
    rf"(?i)\W*(?:(?:{_LEAVING}|(?:log|sign) me out)(?: (?:now|everywhere|(?:of|from) .{{1,30}}|\S+))?|exit|quit"
    r"|end session|(?:安全|立即)?(?:退出|登出|注销|註銷|登离)(?:登[录陆錄入]|[账帐帳][号户號戶]|系[统統])?)"
    r"\W*(?:[(（\[].{1,40})?"
)
_LOGIN_CONTROL = re.compile(
    r"(?i)>\s*(?:(?:log|sign)[- ]?(?:in|on)(?: to [^<]{1,30}| ?(?:/|or) ?[^<]{1,12})?"
    r"|[请請]?登[录陆錄入](?:[/后後][^<]{1,12})?)"
    r"\s*(?:</(?:span|b|strong)>\s*){0,3}</(?:a|button)>|<input[^<>]{1,300}type=[\"']?password"
)
_LOGOUT_CONTROL = re.compile(
    rf"(?i)[>\"]\s*(?:{_LEAVING}|(?:安全)?(?:退出|登出|注销|註銷)(?:登[录陆錄入])?)\s*(?:</|\"\s*/?>)"
)
_LAST_NAMES = re.compile(r"[/=]([\w+ -]+)(?:\.\w+|/)?(?=$|[?&])")
"""The end of a path, and each value of a query."""
_LONGEST_WORDING = 40
_REFRESH = re.compile(rb"(?i)http-equiv=[\"']?refresh")


def logs_out(url: str) -> bool:
    _, _, path, query = urls.split(urls.route_as_path(url))
    address = unquote(f"{path}?{query}")
    return _LOGOUT_URL.search(address) is not None or any(map(_means_log_out, _LAST_NAMES.findall(address)))


def says_log_out(anchor: str) -> bool:
    return _LOGOUT_ANCHOR.fullmatch(anchor) is not None or _means_log_out(re.split(r"[(（]", anchor)[0])


def _means_log_out(text: str) -> bool:
    return len(text) < _LONGEST_WORDING and _letters(text) in _in_other_languages()


@cache
def _in_other_languages() -> frozenset[str]:
    return frozenset(_letters(words) for row in rows_for(None) for words in row.log_out)


def _letters(text: str) -> str:
    """Return a text's letters in lower case and without accents, as an address would spell them."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", text.casefold()))).replace("ı", "i")


def offers_login(markup: str) -> bool:
    """Return whether a page has a login control and no logout one. These are often buttons, so it reads the markup."""
    return _LOGIN_CONTROL.search(markup) is not None and not offers_logout(markup)


def offers_logout(markup: str) -> bool:
    return _LOGOUT_CONTROL.search(markup) is not None


def leads_to(url: str, response: Response) -> str:
    """Return where a redirect or a refresh sends the reader, as the site wrote it, or ""."""
    if 300 <= response.status < 400:
        return response.headers.get("location", "")
    if response.status == 200 and ("refresh" in response.headers or _REFRESH.search(response.body)):
        with suppress(Exception):  # The fetcher reports a page that can't be read.
            return analyse(response.body, response.headers, url).refresh or ""
    return ""
