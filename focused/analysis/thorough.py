"""The main text by trafilatura, which is more exact than the usual extractor and several times slower."""

from dataclasses import replace

import trafilatura

from focused.analysis.limits import MAX_TEXT
from focused.records import Page


class ThoroughExtractor:
    """The `Extractor` that `extractor = "thorough"` chooses."""

    def extract(self, page: Page) -> Page:
        text = page.markup and trafilatura.extract(page.markup, fast=True, include_comments=False)
        return replace(page, text=text[:MAX_TEXT]) if text else page
