"""The contract of a frontier."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from focused import urls
from focused.errors import FocusedError
from focused.frontier.entries import ENDED, OPEN, Candidate, Entry, RateLimits, Revision, State, Urgency
from focused.frontier.redis.connection import RedisConnection, pack, unpack
from focused.frontier.redis.frontier import RedisFrontier
from focused.frontier.redis.records import to_bytes
from focused.frontier.sqlite import SCHEMA, SqliteFrontier

clock = SimpleNamespace(now=0)


@pytest.fixture(params=["sqlite", "redis"])
def frontier_of(request):
    redis = request.getfixturevalue("start_redis")() if request.param == "redis" else None
    made = []

    def make(links, **limits):
        clock.now, db = 0, database()
        limits = RateLimits(**{"concurrency": 9, "domain_concurrency": 99} | limits)
        if redis:
            made.append(
                RedisFrontier(RedisConnection(redis.client, f"crawl {len(made)}", limits, clock=lambda: clock.now), db)
            )
        else:
            made.append(SqliteFrontier(db, limits, lambda: clock.now))
        made[-1].add([Candidate(key(name), f"http://{name}", priority) for name, priority in links.items()])
        return made[-1]

    return make


def database():
    db = sqlite3.connect(":memory:")
    db.executescript(SCHEMA)
    return db


def key(name):
    return urls.key(f"http://{name}")


def at(frontier, now):
    frontier.settle()
    clock.now = now
    return frontier


def drain(frontier, now=None):
    return [entry.url[7:] for entry in iter(at(frontier, clock.now if now is None else now).lease, None)]


def test_best_first_across_hosts_and_in_order_of_discovery_among_equals(frontier_of):
    assert drain(frontier_of({"a.test/1": 0.2, "b.test/1": 0.9, "a.test/2": 0.5, "a.test/3": 0.2})) == [
        "b.test/1",
        "a.test/2",
        "a.test/1",
        "a.test/3",
    ]


def test_a_known_url_is_not_added_again(frontier_of):
    frontier = frontier_of({"a.test/1": 0.2})
    frontier.finish(frontier.lease(), "kept")
    frontier.add([Candidate(key("a.test/1"), "http://a.test/1", 0.9)])
    assert drain(frontier) == [] and not frontier.has_work()


def test_new_evidence_changes_the_order(frontier_of):
    frontier = frontier_of({"a.test/1": 0.2, "b.test/1": 0.5, "c.test/1": 0.4})
    assert frontier.pool([], [Revision(0.8, 1, b"pooled", key("a.test/1"), b"")]) == []
    frontier.reprioritise([(0.1, key("b.test/1"))])
    assert frontier.standings([key("a.test/1"), 7])[0].evidence == b"pooled"
    assert drain(frontier) == ["a.test/1", "c.test/1", "b.test/1"]


def test_a_host_stands_by_its_best_link_whichever_link_moves(frontier_of):
    frontier = frontier_of({"a.test/1": 0.9, "a.test/2": 0.2, "b.test/1": 0.5})
    for priority, name, best in [(0.3, "2", "a"), (0.1, "1", "b"), (0.4, "1", "b"), (0.6, "2", "a")]:
        frontier.reprioritise([(priority, key(f"a.test/{name}"))])
        assert frontier.hosts.leading(1) == [f"{best}.test"]
    assert drain(frontier) == ["a.test/2", "b.test/1", "a.test/1"]


def test_the_head_shows_what_has_changed_since_it_was_last_asked_for(frontier_of):
    frontier = frontier_of({"a.test/1": 3, "a.test/2": 2, "a.test/3": 1})
    assert {standing.priority for standing in frontier.head(2)} == {3, 2}
    frontier.reprioritise([(0, key("a.test/1")), (4, key("a.test/2"))])
    assert {standing.priority for standing in frontier.head(2)} == {4, 1}


def test_a_page_with_thousands_of_links_can_revise_them_all(frontier_of):
    links = {f"a.test/{n}": 0.0 for n in range(4_500)}
    frontier = frontier_of(links, concurrency=2)
    frontier.pool([], [Revision(n / 1e4, 1, b"%d" % n, key(name), b"") for n, name in enumerate(links)])
    assert len({standing.evidence for standing in frontier.standings(list(map(key, links)))}) == len(links)
    assert drain(frontier) == ["a.test/4499", "a.test/4498"]


def test_the_budget_counts_a_page_once_however_often_it_is_tried(frontier_of):
    frontier = frontier_of({f"a.test/{n}": -n for n in range(5)}, max_pages=2)
    first, second = frontier.lease(), frontier.lease()
    assert frontier.lease() is None
    frontier.retry(first, due=10, reason="timeout")
    frontier.set_aside(second, "robots.txt", "")
    assert drain(frontier, 9) == ["a.test/2"]
    assert drain(frontier, 10) == ["a.test/0"]
    assert frontier.attempted == 2


def test_pages_without_a_lease_count_against_the_budget_and_their_hosts(frontier_of):
    frontier = frontier_of({"a.test/1": 3, "a.test/2": 2, "b.test/1": 1}, max_pages=4, max_pages_per_host=2)
    frontier.charge("a.test", 2)
    assert (frontier.hosts.get("a.test").pages, frontier.attempted) == (2, 2)
    assert drain(frontier) == ["b.test/1"]
    frontier.charge("a.test", -1)
    assert drain(frontier) == ["a.test/1"] and frontier.attempted == 3


def test_a_lease_runs_out(frontier_of):
    frontier = frontier_of({"a.test/1": 1}, lease_time=60, concurrency=1, max_pages=1)
    assert drain(frontier) == ["a.test/1"]
    assert drain(frontier, 59) == [] and frontier.has_work()
    assert drain(frontier, 61) == ["a.test/1"] and frontier.attempted == 1


def test_the_delay_runs_from_when_the_request_arrived(frontier_of):
    frontier = frontier_of({"a.test/1": 1, "a.test/2": 1}, delay=1)
    frontier.lease()
    assert drain(frontier, 5) == []
    frontier.hosts.arrived("a.test")
    assert drain(frontier, 5.99) == [] and frontier.next_ready() == 6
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
    entry = frontier.lease()
    frontier.hosts.arrived("a.test")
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
    frontier.lease()
    frontier.hosts.hold("b.test", until=100, failures=0, paused="it asked")
    at(frontier, 1).recover()
    assert frontier.entry(key("a.test/1")).state == State.WAITING
    assert drain(frontier, 1) == ["a.test/1"]
    assert drain(frontier, 100) == ["b.test/1"]


def test_an_entry_comes_back_as_it_went_in(frontier_of):
    frontier = frontier_of({})
    frontier.requeue(Candidate(2**63 - 1, "http://a.test/", 0.25, 3, 2**62, "电池", b"\xff\0"), via=["http://b.test/"])
    frontier.finish(frontier.lease(), "kept", "好", 1.0)
    frontier.set_outcome(2**63 - 1, "off topic", "不好")
    frontier.set_value(2**63 - 1, 0.0)
    assert frontier.entry(2**63 - 1) == Entry(
        *(2**63 - 1, "http://a.test/", "a.test", 0, State.DONE, Urgency.OWED, 0.25, 3, 2**62, "电池", b"\xff\0", 0),
        *(("http://b.test/",), "off topic", "不好", 0.0),
    )


def test_a_url_waits_again_only_from_the_states_named(frontier_of):
    frontier, again = frontier_of({"a.test/1": 1}), Candidate(key("a.test/1"), "http://a.test/1")
    entry = frontier.lease()
    frontier.requeue(again)
    frontier.finish(entry, "kept")
    frontier.requeue(again, only=OPEN)
    assert drain(frontier) == []
    frontier.requeue(again, only=ENDED)
    assert drain(frontier) == ["a.test/1"]


def test_what_was_set_aside_can_be_reopened(frontier_of):
    frontier = frontier_of({"a.test/1": 1})
    frontier.add([Candidate(key("b.test/"), "http://b.test/", outcome="out of scope")])
    frontier.set_aside(frontier.lease(), "dns", "no such name")
    frontier.reopen(["out of scope"])
    assert drain(frontier) == ["b.test/"]


def test_the_head_and_the_sweep_give_waiting_links(frontier_of):
    frontier = frontier_of({f"a.test/{n}": n for n in range(700)})
    frontier.lease()
    assert {standing.priority for standing in frontier.head(3)} == {698, 697, 696}
    assert {standing.priority for _ in range(40) for standing in frontier.sweep(50)} == set(range(699))
    assert {standing.priority for some in frontier.all_waiting() for standing in some} == set(range(699))


def test_a_paused_host_is_work_only_on_request(frontier_of):
    frontier = frontier_of({"a.test/1": 1, "b.test/1": 0})
    frontier.hosts.answered("b.test", "http://b.test/good")
    frontier.hosts.hold("a.test", until=100, failures=3, paused="it refuses")
    assert frontier.hosts.good_url_elsewhere("a.test") == "http://b.test/good"
    assert frontier.hosts.leading(5) == ["b.test"]
    frontier.finish(frontier.lease(), "kept")
    assert [host.name for host in frontier.hosts.paused()] == ["a.test"]
    assert not frontier.has_work() and frontier.has_work(paused=True)
    frontier.recover()
    assert frontier.hosts.paused() == [] and drain(frontier) == ["a.test/1"]


def test_facts_keep_their_types(frontier_of):
    facts = frontier_of({}).state.store
    for name, value in {"a [1] text": "电池", "a [1] bytes": b"\xff", "a 1 other": 0.5}.items():
        facts.put(name, value)
    facts.count("a [1] count", 2)
    facts.count("a [1] count")
    assert facts.under("a [1] ") == {"text": "电池", "bytes": b"\xff", "count": 3}
    assert (facts.take("a 1 other"), facts.get("a 1 other", "gone")) == (0.5, "gone")


@pytest.fixture
def workers(start_redis):
    """Two frontiers on one crawl, on the server's own clock."""
    client = start_redis().client
    return [RedisFrontier(RedisConnection(client, "crawl", RateLimits(concurrency=9)), database()) for _ in range(2)]


