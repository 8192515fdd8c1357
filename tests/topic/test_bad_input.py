"""Bad input gets one sentence and a non-zero exit, and what is stored stays whole."""

import json
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from benchmarks.server import Reply
from focused.errors import FocusedError
from focused.messages import translated
from focused.project import paths
from focused.scrapy_app.startup.fetch_settings import read_fetch_settings
from focused.scrapy_app.startup.opening import settings_with
from focused.service.editing import set_options
from focused.storage.folder import DataFolder
from focused.topic.folder import Topic
from focused.topic.options import read_options
from tests.pages import tree


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"topic": "astronomi"}, "the known topics are astronomy, batteries-zh"),
        ({"max_page": 5}, "did you mean 'max_pages'?"),
        ({"DOWNLOAD_DELAY": "slow"}, "DOWNLOAD_DELAY must be a number"),
        ({"FOCUSED_PATIENT": 1}, "did you mean 'FOCUSED_PATIENCE'?"),
    ],
)
def test_scrapy_crawl_says_it_in_one_line(work, serve, options, expected):
    server = serve({})
    (line,) = work.crawl(server, expect=1, **options).stderr.splitlines()
    assert expected in line and not server.log


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["crawl", "topic", "--data", "topic/seeds.txt"], "topic/seeds.txt"),
        (["crawl", "topic", "-O", "topic/seeds.txt/items.jsonl"], "Cannot write the items"),
        (["crawl", "topic", "-O", "items.txt"], "`focused export` has more formats"),
        (["status", "nothing"], "no crawl of 'nothing'"),
        (["export", "data", "--format", "jsnl"], "did you mean 'jsonl'?"),
    ],
)
def test_focused_says_it_in_one_line(work, serve, words, expected):
    done = work.focused(*words, server=serve({}), expect=1)
    (line,) = done.stderr.splitlines()
    assert expected in line and not done.stdout


def test_a_mistyped_setting_gets_a_warning(caplog):
    read_fetch_settings(settings_with({"DOWNLOAD_DELY": "5", "MY_OWN": "1"}))
    assert caplog.messages == ["The setting DOWNLOAD_DELY is not known; did you mean DOWNLOAD_DELAY?"]


def test_every_seed_failing_and_then_coming_back(work, serve):
    server = serve({"http://a.test/robots.txt": "User-agent: *\nDisallow: /", "http://h0.test/0": Reply(status=500)})
    error = work.seeds("a.test", "h0.test/0").crawl(server, expect=1, RETRY_TIMES=0).stderr
    assert "seeds.txt" in error and "robots.txt forbids it" in error and "HTTP 500" in error
    server.answer = tree(3)
    work.crawl(server)
    assert len(work.items()) == 3


def test_a_full_disk(work, serve):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    server = serve(tree(150))
    (line,) = work.crawl(server, preexec_fn=small_disk, expect=1).stderr.splitlines()
    assert "disk" in line and str(work.data) in line
    assert 0 < len(work.items()) < 150
    work.crawl(server)
    assert len(work.items()) == 150
    with closing(sqlite3.connect(work.data / "crawl.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_feed_on_a_full_disk(work, serve):
    assert "No space left" in work.crawl(serve(tree(3)), "-O", "/dev/full:jsonl", expect=1).stderr
    status = work.status()
    assert status["items"] > 0 and status["items"] + status["waiting"] == 3


def test_a_folder_of_another_topic_or_a_newer_format_or_damaged(work):
    work.replay({"http://h0.test/0": "<p>battery"})
    other = shutil.copytree(work.topic, work.path / "elsewhere" / "topic")
    with pytest.raises(FocusedError, match="another topic"):
        work.replay({}, topic=other)
    (work.data / "crawl.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(FocusedError, match=r"crawl\.sqlite is damaged"):
        work.replay({})
    note = work.data / "crawl.json"
    note.write_text(json.dumps(json.loads(note.read_text()) | {"format": 99}))
    for use in (work.status, lambda: work.replay({})):
        with pytest.raises(FocusedError, match="newer format"):
            use()


def test_topics_of_one_name_get_folders_of_their_own(work, monkeypatch):
    monkeypatch.chdir(work.path)
    first, second = Topic(work.topic), Topic(shutil.copytree(work.topic, work.path / "elsewhere" / "topic"))
    paths.data_folder(first).claim(first.path).release()
    assert paths.data_folder(second) != paths.data_folder(first) == paths.find_crawl("topic")


def test_a_project_can_be_moved(work):
    work.replay({"http://h0.test/0": "<p>battery"})
    moved = work.path / "moved"
    moved.mkdir()
    for folder in (work.topic, work.data):
        folder.rename(moved / folder.name)
    assert DataFolder(moved / "data").topic_path() == moved / "topic"


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [
        ("download_delay", ["abc", "1,5", -1, "nan", "inf", True, ""], [0, 0.5, "2", "2.500"]),
        ("RETRY_TIMES", ["abc", 1.5, -1, "2.0"], [0, "3", 2.0]),
        ("DOWNLOAD_TIMEOUT", [0], [0.5]),
        ("CONCURRENT_REQUESTS_PER_DOMAIN", [0], [1]),
        ("AUTOTHROTTLE_ENABLED", ["yes", 2], [True, "false", 1]),
        ("USER_AGENT", [7, "mine\r\nCookie: a"], ["mine/1.0 (me@a.test)"]),
    ],
)
def test_a_topics_setting_is_stored_only_if_a_crawl_can_use_it(tmp_path, name, bad, good):
    topic = Topic(tmp_path)
    for value in bad:
        with pytest.raises(FocusedError, match="can't be") as refusal:
            set_options(topic, {"settings": {name: value}})
        assert refusal.value.field == name.upper() and not topic.options_file.exists()
    for value in good:
        set_options(topic, {"settings": {name: value}})
        read_fetch_settings(settings_with(read_options(topic.options_file, {}).settings))
    topic.options_file.write_text(f"[settings]\n{name} = {json.dumps(bad[-1])}\n")
    with pytest.raises(FocusedError, match=f"topic.toml: {name.upper()} can't be"):
        read_options(topic.options_file, {})


def test_the_hint_at_a_topics_name_is_translated(tmp_path, monkeypatch):
    (tmp_path / "topics" / "cells").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FocusedError) as refusal:
        Topic.find("cels")
    assert "（是否指 'cells'？）" in translated(str(refusal.value), "zh")
