"""The time and the memory that `focused new` takes for the whole of a large ontology.

python -m benchmarks.ontology [--concepts N]          a generated SKOS thesaurus, in each syntax
python -m benchmarks.ontology FILE CONCEPT            a published vocabulary
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SYNTAXES = ("turtle", "xml", "json-ld")


def write_thesaurus(count: int, folder: Path) -> None:
    """Each concept has two English labels, a Chinese one, a definition and a broader concept."""
    import wordfreq
    from rdflib import RDF, SKOS, Graph, Literal, URIRef

    rng = random.Random(1)
    english, chinese = (wordfreq.top_n_list(language, 20_000)[2_000:] for language in ("en", "zh"))
    graph = Graph()
    for number in range(count):
        concept = URIRef(f"http://thesaurus.test/c{number}")
        graph.add((concept, RDF.type, SKOS.Concept))
        for predicate, length in ((SKOS.prefLabel, 2), (SKOS.altLabel, 3), (SKOS.definition, 20)):
            graph.add((concept, predicate, Literal(" ".join(rng.sample(english, length)), "en")))
        graph.add((concept, SKOS.prefLabel, Literal("".join(rng.sample(chinese, 2)), "zh")))
        if number:
            graph.add((concept, SKOS.broader, URIRef(f"http://thesaurus.test/c{(number - 1) // 8}")))
    for syntax in SYNTAXES:
        graph.serialize(folder / syntax, syntax, encoding="utf-8")


def measure(file: Path, concept: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        began = time.monotonic()
        command = [sys.executable, "-m", "focused", "new", "all", "--ontology", file.resolve(), "--concept", concept]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("focused new failed")
    print(
        f"{file.name:12} {file.stat().st_size >> 20} MB: {time.monotonic() - began:.0f} s, {usage.ru_maxrss >> 10} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("published", nargs="*", metavar="FILE CONCEPT")
    parser.add_argument("--concepts", type=int, default=50_000)
    options = parser.parse_args()
    if options.published:
        return measure(Path(options.published[0]), options.published[1])
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, or its memory would count as that of the commands which are forked from here.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_thesaurus, options.concepts, Path(folder)).result()
        for syntax in SYNTAXES:
            measure(Path(folder, syntax), "http://thesaurus.test/c0")


if __name__ == "__main__":
    main()
