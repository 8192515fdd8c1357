"""Recognises the labels, names and addresses of what logs in, buys, votes, sends or deletes."""

import re
import unicodedata
from functools import cache
from urllib.parse import parse_qsl, unquote

from focused import urls
from focused.languages.wording import rows_for

OPERATION_FIELDS = frozenset("a action act method operation operationname op cmd command do task func function".split())
"""The fields in which a request says what it is for, where one address serves many purposes."""
MODE_FIELDS = frozenset("mode route aktion accion azione acao".split())
"""The fields that may name an action too, but that are no sign of a request that only reads."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_OBJECTS = frozenset(
    "a account ajax all article comment do for from in item list mail me message my new newsletter now out on off"
    " post product story the this to up user".split()
)
_EXTENSION = re.compile(r"\.\w{2,6}$")
_LONGEST_LABEL = 4
_LONGEST_WORD = 20
_MOST_HAN = 8
_HAN = re.compile(r"[\u4e00-\u9fff]")
_PLAIN_LETTERS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans({"ı": "i", "ł": "l", "Ł": "L", "ß": "ss"})


def words_in(name: str) -> list[str]:
    """Return the words of a label or of a name such as `addToCart` or `add_to_cart`, in lower case with no accents."""
    return [word.lower() for word in _WORD.findall(_without_accents(name))]


def mentions_action(text: str) -> bool:
    return _action().search(" ".join(words_in(text))) is not None


def labels_action(label: str) -> bool:
    """Return whether a label is that of an action. A longer text is a headline, which may have any word."""
    words = words_in(label)
    is_short = len(words) <= _LONGEST_LABEL and all(
        word.isascii() or (len(word) <= _LONGEST_WORD and len(_HAN.findall(word)) <= _MOST_HAN) for word in words
    )
    return is_short and mentions_action(label)


def leads_to_action(url: str) -> bool:
    """Return whether a part of a URL's path, query or route names an action."""
    _, _, path, query = urls.split(urls.route_as_path(url))
    fields = parse_qsl(query, keep_blank_values=True)
    # Any other value is a search term or a sort order, such as "create_time".
    operations = [value for name, value in fields if name.lower() in OPERATION_FIELDS | MODE_FIELDS]
    names = [_EXTENSION.sub("", unquote(name)) for name in "/".join([path, *operations]).split("/") if name]
    if any(is_only_action(name) if "-" in name else labels_action(name) for name in names):
        return True
    return any(is_only_action(name) for name, _ in fields)


def is_only_action(name: str) -> bool:
    """Return whether a name says nothing but an action and its object, as add-to-cart does and senate-vote doesn't."""
    rest, count = _action().subn("", " ".join(words_in(name)))
    return count > 0 and _small_words().issuperset(rest.split())


@cache
def _action() -> re.Pattern[str]:
    """Return the pattern for the actions of all languages, since an address doesn't say which one it is in."""
    spaced = "|".join(pattern for row in rows_for(None) if row.spaced for pattern in row.actions)
    unspaced = "|".join(pattern for row in rows_for(None) if not row.spaced for pattern in row.actions)
    return re.compile(_without_accents(rf"\b(?:{spaced})\b|{unspaced}"))


@cache
def _small_words() -> frozenset[str]:
    """Return the words that may go with an action's name, as "au" does in ajouter-au-panier."""
    others = (row.prepositions | row.of | row.fillers for row in rows_for(None) if row.language != "en")
    return _OBJECTS.union(*(map(_without_accents, words) for words in others))


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    # Composing again restores kana and Hangul.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_PLAIN_LETTERS))
