"""How an older format is migrated. test_released.py checks that all its data is there afterwards."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from focused import api, urls
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError
from focused.extract.copies import Compared
from focused.frontier.redis.connection import pack, unpack
from focused.frontier.redis.records import to_entry
from focused.messages import Message
from focused.modes.distributed.membership import Membership, RedisSettings
from focused.modes.distributed.shared_copies import SharedOriginals
from focused.reasons import unpack_reason
from focused.storage import migration
from focused.storage.folder import DataFolder
from focused.storage.pages import PageStore
from focused.storage.shingles import ShingleIndex
from focused.topic.folder import Topic
from tests.released import unpacked

DATA = Path("data/batteries")
KILLED_IN_THE_LAST_STEP = """
import os, pathlib, signal
from focused.storage import folder, migration
migration._STEPS[migration.FORMAT].append(lambda db: os.kill(os.getpid(), signal.SIGKILL))
folder.DataFolder(pathlib.Path("data/batteries")).connect()
"""


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: unpacked.unpack(name, tmp_path)


def stored_format(data=DATA):
    return json.loads((data / "crawl.json").read_text())["format"]


def dump(data=DATA):
    with closing(sqlite3.connect(data / "crawl.sqlite")) as db:
        return [*db.execute("PRAGMA user_version"), *db.iterdump()]


def layout(db):
    columns = """SELECT t.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master t, pragma_table_info(t.name) c"""
    return db.execute(f"{columns} ORDER BY 1, c.cid").fetchall(), set(db.execute("SELECT name FROM sqlite_master"))


def count_items(data=DATA):
    return len(list(api.Collection(data).items()))


@pytest.mark.parametrize("release", ["bf04c6d", "ccb3802", "f90b62e"])
def test_a_migrated_crawl_has_the_tables_of_a_new_one(release, place):
    place(f"{release}/killed")
    with closing(DataFolder(DATA).connect()) as db, closing(sqlite3.connect(":memory:")) as new:
        migration.create_tables(new)
        assert layout(db) == layout(new)
        assert db.execute("SELECT * FROM sqlite_temp_master").fetchall() == []
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    assert stored_format() == migration.FORMAT


@pytest.mark.parametrize("name", ["bf04c6d/finished", "ccb3802/refreshed", "f90b62e/refreshed", "f90b62e/varied"])
def test_the_stored_sentences_become_codes_that_say_the_same(name, place):
    place(name)
    columns = ["urls.reason", "pages.reason"] + ["checks.reason", "changes.removed"] * ("refreshed" in name)
    queries = [f"SELECT {one} FROM {one.partition('.')[0]} WHERE {one} != '' ORDER BY key" for one in columns]
    queries.append("SELECT substr(name, 6) FROM facts WHERE name GLOB 'note *'")
    with closing(sqlite3.connect(DataFolder(DATA).database)) as db:
        with db:
            db.execute("INSERT INTO facts VALUES ('note too many links', 2)")
        sentences = [text for query in queries for (text,) in db.execute(query)]
    with closing(DataFolder(DATA).connect()) as db:
        reasons = [unpack_reason(stored) for query in queries for (stored,) in db.execute(query)]
    assert reasons == sentences and len(set(reasons)) > 3
    assert [reason for reason in reasons if not isinstance(reason, Message)] == []


def test_a_column_that_is_added_to_the_schema_reaches_older_crawls(place, monkeypatch):
    place("f90b62e/killed")
    schema = migration.SCHEMA.replace("value NOT NULL)", "value NOT NULL, added INTEGER NOT NULL DEFAULT 7)")
    monkeypatch.setattr(migration, "SCHEMA", f"{schema} CREATE INDEX facts_added ON facts (added);")
    with closing(DataFolder(DATA).connect()) as db:
        assert db.execute("SELECT DISTINCT added FROM facts").fetchall() == [(7,)]


def test_readers_that_come_together_migrate_it_once(place, monkeypatch):
    reported = place("ccb3802/killed")
    runs = []
    steps = [*migration._STEPS[migration.FORMAT], runs.append, lambda db: time.sleep(0.7)]
    monkeypatch.setitem(migration._STEPS, migration.FORMAT, steps)
    with ThreadPoolExecutor(3) as readers:
        assert list(readers.map(count_items, [DATA] * 3)) == [len(reported["items"])] * 3
    assert len(runs) == 1


def test_a_kill_leaves_the_older_format_whole(place):
    reported = place("bf04c6d/finished")
    before = dump()
    assert subprocess.run([sys.executable, "-c", KILLED_IN_THE_LAST_STEP]).returncode == -signal.SIGKILL
    assert dump() == before and stored_format() == 1
    assert count_items() == len(reported["items"])


def test_a_crawl_whose_note_was_written_just_before_a_kill_is_still_migrated(place):
    reported = place("bf04c6d/finished")
    note = DATA / "crawl.json"
    note.write_text(json.dumps(json.loads(note.read_text()) | {"format": migration.FORMAT}))
    assert len(list(api.Collection(DATA).changes("2000"))) == len(reported["items"])


def test_a_crawl_that_an_earlier_release_is_running_is_left_alone(place):
    reported = place("f90b62e/killed")
    before = dump()
    with FileLock(DATA / "lock"), pytest.raises(FocusedError, match="earlier release of focused is using"):
        count_items()
    assert dump() == before and stored_format() == 2
    assert count_items() == len(reported["items"])


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_crawl_is_refused_with_the_cause(place):
    place("f90b62e/refreshed")
    DATA.chmod(0o555)
    try:
        with pytest.raises(FocusedError, match=r"Cannot (write to|migrate) data/batteries"):
            count_items()
    finally:
        DATA.chmod(0o755)
    assert stored_format() == 2


def test_a_backup_has_the_workers_folders_in_the_current_format(place):
    reported = place("f90b62e/distributed")
    first, second = map(Path, reported["workers"])
    shutil.copytree(second, first / "workers" / "0")
    note = first / "workers" / "0" / "crawl.json"
    unpacked.focused("backup", first, "copy")
    copy = Path("copy/data/batteries")
    assert json.loads(note.read_text())["format"] == stored_format(copy / "workers" / "0") == migration.FORMAT
    assert count_items(copy) + count_items(copy / "workers" / "0") == len(reported["items"])


@pytest.mark.slow
def test_items_that_an_earlier_refresh_had_set_aside_come_back(place):
    reported = place("ccb3802/finished")
    url = reported["items"][0]["url"]
    with closing(sqlite3.connect(DATA / "crawl.sqlite")) as db:
        db.execute("VACUUM INTO ?", (str(DATA / "removed.sqlite"),))
        db.execute("PRAGMA foreign_keys = ON")
        with db:
            db.execute("DELETE FROM pages WHERE url = ?", (url,))
    assert count_items() == len(reported["items"]) - 1
    unpacked.focused("extract", DATA)
    assert url in {item.url for item in api.Collection(DATA).items()}
    assert not (DATA / "removed.sqlite").exists()


def test_items_in_other_languages_are_found_by_todays_tokens(place):
    reported = place("3ae9881/multilingual")
    collection = api.Collection(DATA)
    assert {item.url: item.text for item in collection.items()} == {
        one["url"]: one["text"] for one in reported["items"]
    }
    queries = {"Bahn": "de", "аккумулятор": "ru", "バッテリー": "ja", "測定": "ja", "किताब": "hi", "cafe": "en"}
    assert {query: [hit["url"][-2:] for hit in collection.search(query)["hits"]] for query in queries} == {
        query: [code] for query, code in queries.items()
    }
    for query, found in reported["searches"].items():
        assert [hit["url"] for hit in collection.search(query)["hits"]] == [hit["url"] for hit in found["hits"]] != []


def test_other_languages_get_new_shingles_and_lose_their_old_features(place):
    place("3ae9881/multilingual")
    with closing(DataFolder(DATA).connect()) as db:
        store = PageStore(db)
        for code in ("de", "ru", "ja", "hi", "en"):
            row = store.get(urls.key(f"http://tram.test/{code}"))
            assert ShingleIndex(db).similar(Compared.of_item(store, row).wording.sketch, 2, 0, 16) == [row.key]
        featured = db.execute("SELECT url FROM pages JOIN page_features ON page = id WHERE url LIKE '%test/__'")
        assert featured.fetchall() == [("http://tram.test/en",)]


def test_a_crawl_in_redis_gets_the_wording_of_other_languages_anew(place, start_redis):
    reported = place("3ae9881/multilingual")
    client = start_redis("--appendonly", "no").client
    before = client.hgetall("batteries:frontier:wordings")
    assert client.exists("batteries:frontier:features")
    config = CrawlConfig.read({"topic": reported["topic"]})
    with closing(config.folder.connect()) as db:
        shared = SharedOriginals(db, Membership(config, db, RedisSettings(client)).connection)
        store = PageStore(db)
        for row in (store.get(urls.key(item["url"])) for item in reported["items"]):
            assert shared.wording(row).runs.tolist() == Compared.of_item(store, row).wording.runs.tolist()
    assert client.hgetall("batteries:frontier:wordings") != before
    assert not client.exists("batteries:frontier:features")


@pytest.fixture
def team(place, start_redis):
    """The Redis of a crawl that f90b62e left, and a function with which the folder of one of its workers joins."""
    reported = place("f90b62e/distributed")
    client = start_redis("--appendonly", "no").client

    def join(data):
        config = CrawlConfig.read({"topic": reported["topic"], "data": data})
        with closing(config.folder.connect()) as db:
            Membership(config, db, RedisSettings(client)).connection.ask("resign", writes=True)

    return client, join, reported


def about(client):
    return unpack(client.hget("batteries:frontier:crawl", "about"))


def test_a_crawl_in_redis_is_migrated_and_shuts_out_workers_of_the_older_format(team):
    client, join, reported = team
    before = about(client)
    for data in reported["workers"]:
        join(data)
    assert (before[b"format"], about(client)[b"format"], about(client)[b"id"]) == (1, 3, before[b"id"])
    assert client.hget("batteries:frontier:crawl", "id") is None
    assert client.hlen("batteries:frontier:identities") == len(reported["items"])


def test_a_crawl_in_redis_learns_which_seeds_the_topic_named(team):
    client, join, reported = team
    join(reported["workers"][0])
    recorded = {name for name in client.hkeys("batteries:frontier:facts") if name.startswith(b"seed ")}
    seeds = {f"seed {urls.key(url)}".encode() for url in Topic.find(reported["topic"]).seeds()}
    assert recorded and recorded <= seeds


def test_the_sentences_in_redis_become_codes_that_say_the_same(team):
    client, join, reported = team
    client.hset("batteries:frontier:facts", "note too many links", pack(2))
    host, record = client.hgetall("batteries:frontier:hosts").popitem()
    paused = {b"paused": "it asked for 900 s with Retry-After", b"failures": 0}
    client.hset("batteries:frontier:hosts", host, pack(unpack(record) | paused))

    def ended():
        entries = (to_entry(*link) for link in client.hgetall("batteries:frontier:urls").items())
        return {entry.key: entry for entry in entries if entry.outcome and entry.reason}

    before = ended()
    join(reported["workers"][0])
    assert ended() == before and {type(entry.reason) for entry in ended().values()} == {Message}
    assert unpack(client.hget("batteries:frontier:facts", 'note ["too_many_links"]')) == 2
    assert unpack(client.hget("batteries:frontier:hosts", host))[b"paused"] == b'["asked_to_wait",{"seconds":"900"}]'


def test_a_crawl_in_redis_is_left_alone_while_a_worker_of_the_older_format_runs(team):
    client, join, reported = team
    before = about(client)
    worker = {"name": "elsewhere:data", "seen": time.time(), "timeout": 600}
    client.hset("batteries:frontier:workers", "token", pack(worker))
    with pytest.raises(FocusedError, match="elsewhere:data runs the crawl 'batteries' with an earlier release"):
        join(reported["workers"][0])
    assert about(client) == before and client.hget("batteries:frontier:crawl", "id") == before[b"id"]