def test_a_revision_of_evidence_that_has_since_changed_is_handed_back(workers):
    link = Candidate(1, "http://a.test/", evidence=b"first")
    assert workers[0].pool([link], []) == []
    assert workers[1].pool([link._replace(evidence=b"second")], [])[0].evidence == b"first"
    assert workers[1].pool([], [Revision(1, 0, b"both", 1, b"first")]) == []
    assert workers[0].pool([], [Revision(1, 0, b"third", 1, b"first")])[0].evidence == b"both"


def test_a_change_that_builds_on_an_old_reading_undoes_nothing(workers):
    first, second = workers
    first.add([Candidate(1, "http://a.test/1", 0.9, evidence=b"old"), Candidate(2, "http://a.test/2", evidence=b"old")])
    first.standings([1, 2])
    assert second.lease().key == 1
    second.reprioritise([(0.5, 2)])
    second.settle()
    first.reprioritise([(0.1, 1)])
    assert first.pool([], [Revision(None, 3, b"new", 2, b"old")]) == []
    assert second.standings([1, 2]) == [(1, State.LEASED, 0.9, 0, None, b"old"), (2, 0, 0.5, 3, None, b"new")]
    assert [entry.key for entry in iter(first.lease, None)] == [2]


def test_a_fact_that_another_worker_has_changed_is_read_anew_after_a_lease(workers):
    first, second = workers
    assert first.state.mirror_of["http://b.test"] == ""
    second.state.mirror_of["http://b.test"] = "http://a.test"
    second.settle()
    first.lease()
    assert first.state.mirror_of["http://b.test"] == "http://a.test"
    assert second.state.mirror_of.pop("http://b.test") == "http://a.test"
    first.lease(), first.has_work()
    assert first.state.mirror_of["http://b.test"] == ""


