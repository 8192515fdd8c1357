"""Crawls whose pages are read by other processes."""

import asyncio
import errno
import os
import pickle
import signal
import socket
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from focused import posix
from focused.child_process import in_fork
from focused.frontier.entries import Kind
from focused.html_tree import LazyTree
from focused.links.tallies import Tallies
from focused.records import Response
from focused.relevance.model_files import load_model
from focused.scrapy_app import analysis_pool, pool_process
from focused.scrapy_app.analysis_pool import AnalysisPool
from focused.text import fingerprint, keep_whole, tokeniser
from focused.text.chinese import segmenter
from tests.pages import page, tree
from tests.workspace import Workspace

# No page is known that crashes or hangs the parser, so these two are made to.
FAULTS = """
import os, sys, time

if "focused.extract.pool_tasks" in sys.orig_argv[-1] or "scrapy" in sys.orig_argv:
    import focused.documents.response as module

    def analyse(body, *more, usual=module.analyse):
        if b"CRASH" in body:
            os.abort()
        time.sleep(600 * (b"HANG" in body))
        return usual(body, *more)

    module.analyse = analyse
if "scrapy" in sys.orig_argv:
    import focused.scrapy_app.analysis_pool as module

    module.TIME_FOR_A_PAGE = 4
"""


def test_the_items_are_those_of_one_process(work, serve, tmp_path, trained):
    web = serve(tree(40))
    alone = Workspace(tmp_path / "alone", trained)
    alone.crawl(web, processes=0)
    work.crawl(web, processes=2)
    ours, theirs = ({url: (i.title, i.text, i.markdown) for url, i in one.items().items()} for one in (work, alone))
    assert len(ours) == 40 and ours == theirs


def test_a_page_that_crashes_or_hangs_its_process_fails_alone(work, serve):
    (work.path / "sitecustomize.py").write_text(FAULTS)
    others = {f"http://h0.test/{name}": page(name, extra=name) for name in ("a", "CRASH", "b", "HANG", "c")}
    web = serve(
        {"http://h0.test/0": page("home", *(url.lower() for url in others))}
        | {url.lower(): body for url, body in others.items()}
    )
    work.crawl(web, processes=1, env={"PYTHONPATH": str(work.path)})
    assert set(work.items()) == {f"http://h0.test/{name}" for name in "0abc"}
    assert "crashed the reader" in work.explain("http://h0.test/crash")["reason"]
    assert "took over 4 s" in work.explain("http://h0.test/hang")["reason"]


ENTRY = SimpleNamespace(kind=Kind.PAGE, url="http://h0.test/a")
CHINESE = Response(200, {}, "<title>电池</title><p>钙钛矿叠层电池的转换效率再创新高。".encode())


@pytest.mark.parametrize(
    ("max_pages", "share_of_a_core", "children"), [(5_000, 1.0, 1), (5_000, 0.3, 0), (300, 1.0, 0)]
)
def test_only_a_long_crawl_that_is_short_of_cpu_starts_a_process(monkeypatch, max_pages, share_of_a_core, children):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, process_time=lambda: clock.now * share_of_a_core)
    monkeypatch.setattr(analysis_pool, "time", clock)
    monkeypatch.setattr(analysis_pool, "usual_processes", lambda: 3)

    async def crawl():
        with closing(AnalysisPool(None, "focused", max_pages)) as pool:
            titles = []
            for _ in range(35):
                clock.now += 1
                read = (await pool.analysed(ENTRY, CHINESE)).analysed
                titles += [read.title] if read else []
            return len(pool._children), titles

    assert asyncio.run(crawl()) == (children, ["电池"] * 11 * children)


@pytest.mark.parametrize("forks", [posix.CAN_FORK, False])
def test_a_process_cuts_text_with_the_topics_present_words(monkeypatch, forks):
    monkeypatch.setattr(posix, "CAN_FORK", forks)

    async def tokens_by_topic():
        with closing(AnalysisPool(1, "focused", 10)) as pool:
            for keywords in ([], ["钙钛矿叠层电池"]):
                keep_whole(keywords)
                read = (await pool.analysed(ENTRY, CHINESE)).analysed
                with monkeypatch.context() as patch:
                    patch.setattr(segmenter, "cut", None)
                    theirs = read.tokens.tolist()
                tokeniser("zh").forget_chinese()
                assert theirs == read.tokens.tolist()
                yield fingerprint("钙钛矿叠层电池") in theirs

    async def both():
        return [is_whole async for is_whole in tokens_by_topic()]

    try:
        assert asyncio.run(both()) == [False, True]
    finally:
        keep_whole([])


@pytest.mark.skipif(not posix.CAN_FORK, reason="this system starts new processes in place of forks")
def test_a_fork_holds_none_of_the_crawls_files(tmp_path):
    async def files_of_the_fork():
        with (tmp_path / "lock").open("w"), closing(AnalysisPool(1, "focused", 10)) as pool:
            await pool.analysed(ENTRY, CHINESE)
            return [file.path for file in psutil.Process(pool._children[0]._process.pid).open_files()]

    assert str(tmp_path / "lock") not in asyncio.run(files_of_the_fork())


@pytest.mark.skipif(not posix.CAN_FORK, reason="this system starts new processes in place of forks")
def test_a_fork_holds_no_copy_of_the_link_models_tallies():
    tallies, keys = Tallies(1), np.array([7], np.uint32)
    tallies.add(keys, np.ones((1, 1), np.float32))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        posix.Fork(lambda: theirs.sendall(tallies[keys].tobytes()), keeps=theirs).wait()
        assert ours.recv(4) == bytes(4) and tallies[keys].item() == 1


async def read_by_a_pool():
    with closing(AnalysisPool(1, "focused", 10)) as pool:
        return (await asyncio.wait_for(pool.analysed(ENTRY, CHINESE), 60)).analysed


@pytest.mark.skipif(not posix.CAN_FORK, reason="this system starts new processes in place of forks")
def test_where_no_process_can_be_started_the_crawl_does_the_work_itself(monkeypatch):
    def refuse():
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))

    monkeypatch.setattr(os, "fork", refuse)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    assert in_fork(os.getpid) == os.getpid()
    assert asyncio.run(read_by_a_pool()) is None


@pytest.mark.skipif(not posix.CAN_FORK, reason="this system starts new processes in place of forks")
def test_forks_work_under_a_program_that_ignores_its_childrens_ends(monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 1)
    usual = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert in_fork(os.getppid) == os.getpid()
        assert asyncio.run(read_by_a_pool()).title == "电池"
    finally:
        signal.signal(signal.SIGCHLD, usual)


def test_an_answer_that_cannot_be_read_fails_its_page(monkeypatch):
    monkeypatch.setattr(pool_process, "pickle", SimpleNamespace(dumps=pickle.dumps, loads=lambda data: 1 / 0))
    assert "crashed the reader" in asyncio.run(read_by_a_pool())


def test_training_for_a_run_gives_the_same_model_and_leaves_scikit_learn_out(trained, tmp_path):
    program = f"""
import sys
from pathlib import Path
from focused.relevance.training.train import current_model
from focused.topic.folder import Topic
current_model(Topic(Path({str(trained / "topic")!r})), Path({str(tmp_path)!r}))
print("sklearn" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str(not posix.CAN_FORK)
    apart, usual = load_model(tmp_path), load_model(trained / "data" / "model")
    assert not apart.provisional and apart.weights.values == pytest.approx(usual.weights.values)


def test_nodes_are_equal_without_resiliparses_cache():
    tree = LazyTree("<p>text").get()
    first, second = tree.body, tree.body
    assert first is not second and first == second and hash(first) == hash(second)
