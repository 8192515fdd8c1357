"""Folds the different ways of writing one word into one."""

import unicodedata
from collections.abc import Callable
from functools import cache

from focused.text.scripts import HAN_RUN, INVISIBLE

WITH_OWN_HAN = ("ja", "ko")
"""The languages whose Chinese characters are neither simplified nor segmented as Chinese."""
WITH_DOTLESS_I = ("tr", "az")

_COMMONLY_WIDE = [(wide, unicodedata.normalize("NFKC", wide)) for wide in "，：；！？（）％…\u3000\xa0"]
_VIETNAMESE = "ăâđêôơư" + "àáãèéìíòóõùúýĩũ" + "".join(map(chr, range(0x1EA1, 0x1EFA, 2)))
OWN_LETTERS = {
    "da": "æøå",
    "es": "ñ",
    "et": "õäöü",
    "fi": "åäö",
    "is": "áéíóúýæö",
    "nb": "æøå",
    "nn": "æøå",
    "no": "æøå",
    "sv": "åäö",
    "vi": _VIETNAMESE,
}
"""The marked letters that a language's readers take for letters of their own, and would not type without the mark."""
# Unicode doesn't decompose these, or decomposes them in a script whose other marks must stay.
_PLAIN_LETTERS = {
    **dict(zip("ßæœøđħłıς", ["ss", "ae", "oe", *"odhliσ"], strict=True)),
    **dict(zip("ёѐѝ", "ееи", strict=True)),
    **dict.fromkeys("\u0622\u0623\u0625\u0671", "\u0627"),  # Alef with a hamza, a madda or a wasla
    **dict(zip("\u0649\u06cc\u06a9", "\u064a\u064a\u0643", strict=True)),  # Other forms of yeh and kaf
    **dict.fromkeys(f"{INVISIBLE}\u0640", ""),  # The last is the tatweel, which only stretches a word.
}
_LAST_OPTIONAL_MARK = "\u074a"
"""Up to here, marks are accents and points that writers may leave out. Those of later scripts are vowels."""


def fold(text: str, language: str = "") -> str:
    """Return a text in lower case, with half-width forms, and with simplified characters if they are Chinese."""
    if language in WITH_DOTLESS_I:
        text = unicodedata.normalize("NFC", text).replace("I", "\u0131").replace("İ", "i")
    if text.isascii():
        return text.lower()
    # One of these sends a whole text down NFKC's slow path, and nearly all Chinese has them.
    for wide, plain in _COMMONLY_WIDE:
        text = text.replace(wide, plain)
    text = unicodedata.normalize("NFKC", text).lower()
    if language in WITH_OWN_HAN or not HAN_RUN.search(text):
        return text
    # OpenCC stops at a zero, and fails on half of a surrogate pair.
    return _simplifier()(text.replace("\0", " ").encode(errors="replace").decode())


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc  # Only Chinese needs it.

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


class PlainLetters(dict[int, str]):
    """A table for `str.translate` that takes the accents and points off folded words. It fills as letters are met."""

    def __init__(self, language: str) -> None:
        super().__init__({ord(letter): plain for letter, plain in _PLAIN_LETTERS.items()})
        self.update({ord(letter): letter for letter in OWN_LETTERS.get(language, "")})

    def __missing__(self, code: int) -> str:
        plain = self[code] = self._plain(chr(code))
        return plain

    def _plain(self, letter: str) -> str:
        if letter.isdecimal():
            return str(int(letter))
        if letter <= _LAST_OPTIONAL_MARK and unicodedata.category(letter) == "Mn":
            return ""
        base = unicodedata.normalize("NFD", letter)[0]
        if base != letter and unicodedata.name(base, "").startswith(("LATIN", "GREEK")):
            return self[ord(base)]
        return letter
