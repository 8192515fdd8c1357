"""Finds and opens the archive files that the arguments stand for."""

import bz2
import glob
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from focused import urls
from focused.errors import FocusedError

_LIST = re.compile(r"(?i)\.paths(?:\.gz)?$")
_ARCHIVE = re.compile(r"(?i)\.(?:warc|wet)(?:\.gz|\.xz|\.bz2)?$")
_UNPACKERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".bz2": bz2.open}
_COMMON_CRAWL = "crawl-data/"
_HTTP = ("http://", "https://")


def archives(given: Iterable[str], base: str | None, user_agent: str) -> list[str]:
    """Return the files that paths, patterns and lists name: each once, in order, by a name that any process can use."""
    found: list[str] = []
    for typed in given:
        try:
            listed: list[str] = []
            for file in _matching(typed, user_agent):
                listed += _listed(file, base, user_agent) if _LIST.search(file) else [file]
        except FocusedError:
            raise
        # Each file system has errors of its own, and a missing one is an ImportError.
        except Exception as error:
            raise FocusedError(f"Cannot read {shown(typed)}: {cause_of(error)}.") from None
        if not listed:
            raise FocusedError(f"{shown(typed)} names no WARC or WET file.")
        found += listed
    return list(dict.fromkeys(found))


@contextmanager
def opened(file: str, user_agent: str) -> Iterator[IO[bytes]]:
    """Open an archive, unpacking xz or bz2. Gzip is left to the reader of records, which can go on after damage."""
    unpack = _UNPACKERS.get(Path(shown(file)).suffix.lower(), nullcontext)
    with _open(file, user_agent) as packed, unpack(packed) as stream:
        yield stream


def _open(file: str, user_agent: str) -> Any:
    # fsspec would take "::" in a local name for a chain of file systems. It and requests are slow to load, too.
    if "://" not in file:
        return Path(file).open("rb")
    if file.startswith(_HTTP):
        from focused.mining.download import Download

        return io.BufferedReader(Download(file, user_agent))
    import fsspec

    return fsspec.open(file, "rb", expand=False)


def shown(file: str) -> str:
    return urls.without_credentials(file).partition("?")[0] if "://" in file else file


def cause_of(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "there is no such file"
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return re.sub(r"\?\S+", "", urls.without_credentials(cause))[:200].removesuffix(".")


def _matching(typed: str, user_agent: str) -> list[str]:
    if "://" not in typed:
        path = Path(typed).expanduser().absolute()
        if path.is_dir():
            return sorted(str(file) for file in path.rglob("*") if _ARCHIVE.search(file.name))
        return [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    if "*" not in typed.partition("?")[0]:
        return [typed]
    import fsspec

    from focused.mining.download import goes_through_socks

    # fsspec would ask for the folder's listing without the proxy.
    if typed.startswith(_HTTP) and goes_through_socks(typed):
        raise FocusedError(f"Cannot list {shown(typed)} through a SOCKS proxy; name each file, or a list of them.")
    client = {"client_kwargs": {"headers": {"User-Agent": user_agent}, "trust_env": True}}
    system, pattern = fsspec.core.url_to_fs(typed, **(client if typed.startswith(_HTTP) else {}))
    return sorted(map(system.unstrip_protocol, system.glob(pattern)))


def _listed(file: str, base: str | None, user_agent: str) -> Iterator[str]:
    """Yield a list's files. Common Crawl's are relative to the folder above crawl-data/, and others to the list."""
    with opened(file, user_agent) as stream:
        unpacked: Any = gzip.open(stream) if file.lower().endswith(".gz") else stream  # noqa: SIM115
        lines = io.TextIOWrapper(unpacked, encoding="utf-8-sig")
        for line in filter(None, map(str.strip, lines)):
            if "://" in line or Path(line).is_absolute():
                yield line
            elif base:
                yield f"{base.rstrip('/') if '://' in base else Path(base).expanduser().absolute()}/{line}"
            elif line.startswith(_COMMON_CRAWL) and _COMMON_CRAWL in file:
                yield file.partition(_COMMON_CRAWL)[0] + line
            elif "://" in file or Path(file).with_name(line.partition("/")[0]).exists():
                yield f"{file.rpartition('/')[0]}/{line}"
            else:
                raise FocusedError(
                    f"{line} is not beside {file}; say where the files are, as with --base https://data.commoncrawl.org/."
                )
