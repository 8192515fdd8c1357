"""Which link comes next, and what is learnt."""

from contextlib import closing

import numpy as np
import pytest

from benchmarks import replays
from benchmarks.webs import kinds, topical
from focused.frontier import evidence as ev
from focused.frontier.evidence import Evidence
from focused.links import prioritizer
from focused.modes.replay import Replay
from focused.project.paths import refitted_model
from focused.records import Response
from focused.relevance.model_files import load_model
from focused.storage.folder import DataFolder
from tests.pages import html, links, off, page, text


def site(pages):
    return {f"http://a.test/{name}": body for name, body in pages.items()}


def names(fetched):
    return [url.removeprefix("http://a.test/") for url in fetched]


def chance(explained):
    """That a waiting link is on topic, without the credit for what it may lead to."""
    return (explained["priority"] - explained["leads_on"]) / (1 - explained["leads_on"])


FORK = site({"": off(0, "/x", "/y"), "x": off(1, "/x1"), "y": page(2, "/y1"), "x1": off(3), "y1": off(4)})


def test_the_plain_strategies(work):
    def order(strategy):
        return names(work.seeds("a.test").replay(FORK, strategy=strategy, data=work.path / strategy))

    assert order("bfs") == ["", "x", "y", "x1", "y1"]
    assert order("dfs") == ["", "x", "x1", "y", "y1"]


def test_best_first_follows_the_parent_and_can_take_over_a_crawl(work):
    work.seeds("a.test").replay(FORK, strategy="bfs", max_pages=3)
    assert names(work.replay(FORK, strategy="best-first")) == ["y1", "x1"]


def test_an_anchor_or_the_words_around_it_lift_a_link(work):
    prose = (
        f"<p>{text(1, 'off')} <a href=/c>here</a> {text(2, 'off')}</p><p>{text(3)} <a href=/d>here</a> {text(4)}</p>"
    )
    web = site(
        {"": html(f"<main>{prose}</main>" + links(("/a", "football"), ("/b", "lithium battery")))}
        | {n: off(n) for n in "abcd"}
    )
    work.seeds("a.test").replay(web, max_pages=1)
    a, b, c, d = (work.explain(f"a.test/{name}")["priority"] for name in "abcd")
    assert b > a and d > c


@pytest.mark.parametrize("first", [page, off])
def test_a_page_lifts_or_lowers_its_unfetched_siblings(work, first):
    web = site({"": html(links("/1", "/2", "/3")), "1": first(1), "2": off(2), "3": off(3)})
    work.seeds("a.test").replay(web, max_pages=1)
    before = chance(work.explain("http://a.test/3"))
    work.replay(web, max_pages=2)
    assert (chance(work.explain("http://a.test/3")) > before) == (first is page)


def test_in_links_are_pooled(work):
    web = site(
        {"p": page(1, "/once", "/twice"), "q": page(2, "/other", "/twice")}
        | {n: page(n) for n in ("once", "twice", "other")}
    )
    assert names(work.seeds("a.test/p", "a.test/q").replay(web))[2] == "twice"


def test_in_links_that_are_pooled_together_count_as_they_do_one_by_one():
    rng = np.random.default_rng(1)
    rows = rng.integers(4, size=30).tolist()
    in_links = Evidence.blank(len(rows))
    in_links.sums[:] = rng.integers(9, size=in_links.sums.shape)
    in_links.sums[:, [ev.PARENTS, ev.EDITION]] = 1, 0
    in_links.keys[:] = rng.integers(1, 999, size=in_links.keys.shape)
    # Which of several anchors names a link is left open.
    in_links.keys[:, ev.OF_ANCHOR] = in_links.sums[:, ev.COMMONNESS] = 7
    together, singly = Evidence.blank(5), Evidence.blank(5)
    together.pool(in_links, rows)
    for number, row in enumerate(rows):
        singly.pool(in_links.take([number]), [row])
    assert together.pack() == singly.pack()
    assert together.sums[:, ev.PARENTS].tolist() == list(map(rows.count, range(5)))


