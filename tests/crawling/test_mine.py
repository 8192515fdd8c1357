"""`focused mine`: archives of every kind, damage, kills, Parquet and a Dask cluster."""

import gzip
import io
import json
import lzma
import socket
import socketserver
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack

import docx
import psutil
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.server import Reply, without_proxies
from focused.errors import FocusedError
from focused.mining import download, files
from focused.mining.records import Records
from tests.pages import off, page, text
from tests.workspace import wait_until


def record(url, body, packed=True, kind="response", declared="text/html", cut=""):
    writer = WARCWriter(out := io.BytesIO(), gzip=packed)
    if kind == "conversion":
        more = {"warc_content_type": "text/plain"}
    else:
        more = {"http_headers": StatusAndHeaders("200 OK", [("Content-Type", declared)], "HTTP/1.1")}
    more["warc_headers_dict"] = {"WARC-Truncated": cut} if cut else {}
    content = body.encode() if isinstance(body, str) else body
    writer.write_record(writer.create_warc_record(url, kind, io.BytesIO(content), len(content), **more))
    return out.getvalue()


def pages_of(part, count=12):
    """Every third is on topic, and half are in Chinese."""
    return {
        f"http://h{number % 5}.test/{part}/{number}": (off if number % 3 else page)(
            f"{part} {number}", f"http://next.test/{part}{number}", language=("en", "zh")[number % 2]
        )
        for number in range(count)
    }


def wanted(*parts, count=12):
    return {url for part in parts for url in list(pages_of(part, count))[::3]}


def warc(pages, packed=True):
    return b"".join(record(url, body, packed) for url, body in pages.items())


def mine(work, *words, **more):
    return json.loads(work.focused("mine", work.topic, *words, "--json", **more).stdout)


def start_mining(work, *words):
    command = [sys.executable, "-m", "focused", "mine", work.topic, *words]
    return subprocess.Popen(command, cwd=work.path, env=without_proxies(), stdout=-1, stderr=-1, text=True)


def test_archives_of_every_kind_end_in_a_folder_to_search_and_crawl_on_from(work, serve):
    folder = work.path / "archives"
    folder.mkdir()
    (folder / "a.warc.gz").write_bytes(warc(pages_of("a")))
    (folder / "b::1.warc").write_bytes(warc(pages_of("b"), packed=False))
    (folder / "c.warc.gz").write_bytes(gzip.compress(warc(pages_of("c"), packed=False)))
    texts = {f"http://wet.test/{side}": f"A title\nHome\n{text('wet', side)}" for side in ("on", "off")}
    (folder / "d.warc.wet.gz").write_bytes(b"".join(record(*pair, kind="conversion") for pair in texts.items()))
    copy = warc({"http://copy.test/": pages_of("a")["http://h0.test/a/0"]}, packed=False)
    (folder / "e.warc.xz").write_bytes(lzma.compress(copy))
    (folder / "warc.paths.gz").write_bytes(gzip.compress(b"\xef\xbb\xbfa.warc.gz\r\n\r\nb::1.warc\r\n"))

    first = mine(work, "archives/warc.paths.gz", "--data", work.data, "--processes", 1)
    assert (first["files"], first["pages"]) == (2, 24) and set(work.items()) == wanted("a", "b")
    second = mine(work, "archives/*.w*", "--data", work.data, "--processes", 2)
    assert (second["files"], second["done_before"], second["damaged"]) == (3, 2, 0)
    items = set(work.items())
    assert items - {"http://copy.test/"} | {"http://h0.test/a/0"} == wanted("a", "b", "c") | {"http://wet.test/on"}
    assert len(items) == second["items"] == 13
    assert "h3.test/b/3" in work.focused("search", work.data, "电池").stdout

    (work.topic / "seeds.txt").unlink()
    web = serve(lambda request: page(request.url) if "next.test" in request.url else None)
    work.crawl(web, max_pages=second["judged"] + 3)
    assert len(web.pages()) == 3 and len(work.items()) == 16


