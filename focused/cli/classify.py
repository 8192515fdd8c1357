import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from focused import console
from focused.cli.options import AsJson, DataPath, Settings, TopicName, pairs
from focused.cli.output import show, show_json
from focused.export.escaping import json_line
from focused.records import Page


def classify(
    topic: TopicName,
    sources: Annotated[list[str], Argument(metavar="FILE_OR_URL...", help="HTML, PDF or text files, or http(s) URLs.")],
    data: DataPath = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Score files or URLs against a topic, and show the words behind each score."""
    from focused.collection.classifier import Classifier
    from focused.topic.folder import Topic
    from focused.training.sample_urls import fetch_samples
    from focused.urls import without_credentials

    found = Topic.find(topic)
    overrides = pairs("-s", settings)
    fetch_samples(found, overrides)
    classifier = Classifier(found, data, overrides)
    pages = _read(sources, overrides)
    for source in sources:
        page = pages[source]
        name = without_credentials(source)
        if isinstance(page, str):
            console.say(f"Error: {page}")
        elif as_json:
            show_json({"source": name, **classifier(page)})
        else:
            _show_result(name, classifier(page))
    if any(isinstance(page, str) for page in pages.values()):
        raise Exit(1)


def _show_result(name: str, result: dict[str, Any]) -> None:
    show(f"{result['score']:.3f}  {'on topic ' if result['on_topic'] else 'off topic'}  {name}")
    words = "  ".join("{word} {effect:+.2f}".format_map(word) for word in result["words"])
    if result["matches"] is None:
        lines = [words or "no word of the samples"]
    else:
        fields = (f"{field}: {json_line(value)[:100]}" for field, value in result["fields"].items())
        lines = [result["reason"], *fields, words]
    for line in filter(None, lines):
        show(f"       {line}")


def _read(sources: list[str], settings: dict[str, str]) -> dict[str, Page | str]:
    """Each source's page, or why there is none."""
    from focused import urls
    from focused.errors import FocusedError
    from focused.training.samples import read_sample

    pages: dict[str, Page | str] = {}
    wanted = {}
    for source in sources:
        try:
            if re.match(r"(?i)\w\w+://|www\.", source) and not Path(source[:200]).exists():
                wanted[source] = urls.from_typed(source)
            else:
                pages[source] = read_sample(Path(source)) or f"{source} is not HTML, PDF or text."
        except FocusedError as error:
            pages[source] = str(error)
        except ValueError as cause:
            pages[source] = f"Cannot fetch {urls.without_credentials(source)}: {cause}."
    if wanted:
        from focused.scrapy_app import launch

        batch = launch.fetch(list(wanted.values()), settings)
        for source, url in wanted.items():
            result = batch.result(url)
            pages[source] = f"Cannot fetch {url}: {result}." if isinstance(result, str) else result
    return pages
