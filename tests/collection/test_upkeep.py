"""`focused backup`, `focused check` and the disk budget."""

import base64
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from random import Random

import openpyxl
import pytest

from focused.api import Collection
from focused.collection.backup import backup
from focused.collection.check import check
from focused.errors import FocusedError
from focused.frontier.state import FolderState
from focused.modes.extract import extract_again
from focused.project.stored_crawl import open_stored
from focused.storage.disk_budget import used_bytes
from tests.pages import off, page, tree
from tests.service.test_service import slowly
from tests.workspace import Workspace, finish, wait_until

WEB = {f"http://h0.test/{n}": page(n, f"/{n + 1}") for n in range(8)}


def test_a_backup_of_a_running_crawl_restores_and_resumes(work, serve, trained):
    server = serve(slowly(tree(200)))
    crawl = work.start(server)
    wait_until(lambda: len(server.pages()) > 30)
    copied = backup(work.data, work.path / "copy")
    finish(crawl)
    assert 25 < copied["items"] < 200

    elsewhere = Workspace(work.path / "elsewhere", trained / "topic" / "negative")
    for part in ("topics", "models", "data"):
        shutil.move(work.path / "copy" / part, elsewhere.path)
    shutil.rmtree(work.topic)
    assert elsewhere.focused("check", "topic").stdout.endswith("is whole.\n")
    server.log.clear()
    assert "Trained" not in elsewhere.focused("crawl", "topic", "-s", "DOWNLOAD_DELAY=0", server=server).stderr
    assert len(Counter(server.pages())) == len(server.pages()) == 200 - copied["items"]
    assert {item.url for item in Collection(elsewhere.data / "topic").items()} == set(work.items())


def test_a_backup_overwrites_nothing(work):
    work.replay(WEB)
    for out, cause in ((work.path, "there already"), (work.topic / "copy", "inside")):
        with pytest.raises(FocusedError, match=cause):
            backup(work.data, out)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("DROP TABLE search", "search index"),
        ("DELETE FROM search_data WHERE id > 10", "search index"),
        ("DELETE FROM search WHERE rowid = 2", "1 items lack"),
        ("DELETE FROM texts WHERE page < 3", "2 items lack"),
        ("INSERT INTO texts VALUES (999, 'a stray')", "pages that are gone"),
        ("UPDATE bodies SET body = x'00' WHERE page = 1", "1 stored bodies"),
        (None, "model"),
    ],
)
def test_check_finds_and_rebuilds(work, damage, said):
    work.replay(WEB)
    before = work.items()
    assert check(work.data, rebuild=True) == {"data": str(work.data), "rebuilt": [], "left": []}
    with closing(sqlite3.connect(work.data / "crawl.sqlite")) as db, db:
        db.execute(damage) if damage else next((work.data / "model").glob("*.npz")).write_bytes(b"")
    assert said in " ".join(check(work.data, rebuild=False)["left"])
    mended = check(work.data, rebuild=True)
    assert said in " ".join(mended["rebuilt"]) and not mended["left"]
    assert work.items() == before and Collection(work.data).search("the OR of OR battery OR cell")["total"] == 8


def test_check_says_what_it_cannot_rebuild(work):
    work.replay(WEB)
    with (work.data / "crawl.sqlite").open("r+b") as file:
        file.write(b"rubbish" * 2000)
    assert "restore it from a backup" in work.focused("check", work.data, expect=1).stdout


SPOILERS = {
    "emptied": lambda file: file.write_bytes(b""),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "half zeroed": lambda file: file.write_bytes(
        file.read_bytes()[: (size := file.stat().st_size) // 2].ljust(size, b"\0")
    ),
    "deleted": lambda file: file.unlink(),
}


@pytest.mark.parametrize("name", ["crawl.sqlite", "crawl.json"])
@pytest.mark.parametrize("how", SPOILERS)
def test_a_spoilt_crawl_is_not_whole_and_is_neither_exported_nor_backed_up(work, name, how):
    work.replay(WEB)
    SPOILERS[how](work.data / name)
    if name == "crawl.sqlite":
        assert name in " ".join(check(work.data, rebuild=True)["left"])
    else:
        with pytest.raises(FocusedError, match=name):
            check(work.data, rebuild=True)
    with pytest.raises(FocusedError, match=name):
        backup(work.data, work.path / "copy")
    with pytest.raises(FocusedError, match=name):
        list(Collection(work.data).items())
    assert not (work.path / "copy").exists()


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *((name, "zeroed") for name in ("topic.toml", "seeds.txt", "keywords.txt", "positive/*.*")),
        *((name, "half zeroed") for name in ("topic.toml", "seeds.txt", "negative/verdicts/*")),
        ("topic.toml", "halved"),
        ("negative/verdicts/*", "emptied"),
    ],
)
def test_check_names_a_spoilt_file_of_the_topic(work, name, how):
    work.replay(WEB)
    (work.topic / "topic.toml").write_text('about = "Batteries and what they are made of"\n')
    (work.topic / "keywords.txt").write_text("battery\n")
    Collection(work.data).set_verdict("http://h0.test/3", "off")
    assert not check(work.data, rebuild=False)["left"]
    SPOILERS[how](file := next(work.topic.glob(name)))
    (fault,) = check(work.data, rebuild=True)["left"]
    assert str(file) in fault
    if how in ("zeroed", "emptied"):
        with pytest.raises(FocusedError, match=file.name):
            backup(work.data, work.path / "copy")