@given(st.booleans(), st.integers(0, 7), st.floats(0, 1, exclude_max=True), st.sampled_from(["flip", "cut", "zeros"]))
@pytest.mark.slow
def test_damage_costs_only_its_own_record(packed, victim, where, how):
    records = [record(f"http://a.test/{number}", page(number), packed) for number in range(8)]
    whole = [gzip.decompress(one) if packed else one for one in records]
    place = int(where * len(hurt := records[victim]))
    middle = {"flip": bytes([hurt[place] ^ 255]) + hurt[place + 1 :], "cut": b"", "zeros": bytes(len(hurt) - place)}
    records[victim] = hurt[:place] + middle[how]
    found = {one.rstrip() for one in Records(io.BytesIO(b"".join(records)))}
    assert {one.rstrip() for number, one in enumerate(whole) if number != victim} <= found


def test_a_file_that_cannot_be_read_fails_alone_and_is_tried_again(work):
    records = [record(*pair) for pair in pages_of("a").items()]
    records[1] = records[1][:100]
    (work.path / "a.warc.gz").write_bytes(b"".join(records))
    (work.path / "b.warc.gz").write_text("<html>Not found</html>")
    result = mine(work, "b.warc.gz", "a.warc.gz", "--data", work.data, "--processes", 1, expect=1)
    assert list(result["failed"].values()) == ["it holds no WARC record"] and result["damaged"] == 1
    assert set(work.items()) == wanted("a")
    (work.path / "b.warc.gz").write_bytes(warc(pages_of("b")))
    assert mine(work, "b.warc.gz", "a.warc.gz", "--data", work.data)["done_before"] == 1
    assert set(work.items()) == wanted("a", "b")
    assert "names no WARC" in work.focused("mine", work.topic, "none*.warc", expect=1).stderr


def test_it_says_which_file_is_cut_short_and_that_other_options_read_it_again(work):
    (work.path / "a.warc.gz").write_bytes(warc(pages_of("a"))[:-50])
    words = ("mine", work.topic, "a.warc.gz", "--data", work.data, "--processes", 1)
    first = work.focused(*words, "-a", "denied_domains=h0.test").stderr
    assert "a.warc.gz is damaged or cut short" in first and "other samples or options" not in first
    passed_over = {url for url in wanted("a") if url.startswith("http://h0.test/")}
    assert passed_over and passed_over.isdisjoint(work.items())
    assert "other samples or options" in work.focused(*words).stderr
    assert set(work.items()) == wanted("a")
    assert json.loads(work.focused(*words, "--json").stdout)["done_before"] == 1


def test_common_crawl_is_read_through_a_proxy_with_its_truncated_records_and_word_files(work, serve):
    document = docx.Document()
    document.add_paragraph(text("word"))
    document.save(word := io.BytesIO())
    long = page("long", language="zh", extra=f"<p>{text('more', language='zh', sentences=40)}</p>").encode()
    records = [
        record("http://a.test/word", word.getvalue(), declared="application/msword"),
        record("http://a.test/long", long[: long.rindex("电".encode()) + 1], cut="length"),
        record("http://a.test/footer", page("footer").partition("</body>")[0], cut="disconnect"),
        record("http://a.test/half", page("half").partition("</p>")[0], cut="disconnect"),
        record("http://a.test/scripts", "<html><title>Battery</title><script>" + "f();" * 500, cut="length"),
        record("http://a.test/pdf", "%PDF-1.7\n" + text("pdf"), declared="application/pdf", cut="length"),
    ]
    folder = "http://data.test/crawl-data/CC"
    served = {
        f"{folder}/warc.paths.gz": gzip.compress(b"crawl-data/CC/a.warc.gz\n"),
        f"{folder}/a.warc.gz": b"".join(records),
    }
    proxy = serve(lambda request: Reply("Slow Down", 503) if len(proxy.log) == 2 else served[request.url])
    (work.topic / "topic.toml").write_text('[settings]\nUSER_AGENT = "cells/1 (me@example.org)"')
    result = mine(work, f"{folder}/warc.paths.gz", "--data", work.data, server=proxy)
    assert (result["pages"], result["truncated"], result["damaged"]) == (3, 3, 0)
    items = work.items()
    assert set(items) == {f"http://a.test/{name}" for name in ("word", "long", "footer")}
    assert text("long", language="zh")[:20] in items["http://a.test/long"].text
    assert [request.headers["user-agent"] for request in proxy.log] == ["cells/1 (me@example.org)"] * 3


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(download, "_WAITS", (0, 0, 0))

    def read(server):
        with files.opened(f"{server.url}/a.warc.gz", "cells") as stream:
            return stream.read()

    return read


