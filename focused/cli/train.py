from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from typer import Option

from focused.cli.options import AsJson, DataPath, Settings, TopicName, pairs
from focused.cli.output import show, show_json, show_table

DryRun = Annotated[bool, Option("--dry-run", help="Only list the URLs that would be fetched.")]


def train(
    topic: TopicName,
    data: DataPath = None,
    retry: Annotated[bool, Option("--retry", help="Try again the sample URLs that failed.")] = False,
    dry_run: DryRun = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Fetch a topic's new sample URLs, fit its classifier, and say how good it looks."""
    from focused.topic.folder import Topic
    from focused.training.sample_urls import fetch_samples, still_to_fetch
    from focused.training.samples import warn_of
    from focused.training.train import train_and_report

    found = Topic.find(topic)
    overrides = pairs("-s", settings)
    if dry_run:
        warn_of(found.listing().skipped)
        chosen = [source.as_chosen() for source in still_to_fetch(found, retry)]
        return show_json({"path": str(found.path), "chosen": chosen}) if as_json else show_chosen(chosen)
    fetch_samples(found, overrides, retry)
    report = train_and_report(found, data)
    return show_json(report) if as_json else show_training(report)


def show_chosen(chosen: Sequence[Mapping[str, Any]]) -> None:
    rows = (("on" if one["on_topic"] else "off", f"{one['url']}  {one['title']}".strip()) for one in chosen)
    show_table("These URLs would be fetched (on or off topic, URL):", rows)
    if not chosen:
        show("There is no URL to fetch.")


def show_training(report: Mapping[str, Any]) -> None:
    given = [f"{report['positive']} positive and {report['negative']} negative samples"]
    given *= bool(report["positive"] or report["negative"])
    given += [f"{report['keywords']} keyword{'s' * (report['keywords'] > 1)}"] * bool(report["keywords"])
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
