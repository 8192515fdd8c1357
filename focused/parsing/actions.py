"""Recognises the labels, names and addresses of what logs in, buys, votes, sends or deletes."""

import re
from urllib.parse import parse_qsl, unquote

from focused import urls

OPERATION_FIELDS = frozenset("a action act method operation operationname op cmd command do task func function".split())
"""The fields in which a request says what it is for, where one address serves many purposes."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_ACTION = re.compile(
    r"\b(?:do|user)?(?:log ?(?:in|on|out|off)|sign ?(?:in|on|up|out)|register|(?:un)?subscribe|buy(?:now)?|purchase|pay"
    r"|check ?out|cart|basket|addto\w+|donate|bid|(?:book|order|apply|join) now|(?:place|my|new) order"
    r"|(?:up|down)?vote|(?:un|dis)?like|(?:un)?follow|favou?rite|wishlist|send\w*|submit|sharer?|reply|upload"
    r"|delete\w*|del|remove|destroy|cancel|reset|confirm|accept|approve|add|save|create|edit|update|unlock|upgrade"
    r"|anmelden|abmelden|kaufen|bestellen|löschen|senden|acheter|supprimer|envoyer|comprar|eliminar|enviar|votar)\b"
    r"|登[录錄陆陸入出]|注[册销]|註[冊銷]|退[出订訂]|订阅|訂閱|[购購][买買]|[购購]物[车車]|下[单單]|支付|付款|结算|結帳"
    r"|投票|[点點][赞讚]|[关關]注|收藏|[发發]送|提交|[删刪]除|分享|[举舉][报報]|[报報]名"
)
_OBJECTS = frozenset(
    "a account ajax all article comment do for from in item list mail me message my new newsletter now out on off"
    " post product story the this to up user".split()
)
_EXTENSION = re.compile(r"\.\w{2,6}$")
_LONGEST_LABEL = 4
_LONGEST_CHINESE_LABEL = 8


def words_in(name: str) -> list[str]:
    """Return the words of a label or of a name such as `addToCart` or `add_to_cart`, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def mentions_action(text: str) -> bool:
    return _ACTION.search(" ".join(words_in(text))) is not None


def labels_action(label: str) -> bool:
    """Return whether a label is that of an action. A longer text is a headline, which may have any word."""
    words = words_in(label)
    is_short = len(words) <= _LONGEST_LABEL and all(
        word.isascii() or len(word) <= _LONGEST_CHINESE_LABEL for word in words
    )
    return is_short and mentions_action(label)


def leads_to_action(url: str) -> bool:
    """Return whether a part of a URL's path, query or route names an action."""
    _, _, path, query = urls.split(urls.route_as_path(url))
    fields = parse_qsl(query, keep_blank_values=True)
    # Any other value is a search term or a sort order, such as "create_time".
    operations = [value for name, value in fields if name.lower() in OPERATION_FIELDS]
    names = [_EXTENSION.sub("", unquote(name)) for name in [*path.split("/"), *operations]]
    if any(_is_only_action(name) if "-" in name else labels_action(name) for name in names):
        return True
    return any(_is_only_action(name) for name, _ in fields)


def _is_only_action(name: str) -> bool:
    """Return whether a name says nothing but an action and its object, as add-to-cart does and senate-vote doesn't."""
    rest, count = _ACTION.subn("", " ".join(words_in(name)))
    return count > 0 and _OBJECTS.issuperset(rest.split())