CONTENT = bytes(range(250)) * 4


def part(request, count, ranges=True, etag='"1"', pause=0):
    """Answers as S3 does, but sends only `count` bytes before it pauses and hangs up."""
    start = int(request.headers.get("range", "bytes=0-")[6:-1]) * ranges
    headers = {"ETag": etag, "Content-Length": str(len(CONTENT) - start)}
    headers |= {"Content-Range": f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}"} if start else {}
    return Reply(status=206 if start else 200, headers=headers, pieces=[CONTENT[start : start + count]], pause=pause)


def test_a_download_goes_on_from_the_same_byte_however_often_it_breaks(serve, read):
    server = serve(lambda request: Reply("Slow Down", 503) if len(server.log) % 2 else part(request, 200))
    assert read(server) == CONTENT
    assert [request.headers["range"] for request in server.log[3::2]] == [f"bytes={n}-" for n in (200, 400, 600, 800)]
    without_ranges = serve(lambda request: part(request, 200 * len(without_ranges.log), ranges=False))
    assert read(without_ranges) == CONTENT


def test_a_download_goes_through_a_socks_proxy(serve, monkeypatch):
    server = serve(lambda request: Reply(CONTENT))
    asked = []

    class Socks5(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            asked.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2])
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", server.port)) as upstream:
                upstream.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                upstream.shutdown(socket.SHUT_WR)
                self.wfile.write(upstream.makefile("rb").read())

    def read():
        with files.opened("http://data.test/a.warc.gz", "cells") as stream:
            return stream.read()

    monkeypatch.setattr(download, "_WAITS", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "other.test")
    with socketserver.TCPServer(("127.0.0.1", 0), Socks5) as proxy:
        monkeypatch.setenv("http_proxy", f"socks5h://127.0.0.1:{proxy.server_address[1]}")
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        assert read() == CONTENT and asked == [b"data.test"]
    with pytest.raises(OSError, match="SOCKS proxy"):
        read()
    with pytest.raises(FocusedError, match="SOCKS proxy"):
        files.archives(["http://data.test/*.warc.gz"], None, "cells")


def test_a_download_goes_on_after_a_silence(serve, read, monkeypatch):
    monkeypatch.setattr(download, "_SILENCE", 0.5)
    server = serve(lambda request: part(request, 600, pause=3_600))
    assert read(server) == CONTENT and server.log[-1].headers["range"] == "bytes=600-"


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (lambda _: Reply("Slow Down", 503), "the server is busy (HTTP 503)", 4),
        (lambda _: Reply(status=429, headers={"Retry-After": "3600"}), "the server is busy (HTTP 429)", 1),
        (lambda _: Reply(status=403), "the server answered 403", 1),
        (lambda _: Reply(status=404), "there is no such file", 1),
        (lambda request: part(request, 600, etag=str(request.time)), "it changed on the server while it was read", 2),
    ],
)
def test_a_download_that_fails_names_the_cause(serve, read, answer, cause, requests):
    with pytest.raises(OSError) as raised:
        read(server := serve(answer))
    assert (files.cause_of(raised.value), len(server.log)) == (cause, requests)


