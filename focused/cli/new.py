import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from focused import console
from focused.cli.options import AsJson, Settings, pairs
from focused.cli.output import show, show_json
from focused.cli.train import DryRun, show_chosen, show_training
from focused.errors import FocusedError

_TAKE_SEVERAL = ("--like", "--unlike", "--seeds")

Texts = list[str] | None


class SeveralValues(TyperCommand):
    """Reads `--like A B` as `--like A --like B`. Click gives an option a fixed number of values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        spread: list[str] = []
        flag = ""
        for word in args[:end]:
            if word.startswith("-"):
                flag = word if word in _TAKE_SEVERAL else ""
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread + args[end:])


def new(
    name: Annotated[str, Argument(metavar="NAME_OR_PATH", help="A name for topics/NAME, or a new folder's path.")],
    like: Annotated[Texts, Option(metavar="URL_OR_FILE...", help="On-topic pages, or folders of them.")] = None,
    unlike: Annotated[Texts, Option(metavar="URL_OR_FILE...", help="Off-topic pages.")] = None,
    keywords: Annotated[Texts, Option(metavar="TEXT", help="Terms, with commas between.")] = None,
    seeds: Annotated[Texts, Option(metavar="URL...", help="Start URLs. Default: the on-topic samples'.")] = None,
    table: Annotated[Texts, Option(metavar="FILE", help="Labelled URLs or texts: CSV, TSV, xlsx, JSON Lines.")] = None,
    taxonomy: Annotated[str | None, Option(metavar="DIR", help="A folder for each category, with samples.")] = None,
    want: Annotated[Texts, Option(metavar="CATEGORY", help="A category wanted; may be repeated.")] = None,
    bookmarks: Annotated[str | None, Option(metavar="FILE", help="Bookmarks, exported as HTML.")] = None,
    folder: Annotated[Texts, Option(metavar="NAME", help="A folder of the bookmarks; may be repeated.")] = None,
    history: Annotated[str | None, Option(metavar="FILE", help="Chrome's History or Firefox's places.sqlite.")] = None,
    words: Annotated[Texts, Option(metavar="TEXT", help="Visited pages with one of these in title or URL.")] = None,
    site: Annotated[Texts, Option(metavar="DOMAIN", help="Visited pages on this site; may be repeated.")] = None,
    schema: Annotated[Texts, Option(metavar="TYPE", help="Pages that hold this schema.org type.")] = None,
    field: Annotated[Texts, Option(metavar="NAME=SELECTOR", help="A field: css:..., xpath:... or regex:...")] = None,
    regex: Annotated[str | None, Option(metavar="RE", help="Pages whose text matches.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Fetch from bookmarks or a history without asking.")] = False,
    dry_run: DryRun = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Make a topic from what you have, fetch its sample URLs and train it. The forms combine."""
    from focused.topic.draft import Materials
    from focused.training.new_topic import Creation

    fields = pairs("--field", field)
    overrides = pairs("-s", settings)
    if len(fields) < len(field or ()):
        raise FocusedError("Each --field needs a name of its own.")
    materials = Materials(
        like=like or (),
        unlike=unlike or (),
        keywords=keywords or (),
        seeds=seeds or (),
        table=table or (),
        taxonomy=taxonomy,
        want=want or (),
        bookmarks=bookmarks,
        folder=folder or (),
        history=history,
        words=words or (),
        site=site or (),
        schema=schema or (),
        fields=fields,
        regex=regex,
    )
    creation = Creation(name, materials)
    if dry_run:
        preview = creation.preview()
        if as_json:
            return show_json(preview)
        show("This would make {path}, with {positive} positive and {negative} negative samples.".format_map(preview))
        return show_chosen(preview["chosen"])
    if browsed := [source for source in creation.to_fetch if source.browsed]:
        console.say("Chosen from your browsing:\n" + "\n".join(f"  {one.url}  {one.title}" for one in browsed))
        if not yes:
            _ask(len(browsed))
    report = creation.run(overrides)
    if as_json:
        return show_json(report)
    show(f"Made {report['path']}; its files are yours to edit.")
    show_training(report)
    command = f"focused crawl {shlex.quote(name)}" if name[0] != "-" else f"focused crawl -- {shlex.quote(name)}"
    if report["seeds"]:
        show(f"\nNext: {command}")
    else:
        show(f"\nIt needs seeds: put start URLs in {Path(report['path'], 'seeds.txt')}, one a line. Then: {command}")


def _ask(count: int) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise FocusedError("There is no terminal to ask on, so nothing was fetched; add --yes to take these pages.")
    print(f"Fetch {f'these {count} pages' if count > 1 else 'it'}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes", "是"):
        raise FocusedError("Nothing was fetched, and no topic was made.")
