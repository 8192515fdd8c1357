"""The commands that make a topic: `new` and `train`."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option
from typer.core import TyperCommand

from focused import console
from focused.cli.options import AsJson, DataPath, Settings, Texts, TopicName, pairs
from focused.cli.output import counted, show, show_json, show_table
from focused.errors import FocusedError

_TAKE_SEVERAL = ("--like", "--unlike", "--seeds")
DryRun = Annotated[bool, Option("--dry-run", help="Only list the URLs that would be fetched.")]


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
    context: Context,
    name: Annotated[str, Argument(metavar="NAME_OR_PATH", help="A name for topics/NAME, or a new folder's path.")],
    about: Annotated[str | None, Option(metavar="SENTENCE", help="What you want and don't want, in words.")] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="The sentence's language, such as de.")] = None,
    like: Annotated[Texts, Option(metavar="URL_OR_FILE...", help="On-topic pages, or folders of them.")] = None,
    unlike: Annotated[Texts, Option(metavar="URL_OR_FILE...", help="Off-topic pages.")] = None,
    keywords: Annotated[Texts, Option(metavar="TEXT", help="Terms, with commas between.")] = None,
    seeds: Annotated[Texts, Option(metavar="URL...", help="Start URLs. Default: the on-topic samples'.")] = None,
    engine: Annotated[Texts, Option(metavar="KIND:URL", help="A search engine, to find start URLs with.")] = None,
    ontology: Annotated[str | None, Option(metavar="FILE", help="SKOS, OWL, RDFS or OBO.")] = None,
    concept: Annotated[Texts, Option(metavar="NAME_OR_IRI", help="A concept of it; may be repeated.")] = None,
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
    records: Annotated[str | None, Option(metavar="KIND", help="Make records: product, job, event...")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Fetch from bookmarks or a history without asking.")] = False,
    dry_run: DryRun = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Make a topic from what you have, fetch its sample URLs and train it. The forms combine."""
    from focused.relevance.training.new_topic import Creation
    from focused.topic.draft import Materials

    fields = pairs("--field", field)
    overrides = pairs("-s", settings)
    if len(fields) < len(field or ()):
        raise FocusedError("Each --field needs a name of its own.")
    # Each material has the name of its option.
    given = {key: value for key, value in context.params.items() if key in Materials.__annotations__}
    materials = Materials(**{key: value for key, value in given.items() if value is not None}, fields=fields)
    creation = Creation(name, materials)
    if dry_run:
        preview = creation.preview()
        if as_json:
            return show_json(preview)
        show("This would make {path}, with {positive} positive and {negative} negative samples.".format_map(preview))
        _show_derived(preview)
        return _show_chosen(preview["chosen"])
    if browsed := [source for source in creation.to_fetch if source.browsed]:
        console.say("Chosen from your browsing:\n" + "\n".join(f"  {one.url}  {one.title}" for one in browsed))
        if not yes:
            _ask(len(browsed))
    report = creation.run(overrides)
    if as_json:
        return show_json(report)
    show(f"Made {report['path']}; its files are yours to edit.")
    _show_training(report)
    _show_derived(report)
    command = f"focused crawl {shlex.quote(name)}" if name[0] != "-" else f"focused crawl -- {shlex.quote(name)}"
    if report["seeds"] or report["has_engine"]:
        show(f"\nNext: {command}")
    else:
        show(f"\nIt needs seeds: put start URLs in {Path(report['path'], 'seeds.txt')}, one a line,")
        show(f"or find some with `focused seeds {shlex.quote(name)} --engine KIND:URL`. Then: {command}")


def _show_derived(report: Mapping[str, Any]) -> None:
    from focused.languages.names import language_name

    if code := report["language"]:
        show(f"The sentence was read as {language_name(code)} ({code}); --language CODE says otherwise.")
    for limit in report["language_limits"]:
        show(limit)
    keywords, queries = (Path(report["path"], name) for name in ("keywords.txt", "queries.txt"))
    show_table(f"The sentence's terms, to edit in {keywords}:", ((line,) for line in report["terms"].splitlines()))
    show_table(f"Search queries, to edit in {queries}:", ((query,) for query in report["queries"]))


def _ask(count: int) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise FocusedError("There is no terminal to ask on, so nothing was fetched; add --yes to take these pages.")
    print(f"Fetch {f'these {count} pages' if count > 1 else 'it'}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes", "是"):
        raise FocusedError("Nothing was fetched, and no topic was made.")


def train(
    topic: TopicName,
    data: DataPath = None,
    retry: Annotated[bool, Option("--retry", help="Try again the sample URLs that failed.")] = False,
    dry_run: DryRun = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Fetch a topic's new sample URLs, fit its classifier, and say how good it looks."""
    from focused.relevance.training.sample_urls import fetch_samples, still_to_fetch
    from focused.relevance.training.samples import warn_of
    from focused.relevance.training.train import train_and_report
    from focused.topic.folder import Topic

    found = Topic.find(topic)
    overrides = pairs("-s", settings)
    if dry_run:
        warn_of(found.listing().skipped)
        chosen = [source.as_chosen() for source in still_to_fetch(found, retry)]
        return show_json({"path": str(found.path), "chosen": chosen}) if as_json else _show_chosen(chosen)
    fetch_samples(found, overrides, retry)
    report = train_and_report(found, data)
    return show_json(report) if as_json else _show_training(report)


def _show_chosen(chosen: Sequence[Mapping[str, Any]]) -> None:
    rows = (("on" if one["on_topic"] else "off", f"{one['url']}  {one['title']}".strip()) for one in chosen)
    show_table("These URLs would be fetched (on or off topic, URL):", rows)
    if not chosen:
        show("There is no URL to fetch.")


def _show_training(report: Mapping[str, Any]) -> None:
    given = []
    if report["positive"] or report["negative"]:
        given.append(f"{report['positive']} positive and {report['negative']} negative samples")
    if report["keywords"]:
        given.append(counted(report["keywords"], "keyword"))
    show(f"Trained {report['topic']} on {', and '.join(given) or 'its data pattern'}.")
    if report["f1"] is not None:
        show("Cross-validated: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}.".format_map(report))
    show(report["quality"])
    show(f"The model is in {report['model']}; its threshold starts at {report['threshold']:.2f}.")
    for title, words in (("Words for:    ", report["words_for"]), ("Words against:", report["words_against"])):
        if words:
            show(f"{title} {', '.join(words)}")
    if report["f1"] is not None and not report["mislabelled"]:
        show("No sample looks mislabelled.")
    show_table("Categories (samples, path):", ((count, path) for path, count in report["categories"].items()))
    show_table(
        "These samples look mislabelled (score, file):",
        ((f"{doubt['score']:.2f}", doubt["file"]) for doubt in report["mislabelled"]),
    )
    show_table("To improve it:", ((f"{number}.", hint) for number, hint in enumerate(report["advice"], 1)))
