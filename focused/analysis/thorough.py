"""The main text by trafilatura, which is more exact than the usual extractor and several times slower."""

from dataclasses import replace

from resiliparse.parse.encoding import bytes_to_str

from focused.analysis.limits import MAX_TEXT, within_limits
from focused.records import Page


def with_thorough_text(page: Page, body: bytes) -> Page:
    if not page.markup:
        return page
    import trafilatura  # Slow to load, and most crawls never need it.

    html, _ = within_limits(bytes_to_str(body, page.encoding, errors="replace"))
    return replace(page, text=(trafilatura.extract(html, fast=True, include_comments=False) or page.text)[:MAX_TEXT])