@pytest.mark.parametrize(("later_changes", "reads"), [(0, 1), (1_000, 2)])
def test_only_facts_that_may_have_changed_are_read_anew(workers, monkeypatch, later_changes, reads):
    first, second = (frontier.state.store for frontier in workers)
    assert (first.get("changes"), first.get("stays")) == (None, None)
    second.put("changes", 1)
    for _ in range(later_changes):
        second.count("another")
    workers[1].settle()
    workers[0].has_work()
    read = Mock(wraps=workers[0]._connection.read)
    monkeypatch.setattr(workers[0]._connection, "read", read)
    assert (first.get("changes"), first.get("stays"), read.call_count) == (1, None, reads)


def test_a_record_of_an_earlier_format_is_revised_once(workers):
    first, second = workers
    first.add([Candidate(1, "http://a.test/", evidence=b"old")])
    first.settle()
    client, field = first._connection.client, ("crawl:frontier:urls", to_bytes(1))
    client.hset(*field, pack(unpack(client.hget(*field))[:16]))
    assert first.standings([1]) == second.standings([1])
    assert first.pool([], [Revision(0.5, 0, b"first", 1, b"old")]) == []
    assert second.pool([], [Revision(0.7, 0, b"second", 1, b"old")])[0].evidence == b"first"
    assert second.lease().priority == 0.5


