"""Stored pages are brought up to date by their stamps, with as little parsing as will do."""

import ast
import inspect
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from focused.api import Collection
from focused.collection.pending_verdicts import has_pending_verdicts
from focused.engine import stale_pages
from focused.engine.engine import Engine
from focused.modes.replay import Replay
from focused.records import Response
from focused.relevance import stored_features
from focused.relevance.training import refit
from tests.pages import tree
from tests.workspace import ROOT


@pytest.fixture
def parsed(monkeypatch):
    """The URLs of the stored pages that are parsed again."""
    urls = []
    parse = stale_pages.parse_stored
    for module in (stale_pages, stored_features):
        monkeypatch.setattr(module, "parse_stored", lambda *given: urls.append(given[1].url) or parse(*given))
    return urls


def replay(work, pages, **options):
    def source(url):
        body = pages(urlsplit(url))
        return body and Response(200, {"content-type": "text/html"}, body.encode())

    return closing(Replay({"topic": work.topic, "data": work.data, **options}, source))


def few_samples(work):
    for sample in [*(work.topic / "negative").iterdir(), *sorted((work.topic / "positive").iterdir())[3:]]:
        sample.unlink()


def test_a_young_crawl_s_rounds_renew_its_links_with_no_parse(work, parsed):
    few_samples(work)
    with replay(work, tree(200), max_pages=40, threshold=0) as crawl:
        list(crawl.run())
        assert crawl.maintenance.refits >= 2 and crawl.frontier.state.evidence_edition >= 2
    assert parsed == []


def test_a_verdict_parses_its_own_page_and_leaves_the_links_to_the_next_crawl(work, parsed):
    with replay(work, tree(200), max_pages=10) as crawl:
        list(crawl.run())
        crawl.commit()
    collection = Collection(work.data)
    collection.set_verdict("http://h0.test/0", "on")
    collection.catch_up()
    assert parsed == ["http://h0.test/0"]
    with replay(work, tree(200), max_pages=10):
        assert 1 < len(parsed) < 11


@pytest.mark.parametrize("step", ["_score", "_decide"])
def test_work_that_is_stopped_at_any_step_is_finished_from_the_stamps(work, monkeypatch, step):
    with replay(work, tree(10)) as crawl:
        list(crawl.run())
        crawl.commit()
    collection = Collection(work.data)
    collection.set_verdict("http://h0.test/0", "off")
    update = stale_pages.StalePages.update
    redo = getattr(stale_pages.StalePages, step)
    done = []

    def update_until_killed(self, with_links):
        for _ in update(self, with_links):
            if done:
                self._stamps._db.commit()
                raise KeyboardInterrupt
            yield

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stale_pages.StalePages, step, lambda self, row: done.append(redo(self, row)))
        patch.setattr(stale_pages.StalePages, "update", update_until_killed)
        collection.catch_up()
    assert has_pending_verdicts(work.data)
    collection.catch_up()
    assert not has_pending_verdicts(work.data)
    assert len(work.items()) == 9 and "http://h0.test/0" not in work.items()
    with closing(sqlite3.connect(work.data / "crawl.sqlite")) as db:
        assert db.execute("SELECT count(DISTINCT model), min(outcome) FROM page_stamps").fetchone() == (1, 1)


def test_each_batch_is_settled_after_one_round_on_the_pages_so_far_with_no_parse(work, parsed, monkeypatch):
    sizes = []
    fit = refit.refit
    monkeypatch.setattr(refit, "refit", lambda own, pages, share: sizes.append(len(pages)) or fit(own, pages, share))
    with replay(work, tree(70)) as crawl:
        for number, _ in enumerate(crawl.run(), 1):
            if number in (50, 60):
                list(crawl.maintenance.settle())
                assert len(crawl.outbox.settled()) == crawl.items
    assert sizes == [50, 60, 70] and parsed == []


def test_only_the_engine_s_own_package_uses_its_attributes():
    allowed = {name for name, _ in inspect.getmembers(Engine, inspect.isfunction) if not name.startswith("_")}
    used = set()
    for path in (ROOT / "focused").rglob("*.py"):
        if path.parent.name not in ("engine", "seeds"):
            for node in ast.walk(ast.parse(path.read_text())):
                owner = ast.unparse(node.value) if isinstance(node, ast.Attribute) else ""
                # Scrapy's crawler has an engine too, and `seeds` has the search engines.
                if owner.rpartition(".")[2].lstrip("_") == "engine" and "crawler" not in owner:
                    used.add(node.attr)
    assert "take" in used
    assert used - allowed <= {"dispatcher"}
