"""Tells apart the pages of one site that share their wording, by their titles, dates and numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgpack

from focused.extract.clocks import MONTH, without_counters
from focused.text import fingerprint, fold

_TITLE_BREAK = re.compile(r"[|()\[\]【】_:·»]|\s[-–—]+\s|(?<=[^\x00-\x7f])[-–—]+")
_TITLE_WORD = re.compile(r"\w+|[+#]")
_PRINT_LABEL = re.compile(
    r"\s*(?:print(?:able|er[- ]friendly)?(?: (?:version|view|page|preview|this page|article))?"
    r"|打印(?:版本?|本页|页面?|预览|文章)?|druck(?:version|ansicht)|version imprimable)\s*"
)
_PRINT_URL = re.compile(r"(?i)[/?&=_.-]print(?:able|er|view)?(?:[/&=_.-]|$)")
_PRINTED_ON = re.compile(r"(?im)^\W*(?:printed (?:on|at|from)|retrieved (?:on|from)|打印(?:时间|日期)).{0,200}$")
_NUMBER = re.compile(
    rf"(?:\b{MONTH} )?[-−]?\d+(?:[.,]\d+)*(?:(?:st|nd|rd|th)? {MONTH}\b)?"
    r"|[〇零一二三四五六七八九十百千万两]{1,20}[年月日号元期]"
)
_CHINESE_NUMBER = re.compile(r"[〇零一二三四五六七八九十百千万两][年月日号元期]")
_DIGIT = re.compile(r"\d")


class Identity(NamedTuple):
    """What a page says that a page of the same site must also say to be its copy. Texts are held as hashes."""

    headline: int
    title: int
    """Of the page's `<title>` and its headline. It equals `headline` if the title adds nothing."""
    published: str | None
    numbers: Sequence[int]
    """Those of the text, in order, without clocks and counters."""
    is_list: bool
    is_print_view: bool
    has_parts: bool

    @classmethod
    def of(
        cls, url: str, headline: str, page_title: str, published: str | None, text: str, is_list: bool, has_parts: bool
    ) -> Self:
        bare_headline = plain_title(headline)
        bare_title = plain_title(page_title)
        title = bare_title if bare_headline in bare_title else f"{bare_headline} {bare_title}".strip()
        is_print_view = bool(_PRINT_URL.search(url)) or any(map(_PRINT_LABEL.fullmatch, _pieces(page_title)))
        numbers = _numbers(_PRINTED_ON.sub("", text) if is_print_view else text)
        return cls(
            fingerprint(bare_headline), fingerprint(title), published, numbers, is_list, is_print_view, has_parts
        )

    def packed(self) -> bytes:
        return bytes(msgpack.packb(self))

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        return cls._make(msgpack.unpackb(packed))

    def name(self) -> int:
        """Return a hash that the usual copies of a page within its site share with it."""
        return fingerprint(f"{self.headline} {list(self.numbers)}")

    def may_repeat(self, item: "Identity", same_site: bool, same_text: bool = False) -> bool:
        """Return whether this page may be a copy of an item with the same wording.

        `same_text` says that their texts as parsed are the same, letter for letter.
        """
        if self.is_list != item.is_list and not same_text:
            # An archive may repeat the one post that it shows, under any title. The post never repeats the archive.
            return self.is_list
        if not same_site:
            return True
        if self.published and item.published and self.published != item.published:
            return False
        return self._has_title_of(item) and self._has_numbers_of(item, same_text)

    def _has_title_of(self, item: "Identity") -> bool:
        # A print view may leave the site's name out of its title.
        is_bare = self.title == self.headline or item.title == item.headline
        return self.title == item.title or (is_bare and self.headline == item.headline)

    def _has_numbers_of(self, item: "Identity", same_text: bool) -> bool:
        if self.is_print_view != item.is_print_view:
            # Either may have captions, notes or addresses that the other lacks.
            return _is_within(self.numbers, item.numbers) or _is_within(item.numbers, self.numbers)
        if same_text or item.has_parts:
            # The item may also hold its later parts, or lines that have since proved to be template.
            return _is_within(self.numbers, item.numbers)
        return list(self.numbers) == list(item.numbers)


def plain_title(title: str) -> str:
    """Return a title's words in lower case, without punctuation and without a label such as "(print)"."""
    pieces = [piece for piece in _pieces(title) if not _PRINT_LABEL.fullmatch(piece)]
    return " ".join(_TITLE_WORD.findall(" ".join(pieces)))


def _pieces(title: str) -> list[str]:
    return _TITLE_BREAK.split(fold(title))


def _numbers(text: str) -> list[int]:
    lines = [line for line in text.split("\n") if _DIGIT.search(line) or _CHINESE_NUMBER.search(line)]
    found = _NUMBER.findall("\n".join(map(without_counters, lines)).lower())
    return [fingerprint(number) & 0xFFFFFFFF for number in found]


def _is_within(some: Sequence[int], all_of_them: Sequence[int]) -> bool:
    """Return whether the second sequence has all the numbers of the first, in the same order."""
    rest = iter(all_of_them)
    return all(number in rest for number in some)
