"""Mining one large file in several processes."""

import gzip
import io
import random

import pytest

from focused.mining import pieces
from focused.mining.mine import mine
from focused.mining.pages import Pages
from tests.crawling.test_mine import pages_of, record, wanted
from tests.crawling.test_mine_again import capture
from tests.pages import off, page


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_SMALLEST", 1_000)


def filler(seed, size=40_000):
    return record(f"http://a.test/{seed}.png", random.Random(seed).randbytes(size), declared="image/png")


def split(path, processes):
    return pieces.pieces_of([str(path)], processes)[str(path)]


def test_the_pieces_hold_each_page_once_even_with_an_archive_in_the_archive(tmp_path):
    inner = b"".join(record(f"http://inner.test/{number}", page(number)) for number in range(400))
    nested = record("http://a.test/a.warc.gz", inner, packed=False, declared="application/gzip")
    own = pages_of("a")
    records = [record(*pair) + filler(number) for number, pair in enumerate(own.items())]
    records.insert(6, gzip.compress(nested, compresslevel=0))
    (path := tmp_path / "a.warc.gz").write_bytes(b"".join(records))
    for processes in (1, 2, 9):
        read = [Pages(piece, "") for piece in split(path, processes)]
        assert min(processes, 5) <= len(read) <= processes
        assert [found.url for pages in read for found in pages] == list(own)
        assert not any(pages.damaged for pages in read)


def test_only_a_file_that_is_gzipped_by_the_record_and_more_than_a_share_is_split(tmp_path):
    packed = b"".join(map(filler, range(8)))
    plain = gzip.GzipFile(fileobj=io.BytesIO(packed)).read()
    by_blocks = b"".join(gzip.compress(plain[at : at + 10_000]) for at in range(0, len(plain), 10_000))
    for name, content in {"plain": plain, "whole": gzip.compress(plain), "blocks": by_blocks}.items():
        (tmp_path / name).write_bytes(content)
        assert len(split(tmp_path / name, 2)) == 1
    for name in "ab":
        (tmp_path / name).write_bytes(packed)
    files = [str(tmp_path / "a"), str(tmp_path / "b"), str(tmp_path / "missing"), "http://a.test/c.warc.gz"]
    assert [len(found) for found in pieces.pieces_of(files, 2).values()] == [1, 1, 1, 1]
    assert [len(found) for found in pieces.pieces_of(files, 4).values()] == [2, 2, 1, 1]


@pytest.mark.slow
def test_a_split_file_gives_its_items_with_the_latest_capture_of_each(work):
    def half(part, year, *bodies):
        again = [capture(f"http://a.test/{number}", body, year) for number, body in enumerate(bodies)]
        return b"".join([*(record(*pair) for pair in pages_of(part).items()), *map(gzip.compress, again)])

    first = half("a", 2020, page("x", extra="<p>It has zinc.</p>"), page("y"))
    second = half("b", 2024, page("x", extra="<p>It has vanadium.</p>"), off("y"))
    (path := work.path / "a.warc.gz").write_bytes(first + b"".join(map(filler, range(8))) + second)
    assert len(split(path, 2)) == 2
    report = mine({"topic": work.topic, "data": work.data}, [str(path)], None, 2, None, "")
    assert (report["files"], report["pages"], report["damaged"]) == (1, 28, 0)
    items = work.items()
    assert set(items) == wanted("a", "b") | {"http://a.test/0"} and "vanadium" in items["http://a.test/0"].text
