"""Reads the text of a robots.txt by RFC 9309, and forgives common slips.

Protego and the ports of Google's parser miss a group that names a version, and confuse or miss escaped paths.
"""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from focused import urls
from focused.decoding import decode_page

MAX_SIZE = 512 * 1024

_LINE = re.compile(
    r"(?i)[\s\ufeff]*(?:(?P<agent>user[-_ ]?agent)|(?P<allow>allow)|(?P<disallow>di(?:ss?a|as)ll?[oa]w)"
    r"|(?P<delay>crawl[-_ ]?delay)|(?P<sitemap>site-?maps?))(?:\s*[:：]|\s|$)"
)
_PRODUCT_TOKEN = re.compile(r"(?:^|,|compatible;)\s*(\*(?![^\s,])|[\w-]+)")
_SECONDS = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.ASCII)
_ORIGIN = re.compile(r"^https?://[^/]*(?=/.)")
_SPELT_TWO_WAYS = re.compile(rb"%[0-9a-fA-F]{2}|[^!-~]")


class Rule(NamedTuple):
    """An Allow or Disallow line. Of those that match a URL, the greatest decides."""

    length: int
    allows: bool
    parts: list[bytes]
    """The literal pieces between its wildcards. The last must end the URL."""
    has_query: bool

    def matches(self, path: bytes) -> bool:
        """Return whether the rule matches a path. A regex would backtrack too long on many wildcards."""
        if not path.startswith(self.parts[0]):
            return False
        position = len(self.parts[0])
        if len(self.parts) == 1:
            return position == len(path)
        for part in self.parts[1:-1]:
            if (found := path.find(part, position)) < 0:
                return False
            position = found + len(part)
        return path.endswith(self.parts[-1], position)


@dataclass
class RobotRules:
    """What a robots.txt says to one robot."""

    rules: list[Rule] = field(default_factory=list)
    delay: float = 0.0
    sitemaps: list[str] = field(default_factory=list)

    def allows(self, url: str) -> bool:
        path = urls.without_fragment(url).removeprefix(urls.origin(url))
        if not self.rules or path == "/robots.txt":
            return True
        spellings = _normalise(path, has_query=False), _normalise(path, has_query=True)
        best = max((rule for rule in self.rules if rule.matches(spellings[rule.has_query])), default=None)
        return best is None or best.allows


def rules_text(body: bytes, headers: Mapping[str, str]) -> str:
    """Decode a robots.txt. A line that is not UTF-8 is given twice, since URLs may have its bytes or its characters."""
    text, encoding = decode_page(body[:MAX_SIZE], headers)
    is_utf_16 = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    lines = (text.encode() if is_utf_16 else body[:MAX_SIZE]).splitlines(keepends=True)
    if len(body) > MAX_SIZE and not lines[-1].endswith((b"\r", b"\n")):
        # Half a line could forbid or allow more than the whole one does.
        lines.pop()
    spellings = []
    for line in lines:
        spellings.append(urls.escape_raw_bytes(line.decode(errors="surrogateescape")))
        decoded = line.decode("utf-8" if is_utf_16 else encoding, "replace")
        if decoded != spellings[-1] and "\ufffd" not in decoded:
            spellings.append(f"\n{decoded}\n")
    return "".join(spellings)


def parse_rules(text: str, agent: str) -> RobotRules:
    """Return the rules of the groups that name `agent`, which is in lower case, or else of those for every robot."""
    found: dict[str, RobotRules] = {}
    sitemaps = []
    group: set[str] = set()
    # Only a rule ends a group's names, but a delay is meant for the names just above it.
    just_named: set[str] = set()
    has_rules = False
    has_delay = False
    for name, value in _lines(text):
        if name == "sitemap":
            sitemaps += [value] if value else []
        elif name == "agent":
            named = {agent, "*"}.intersection(_PRODUCT_TOKEN.findall(value.lower()))
            group = named if has_rules else group | named
            just_named = named if has_rules or has_delay else just_named | named
            has_rules = has_delay = False
            found = {robot: RobotRules() for robot in named} | found
        elif name == "delay":
            has_delay = True
            if seconds := _SECONDS.match(value.replace(",", ".")):
                for robot in just_named:
                    found[robot].delay = max(found[robot].delay, float(seconds[0]))
        else:
            has_rules = True
            for robot in group if value else ():
                found[robot].rules.append(_rule(value, allows=name == "allow"))
    ours = found.get(agent) or found.get("*") or RobotRules()
    ours.sitemaps = sitemaps
    return ours


def _lines(text: str) -> Iterator[tuple[str | None, str]]:
    for line in re.split(r"[\r\n]", text):
        if known := _LINE.match(line):
            yield known.lastgroup, line[known.end() :].partition("#")[0].strip()


def _rule(pattern: str, allows: bool) -> Rule:
    if not allows:
        pattern = _ORIGIN.sub("", pattern)
        pattern = pattern if pattern.startswith(("/", "*")) else f"/{pattern}"
        # This character stands for bytes that were lost in decoding, so it forbids any escaped bytes.
        pattern = re.sub("\ufffd+", "%*", pattern)
    is_anchored = pattern.endswith("$")
    parts = []
    in_query = False
    for part in pattern.removesuffix("$").split("*"):
        parts.append(_normalise(f"?{part}", True)[1:] if in_query else _normalise(part, True))
        in_query |= "?" in part
    return Rule(len(b"*".join(parts)) + is_anchored, allows, parts if is_anchored else [*parts, b""], in_query)


def _normalise(text: str, has_query: bool) -> bytes:
    """Return a path with one spelling for each byte. Outside a query, an escaped "/" or "?" stays escaped."""
    path, mark, query = text.encode(errors="replace").partition(b"?")
    return _respell(path, b"%/?") + mark + _respell(query, b"%" if has_query else b"%/?")


def _respell(text: bytes, kept_escaped: bytes) -> bytes:
    def spelling(match: re.Match[bytes]) -> bytes:
        byte = int(match[0][1:], 16) if len(match[0]) > 1 else match[0][0]
        return bytes([byte]) if 0x20 < byte < 0x7F and byte not in kept_escaped else b"%%%02X" % byte

    return _SPELT_TWO_WAYS.sub(spelling, text)
