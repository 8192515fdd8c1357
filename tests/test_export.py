import csv

import pytest

from focused.cli.export import write_items
from focused.errors import FocusedError
from tests.pages import html, page, text
from tests.workspace import json_lines


def test_json_lines_and_csv(work):
    tricky = html(f'<p>{text(1, language="zh")}\u2028“a, b”</p><p>"next"</p>', "=HYPERLINK(1)")
    work.seeds("a.test/1", "a.test/2").replay({"http://a.test/1": tricky, "http://a.test/2": page(2)})
    items = json_lines(work.focused("export", "data", "--format", "jsonl").stdout)
    assert (items[0]["url"], items[0]["title"]) == ("http://a.test/1", "=HYPERLINK(1)")

    work.focused("export", "data", "-o", "out/items.csv")
    assert (work.path / "out" / "items.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (work.path / "out" / "items.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [item["text"] for item in items] and len(rows) == 2
    assert rows[0]["title"] == "'=HYPERLINK(1)"


def test_a_failed_export_leaves_the_last_one(tmp_path):
    def items():
        raise OSError(28, "No space left on device")
        yield

    (file := tmp_path / "items.jsonl").write_text("earlier")
    with pytest.raises(FocusedError, match="No space left"):
        write_items(items(), "jsonl", file)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
