from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from focused import console
from focused.cli.options import AsJson
from focused.cli.output import show_json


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
