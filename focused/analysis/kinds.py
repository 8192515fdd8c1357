"""Tells HTML, PDF and plain text apart, by a body's declared type and its first bytes."""

import re
from collections.abc import Mapping

from focused.errors import FocusedError

HTML = frozenset(["text/html", "application/xhtml+xml"])
PDF = frozenset(["application/pdf", "application/x-pdf"])
TEXT = frozenset(["text/plain", "text/markdown"])
DOWNLOADS = frozenset(
    "application/octet-stream binary/octet-stream application/download application/x-download "
    "application/force-download application/x-msdownload".split()
)
"""These say only that a browser should save the file, which may be a PDF."""

_OPENING = 1024
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf|\s)*%PDF-")
_TAG = re.compile(rb"<\0?[a-zA-Z!?/]")


class UnreadableError(FocusedError):
    """A document that gives no text."""

    def __init__(self, cause: str, name: str = "the document") -> None:
        # Pickle builds it again from these arguments.
        super().__init__(cause, name)
        self.cause = cause

    def __str__(self) -> str:
        return f"Cannot read {self.args[1]}: {self.cause}."

    def __repr__(self) -> str:
        """A crawl records this as the reason."""
        return self.cause


def declared_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").rpartition("\n")[2].partition(";")[0].strip().lower()


def is_pdf(body: bytes, declared: str = "") -> bool:
    """Readers allow for junk before the signature, but a page or an archive may well have one there too."""
    return bool(_PDF_START.match(body, 0, _OPENING)) or (declared in PDF and b"%PDF-" in body[:_OPENING])


def is_text(body: bytes, declared: str) -> bool:
    return declared in TEXT or (declared not in HTML and not _TAG.search(body))
