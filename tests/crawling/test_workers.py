"""One crawl on several real Scrapy processes and a real Redis."""

import itertools
import json
import shutil
import signal
from collections import Counter

import psutil
import pytest
import trustme

from benchmarks.server import Reply
from focused.collection.collection import Collection
from focused.project.paths import refitted_model
from focused.project.stored_crawl import open_stored
from focused.relevance.model_files import load_model
from focused.relevance.tunables import FIRST_ROUND
from focused.storage.folder import DataFolder
from tests.pages import html, off, page, text, tree
from tests.workspace import finish, json_lines, wait_until

BUSY = {"CONCURRENT_REQUESTS": 4, "CONCURRENT_REQUESTS_PER_DOMAIN": 4, "FOCUSED_WORKER_TIMEOUT": 3}


def start_workers(work, server, url, count, **options):
    folders = [work.path / f"worker {number}" for number in range(count)]
    for folder in folders:
        shutil.copytree(work.data / "model", folder / "model", dirs_exist_ok=True)
    return folders, [work.start(server, **{"data": folder, "REDIS_URL": url} | options) for folder in folders]


def pages_of(worker, folder):
    assert worker.poll() is None, worker.stderr.read()
    return Collection(folder).status()["judged"] if (folder / "crawl.sqlite-wal").exists() and ready(folder) else 0


def ready(folder):
    return (folder / "crawl.sqlite-wal").stat().st_size > 200_000


def test_neither_a_killed_worker_nor_a_killed_redis_loses_a_page(work, serve, start_redis):
    redis, web = start_redis(), tree(250, hosts=5)
    server = serve(lambda request: Reply(web(request) or "", 200 if web(request) else 404, wait=0.1))
    folders, workers = start_workers(work, server, redis.url, 3, **BUSY)
    wait_until(lambda: pages_of(workers[0], folders[0]) > 15)
    workers[0].kill()
    asked = len(server.log)
    wait_until(lambda: len(server.log) > asked + 20)
    redis.kill()
    # On a slow machine, a line of progress comes first.
    assert "waiting for it" in next(line for line in workers[1].stderr if "/1000 pages" not in line)
    redis.start()
    for worker in workers[1:]:
        assert "Kept 250 of 250 pages" in finish(worker).stderr
    workers[0].communicate()

    team = json.loads(work.focused("status", "topic", "--json", "-s", f"REDIS_URL={redis.url}").stdout)["team"]
    assert [worker["state"] for worker in team["workers"]] == ["dead", "left", "left"]
    assert "250 of 1000 pages, 250 items" in work.focused("status", folders[1]).stdout
    redis.kill()
    for new in (250, 0):
        merged = json.loads(work.focused("merge", work.data, *folders, "--json").stdout)
        assert (merged["items"], merged["new"]) == (250, new)
    fetched = Counter(server.pages())
    assert work.items().keys() == fetched.keys() and fetched.total() - 250 <= 2 * 4 * 3
    assert Collection(work.data).search("lithium")["total"] > 200


def test_local_workers_keep_to_the_budget_and_the_delay_and_resume_either_way(work, serve, start_redis):
    server = serve(tree(200, hosts=8, fan=8))
    work.crawl(server, max_pages=5)
    del server.log[:]
    out, new = work.path / "items.json", work.path / "new.jsonl"
    feeds = json.dumps({str(out): {"format": "json", "overwrite": True}, str(new): {"format": "jsonlines"}})
    done = work.crawl(server, "--workers", 3, FEEDS=feeds, max_pages=70, DOWNLOAD_DELAY=0.3)
    assert len(server.pages()) == len(set(server.pages())) == 65 and "Kept 70 of 70 pages" in done.stderr
    for host in {request.host for request in server.log}:
        times = [request.time for request in server.log if request.host == host]
        assert min(b - a for a, b in itertools.pairwise(times)) >= 0.3
    assert sorted(item["url"] for item in json.loads(out.read_text())) == sorted(work.items())
    assert len(json_lines(new.read_text())) == 65
    assert len(work.status()["team"]["workers"]) == 3 and not (work.data / "workers").exists()
    work.crawl(server)
    assert len(server.pages()) == 195 and len(work.items()) == 200