@pytest.mark.parametrize(
    "options", [("--rename-command", "FCALL", ""), ("--user", "default", "on", "nopass", "~*", "+@all", "-function")]
)
def test_a_server_without_functions_runs_the_script(start_redis, options):
    frontier = RedisFrontier(RedisConnection(start_redis(*options).client, "crawl", RateLimits()), database())
    frontier.add([Candidate(1, "http://a.test/")])
    frontier.finish(frontier.lease(), "kept")
    assert frontier.entry(1).outcome == "kept"


def test_the_function_is_used_again_after_the_server_was_full_or_has_lost_it(workers):
    frontier, client = workers[0], workers[0]._connection.client
    frontier.add([Candidate(1, "http://a.test/")])
    frontier.settle()
    client.config_set("maxmemory", 1)
    assert frontier.has_work()
    with pytest.raises(FocusedError, match="is full"):
        frontier.lease()
    client.config_set("maxmemory", 0)
    client.function_flush()
    assert frontier.lease().key == 1 and client.function_list()


def test_only_its_holder_ends_a_lease(workers):
    workers[0].add([Candidate(1, "http://a.test/")])
    entry = workers[0].lease()
    workers[1].finish(entry, "kept")
    assert workers[1].entry(1).state == State.LEASED and workers[1].has_work()


def test_each_worker_hears_each_lesson_of_the_others_once(workers):
    first, second = (frontier.lessons for frontier in workers)
    assert first.unseen() == second.unseen() == (None, [])
    for _ in range(2):
        for number in range(1_600):
            first.log(b"%d" % number)
        assert first.unseen() == (None, [])
        first.checkpoint(b"model")
    first.log(b"last")
    workers[0].settle()
    assert second.unseen() == (b"model", [b"last"])
    second.log(b"reply")
    assert second.unseen() == (None, []) and first.unseen() == (None, [b"reply"])


def test_a_request_whose_reply_was_lost_is_applied_once(start_redis, monkeypatch):
    line = RedisConnection(start_redis().client, "crawl", RateLimits())
    monkeypatch.setattr(line, "send", lambda command, *arguments: [command(*arguments) for _ in range(2)][1])
    facts = RedisFrontier(line, database()).state.store
    facts.count("pages")
    assert facts.get("pages") == 1


def test_a_read_waits_for_the_long_script_of_another_client(start_redis, caplog):
    client = start_redis("--lua-time-limit", 1).client
    line = RedisConnection(client, "crawl", RateLimits(), wait=60)
    client.hset(f"{line.prefix}crawl", "crawl id", "one")
    line.crawl = "one"
    with ThreadPoolExecutor(1) as other:
        script = other.submit(client.eval, "while true do end", 0)

        def end_the_script(seconds):
            client.script_kill()
            script.exception()

        line.stop_waiting = SimpleNamespace(wait=end_the_script)
        while "waiting for it" not in caplog.text:
            assert line.read("HGET", "crawl", "crawl id") == b"one"
        assert "killed" in str(script.exception())


def test_a_refresh_gets_its_revisits_with_their_reasons_and_no_ordinary_link(frontier_of):
    frontier = frontier_of({"a.test/old": 0.9}, least_urgency=Urgency.FIRST)
    frontier.add([Candidate(key("a.test/new"), "http://a.test/new", urgency=Urgency.FIRST)])
    frontier.finish(entry := frontier.lease(), "kept", value=0.8)
    assert entry.url == "http://a.test/new" and not frontier.has_work()
    frontier.requeue(entry.successor(entry.url, Urgency.OWED)._replace(reason="to check it"))
    again = frontier.lease()
    assert (again.reason, again.value, frontier.attempted, frontier.lease()) == ("to check it", 0.8, 1, None)
