"""The columns of a CSV feed."""

import csv
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exporters import CsvItemExporter

logger = logging.getLogger(__name__)

_LONGEST_HEADER = 100_000


class AlignedCsv(CsvItemExporter):
    """Leaves out `markdown` unless it is asked for, and keeps to the columns of a file that it adds to."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self._chosen = False
        self._header: list[str] = []
        if self.include_headers_line and getattr(file, "mode", "") == "ab" and file.seekable() and file.tell():
            self.include_headers_line = False
            with Path(file.name).open(encoding=self.encoding, errors="replace") as earlier:
                line = earlier.readline(_LONGEST_HEADER).removeprefix("\ufeff")
            self._header = next(csv.reader([line], self.csv_writer.dialect), [])

    def export_item(self, item: Any) -> None:
        if not self._chosen:
            self._chosen = True
            self._choose_columns(item)
        super().export_item(item)

    def _choose_columns(self, item: Any) -> None:
        # The user's pipelines may have added fields.
        asked = self.fields_to_export or [name for name in ItemAdapter(item).field_names() if name != "markdown"]
        headings = dict(asked) if isinstance(asked, Mapping) else {name: name for name in asked}
        self.fields_to_export = headings
        names = {heading: name for name, heading in headings.items()}
        if names.keys().isdisjoint(self._header):
            return
        self.fields_to_export = [names.get(heading, heading) for heading in self._header]
        if missing := [heading for heading in names if heading not in self._header]:
            logger.warning("The CSV file keeps its columns, which lack %s; -O writes it anew.", ", ".join(missing))
