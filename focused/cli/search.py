import sys
from typing import Annotated, Any

from typer import Argument, Option

from focused import console
from focused.cli.options import AsJson, CrawlName
from focused.cli.output import show, show_json
from focused.errors import FocusedError


def search(
    data: CrawlName,
    words: Annotated[
        list[str] | None,
        Argument(metavar="QUERY", help='Words, "phrases", OR, -word, site:, lang:, category:, after:, before:.'),
    ] = None,
    like: Annotated[str | None, Option(metavar="URL", help="Find the items most like this one.")] = None,
    page: Annotated[int, Option(metavar="N")] = 1,
    count: Annotated[int, Option(metavar="N", help="Hits on a page.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search a crawl's items, also while it runs."""
    from focused.collection.collection import Collection

    if bool(like) == bool(words):
        raise FocusedError("Give either a query or --like URL.")
    # Unknown options are let through for the sake of -word.
    for word in words or ():
        if word.startswith("--"):
            raise FocusedError(f"Unknown option {word}; `focused search --help` lists them.")
    collection = Collection(data)
    found = collection.similar(like, page, count) if like else collection.search(" ".join(words or ()), page, count)
    for number, hit in enumerate(found["hits"], (page - 1) * count + 1):
        if as_json:
            show_json(hit)
        else:
            _show_hit(number, hit)
    if not as_json:
        console.say(f"{found['total']} found; page {page} of {found['pages']}." if found["total"] else "Nothing found.")


def _show_hit(number: int, hit: dict[str, Any]) -> None:
    facts = "  ".join(filter(None, [hit["url"], hit["published"], hit["category"]]))
    show(f"{number}. {hit['title'] or '(no title)'}\n   {facts}")
    opening, closing = ("\x1b[1;33m", "\x1b[0m") if sys.stdout.isatty() else ("[", "]")
    marked = console.harmless(hit["snippet"])
    for start, end in reversed(hit["marks"]):
        marked = f"{marked[:start]}{opening}{marked[start:end]}{closing}{marked[end:]}"
    print(
        f"   {marked.replace(closing + opening, '')}\n".encode(sys.stdout.encoding, "replace").decode(
            sys.stdout.encoding
        )
    )