def test_killing_the_command_stops_its_processes_and_the_next_run_takes_up_their_pages(work, serve, start_redis):
    server = serve(lambda request: Reply(tree(80, hosts=3)(request) or "", wait=0.1))
    command = work.start(server, "--workers", 2, CONCURRENT_REQUESTS=1)
    wait_until(lambda: len(server.pages()) > 15)
    children = psutil.Process(command.pid).children(recursive=True)
    command.send_signal(signal.SIGKILL)
    command.communicate()
    wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    work.crawl(server)
    assert len(work.items()) == 80 and len(server.pages()) <= 84


def test_workers_share_copies_verdicts_and_pushed_seeds_and_deliver_items(work, serve, start_redis):
    redis = start_redis()
    article = f"<main><p>{text('reprinted', sentences=20)}</p></main>"
    web = {
        "http://a.test/": off("home", *(f"http://r{n}.test/" for n in range(6)), "/wrong"),
        "http://a.test/wrong": page("wrong"),
        "http://late.test/": page("late"),
        **{f"http://r{n}.test/": Reply(html(article, f"Site {n}"), wait=0.3) for n in range(6)},
    }
    server, elsewhere = serve(web), work.seeds("http://a.test/").path / "elsewhere" / "topic"
    shutil.copytree(work.topic, elsewhere)
    options = {
        "name": "named",
        "CONCURRENT_REQUESTS": 1,
        "MAX_IDLE_TIME_BEFORE_CLOSE": 100,
        "ITEM_PIPELINES": json.dumps({"scrapy_redis.pipelines.RedisPipeline": 300}),
    }
    (first,), workers = start_workers(work, server, redis.url, 1, **options)
    workers.append(work.start(server, topic=elsewhere, REDIS_URL=redis.url, **options))
    wait_until(lambda: redis.client.llen("named:items") == 2 and len(server.pages()) == 8)
    redis.client.lpush("named:start_urls", "not a url", json.dumps({"url": "http://late.test/"}))
    wait_until(lambda: redis.client.llen("named:items") == 3)
    holder = next(folder for folder in (first, work.data) if Collection(folder).search("", site="a.test")["total"])
    Collection(holder).set_verdict("http://a.test/wrong", "off")
    wait_until(lambda: all(list(topic.glob("negative/verdicts/*.txt")) for topic in (work.topic, elsewhere)))
    for worker in workers:
        worker.send_signal(signal.SIGINT)
    assert "Passed over 'not a url'" in "".join(finish(worker).stderr for worker in workers)
    work.focused("merge", work.path / "all", first, work.data)
    urls = [item.url for item in Collection(work.path / "all").items()]
    assert len(urls) == 2 and "http://late.test/" in urls
    assert all(key.startswith(b"named:") for key in redis.client.scan_iter())


def test_a_worker_with_other_files_is_refused_but_another_crawl_is_not(work, serve, start_redis):
    redis, server = start_redis(), serve(tree(3))
    work.crawl(server, REDIS_URL=redis.url)
    (work.topic / "keywords.txt").write_text("anode\n")
    stranger = {"data": work.path / "stranger", "REDIS_URL": redis.url}
    refusal = work.crawl(server, expect=1, max_depth=5, **stranger).stderr
    assert "they differ in keywords.txt, the option max_depth" in refusal and len(server.pages()) == 3
    work.crawl(server, name="other", **stranger)
    assert len(server.pages()) == 6


def test_a_worker_with_other_settings_is_refused_until_the_others_have_stopped(work, serve, start_redis):
    redis, server = start_redis(), serve(tree(3))
    _, [first] = start_workers(work, server, redis.url, 1, MAX_IDLE_TIME_BEFORE_CLOSE=100)
    wait_until(lambda: len(server.pages()) == 3)
    refusal = work.crawl(server, expect=1, REDIS_URL=redis.url, ROBOTSTXT_OBEY=False, RETRY_TIMES=7).stderr
    assert "ROBOTSTXT_OBEY is False here and True there; RETRY_TIMES is 7 here" in refusal and "worker 0" in refusal
    work.crawl(server, REDIS_URL=redis.url, CONCURRENT_REQUESTS=3)
    first.send_signal(signal.SIGINT)
    finish(first)
    work.crawl(server, REDIS_URL=redis.url, RETRY_TIMES=7)


def test_a_worker_with_another_extractor_is_refused(work, serve, start_redis):
    redis, server = start_redis(), serve(tree(3))
    work.crawl(server, REDIS_URL=redis.url)
    refusal = work.crawl(server, expect=1, REDIS_URL=redis.url, data=work.path / "other", extractor="fast").stderr
    assert "they differ in the option extractor" in refusal


