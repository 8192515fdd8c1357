"""Times queries to a running server with 10,000 and 100,000 items, and link analysis over 5 million links.

    python -m benchmarks.search_speed

Items are 300 words drawn by their frequency in English or Chinese, with twenty topic words on most of them.
"""

import http.client
import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
import wordfreq

from benchmarks.webs import topical
from focused.modes.replay import Replay
from focused.project.stored_crawl import open_stored
from focused.records import Link
from focused.search.index import Index
from focused.search.link_analysis import analyse_links
from focused.search.query_parser import parse
from focused.search.tokens import in_language
from focused.storage.folder import DataFolder
from focused.storage.pages import StoredPage

WORDS, LINKS, QUERIES = 300, 50, 300


def vocabularies() -> list[tuple[np.ndarray, np.ndarray, str]]:
    """Return, for each language, its words, their cumulative shares, and what stands between them."""
    found = []
    for language, space in (("en", " "), ("zh", "")):
        words, shares = zip(
            *(
                (word, share)
                for word, share in wordfreq.get_frequency_dict(language, "small").items()
                if word.isalpha()
            ),
            strict=True,
        )
        shares = np.array(shares)
        shares[1000:1020] = 0.01
        found.append((np.array(words, object), shares.cumsum() / shares.sum(), space))
    return found


def fill(folder: Path, size: int) -> None:
    topical.generate(1).write_topic(folder / "topic")
    rng, languages = np.random.default_rng(1), vocabularies()
    with closing(Replay({"topic": folder / "topic", "data": folder / "data"}, lambda url: None)) as crawl:
        index = Index(crawl.db)
        for n in range(1, size + 1):
            words, shares, space = languages[n % 2]
            drawn = words[np.searchsorted(shares, rng.random(WORDS))].tolist()
            title, text, host = space.join(drawn[:8]), space.join(drawn), f"h{n % 1000}.test"
            known = {
                "key": n,
                "url": f"http://{host}/{n}",
                "host": host,
                "outcome": "kept",
                "score": rng.random(),
                "title": title,
                "fetched_at": "2024-01-01T00:00:00Z",
            }
            empty = dict.fromkeys(StoredPage._fields, 0) | dict.fromkeys(("published", "copy_of", "digest", "author"))
            targets = np.unique((size * rng.random(LINKS + 1) ** 2).astype(int) + 1).tolist()
            crawl.store.put(StoredPage(**empty | known), None, dict.fromkeys(targets, Link("http://a.test/", "")))
            crawl.store.put_text(n, text)
            index.add(n, title, text, "", drawn[8:18])
            if n % 2_000 == 0:
                crawl.commit()


def document_of(folder: Path) -> str:
    with closing(DataFolder(folder / "data").connect()) as db:
        began = time.perf_counter()
        list(analyse_links(db, {}))
        db.commit()
        seconds, (links,) = time.perf_counter() - began, db.execute("SELECT sum(in_degree) FROM ranks").fetchone()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{links:,} links analysed in {seconds:.0f} s and {megabytes:.0f} MB"


def time_queries(folder: Path) -> str:
    """Time queries of one to three words, which are drawn as the text's are, less the hundred commonest."""
    rng, languages, queries = np.random.default_rng(2), vocabularies(), []
    for n in range(QUERIES):
        words, shares, _ = languages[n % 2]
        queries.append(" ".join(words[np.searchsorted(shares, rng.uniform(shares[100], 1, n % 3 + 1))]))
    served, bare = [], []
    command = [sys.executable, "-m", "focused", "serve", folder / "data", "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server,
        open_stored(folder / "data") as crawl,
    ):
        try:
            connection = http.client.HTTPConnection(re.search(r"http://([\d.:]+)", server.stdout.readline())[1])
            for text in queries:
                began = time.perf_counter()
                connection.request("GET", f"/api/search?q={quote(text)}")
                assert b'"hits"' in connection.getresponse().read()
                served.append((middle := time.perf_counter()) - began)
                crawl.db.execute(
                    "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rank LIMIT 10",
                    (in_language(parse(text).match, ""),),
                ).fetchall()
                bare.append(time.perf_counter() - middle)
        finally:
            server.terminate()
    return "; ".join(
        f"{name} median {np.median(times) * 1000:.0f} ms, 95% within {np.quantile(times, 0.95) * 1000:.0f} ms"
        for name, times in (("server", served), ("bare FTS5", bare))
    )


def main() -> None:
    for size in (10_000, 100_000):
        fresh = multiprocessing.get_context("spawn")
        with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
            pool.submit(fill, Path(scratch), size).result()
            print(
                f"{size:,} items: {pool.submit(document_of, Path(scratch)).result()}; {time_queries(Path(scratch))}",
                flush=True,
            )


if __name__ == "__main__":
    main()
