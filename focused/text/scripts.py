"""Classes of characters for regular expressions, and the pieces that a text is first cut into."""

import re

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
HIRAGANA = "\u3041-\u3096\u309d\u309e"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe"
KANA = HIRAGANA + KATAKANA
HANGUL = "\uac00-\ud7a3"
SOUTH_EAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
"""Thai, Lao, Burmese and Khmer."""
UNSPACED = HAN + KANA + HANGUL + SOUTH_EAST_ASIAN
"""The scripts in which spaces don't part all words. Korean has spaces, but not before particles or in compounds."""
INVISIBLE = "\xad\u200c\u200d\u2060"
"""The soft hyphen and the joiners, which may stand inside a word."""
MARKS = (
    f"{INVISIBLE}\u0300-\u036f\u0483-\u0489"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew
    "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed"  # Arabic
    "\u0711\u0730-\u074a\u07a6-\u07b0"  # Syriac and Thaana
    "\u0900-\u0963\u0981-\u09e3\u0a01-\u0df3"  # The scripts of India and Sri Lanka, with their letters
    "\u0f71-\u0f84\u0f8d-\u0fbc"  # Tibetan
)
"""The accents, points and vowel signs that belong to a word, although `\\w` doesn't match them."""

_LETTER = rf"[^\W_{UNSPACED}]"
PIECE = re.compile(
    # The sign of "C#" stays before Chinese too, unlike the one that ends a hashtag.
    rf"[{HAN}]+|[CFcf]#(?!{_LETTER}|_)|{_LETTER}+(?:[{MARKS}]+{_LETTER}*)*(?:\+\+|#(?!\w))?"
    rf"|[{HIRAGANA}]+|[{KATAKANA}]+|[{HANGUL}]+|[{SOUTH_EAST_ASIAN}][{SOUTH_EAST_ASIAN}\u200b]*"
)
"""Matches a word, or a whole run of one unspaced script."""

HAN_RUN = re.compile(f"[{HAN}]+")
KANA_RUN = re.compile(f"[{KANA}]+")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
is_han = HAN_RUN.match
has_kana = KANA_RUN.search
is_unspaced = UNSPACED_RUN.match
is_south_east_asian = re.compile(f"[{SOUTH_EAST_ASIAN}]").match
_OPENING = 200


def is_chinese(text: str) -> bool:
    """Return whether more than a quarter of a text's opening is in Chinese characters."""
    return _is_written_in(text, HAN_RUN)


def is_chinese_or_japanese(text: str) -> bool:
    """Return whether more than a quarter of a text's opening is in Chinese characters or kana."""
    return _is_written_in(text, HAN_RUN, KANA_RUN)


def _is_written_in(text: str, *scripts: re.Pattern[str]) -> bool:
    opening = text[:_OPENING]
    return not opening.isascii() and 4 * sum(len("".join(one.findall(opening))) for one in scripts) > len(opening)
