from typing import Annotated

from typer import Option

from focused.cli.options import AsJson, CrawlName
from focused.cli.output import show, show_json, show_table


def hot(
    data: CrawlName, top: Annotated[int, Option(metavar="N", min=1, max=10**6)] = 10, as_json: AsJson = False
) -> None:
    """Show rising terms, the most copied and linked stories, and the best hubs and sites."""
    from focused.collection.collection import Collection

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
