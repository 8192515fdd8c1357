from typing import Annotated

from typer import Argument

from focused.cli.options import AsJson, CrawlName
from focused.cli.output import show, show_json, show_table
from focused.export.escaping import json_line


def explain(data: CrawlName, url: Annotated[str, Argument(metavar="URL")], as_json: AsJson = False) -> None:
    """Say why a URL was fetched, kept, dropped or is still waiting."""
    from focused.collection import explain as reasons
    from focused.project.stored_crawl import open_stored

    with open_stored(data) as crawl:
        why = reasons.explain(crawl, url)
    if as_json:
        return show_json(why)
    show(f"{why['url']}\n{why['outcome'].capitalize()}: {why['reason']}.")
    if "score" in why:
        show("Score {score:.3f}, threshold {threshold:.3f}.".format_map(why))
    if why.get("category"):
        show(f"Its category is {why['category']}.")
    chosen = "Priority {priority:.3f} by the {strategy} strategy, at depth {depth}, from {in_links} in-links seen."
    show(chosen.format_map(why) if why["depth"] else "It is a seed.")
    show_table("Fields", ((name, json_line(value)[:100]) for name, value in why.get("fields", {}).items()))
    show_table("Redirected from", ((source,) for source in why["redirected_from"]))
    show_table(
        "The path from a seed (score, URL, anchor)",
        (
            ("" if step["score"] is None else f"{step['score']:.2f}", f"{step['url']}  {step['anchor'][:50]}")
            for step in why["path"]
        ),
    )
    show_table(
        "The words that weighed most", ((f"{word['effect']:+.3f}", word["word"]) for word in why.get("words", ()))
    )
    show_table(
        "The link's evidence (effect on the log odds = value × weight)",
        (
            (f"{row['effect']:+.2f}", f"= {row['value']:5.2f}", f"× {row['weight']:5.2f}", row["signal"])
            for row in why["evidence"]
        ),
    )
    if why.get("leads_on"):
        show(f"\nIt gains {why['leads_on']:.3f} because links like it led to on-topic pages further on.")
    if why.get("trap_factor", 1) < 1:
        show(f"\nIts priority is multiplied by {why['trap_factor']:.3f} because pages like it brought nothing new.")
    show_table("Copies", ((copy,) for copy in why.get("copies", ())))