def test_check_trains_a_missing_model_but_not_from_a_topic_that_lost_its_samples(work):
    work.replay(WEB)
    shutil.rmtree(work.data / "model")
    assert "is missing" in check(work.data, rebuild=True)["rebuilt"][0]
    assert (work.data / "model" / "model.json").exists()
    shutil.rmtree(work.topic / "positive")
    assert "no on-topic sample" in check(work.data, rebuild=True)["left"][0]


def store_engine_as_released(work, engine):
    with closing(sqlite3.connect(work.data / "crawl.sqlite")) as db, db:
        FolderState(db).arguments = {"engines": engine}


def test_an_engines_secrets_are_not_stored_with_the_crawl(work):
    def stored():
        assert not [file for file in work.data.rglob("*") if file.is_file() and b"sesame" in file.read_bytes()]
        with open_stored(work.data) as crawl:
            return crawl.state.arguments["engines"]

    work.replay(WEB, engines="searxng:http://me:sesame1@find.test/ focused:http://f.test/?token=sesame2&topic=a")
    assert stored() == ["searxng:http://find.test/", "focused:http://f.test/?topic=a"]
    extract_again(str(work.data), {"engines": "searxng:http://sesame3@other.test/"})
    assert stored() == ["searxng:http://other.test/"]
    store_engine_as_released(work, f"searxng:http://me:{'sesame4' * 20}@old.test/")
    Collection(work.data).catch_up()
    assert stored() == ["searxng:http://old.test/"]


def test_a_backup_leaves_passwords_out_and_says_where_they_go(work):
    work.replay(WEB)
    store_engine_as_released(work, "searxng:http://me:sesame1@find.test/")
    seeds = "# 我的\r\nhttp://me:ses@me2@h0.test/0\r\nhttp://h0.test/@someone\r\n"
    (work.topic / "seeds.txt").write_bytes(seeds.encode("utf-16"))
    (work.topic / "positive" / "urls.txt").write_text("https://sesame3@wiki.test/a\n")
    (work.topic / "more.csv").write_text("url,label,by\nhttp://me:sesame4@t.test/,1,a\nhttp://t.test,1,b@t.test\n")
    book = openpyxl.Workbook()
    book.active.append(["http://me:sesame5@x.test/", 1])
    book.save(work.topic / "more.xlsx")
    (work.topic / "topic.toml").write_text(
        '# Mine\nengines = ["focused:http://f.test/?token=sesame6&topic=a"]\n'
        'webhook = "https://chat.test/hook/sesame7sesame7sesame7"\n'
    )

    said = work.focused("backup", work.data, "copy").stderr
    copy = work.path / "copy"
    assert "sesame" not in said
    assert not [file for file in copy.rglob("*") if file.is_file() and b"sesame" in file.read_bytes()]
    topic = copy / "topics" / "topic"
    assert (topic / "seeds.txt").read_bytes().decode("utf-16") == seeds.replace("me:ses@me2@", "")
    assert (topic / "more.csv").read_text() == "url,label,by\nhttp://t.test/,1,a\nhttp://t.test,1,b@t.test\n"
    assert openpyxl.load_workbook(topic / "more.xlsx").active["A1"].value == "http://x.test/"
    assert (topic / "topic.toml").read_text() == '# Mine\nengines = ["focused:http://f.test/?topic=a"]\nwebhook = ""\n'
    assert "topics/topic/seeds.txt, line 2: http://me:***@h0.test/0" in said
    note = (copy / "left-out.txt").read_text()
    assert note in said and note.count("***") == 7
    assert (work.topic / "seeds.txt").read_bytes().decode("utf-16") == seeds


def test_a_backup_leaves_out_a_spiders_own_password(work):
    work.replay(WEB)
    with closing(sqlite3.connect(work.data / "crawl.sqlite")) as db, db:
        FolderState(db).spider_arguments = {"http_pass": "sesame", "postcode": "N1"}
    said = work.focused("backup", work.data, "copy").stderr
    assert "-a http_pass" in said and "sesame" not in said
    files = [file for file in (work.path / "copy").rglob("*") if file.is_file()]
    assert not [file for file in files if b"sesame" in file.read_bytes()]
    [database] = (file for file in files if file.name == "crawl.sqlite")
    with closing(sqlite3.connect(database)) as db:
        assert FolderState(db).spider_arguments == {"postcode": "N1"}


def test_the_disk_budget_takes_the_bodies_of_the_oldest_dropped_pages(work):
    def filler(n):
        return f"<!-- {base64.b64encode(Random(n).randbytes(60_000)).decode()} -->"

    web = {f"http://h0.test/{n}": (off if n % 10 else page)(n, f"/{n + 1}", extra=filler(n)) for n in range(60)}
    work.replay(web, max_disk="3MB")
    with open_stored(work.data) as crawl:
        whole = [row.url for row in crawl.store.pages() if crawl.store.response(row.key)]
        assert 2.8 * 2**20 < used_bytes(crawl.db) < 3.1 * 2**20 and crawl.store.count_pages() == 60
    assert set(whole) > set(work.items()) and len(work.items()) == 6
    assert "http://h0.test/59" in whole and "http://h0.test/1" not in whole
