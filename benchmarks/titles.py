"""Measures how often a phrase of a page's title finds that page among the first three hits, in each language.

    python -m benchmarks.titles [LANGUAGE ...] [--missed]

It collects every page of the webs that `python -m benchmarks.webs.translations` builds. A phrase is two or three words
of a title as they stand there, without quotes, and no other title has it. Japanese counts each run of kanji or katakana
as a word.
"""

import argparse
import re
from contextlib import chdir
from pathlib import Path
from random import Random

from benchmarks import recorded
from benchmarks.replays import crawl, scratch_folder
from benchmarks.webs.translations import FOLDERS, title_of
from focused.collection.collection import Collection

_WORD = re.compile(r"[\u4e00-\u9fff]+|[\u30a1-\u30fa\u30fc]+|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_TOP = 3


def phrases_of(titles: dict[str, str]) -> dict[str, str]:
    """Return a random phrase for the URL of each page whose title has one of its own."""
    every_title = "\n".join(titles.values()).lower()
    phrases = {}
    for url, title in titles.items():
        words = list(_WORD.finditer(title))
        pairs = (pair for step in (1, 2) for pair in zip(words, words[step:], strict=False))
        found = [title[first.start() : last.end()] for first, last in pairs]
        if own := [phrase for phrase in found if every_title.count(phrase.lower()) == 1]:
            phrases[url] = Random(url).choice(own)
    return phrases


def measure(language: str) -> tuple[int, list[str]]:
    """Return the number of phrases that were searched for, and those that missed."""
    web = recorded.load_web(f"office-{language}")
    with scratch_folder() as folder, chdir(folder):
        topic = Path("topics", "manual")
        topic.mkdir(parents=True)
        (topic / "keywords.txt").write_text("LibreOffice\n")
        (topic / "seeds.txt").write_text(f"http://office-{language}.test/\n")
        crawl(recorded.source_of(web), topic="manual", max_pages=len(web.pages), threshold=0, copies="keep")
        collection = Collection("manual")
        phrases = phrases_of({item.url: title_of(web.pages[item.url].decode()) for item in collection.items()})
        hits = {url: collection.search(phrase, count=_TOP)["hits"] for url, phrase in phrases.items()}
    return len(phrases), [phrases[url] for url in phrases if url not in [hit["url"] for hit in hits[url]]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("languages", nargs="*", default=list(FOLDERS))
    parser.add_argument("--missed", action="store_true", help="list the phrases that miss")
    options = parser.parse_args()
    for language in options.languages:
        count, missed = measure(language)
        found = count - len(missed)
        print(f"{language}: {found} of {count} in the top three, {found / count:.3f}", flush=True)
        for phrase in missed if options.missed else ():
            print(f"  {phrase}")


if __name__ == "__main__":
    main()
