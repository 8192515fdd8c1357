"""Reads numbers and sums of money as pages write them, such as 1.299,00 € and ¥1,299."""

import math
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from focused.languages.names import decimal_mark

_CODES = """USD EUR GBP JPY CNY CHF CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BGN RUB UAH BYN TRY ILS INR KRW TWD HKD SGD
    THB VND IDR MYR PHP BRL MXN ARS CLP COP ZAR AED SAR EGP NGN KZT""".split()
# A sign that many countries share, such as $, ¥ or kr, names no currency.
_SIGNS = {code: code for code in _CODES} | {
    sign: code.strip("-")
    for code, *signs in map(
        str.split,
        """- $ ¥ kr kr. Kr 元 Rs Rs. р. ,- :-|EUR € euro Euro|GBP £|USD US$|CAD C$ CA$|AUD A$ AU$|NZD NZ$|BRL R$|HKD HK$
        |TWD NT$|SGD S$|CNY RMB|JPY 円|KRW ₩ 원|INR ₹|RUB ₽ руб руб.|UAH ₴ грн|PLN zł|CZK Kč|HUF Ft|RON lei Lei|BGN лв
        |TRY ₺ TL|ILS ₪|THB ฿ บาท|VND ₫ đ|IDR Rp|MYR RM|PHP ₱|CHF Fr.""".split("|"),
    )
    for sign in signs
}
_LETTER = "A-Za-zА-я"
_SIGN = "|".join(
    f"(?<![{_LETTER}])" * sign[0].isalpha() + re.escape(sign) + f"(?![{_LETTER}])" * sign[-1].isalpha()
    for sign in sorted(_SIGNS, key=len, reverse=True)
)
_SIGN_BEFORE = re.compile(rf"({_SIGN}) ?$")
_SIGN_AFTER = re.compile(rf" ?({_SIGN})")
_NUMBER = re.compile(
    r"(?<!\d)(?<!\d[.,])(?:(?P<grouped>[1-9]\d{0,2}(?:(?:,\d\d)+,\d{3}|(?P<mark>[.,'’ ])\d{3}(?:(?P=mark)\d{3})*))"
    r"(?!\d)|(?P<plain>\d+))(?:[.,](?P<fraction>\d+))?"
    r"|(?<![\w.])\.(?P<cents>\d+)"
)
_MOST_DIGITS = 15
"""A float holds no more than this exactly."""
_NAMES_TEXT = re.compile(
    r"(?i)(?:^|[\W_])(?:sku|id|mpn|gtin\d*|ean|upc|isbn|issn|zip|\w*code|\w*phone|tel|fax|version|model|name|title"
    r"|ref|no|number|identifier|productid)$|(?:号|码|电话|名称)$"
)


class Amount(NamedTuple):
    """A number in a text, with the currency's sign if one stands beside it."""

    value: float
    sign: str
    start: int
    end: int

    @property
    def currency(self) -> str | None:
        """The currency's ISO 4217 code, if the sign tells it."""
        return _SIGNS.get(self.sign) or None


def plain(text: str) -> str:
    """Return a text with ordinary digits, signs and spaces. The positions of amounts refer to this form."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def amounts_in(text: str, language: str = "") -> list[Amount]:
    """Return the numbers in a text. Its language says whether a bare 1.400 or 1,400 has decimals."""
    text = plain(text)
    found = []
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        before = _SIGN_BEFORE.search(text, max(start - 6, 0), start)
        after = None if before else _SIGN_AFTER.match(text, end)
        sign = side[1] if (side := before or after) else ""
        whole = re.sub(r"\D", "", match["grouped"] or match["plain"] or "0")
        if len(whole) > _MOST_DIGITS:
            continue
        value = float(f"{whole}.{match['fraction'] or match['cents'] or 0}")
        # Money has no three decimals, but a bare 1.299 may well have.
        if not sign and re.fullmatch(r"\d+[.,]\d{3}", match[0]) and _marks_decimals(match[0][-4], language):
            value = float(match[0].replace(",", "."))
        found.append(Amount(value, sign, before.start() if before else start, after.end() if after else end))
    return found


@cache
def _marks_decimals(mark: str, language: str) -> bool:
    """Return whether a point or a comma before three digits starts the decimals in a language."""
    # Some countries write Spanish with the one and some with the other, and thousands are the likelier.
    return language != "es" and mark == (decimal_mark(language) if language else ".")


def whole_amount(value: object) -> Amount | None:
    """Return the amount that a value is, if it is nothing more. Digits that start with 0 are a code, not a number."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Amount(value, "", 0, 0) if abs(value) < 10**_MOST_DIGITS and math.isfinite(value) else None
    if not isinstance(value, str) or len(value) > 40:
        return None
    text = plain(value)
    unsigned = text.removeprefix("-").removeprefix("−")
    found = amounts_in(unsigned)
    if not found or (found[0].start, found[0].end) != (0, len(unsigned)) or re.match(r"0\d", unsigned):
        return None
    return found[0] if text == unsigned else found[0]._replace(value=-found[0].value)


def names_text(name: str) -> bool:
    """Return whether a field's name says that its digits are no quantity, as with a SKU or a postcode."""
    return bool(_NAMES_TEXT.search(name))
