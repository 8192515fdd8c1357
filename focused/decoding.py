"""The one place where bytes become text: a server's responses, and the files that users wrote."""

import codecs
import logging
from collections.abc import Mapping

from bs4.dammit import UnicodeDammit
from charset_normalizer import from_bytes
from frostwork.encoding import resolve_label
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

# Western text with a few accents passes for these. They are spelt as cchardet does, so a page may still declare one.
_BAD_GUESSES = (
    "ibm852 ibm855 ibm865 maccentraleurope iso-8859-3 iso-8859-4 iso-8859-10 iso-8859-13 iso-8859-15 iso-8859-16"
).split()
_FILE_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]

# It would warn of each page with a stray byte.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


class _Decoder(UnicodeDammit):
    """Reads a detected encoding as its superset, as browsers do."""

    CHARSET_ALIASES = {"BIG5": "big5hkscs", "SHIFT_JIS": "cp932", "ISO-8859-1": "cp1252"}  # noqa: RUF012


def decode_page(body: bytes, headers: Mapping[str, str]) -> tuple[str, str]:
    """A response's text, and the name of its Python codec. Header names are in lower case.

    The first encoding that fits every byte wins: the byte order mark's, the header's, the markup's, UTF-8, and then
    cchardet's guess. If none does, the first of them is used, and the stray bytes become U+FFFD.
    """
    content_type = headers.get("content-type", "").rpartition("\n")[2]
    labels = [http_content_type_encoding(content_type), html_body_declared_encoding(body)]
    # Nearly any bytes fit Latin-1, and servers declare it by default, so that label says nothing.
    declared = [label for label in labels if label and label != "cp1252"]
    # For the same reason, one stray byte must not turn a page that declares an encoding into Latin-1.
    excluded = [*_BAD_GUESSES, "windows-1252"] if declared else _BAD_GUESSES
    decoded = _Decoder(body, user_encodings=[*declared, "utf-8"], exclude_encodings=excluded)
    return decoded.unicode_markup or "", codecs.lookup(decoded.original_encoding or "utf-8").name


def decode_file(data: bytes) -> tuple[str, str] | None:
    """The text of a user's file, and the codec that gives its bytes back. None if it is not text."""
    readings = from_bytes(data, cp_isolation=_FILE_ENCODINGS, threshold=1.0)
    # The best reading, but UTF-8 wins where it fits, however untidy: a short regex with a "€" would pass for GBK.
    reading = max(readings, key=lambda reading: reading.encoding == "utf_8", default=None)
    if reading is None:
        return None
    # Python's utf_16 would write it back in the other byte order.
    encoding = "utf_16_be" if data.startswith(codecs.BOM_UTF16_BE) else reading.encoding
    return data.decode(encoding), encoding


def charset_label(encoding: str) -> str:
    """The name by which a browser knows a Python codec."""
    return resolve_label(encoding) or "utf-8"
