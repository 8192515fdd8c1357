"""Takes the clocks and counters out of a line, which change from one visit to the next while the page says the same.

"12 views" and "Updated 10:15" are such. The same figures in a sentence are what the page says, and they stay.
"""

import re

_MONTH_START = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
MONTH = rf"{_MONTH_START}[a-z]{{0,6}}\.?"

_SHORT_LINE = 100
_GAP = "\0"
"""Stands where a date or a counter was, while the words around it are looked at."""
_ZONE = "gmt|utc|cet|(?-i:[A-Z]{1,2}[SD]T)"
_CLOCK = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|\+\d\d:?\d\d)?"
_DATES = re.compile(
    rf"""(?ix) (?-x:{_CLOCK})(?:\s?[ap]m)? | \d\d?[:：]\d\d(?:\s?[ap]m)? | \d\d?[时点]\d\d?分(?:\d\d?秒)?
    | \d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}} | (?:\d{{4}}年)?\d\d?月\d\d?日
    | \b{MONTH}\ \d\d?(?:,?\ \d{{4}})? | \d\d?\ {MONTH}(?:,?\ \d{{4}})?
    | \b(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{{0,3}}day)?\b | (?:星期|周)[一二三四五六日天]
    | \b1\d{{9}}(?:\.\d+|\d{{3}})?\b | \bin\ \d[\d.]*\ ?(?:ms|s|seconds)\b"""
)
_COUNTERS = re.compile(
    r"""(?ix) (?:\d+|\ban?)\ (?:sec|min|hour|day|week|month|year)[a-z]*\ ago | \d+\s?(?:秒|分钟|小时|天|周|个月|年)前
    | (?P<may_be_said>\d[\d,.]*\s?[k万]?\s?
        (?:(?:view|read|like|share|comment|visit|visitor)s?\b|[次人]?(?:阅读|浏览|点击|评论)))
    | (?:views?|visit(?:or)?s?|comments?|阅读|浏览|点击|评论)[量数次\s:：(（\#]*\d[\d,.]*"""
)
_STOPWATCH = re.compile(r"\d\d?:\d\d:\d\d(?:[.,]\d+)?|(?i:generated|rendered|processed|served) in \d[\d.]*")
_TIMESTAMP = re.compile(r"\d\d:\d\d:\d\d")

# These say that a date is the page's own, whichever names stand beside it.
_OF_THE_PAGE = re.compile(
    r"(?i)\b(?:updated?|modified|edited|posted|published|generated|rendered|processed|served|cached|retrieved|accessed"
    r"|as of|(?:current|local|server) (?:time|date)|timestamp"
    r"|aktualisiert|serverzeit|mise? à jour|ac?tualizad[oa]|aggiornat[oa]|обновлено|업데이트)\b"
    r"|(?:更新|修改|编辑|发布|发表|生成)[于於]?|北京时间"
)
# These say so only with no other word: "Today is Monday", but not "Ends today at 19:00".
_OF_THE_PRESENT = re.compile(r"(?i)\b(?:today|now)\b|今天|现在|当前|現在")
_BYLINE = re.compile(
    r"(?i)\b(?:by|in|under|(?:author|source|category):)\s+[^\s\0]+|(?:来源|作者|编辑|记者)[:：]\s*[^\s\0]+"
)
_FILLER = re.compile(
    r"(?i)\b(?:this|the|page|site|article|post|was|is|it|last|first|time|date|total|about|and|has|you|are|our"
    r"|asked|answered|commented|replied|wrote|said|says|submitted|opened|active|points?|min(?:ute)?s?|read"
    rf"|seconds?|ms|with|queries|at|on|{_ZONE})\b|本页面?|页面|本文|最后|最近|时间|日期|已有|[是为共次]"
)
_NO_WORD = re.compile(rf"(?i)(?:[\W\d_]|\b(?:at|on|{_ZONE})\b)*")
_WORD = re.compile(r"[^\W\d_]+")
_UNSPACED_CLAUSE = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{4}")
_LABELLED_GAP = re.compile(r"[^\W\d_][:：]\s*\0")
_BETWEEN_PARTS = re.compile(rf"(\s*[|｜·•。]\s*|\s[-–—]\s|(?<=[.!?])(?<!\b(?i:{_MONTH_START})\.)(?<!Sept\.)\s)")


def without_clocks(line: str) -> str:
    """Return a line without its counters, and without the dates and times that only say when the page was made."""
    if len(line.encode()) <= _SHORT_LINE and _NO_WORD.fullmatch(_DATES.sub("", _COUNTERS.sub("", line))):
        return ""
    return "".join(map(_part_without_clocks, _BETWEEN_PARTS.split(line))).strip()


def without_counters(line: str) -> str:
    """Return a short line without its counters and running clocks. Dates stay."""
    if len(line.encode()) > _SHORT_LINE or not (_COUNTERS.search(line) or _STOPWATCH.search(line)):
        return line
    parts = _BETWEEN_PARTS.split(line)
    return "".join(
        part if _is_sentence(_other_words(part)) else _COUNTERS.sub("", _STOPWATCH.sub("", part)) for part in parts
    )


def without_dates(line: str) -> str:
    """Return a line without its dates, times and counters."""
    return _DATES.sub("", without_counters(line))


def _part_without_clocks(part: str) -> str:
    """Do the work of `without_clocks` for one sentence of a line, or for what stands between two bars."""
    if len(part.encode()) > _SHORT_LINE or _is_sentence(others := _other_words(part)):
        return part
    has_names = bool(_WORD.search(others))
    is_of_the_page = bool(_OF_THE_PAGE.search(part))
    # "Museum Welcomes 500 Visitors" is a headline, but "Ann Lee, 3 March, 500 views" is none.
    is_headline = has_names and others.count(_GAP) == 1 and not (is_of_the_page or _BYLINE.search(part))
    part = _COUNTERS.sub(lambda found: found[0] if is_headline and found["may_be_said"] else "", part)
    if has_names:
        # Beside other words, a date may be a deadline or an opening time, and so be the news.
        is_clock = is_of_the_page and not _LABELLED_GAP.search(others)
    else:
        is_clock = is_of_the_page or bool(_OF_THE_PRESENT.search(part) or _TIMESTAMP.search(part))
    return _DATES.sub("", part) if is_clock else part


def _other_words(part: str) -> str:
    """Return a text without its byline and the words that go with clocks, and with a gap for each date or counter."""
    part = _DATES.sub(_GAP, _COUNTERS.sub(_GAP, part))
    for usual in (_BYLINE, _OF_THE_PAGE, _OF_THE_PRESENT, _FILLER):
        part = usual.sub(" ~ ", part)
    return part


def _is_sentence(others: str) -> bool:
    """Return whether these are more than names. Only a name that comes first may be in lower case, as a user's is."""
    words = (word for word in _WORD.finditer(others) if word.start())
    return any(word[0].islower() for word in words) or bool(_UNSPACED_CLAUSE.search(others))
