"""Text files that people wrote."""

import re
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from focused.errors import FocusedError

MAX_FILE_SIZE = 50 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_COMMENT = re.compile(r"(?:^|\s)[#＃].*")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise FocusedError(f"{path} is larger than the limit of {MAX_FILE_SIZE // 2**20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise FocusedError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    decoded = from_bytes(read_bytes(path), cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise FocusedError(f"{path} is not text; save it as UTF-8.")
    return "\n".join(str(decoded).lstrip("\ufeff").rstrip("\x1a").splitlines())


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a list, without comments and blank lines."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if content := _COMMENT.sub("", line.replace("\u200b", "").replace("\ufeff", "")).strip():
            yield number, content
