"""Files that people wrote or saved."""

import re
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from focused.errors import FocusedError

MAX_FILE_SIZE = 50 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_COMMENT = re.compile(r"(?:^|\s)[#＃].*")
_LITTER = frozenset(["thumbs.db", "desktop.ini", "__macosx"])


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise FocusedError(f"{path} is larger than the limit of {MAX_FILE_SIZE // 2**20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise FocusedError(f"Cannot read {path}: {error.strerror}.") from None


def read_opening(path: Path) -> bytes:
    """Enough of a file, of any size, to tell its kind."""
    try:
        with path.open("rb") as file:
            return file.read(512)
    except OSError as error:
        raise FocusedError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    # The best reading, but UTF-8 wins where it fits, however untidy: a short regex with a "€" would pass for GBK.
    readings = from_bytes(read_bytes(path), cp_isolation=_ENCODINGS, threshold=1.0)
    decoded = max(readings, key=lambda reading: reading.encoding == "utf_8", default=None)
    if decoded is None:
        raise FocusedError(f"{path} is not text; save it as UTF-8.")
    # Not splitlines, which would also cut a table's row at a form feed or a U+2028.
    return re.sub(r"\r+\n|\r", "\n", str(decoded).lstrip("\ufeff").rstrip("\x1a")).removesuffix("\n")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a list, without comments and blank lines."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if content := _COMMENT.sub("", line.replace("\u200b", "").replace("\ufeff", "")).strip():
            yield number, content


def files_under(folder: Path, pattern: str = "**/*") -> list[Path]:
    """A folder's files, less what systems and browsers leave beside them."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.is_file() and not any(map(is_litter, path.relative_to(folder).parts))
    )


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith(("_files", ".files", "~")) or name.lower() in _LITTER
