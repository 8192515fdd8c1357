"""The commands that write a collection elsewhere: `export` and `merge`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from focused import console
from focused.cli.options import AsJson, CrawlName, Texts
from focused.cli.output import counted, show_json
from focused.errors import FocusedError

_FORMAT_HELP = (
    "jsonl, csv, xlsx, parquet, markdown, chunks, elasticsearch, warc or graph. Default: by the file's name, or jsonl."
)


def export(
    data: CrawlName,
    kind: Annotated[str | None, Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    output: Annotated[
        str | None,
        Option("-o", "-O", "--output", metavar="FILE", help="For markdown, a folder. Default: standard output."),
    ] = None,
    query: Annotated[
        str | None, Option("--query", metavar="QUERY", help="Only the items that `focused search` finds for this.")
    ] = None,
    min_score: Annotated[str | None, Option(metavar="SCORE", help="Only pages that score at least this.")] = None,
    max_score: Annotated[str | None, Option(metavar="SCORE", help="Only pages that score at most this.")] = None,
    precision: Annotated[
        str | None, Option(metavar="SHARE", help="Pick --min-score from your verdicts, for a precision such as 0.95.")
    ] = None,
    after: Annotated[
        str | None, Option(metavar="DATE", help="Only pages published, or else fetched, on or after this date.")
    ] = None,
    before: Annotated[str | None, Option(metavar="DATE", help="Only pages from before this date.")] = None,
    hosts: Annotated[
        Texts, Option("--host", metavar="HOST", help="Only this host and its subdomains; may be repeated.")
    ] = None,
    languages: Annotated[
        Texts, Option("--language", metavar="CODE", help="Only this language, such as zh; may be repeated.")
    ] = None,
    categories: Annotated[
        Texts,
        Option("--category", metavar="PATH", help="Only items in this category or below it; may be repeated."),
    ] = None,
    kinds: Annotated[
        Texts,
        Option("--kind", metavar="KIND", help="Only article, list, thread, gallery or other; may be repeated."),
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Only what was added, changed or removed at or after this time.")
    ] = None,
    fields: Annotated[
        Texts, Option("--fields", metavar="NAMES", help="Only these fields, in this order, such as url,title,text.")
    ] = None,
    records: Annotated[
        bool, Option("--records", help="Write a row for each record, with a typed column for each field.")
    ] = False,
    chunk_size: Annotated[
        int | None, Option(metavar="N", help="For chunks, the most characters in one. Default: 2000.")
    ] = None,
    chunk_overlap: Annotated[
        int | None,
        Option(metavar="N", help="For chunks, the most characters to repeat from the one before. Default: 0."),
    ] = None,
    plain_text: Annotated[
        bool, Option("--plain-text", help="For chunks, give text without Markdown's signs and addresses.")
    ] = False,
    prune: Annotated[
        bool, Option("--prune", help="For markdown, remove the files that it wrote for items that are gone.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write out a crawl's items, pages or links."""
    from focused.collection.pending_verdicts import apply_pending_verdicts
    from focused.export.formats import Layout, field_columns, format_of, write, write_changes
    from focused.export.selection import Selection, changes
    from focused.frontier.queries import redirect_hops
    from focused.project.stored_crawl import open_stored
    from focused.relevance.precision import cut_for
    from focused.storage.history import History

    if output == "":
        raise FocusedError("-o takes a name, or - for standard output.")
    kind = format_of(output, kind or ("jsonl" if as_json else None))
    path = None if output is None or output == "-" else Path(output)
    scores = _score("--min-score", min_score), _score("--max-score", max_score)
    selection = Selection(*scores, after, before, hosts or (), languages or (), categories or (), kinds or ())
    wanted = _score("--precision", precision)
    if wanted is not None and min_score is not None:
        raise FocusedError("--precision picks the lowest score, so leave out --min-score.")
    apply_pending_verdicts(data)
    if query is not None:
        from focused.collection.collection import Collection

        selection = Collection(data)._for_export(selection, query)
    with open_stored(data) as crawl:
        if wanted is not None:
            cut = cut_for(crawl, wanted)
            selection = replace(selection, min_score=cut.threshold)
            console.say(
                f"A threshold of {cut.threshold:g} keeps {cut.items} of {counted(crawl.store.count_items(), 'item')}, "
                f"with an expected precision of {cut.expected:.0%}."
            )
        layout = Layout(
            fields or (), chunk_size, prune, crawl.folder.topic_path().name, chunk_overlap, plain_text, records
        )
        if since is None:
            count = write(crawl.store, selection, kind, path, redirect_hops(crawl.db), layout)
            what = {"warc": "page", "graph": "link", "chunks": "chunk"}.get(kind, "record" if records else "item")
        else:
            changed = changes(crawl.store, History(crawl.db), since, selection)
            count = write_changes(changed, kind, path, layout, field_columns(crawl.store, selection))
            what = "change"
    if path:
        console.say(f"Wrote {counted(count, what)} to {path}.")


def _score(flag: str, text: str | None) -> float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        raise FocusedError(f"{flag} takes a number between 0 and 1, not {text!r}.") from None


def merge(
    out: Annotated[Path, Argument(metavar="OUT", help="The folder to make, or to add to.")],
    data: Annotated[list[str], Argument(metavar="DATA...", help="The workers' data folders.")],
    topic: Annotated[
        str | None, Option("--topic", metavar="TOPIC", help="Their topic, if it is elsewhere on this machine.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Join the folders of several workers into one."""
    from focused.modes.merge_folders import merge_folders

    result = merge_folders(out, data, topic)
    if as_json:
        show_json(result)
    else:
        console.say("{data} now has {items} items of {judged} judged pages; {new} of those are new.".format_map(result))
