from typing import Annotated, Literal

from typer import Option

from focused import console
from focused.cli.options import AsJson, CrawlName
from focused.cli.output import show, show_json


def review(
    data: CrawlName,
    on: Annotated[
        list[str] | None, Option("--on", metavar="URL", help="Mark a page on topic; may be repeated.")
    ] = None,
    off: Annotated[list[str] | None, Option("--off", metavar="URL", help="Mark a page off topic.")] = None,
    undo: Annotated[list[str] | None, Option("--undo", metavar="URL", help="Withdraw a verdict.")] = None,
    count: Annotated[int, Option(metavar="N", min=1, max=10**6, help="How many pages to list.")] = 10,
    as_json: AsJson = False,
) -> None:
    """List the pages that the model is least sure of, or give verdicts on pages."""
    from focused.collection.collection import Collection

    collection = Collection(data)
    marks: list[tuple[list[str] | None, Literal["on", "off"] | None]] = [(on, "on"), (off, "off"), (undo, None)]
    given = [(url, verdict) for urls, verdict in marks for url in urls or ()]
    if not given:
        for page in collection.review(count)["pages"]:
            if as_json:
                show_json(page)
            else:
                show(f"{page['score']:.2f}  {page['outcome']:9}  {page['url']}  {page['title']}")
        return
    # A mistyped URL must not leave the others half applied.
    for url, _ in given:
        collection.page(url)
    for url, verdict in given:
        collection.set_verdict(url, verdict)
    applied = collection.catch_up()
    if as_json:
        show_json({"verdicts": len(given), "applied": applied})
    else:
        console.say("Stored and applied." if applied else "Stored; the running crawl takes that up in a moment.")
