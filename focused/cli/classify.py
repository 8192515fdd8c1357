import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from focused import console
from focused.cli.options import AsJson, DataPath, Settings, TopicName, pairs
from focused.cli.output import show, show_json
from focused.records import Page


def classify(
    topic: TopicName,
    sources: Annotated[list[str], Argument(metavar="FILE_OR_URL...", help="HTML or text files, or http(s) URLs.")],
    data: DataPath = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Score files or URLs against a topic, and show the words behind each score."""
    from focused.crawl import places, training
    from focused.crawl.judge import judge
    from focused.topic.folder import Topic
    from focused.topic.options import read_options
    from focused.urls import without_credentials

    found = Topic.find(topic)
    options = read_options(found.options_file, {})
    model = training.current_model(found, places.model_folder(found, places.data_folder(found, data)))
    meaning = training.meaning_of(found, options.semantic)
    pages = _read(sources, pairs("-s", settings))
    for source in sources:
        page, name = pages[source], without_credentials(source)
        if isinstance(page, str):
            console.say(f"Error: {page}")
            continue
        verdict = judge(page, model, options, meaning=meaning)
        on_topic, reasons = verdict.score >= verdict.threshold, model.reasons(verdict.document, page)
        if as_json:
            words = [{"word": word, "effect": round(part, 3)} for word, part in reasons]
            show_json(
                {
                    "source": name,
                    "score": round(verdict.score, 6),
                    "threshold": round(verdict.threshold, 6),
                    "on_topic": on_topic,
                    "language": page.language,
                    "words": words,
                }
            )
        else:
            show(f"{verdict.score:.3f}  {'on topic ' if on_topic else 'off topic'}  {name}")
            show(f"       {'  '.join(f'{word} {part:+.2f}' for word, part in reasons) or 'no word of the samples'}")
    if any(isinstance(page, str) for page in pages.values()):
        raise Exit(1)


def _read(sources: list[str], settings: dict[str, str]) -> dict[str, Page | str]:
    """Each source's page, or why there is none."""
    from focused import urls
    from focused.crawl.samples import read_sample
    from focused.errors import FocusedError

    pages: dict[str, Page | str] = {}
    wanted = {}
    for source in sources:
        try:
            if re.match(r"(?i)\w\w+://|www\.", source) and not Path(source[:200]).exists():
                wanted[source] = urls.from_typed(source)
            else:
                pages[source] = read_sample(Path(source)) or f"{source} is neither HTML nor text."
        except FocusedError as error:
            pages[source] = str(error)
        except ValueError as cause:
            pages[source] = f"Cannot fetch {urls.without_credentials(source)}: {cause}."
    if wanted:
        from focused.scrapy_app import launch

        errand = launch.fetch(list(wanted.values()), settings)
        for source, url in wanted.items():
            result = errand.result(url)
            pages[source] = f"Cannot fetch {url}: {result}." if isinstance(result, str) else result[1]
    return pages
