"""Finds a page's site search, and makes the request that a browser would send. In doubt, a form is no search."""

import re
from typing import Any, NamedTuple
from urllib.parse import quote_plus, unquote, unquote_plus

from w3lib.encoding import html_body_declared_encoding, resolve_encoding

from focused import urls
from focused.parsing.actions import leads_to_action, mentions_action
from focused.parsing.links import base_of, may_follow
from focused.records import ParsedPage

_FORM = re.compile(r"<(?:form|FORM)\b")
_PAGE_NUMBER = re.compile(r"/page/\d+/?$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SEARCH = re.compile(
    r"(?i)(?<!re)search|(?<=[a-z]{3}re)search|suche|recherche|buscar|sousuo|\bfind\b|搜|检索|檢索|查询|查詢|查找"
)
_SEARCH_FIELDS = frozenset("q s query keyword keywords kw wd keys".split())
_SIDE_EFFECTS = re.compile(
    r"(?i)(?<![a-z])(?:log[-_ ]?(?:in|on|out|off)|sign[-_ ]?(?:in|up|out)|regist(?:er|ration)|passw(?:or)?d|user_?name"
    r"|(?:un)?subscri(?:be|ption)|newsletter|e?-?mail|cart|basket|checkout|buy|pay|coupon|donate|delete|remove|vote"
    r"|poll|comments?|reply|feedback|contact|send|save|add|create|edit|update|upload|captcha|alerts?)(?![a-z])"
    r"|登录|登錄|登入|登陆|注册|註冊|订阅|訂閱|退订|购物车|購物車|购买|删除|刪除|投票|评论|評論|留言|密码|密碼|邮箱|验证码"
)
# A site that guards all its POST forms with a token guards its search too. In a GET form, one is a bad sign.
_TOKEN = re.compile(r"(?i)(?<![a-z])(?:csrf\w*|nonce)(?![a-z])")
_SUBMIT = re.compile(r"(?i)submit|提交")
_NOT_TEXT = frozenset("hidden checkbox radio submit image button reset date month week time number range color".split())
_LONGEST_WORDS = 30
_NOT_IN_A_SEARCH = frozenset("password file email tel url textarea".split())


class SearchForm(NamedTuple):
    """A site's search form, which turns a term into the URL of its results."""

    action: str
    """With GET it has no query, which the fields replace."""
    field: str
    fields: list[tuple[str, str]]
    """All that is sent, in order."""
    encoding: str
    language: str
    posts: bool = False

    def url(self, term: str) -> str | None:
        """Return the URL that searches for a term, or None if the site's encoding can't spell it."""
        if term.encode(self.encoding, "ignore").decode(self.encoding) != term:
            return None
        pairs = ((name, term if name == self.field else value) for name, value in self.fields)
        fields = "&".join("=".join(map(self._escaped, pair)) for pair in pairs)
        if not self.posts:
            return urls.fetchable(f"{self.action}?{fields}", "")
        return urls.posting(self.action, fields) if len(self.action + fields) <= urls.MAX_URL_LENGTH else None

    def term_in(self, url: str) -> str | None:
        """Return the term that was searched for, if the URL is one of this form's result pages."""
        address, _, query = urls.without_fragment(url).partition("?")
        query = urls.posted_fields(url) or query
        found = re.search(f"(?:^|&){re.escape(self._escaped(self.field))}=([^&]*)", query)
        own = self.action.partition("?")[0].rstrip("/")
        is_here = own in (address.rstrip("/"), _PAGE_NUMBER.sub("", address))
        return unquote_plus(found[1], self.encoding) if found and is_here else None

    def _escaped(self, text: str) -> str:
        return quote_plus(text, "*", self.encoding, "xmlcharrefreplace")


def has_form(page: ParsedPage) -> bool:
    return _FORM.search(page.markup) is not None


def search_form(page: ParsedPage) -> SearchForm | None:
    document = page.document
    base = base_of(document, page)
    forms = filter(may_follow, document.query_selector_all("form")[:20])
    return next(filter(None, (_read(form, base, page) for form in forms)), None)


