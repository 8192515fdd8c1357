"""Measures how often the author and the date of the paper's articles are right, when two articles are the examples.

    python -m benchmarks.fields [--articles 300] [--draws 2]

The right authors are the names that the byline links to, all of them, and the right day is that of its `time` element.
Each draw types the values of two other articles, as their pages show them.
"""

import argparse
import html
import re
from pathlib import Path
from random import Random

from benchmarks.recorded import load_web
from benchmarks.replays import crawl, scratch_folder, source_from
from focused.collection.collection import Collection
from focused.modes.teach_fields import teach_fields
from focused.parsing.amounts import plain

BYLINE = re.compile(r'<div class="post-authors">(.*?)</div>', re.DOTALL)
DAY = re.compile(r'<time datetime="(\d{4}-\d\d-\d\d)')


def answers(body: bytes) -> tuple[list[str], str | None]:
    """Return an article's authors and its day."""
    markup = body.decode()
    links = re.findall(r"<a[^>]*>(.*?)</a>", "".join(BYLINE.findall(markup)[:1]), re.DOTALL)
    return [name for link in links if (name := plain(html.unescape(link)))], next(iter(DAY.findall(markup)), None)


def names_all(value: str | None, names: list[str]) -> bool:
    """Return whether a value has all the names, and nothing else but what joins them."""
    rest = value or ""
    for name in names:
        if name not in rest:
            return False
        rest = rest.replace(name, "", 1)
    return re.fullmatch(r"(?:[\s,;]|and)*", rest) is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--articles", type=int, default=300)
    parser.add_argument("--draws", type=int, default=2)
    args = parser.parse_args()
    recorded = load_web("paper").pages
    articles = sorted(url for url in recorded if "/articles/" in url and url.count("/") == 5)
    web = {url: recorded[url] for url in Random(0).sample(articles, args.articles)}
    truth = {url: answers(body) for url, body in web.items()}
    with scratch_folder() as scratch:
        topic = Path(scratch, "topic")
        data = Path(scratch, "data")
        topic.mkdir()
        (topic / "keywords.txt").write_text("students")
        (topic / "seeds.txt").write_text("\n".join(web))
        (topic / "topic.toml").write_text('threshold = 0\nmax_depth = 0\ncopies = "keep"\nsitemaps = false')
        crawl(source_from(web), topic=topic, data=data, max_pages=len(web))
        items = [item.url for item in Collection(data).items()]
        print(f"{len(items)} of {len(web)} articles are items")
        for draw in range(args.draws):
            (topic / "fields.toml").unlink(missing_ok=True)
            examples = Random(draw).sample([url for url in sorted(items) if all(truth[url])], 2)
            for url in examples:
                (*first, last), day = truth[url]
                author = " and ".join(filter(None, [", ".join(first), last]))
                teach_fields(str(data), url, {"author": author, "date": str(day)})
            rows = {row["url"]: row for row in Collection(data).records()}
            others = [(rows.get(url, {}), *truth[url]) for url in items if url not in examples]
            authors = sum(names_all(row.get("author"), names) for row, names, _ in others)
            days = sum(row.get("date") == day for row, _, day in others)
            print(f"draw {draw}: author {authors / len(others):.3f}  date {days / len(others):.3f}  of {len(others)}")


if __name__ == "__main__":
    main()
