"""The commands that browse a collection: `search` and `hot`."""

import sys
import textwrap
from datetime import timedelta
from typing import Annotated, Any

from typer import Argument, Option

from focused import console
from focused.cli.options import AsJson, CrawlName, Texts
from focused.cli.output import counted, show, show_json, show_table
from focused.errors import FocusedError

_RECORDS_SHOWN = 3


def search(
    data: CrawlName,
    words: Annotated[
        Texts,
        Argument(
            metavar="QUERY", help='A question, or words, "phrases", OR, -word, and filters such as site: and after:.'
        ),
    ] = None,
    like: Annotated[str | None, Option(metavar="URL", help="Find the items most like this one.")] = None,
    everywhere: Annotated[bool, Option("--all", help="Search all topics; leave out DATA.")] = False,
    sort: Annotated[
        str | None, Option(metavar="FIELD", help="Sort by a field of the records; -FIELD puts the greatest first.")
    ] = None,
    page: Annotated[int, Option(metavar="N")] = 1,
    count: Annotated[int, Option(metavar="N", help="Hits on a page.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search a crawl's items, also while it runs."""
    from focused.collection.collection import Collection
    from focused.collection.pending_verdicts import apply_pending_verdicts

    if everywhere and like:
        raise FocusedError("--like compares the items of one crawl, so leave out --all.")
    words = [data, *(words or ())] if everywhere else words
    if (like and words) or not (like or words or sort):
        raise FocusedError("Give either a query or --like URL.")
    # Unknown options are let through for the sake of -word.
    for word in words or ():
        if word.startswith("--"):
            raise FocusedError(f"Unknown option {word}; `focused search --help` lists them.")
    query = " ".join(words or ())
    if everywhere:
        from focused.service.all_topics import search_all
        from focused.service.workspace import Workspace

        found = search_all(Workspace(None), query, page, count, sort=sort)
    else:
        apply_pending_verdicts(data)
        collection = Collection(data)
        find = collection.similar if like else collection.search
        found = find(like or query, page, count, sort=sort)
    for number, hit in enumerate(found["hits"], (page - 1) * count + 1):
        if as_json:
            show_json(hit)
        else:
            _show_hit(number, hit, bool(found["telling_words"]))
    for topic, cause in found.get("failed", {}).items():
        console.say(f"{topic} was not searched. {cause}")
    if found["telling_words"]:
        console.say(f"Searched for pages with most of these words: {', '.join(found['telling_words'])}.")
    if found["dropped"]:
        console.say(f"No page has all of the query, so this was dropped: {', '.join(found['dropped'])}.")
    if found["notice"]:
        console.say(found["notice"])
    if not as_json:
        console.say(f"{found['total']} found; page {page} of {found['pages']}." if found["total"] else "Nothing found.")


def _show_hit(number: int, hit: dict[str, Any], with_passages: bool) -> None:
    said_at = "" if hit["time"] is None else f"at {str(timedelta(seconds=hit['time'])).removeprefix('0:')}"
    facts = "  ".join(
        filter(
            None,
            [hit.get("topic"), hit["url"], said_at, hit["site_name"], hit["published"], hit["kind"], hit["category"]],
        )
    )
    show(f"{number}. {hit['title'] or '(no title)'}\n   {facts}")
    for record in hit["records"][:_RECORDS_SHOWN]:
        show(f"   {_on_one_line(record)}")
    if hit["record_count"] > _RECORDS_SHOWN:
        show(f"   and {counted(hit['record_count'] - _RECORDS_SHOWN, 'more record')}")
    if not (with_passages and hit["passages"]):
        _show_marked(hit["snippet"], hit["marks"], "   ")
        return
    for passage in hit["passages"]:
        if passage["headings"] or passage["url"] != hit["url"]:
            show(f"   {' > '.join(passage['headings'][-2:])}  {passage['url']}")
        _show_marked(passage["text"], passage["marks"], "      ")


def _on_one_line(record: dict[str, Any]) -> str:
    values = {name: " ".join(str(value).split()) for name, value in record.items() if value is not None}
    return "  ".join(f"{name}: {value[:60]}" for name, value in values.items())


def _show_marked(text: str, marks: list[tuple[int, int]], indent: str) -> None:
    opening, closing = ("\x1b[1;33m", "\x1b[0m") if sys.stdout.isatty() else ("[", "]")
    marked = console.harmless(text)
    for start, end in reversed(marks):
        marked = f"{marked[:start]}{opening}{marked[start:end]}{closing}{marked[end:]}"
    show(textwrap.indent(marked.replace(closing + opening, ""), indent) + "\n", styled=True)


def hot(
    data: CrawlName, top: Annotated[int, Option(metavar="N", min=1, max=10**6)] = 10, as_json: AsJson = False
) -> None:
    """Show rising terms, the most copied and linked stories, and the best hubs and sites."""
    from focused.collection.collection import Collection
    from focused.collection.pending_verdicts import apply_pending_verdicts

    apply_pending_verdicts(data)
    spots = Collection(data).hot(top)
    if as_json:
        return show_json(spots)
    show_table(
        "Rising terms (recent pages, rise)", ((row["pages"], f"×{row['rise']}", row["term"]) for row in spots["terms"])
    )
    show_table(
        "Stories (copies, in-links)",
        ((row["copies"], row["in_degree"], f"{row['title']}  {row['url']}") for row in spots["stories"]),
    )
    show_table("Hubs (items linked to)", ((row["items"], f"{row['title']}  {row['url']}") for row in spots["hubs"]))
    show_table("Sites (items, rank)", ((row["items"], f"{row['rank']:.2f}", row["host"]) for row in spots["sites"]))
    if not any(spots.values()):
        show("There are no items yet.")