def _read(form: Any, base: str, page: ParsedPage) -> SearchForm | None:
    href = (form.getattr("action") or "").strip()
    action = urls.fetchable(href, base, page.encoding) if href else page.url
    method = (form.getattr("method") or "get").strip().lower()
    if method not in ("get", "post") or not action or href.startswith("#"):
        return None
    posts = method == "post"
    action = urls.without_fragment(action)
    # Many a search box leads to a web search engine.
    if urls.domain(urls.split(action).host) != urls.domain(urls.split(page.url).host):
        return None
    controls = form.query_selector_all("input, select, textarea, button")[:]
    boxes = [control for control in controls if control.tag == "input" and _type(control) not in _NOT_TEXT]
    if len(boxes) != 1 or any(
        _type(c) in _NOT_IN_A_SEARCH or c.hasattr("formmethod") or c.hasattr("formaction") for c in controls
    ):
        return None
    if not (name := boxes[0].getattr("name")) or boxes[0].hasattr("disabled"):
        return None
    address = unquote(" ".join(urls.split(action)[2:])) if href or posts else ""
    fields = _fields(controls)
    said = " ".join([address, *map(_labels, [form, *controls])])
    # A token's value is random, and may spell anything.
    values = (value for key, value in fields if key != name and not (posts and len(value) > _LONGEST_WORDS))
    everything = _WORD_BREAK.sub(" ", " ".join([said, *values]))
    if _SIDE_EFFECTS.search(everything) or (not posts and _TOKEN.search(everything)):
        return None
    if posts and _may_write(action, controls, fields):
        return None
    # A POST may do anything, so its field's name alone is not enough.
    if not (_SEARCH.search(said) or (name.lower() in _SEARCH_FIELDS and not posts)):
        return None
    encoding = _encoding(form.getattr("accept-charset") or "", page)
    fields = [(key, encoding.upper() if key == "_charset_" else value) for key, value in fields]
    return SearchForm(action if posts else action.partition("?")[0], name, fields, encoding, page.language, posts)


def _may_write(action: str, controls: list[Any], fields: list[tuple[str, str]]) -> bool:
    """Return whether a POST form's address or buttons name an action, or it stands in for another method."""
    buttons = (control for control in controls if _type(control) in ("submit", "image"))
    labels = (button.text or button.getattr("value") or "" for button in buttons)
    # Many a search's button says only "Submit".
    if leads_to_action(_SUBMIT.sub("", action)) or any(mentions_action(_SUBMIT.sub("", label)) for label in labels):
        return True
    return any(key == "_method" and value.lower() != "post" for key, value in fields)


def _type(control: Any) -> str:
    usual = {"input": "text", "button": "submit"}.get(control.tag)
    return str((control.getattr("type") or usual).strip().lower() if usual else control.tag)


def _labels(element: Any) -> str:
    """Return the attributes and the text that say what an element is for."""
    names = ["id", "name", "class", "role", "type", "placeholder", "aria-label", "title", "alt"]
    if _type(element) in ("submit", "button"):
        names.append("value")
    return " ".join([*filter(None, map(element.getattr, names)), element.text if element.tag == "button" else ""])


def _fields(controls: list[Any]) -> list[tuple[str, str]]:
    """Return the fields that pressing Enter sends, which counts as a click on the first submit button."""
    fields: list[tuple[str, str]] = []
    clicked = next((control for control in controls if _type(control) in ("submit", "image")), None)
    for control in controls:
        kind = _type(control)
        name = control.getattr("name")
        value = control.getattr("value")
        if not name or control.hasattr("disabled") or kind in ("button", "reset"):
            continue
        if kind == "select":
            options = [option for option in control.query_selector_all("option")[:] if not option.hasattr("disabled")]
            chosen = [option for option in options if option.hasattr("selected")]
            for option in chosen if control.hasattr("multiple") else chosen[-1:] or options[:1]:
                given = option.getattr("value") if option.hasattr("value") else " ".join(option.text.split())
                fields.append((name, given or ""))
        elif kind in ("checkbox", "radio"):
            if control.hasattr("checked"):
                fields.append((name, "on" if value is None else value))
        elif kind == "image" and control == clicked:
            fields += [(f"{name}.x", "0"), (f"{name}.y", "0")]
        elif kind not in ("submit", "image") or control == clicked:
            fields.append((name, value or ""))
    return fields


def _encoding(accepted: str, page: ParsedPage) -> str:
    # A page of plain ASCII is read as UTF-8 even where it declares Latin-1.
    declared = html_body_declared_encoding(page.markup) if page.markup.isascii() else None
    for label in [*accepted.replace(",", " ").split(), declared, page.encoding]:
        if label and (name := resolve_encoding(label)):
            return "utf-8" if name.startswith("utf") else name
    return "utf-8"
