"""Recognises login and logout controls in URLs, anchors and pages."""

import re
from contextlib import suppress
from urllib.parse import unquote

from focused import urls
from focused.documents.response import analyse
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
_REFRESH = re.compile(rb"(?i)http-equiv=[\"']?refresh")


def logs_out(url: str) -> bool:
    _, _, path, query = urls.split(urls.route_as_path(url))
    return _LOGOUT_URL.search(unquote(f"{path}?{query}")) is not None


def says_log_out(anchor: str) -> bool:
    return _LOGOUT_ANCHOR.fullmatch(anchor) is not None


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