def test_a_finished_file_is_not_read_again_after_a_kill(work, serve):
    stalls = {"/c.warc.gz"}
    asked = Counter()

    def answer(request):
        asked[request.path] += 1
        return Reply(warc(pages_of(request.path[1])), wait=60 * (request.path in stalls))

    web = serve(answer)
    words = [*(f"http://127.0.0.1:{web.port}/{part}.warc.gz" for part in "abcd"), "--parquet", "out"]
    with start_mining(work, *words, "--processes", "1") as process:
        wait_until(lambda: asked["/c.warc.gz"])
        process.kill()
    stalls.clear()
    asked.clear()
    assert mine(work, *words, "--processes", 1)["items"] == 16
    assert set(asked) == {"/c.warc.gz", "/d.warc.gz"}
    assert sorted(pyarrow.parquet.read_table(work.path / "out")["url"].to_pylist()) == sorted(wanted(*"abcd"))


def test_parquet_files_hold_no_copies_and_have_a_manifest(work):
    original = page("long", extra=f"<p>{text('more', sentences=40)}</p>")
    (work.path / "a.warc.gz").write_bytes(warc(pages_of("a") | {"http://first.test/": original}))
    copies = {"http://second.test/": original, "http://third.test/": original.replace("</p>", " Reprinted.</p>", 1)}
    (work.path / "b.warc.gz").write_bytes(warc(pages_of("a") | copies))
    mine(work, ".", "--parquet", "out", "--processes", 1)
    urls = pyarrow.parquet.read_table(work.path / "out")["url"].to_pylist()
    assert sorted(urls) == sorted(wanted("a") | {"http://first.test/"})
    manifest = json.loads((work.path / "out/_manifest.json").read_text())
    assert [(shard["items"], shard["pages"]) for shard in manifest["shards"]] == [(5, 13), (0, 14)]
    other = work.focused("mine", work.topic, ".", "--parquet", "out", "-a", "threshold=0.9", expect=1)
    assert "other options" in other.stderr
    assert "holds other files" in work.focused("mine", work.topic, ".", "--parquet", "topic", expect=1).stderr


def test_parquet_files_hold_each_of_a_sites_pages_in_one_wording(work):
    description = text("shared", sentences=40)
    products = {f"http://shop.test/{n}": page("cell", extra=f"<p>{description} It costs ${n}.</p>") for n in range(4)}
    for name, some in (("a", list(products)[:2]), ("b", list(products)[2:])):
        (work.path / f"{name}.warc.gz").write_bytes(warc({url: products[url] for url in some}))
    mine(work, ".", "--parquet", "out", "--processes", 1)
    assert sorted(pyarrow.parquet.read_table(work.path / "out")["url"].to_pylist()) == list(products)


def test_a_cluster_that_loses_a_worker_gives_the_items_of_one_process(work, serve):
    def answer(request):
        if request.path == "/d.warc.gz" and len(workers) == 2:
            connected = (one for one in workers if talks_to(one, web.port))
            workers.remove(victim := next(connected))
            victim.kill()
        return Reply(warc(pages_of(request.path[1])))

    def talks_to(process, port):
        children = psutil.Process(process.pid).children()
        return any(one.raddr and one.raddr.port == port for child in children for one in child.net_connections())

    def dask(*words):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", address]
        process = running.enter_context(subprocess.Popen(command, cwd=work.path, env=without_proxies(), stderr=log))
        running.callback(process.kill)
        return process

    web = serve(answer)
    address = work.path / "scheduler.json"
    archives = [f"http://127.0.0.1:{web.port}/{part}.warc.gz" for part in "abcdef"]
    with ExitStack() as running:
        log = running.enter_context((work.path / "dask.log").open("a"))
        dask("scheduler", "--port", "0")
        workers = [dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        wait_until(lambda: address.exists() and address.read_text().endswith("}"))
        mine(work, *archives, "--data", work.data, "--scheduler", json.loads(address.read_text())["address"])
    assert len(workers) == 1 and "unsendable" not in (work.path / "dask.log").read_text()
    on_the_cluster = {url: (item.text, item.score) for url, item in work.items().items()}
    work.data = work.path / "alone"
    mine(work, *archives, "--data", work.data, "--processes", 1)
    assert on_the_cluster == {url: (item.text, item.score) for url, item in work.items().items()}
    assert set(on_the_cluster) == wanted(*"abcdef")
