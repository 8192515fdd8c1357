"""A topic's judge on its own, for pages that come from anywhere."""

from contextlib import closing
from pathlib import Path
from typing import Any

from focused.engine.judge import Judge
from focused.frontier.state import Facts
from focused.models.page_model import PageModel
from focused.project import paths
from focused.records import Page
from focused.storage.folder import DataFolder
from focused.topic.folder import Topic
from focused.topic.options import read_options
from focused.training import train
from focused.training.bootstrap import refitted


def _bar_of_the_crawl(folder: DataFolder, model: PageModel) -> float | None:
    if not folder.database.exists():
        return None
    with folder.errors(), closing(folder.connect()) as db:
        facts = Facts(db)
        return facts.get("bar") if facts.get("judged by", "").startswith(f"{model.fingerprint} {{") else None


class Classifier:
    def __init__(self, topic: Topic, data: str | Path | None = None) -> None:
        options = read_options(topic.options_file, {})
        folder = paths.data_folder(topic, data)
        model = train.current_model(topic, paths.model_folder(topic, folder))
        model = refitted(model, paths.refitted_model(folder))
        if options.threshold is None and (bar := _bar_of_the_crawl(folder, model)) is not None:
            options = options.model_copy(update={"threshold": model.score(bar)})
        self._judge = Judge.of(topic, model, options, train.meaning_of(topic, options.semantic))

    def __call__(self, page: Page) -> dict[str, Any]:
        judgement = self._judge(page)
        reasons = self._judge.model.reasons(judgement.document, page)
        return {
            "score": round(judgement.score, 6),
            "threshold": round(judgement.threshold, 6),
            "on_topic": judgement.score >= judgement.threshold and not judgement.mismatch,
            "matches": not judgement.mismatch if self._judge.pattern else None,
            "reason": judgement.reason,
            **judgement.details._asdict(),
            "language": page.language,
            "words": [{"word": word, "effect": round(part, 3)} for word, part in reasons],
        }
