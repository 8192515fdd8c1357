"""Link analysis over the stored pages. It works in small steps, so a running crawl can do it between fetches."""

import itertools
import sqlite3
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from focused.search.category_ranks import rank_categories
from focused.search.index import Index
from focused.search.pagerank import pagerank
from focused.storage.pages import PageStore
from focused.text import Floats, Ids

_STEP = 500
_ANCHORS_A_PAGE = 8


@dataclass(frozen=True)
class Graph:
    ids: Ids
    keys: Ids
    hosts: NDArray[np.intp]
    scores: Floats
    """0 for a page that is no item."""
    links: csr_array


def analyse_links(db: sqlite3.Connection, redirects: Mapping[int, int]) -> Iterator[None]:
    """Work out the ranks, and index incoming anchors. `redirects` maps a key to that of the page it leads to."""
    graph = yield from load_graph(db, redirects)
    if not (count := len(graph.ids)):
        return
    plain = yield from pagerank(graph.links)
    topical = yield from pagerank(graph.links, graph.scores)
    on_host = csr_array((np.ones(count), (np.arange(count), graph.hosts)))
    between_hosts = (on_host.T @ graph.links @ on_host).tolil()
    between_hosts.setdiag(0)
    # A link in every footer of a site says little more than one link does.
    hosts = yield from pagerank(csr_array(between_hosts).log1p(), on_host.T @ graph.scores)
    columns = (
        graph.ids,
        graph.links.sum(axis=0),
        plain * count,
        topical * count,
        (hosts * len(hosts))[graph.hosts],
        graph.links @ (graph.scores > 0),
    )
    for at in range(0, count, 10 * _STEP):
        rows = zip(*(column[at : at + 10 * _STEP].tolist() for column in columns), strict=True)
        db.executemany("INSERT OR REPLACE INTO ranks SELECT id, ?2, ?3, ?4, ?5, ?6 FROM pages WHERE id = ?1", rows)
        yield
    yield from rank_categories(db, graph.ids, graph.scores, partial(pagerank, graph.links))
    yield from _index_anchors(db, graph, redirects)


def load_graph(db: sqlite3.Connection, redirects: Mapping[int, int]) -> Generator[None, None, Graph]:
    """The links between stored pages. A link to a copy or a redirect counts for the page that it stands for."""
    rows = db.execute(
        "SELECT id, key, host, score * (outcome = 'kept'), iif(outcome = 'copy', copy_of, key) FROM pages ORDER BY id"
    ).fetchall()
    ids, keys, hosts, scores, stands_for = (
        (np.array(column) for column in zip(*rows, strict=True)) if rows else [np.zeros(0, np.int64)] * 5
    )
    place = dict(zip(keys.tolist(), itertools.count()))
    place |= {
        key: place[original]
        for key, original in zip(keys.tolist(), stands_for.tolist(), strict=True)
        if original in place
    }
    place |= {key: place[target] for key, target in redirects.items() if target in place}
    known = np.array(sorted(place), np.int64)
    places = np.array([place[key] for key in known.tolist()], np.int32)
    del rows, place

    sources = [np.zeros(0, np.int32)]
    targets = [np.zeros(0, np.int32)]
    for at in range(0, len(ids), _STEP):
        first = int(ids[at])
        last = int(ids[at : at + _STEP][-1])
        if batch := db.execute("SELECT page, targets FROM links WHERE page BETWEEN ? AND ?", (first, last)).fetchall():
            linked = np.frombuffer(b"".join(blob for _, blob in batch), np.int64)
            source = (
                np.searchsorted(ids, [page for page, _ in batch])
                .astype(np.int32)
                .repeat([len(blob) // 8 for _, blob in batch])
            )
            position = np.minimum(np.searchsorted(known, linked), len(known) - 1)
            inside = (known[position] == linked) & (places[position] != source)
            sources.append(source[inside])
            targets.append(places[position[inside]])
        yield
    pairs = np.concatenate(sources), np.concatenate(targets)
    links = csr_array((np.ones(len(pairs[0])), pairs), shape=(len(ids), len(ids)))
    links.data[:] = 1
    return Graph(ids, keys, np.unique(hosts, return_inverse=True)[1], scores.astype(np.float64), links)


def _index_anchors(db: sqlite3.Connection, graph: Graph, redirects: Mapping[int, int]) -> Iterator[None]:
    is_item = graph.scores > 0
    page_of = dict(zip(graph.keys[is_item].tolist(), graph.ids[is_item].tolist(), strict=True))
    page_of |= {key: page_of[target] for key, target in redirects.items() if target in page_of}
    store = PageStore(db)
    index = Index(db)
    anchors = dict[int, list[str]]()
    for source in graph.ids[graph.links @ is_item > 0].tolist():
        for key, anchor in store.anchors(source):
            if (
                anchor
                and key in page_of
                and len(seen := anchors.setdefault(page_of[key], [])) < _ANCHORS_A_PAGE
                and anchor not in seen
            ):
                seen.append(anchor)
        yield
    for page, texts in anchors.items():
        index.set_anchors(page, texts)
        yield
