"""How often all the pages that hold a short Chinese query rank above those that don't.

python -m benchmarks.chinese_names
"""

import re
from random import Random

import rjieba

from benchmarks.recorded import BENCH, load_harvest
from benchmarks.whole_webs import indexed
from focused.api import Collection
from focused.text import HAN, fold

QUERIES = 300
SHORT = re.compile(f"[{HAN}]{{2,4}}")


def main() -> None:
    collection = Collection(indexed("portal", load_harvest(BENCH).load_graph("portal", BENCH / "webs")[0].pages))
    texts = {item.url: fold(f"{item.title}\n{item.text}") for item in collection.items()}
    rng = Random(1)
    sample = " ".join(rng.sample(sorted(texts.values()), 300))
    for kind, found in {
        "names": [word for word, tag in rjieba.tag(sample) if tag.startswith("nr") and SHORT.fullmatch(word)],
        "runs of characters cut anywhere": SHORT.findall(sample),
    }.items():
        right = 0
        for query in rng.sample(sorted(set(found)), QUERIES):
            holders = {url for url, text in texts.items() if query in text}
            first = collection.search(query, count=min(len(holders), 1_000))["hits"]
            right += len(first) == min(len(holders), 1_000) and all(hit["url"] in holders for hit in first)
        print(f"{kind}: {right / QUERIES:.1%} of {QUERIES}")


if __name__ == "__main__":
    main()