def test_workers_fit_one_page_model_on_the_pages_of_all(work, serve, start_redis):
    shutil.rmtree(work.topic / "negative")
    redis = start_redis()
    pages = {f"http://h0.test/{n}": (page, off)[n % 2](n, f"/{2 * n + 1}", f"/{2 * n + 2}") for n in range(50)}
    server, folders = serve(pages), [work.path / "early", work.path / "late"]
    work.crawl(server, REDIS_URL=redis.url, data=folders[0], max_pages=36)
    # With so few pages, a worker on its own would not have made a round.
    work.crawl(server, REDIS_URL=redis.url, data=folders[1], max_pages=42)
    early, late = (load_model(refitted_model(DataFolder(folder))) for folder in folders)
    assert Collection(folders[1]).status()["judged"] <= 6
    assert early.weights.ids.tolist() == late.weights.ids.tolist()
    assert early.weights.values.tolist() == pytest.approx(late.weights.values.tolist())
    assert early.context.guesses.ids.tolist() == late.context.guesses.ids.tolist()
    assert early.context.on_topic.values.tolist() == pytest.approx(late.context.on_topic.values.tolist())
    assert len(late.context.guesses.ids) >= FIRST_ROUND and load_model(folders[0] / "model").context is None


def test_what_one_worker_has_seen_is_stale_to_the_next(work, serve, start_redis):
    def calendar(request):
        year = int(request.path[1:]) if request.path[1:].isdigit() else None
        return year and html(f"<main><p>{text('empty', 'off')} {year}</p></main><a href='/{year + 1}'>next</a>")

    redis, server, late = start_redis(), serve(calendar), work.path / "late"
    work.seeds("http://a.test/2000").crawl(server, REDIS_URL=redis.url, max_pages=2)
    work.crawl(server, REDIS_URL=redis.url, data=late, max_pages=3)
    with open_stored(work.data) as first, open_stored(late) as second:
        assert [row.stale for crawl in (first, second) for row in crawl.store.pages()] == [False, True, True]


def test_a_server_that_could_evict_is_refused_and_a_full_one_loses_nothing(work, serve, start_redis):
    redis, server = start_redis("--maxmemory-policy", "allkeys-lru"), serve(tree(150))
    assert "allkeys-lru" in work.crawl(server, REDIS_URL=redis.url, expect=1).stderr
    redis.client.config_set("maxmemory-policy", "noeviction")
    worker = work.start(server, REDIS_URL=redis.url)
    wait_until(lambda: len(server.pages()) > 10)
    redis.client.config_set("maxmemory", 1)
    assert "is full" in finish(worker, expect=1).stderr
    # Even if all that Redis held is gone, the folder brings it back.
    redis.client.config_set("maxmemory", 0)
    redis.client.flushall()
    work.crawl(server, REDIS_URL=redis.url)
    assert len(work.items()) == 150 and len(server.pages()) <= 152


def test_tls_and_a_password_that_is_never_shown(work, serve, start_redis):
    authority, pem, root = trustme.CA(), work.path / "server.pem", work.path / "ca.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(root)
    secured = ["--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no", "--requirepass", "hunter2"]
    redis, server = start_redis(*secured, tls=True), serve(tree(3))
    url = f"rediss://:hunter2@127.0.0.1:{redis.port}?ssl_ca_certs={root}"
    done = work.crawl(server, REDIS_URL=url, LOG_LEVEL="DEBUG")
    assert len(work.items()) == 3 and "hunter2" not in done.stderr
    assert not any(b"hunter2" in file.read_bytes() for file in work.data.rglob("*") if file.is_file())
    for wrong, cause in ((url.replace("hunter2", "hunter3"), "password"), (url.replace("2@", "/2@"), "not valid")):
        said = work.focused("status", "topic", "-s", f"REDIS_URL={wrong}", expect=1).stderr
        assert cause in said and "hunter" not in said


@pytest.mark.parametrize(("count", "path", "cause"), [("two", None, "whole number"), ("2", "/nowhere", "apt install")])
def test_workers_that_cannot_start_say_why(work, count, path, cause):
    assert cause in work.crawl(None, "--workers", count, env=path and {"PATH": path}, expect=1).stderr
