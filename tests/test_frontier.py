"""The contract of a frontier."""

import sqlite3

import pytest

from focused import urls
from focused.frontier.entries import Candidate, Pace, State, Urgency
from focused.frontier.sqlite import SCHEMA, SqliteFrontier


@pytest.fixture
def frontier_of():
    def make(links, **pace):
        db = sqlite3.connect(":memory:")
        db.executescript(SCHEMA)
        frontier = SqliteFrontier(db, Pace(**{"concurrency": 9, "domain_concurrency": 99} | pace))
        frontier.add([Candidate(key(name), f"http://{name}", priority) for name, priority in links.items()])
        return frontier

    return make


def key(name):
    return urls.key(f"http://{name}")


def drain(frontier, now=0):
    return [entry.url.removeprefix("http://") for entry in iter(lambda: frontier.lease(now), None)]


def test_best_first_across_hosts_and_in_order_of_discovery_among_equals(frontier_of):
    assert drain(frontier_of({"a.test/1": 0.2, "b.test/1": 0.9, "a.test/2": 0.5, "a.test/3": 0.2})) == [
        "b.test/1",
        "a.test/2",
        "a.test/1",
        "a.test/3",
    ]


def test_a_known_url_is_not_added_again(frontier_of):
    frontier = frontier_of({"a.test/1": 0.2})
    frontier.finish(frontier.lease(0), "kept")
    frontier.add([Candidate(key("a.test/1"), "http://a.test/1", 0.9)])
    assert drain(frontier) == [] and not frontier.has_work()


def test_new_evidence_changes_the_order(frontier_of):
    frontier = frontier_of({"a.test/1": 0.2, "b.test/1": 0.5, "c.test/1": 0.4})
    frontier.revise([(0.8, 1, b"pooled", key("a.test/1"))])
    frontier.reprioritise([(0.1, key("b.test/1"))])
    assert frontier.standings([key("a.test/1"), 7])[0].evidence == b"pooled"
    assert drain(frontier) == ["a.test/1", "c.test/1", "b.test/1"]


def test_the_budget_counts_a_page_once_however_often_it_is_tried(frontier_of):
    frontier = frontier_of({f"a.test/{n}": -n for n in range(5)}, max_pages=2)
    first, second = frontier.lease(0), frontier.lease(0)
    assert frontier.lease(0) is None
    frontier.retry(first, due=10, reason="timeout")
    frontier.set_aside(second, "robots.txt", "")
    assert drain(frontier, 9) == ["a.test/2"]
    assert drain(frontier, 10) == ["a.test/0"]
    assert frontier.attempted == 2


def test_a_lease_runs_out(frontier_of):
    frontier = frontier_of({"a.test/1": 1}, lease_time=60, concurrency=1, max_pages=1)
    assert drain(frontier) == ["a.test/1"]
    assert drain(frontier, 59) == [] and frontier.has_work()
    assert drain(frontier, 61) == ["a.test/1"] and frontier.attempted == 1


def test_the_delay_runs_from_when_the_request_arrived(frontier_of):
    frontier = frontier_of({"a.test/1": 1, "a.test/2": 1}, delay=1)
    frontier.lease(0)
    assert drain(frontier, 5) == []
    frontier.hosts.arrived("a.test", 5)
    assert drain(frontier, 5.9) == [] and frontier.next_ready(5.9) == 6
    assert drain(frontier, 6) == ["a.test/2"]


def test_limits_of_a_host_and_of_its_domain(frontier_of):
    links = {f"{sub}.site.test/{n}": 1 for sub in "abc" for n in range(3)} | {"other.test/": 0}
    leased = drain(frontier_of(links, concurrency=2, domain_concurrency=3))
    assert len(leased) == 4 and len({name.partition("/")[0] for name in leased}) >= 3
    assert len(drain(frontier_of(links, domain_delay=1))) == 2
    assert len(drain(frontier_of(links, max_pages_per_host=1))) == 4


@pytest.mark.parametrize(("patience", "expected"), [(5, []), (1, ["b.test/poor"]), (0, ["b.test/poor"])])
def test_a_poor_link_waits_while_a_good_one_is_nearly_ready(frontier_of, patience, expected):
    frontier = frontier_of({"a.test/1": 0.9, "a.test/2": 0.9, "b.test/poor": 0.1}, delay=2, patience=patience)
    entry = frontier.lease(0)
    frontier.hosts.arrived("a.test", 0)
    frontier.finish(entry, "kept")
    assert drain(frontier) == expected


def test_a_poorer_link_waits_a_moment_for_what_better_ones_bring(frontier_of):
    frontier = frontier_of({"a.test/1": 0.9, "a.test/2": 0.88, "a.test/3": 0.7}, patience=5)
    assert drain(frontier) == ["a.test/1", "a.test/2"]
    assert drain(frontier, 1.1) == ["a.test/3"]


def test_a_closed_host_hands_out_only_its_rules(frontier_of):
    frontier = frontier_of({"a.test/1": 1})
    frontier.hosts.set_closed("a.test", True)
    frontier.requeue(Candidate(1, "http://a.test/robots.txt", urgency=Urgency.RULES))
    assert drain(frontier) == ["a.test/robots.txt"] and frontier.attempted == 0
    frontier.hosts.set_closed("a.test", False)
    assert drain(frontier) == ["a.test/1"]


def test_a_new_run_takes_back_the_leases_and_keeps_a_retry_after(frontier_of):
    frontier = frontier_of({"a.test/1": 1, "b.test/1": 0}, concurrency=1)
    frontier.lease(0)
    frontier.hosts.hold("b.test", until=100, failures=0, paused="it asked")
    frontier.recover(1)
    assert frontier.entry(key("a.test/1")).state == State.WAITING
    assert drain(frontier, 1) == ["a.test/1"]
    assert drain(frontier, 100) == ["b.test/1"]
