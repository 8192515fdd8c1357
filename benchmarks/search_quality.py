"""How often part of a title finds its page in the top three.

python -m benchmarks.search_quality
"""

import tempfile
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.laboratory import Variant, replayed
from benchmarks.recorded import BENCH, load_harvest
from focused.api import Collection
from focused.records import Response
from focused.text import words

CRAWLS = {"portal": ("finance", 800), "wiki": ("Science.Biology", 500)}


def part_of(title: str, rng: Random) -> str:
    """A random half of the title, less the site's name: at least six Chinese characters or two words, cut anywhere."""
    headline = title.replace("|", "_").partition("_")[0]
    units, least, space = (headline.split(), 2, " ") if headline.isascii() else (list(headline), 6, "")
    size = min(max(len(units) // 2, least), len(units))
    start = rng.randrange(len(units) - size + 1)
    return space.join(units[start : start + size])


def titles(web: str) -> Any:
    label, budget = CRAWLS[web]
    task, rng = load_harvest(BENCH).make_task("search", {"web": web, "label": label}), Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        task.write_topic(topic := Path(scratch, "topic"))
        replayed(
            topic,
            lambda url: (found := task.web.find(url)) and Response(200, body=task.web.pages[found]),
            budget,
            Variant("data", {"copies": "merge"}),
        )
        collection = Collection(topic.with_name("data"))
        collection.catch_up()
        items = list(collection.items())
        queries = [(item.url, query) for item in items if words(query := part_of(item.title, rng))]
        found = [url in [hit["url"] for hit in collection.search(query, count=3)["hits"]] for url, query in queries]
    # No ranking can put each of four pages in the top three.
    telling = [
        hit for hit, (_, query) in zip(found, queries, strict=True) if sum(query in item.title for item in items) <= 3
    ]
    for name, hits in (("all parts", found), ("parts that at most three titles have", telling)):
        print(f"{web}, {name}: {sum(hits) / len(hits):.1%} of {len(hits)} in the top three")
    return task.web


if __name__ == "__main__":
    titles("portal")
    titles("wiki")