def test_a_crawl_that_reviews_several_pages_at_once_loses_no_url_and_few_in_links(work, monkeypatch):
    monkeypatch.setattr(prioritizer, "_GROWTH_STEP", 1)
    menu = "http://denied.test/menu"
    web = {n: page(n, menu, *["http://denied.test/few"] * (n in (5, 11, 12)), f"/{n + 1}") for n in range(40)}
    # By the chain, page 40 is too deep.
    web |= {"late": off(0, "/later"), "later": off(1, "/40"), 40: page(40)}
    work.seeds("a.test/0", "a.test/late")
    fetched = work.replay(site(web), denied_domains="denied.test", max_depth=39)
    assert sorted(names(fetched)) == sorted(map(str, web))
    assert work.explain("http://denied.test/few")["in_links"] == 3
    assert 32 <= work.explain(menu)["in_links"] <= 40


def test_index_pages_earn_credit_for_what_they_led_to(work):
    web = {"": html(links(*(f"/dry/{n}" for n in range(10))) + links(*(f"/list/{n}" for n in range(10))))}
    for n in range(10):
        web |= {f"dry/{n}": off(f"dry {n}"), f"list/{n}": off(n, f"/item/{n}"), f"item/{n}": page(n)}
    order = names(work.seeds("a.test").replay(site(web)))
    assert len(order) == len(web)
    assert sum(name.startswith("dry") for name in order[: order.index("item/9")]) <= 3


def test_a_crawl_of_only_on_topic_pages_keeps_them_all(work):
    """The samples have strength 0.5."""
    strengths = [0.6, 0.3, 0.2, 0.5] * 15
    web = site({n: page(n, f"/{n + 1}", strength=strength) for n, strength in enumerate(strengths)})
    work.seeds("a.test/0").replay(web)
    assert len(work.items()) == len(web)


@pytest.mark.parametrize(("between", "kept"), [(off, 25), (page, 50)])
def test_the_model_learns_what_share_of_the_crawl_is_on_topic(work, between, kept):
    web = site({n: (page if n % 2 else between)(n, f"/{n + 1}") for n in range(50)})
    work.seeds("a.test/0").replay(web)
    assert load_model(refitted_model(DataFolder(work.data))).context.richness == pytest.approx(kept / 50, abs=0.15)
    assert len(work.items()) == kept


@pytest.mark.parametrize("clean", [True, False])
def test_what_was_learnt_survives_a_resume(work, clean):
    web = site({n: (page if n % 3 else off)(n, f"/{2 * n + 1}", f"/{2 * n + 2}") for n in range(30)})
    work.seeds("a.test/0")

    def opened():
        return Replay(
            {"topic": work.topic, "data": work.data},
            lambda url: Response(200, body=web[url].encode()) if url in web else None,
        )

    with closing(replay := opened()) as crawl:
        prior = crawl.engine.learner.model.weights.copy()
        list(replay.run())
        crawl.finish(crawl.ending()) if clean else crawl.commit()
    with closing(opened()) as resumed:
        assert resumed.engine.learner.model.snapshot() == crawl.engine.learner.model.snapshot()
        assert not np.allclose(resumed.engine.learner.model.weights, prior)


def harvests(web, folder):
    """Return the harvest of the adaptive strategy and of breadth-first."""
    web.write_topic(folder / "topic")
    source = replays.source_from(web.pages)
    arguments = {"topic": folder / "topic", "max_pages": len(web.on_topic), "copies": "keep"}
    return [
        web.harvest(replays.crawl(source, data=folder / strategy, strategy=strategy, **arguments))
        for strategy in ("adaptive", "bfs")
    ]


@pytest.mark.parametrize(
    ("generator", "seeds", "floor"),
    [(topical, range(200, 201), 0.6), (kinds, range(200, 204), 0.15)],
    ids=["topical", "kinds"],
)
@pytest.mark.slow
def test_the_harvest_floor_on_generated_webs(generator, seeds, floor, tmp_path):
    adaptive, bfs = np.mean([harvests(generator.generate(seed), tmp_path / str(seed)) for seed in seeds], axis=0)
    assert adaptive >= max(floor, 2 * bfs)
