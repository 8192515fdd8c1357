"""Crawls whose pages are read by other processes."""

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
