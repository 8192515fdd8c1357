"""Trains a topic's page model on its samples, and reports how good it looks."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from focused.crawl import places
from focused.crawl.samples import read_sample
from focused.errors import FocusedError
from focused.records import Page
from focused.relevance.documents import MAX_CHARS, Document, analyse
from focused.relevance.encoder import Encoder
from focused.relevance.meaning import Meaning
from focused.relevance.model_files import load_model, save_model
from focused.relevance.page_model import PageModel
from focused.text import token_id, words
from focused.topic.folder import Topic
from focused.topic.options import read_options
from focused.topic.verdicts import is_verdict

logger = logging.getLogger(__name__)

FEWEST_SAMPLES = 2
_TOP_WORDS = 15


@dataclass(frozen=True)
class Sample:
    path: Path
    on_topic: bool
    page: Page
    document: Document


@dataclass(frozen=True)
class Training:
    model: PageModel
    samples: list[Sample]
    scores: list[float]
    """Each sample's score under a model that had not seen it."""

    def report(self, threshold: float | None = None) -> dict[str, Any]:
        threshold = self.model.score(self.model.floor) if threshold is None else threshold
        labels, kept = np.array([sample.on_topic for sample in self.samples]), np.array(self.scores) >= threshold
        right = int((labels & kept).sum())
        doubts = [
            {"file": str(sample.path), "side": "positive" if sample.on_topic else "negative", "score": round(score, 3)}
            for sample, score in sorted(
                zip(self.samples, self.scores, strict=True), key=lambda pair: -abs(pair[1] - pair[0].on_topic)
            )
            if (score < min(threshold, 0.5) if sample.on_topic else score > max(threshold, 0.5))
        ]
        pages = (sample.page for sample in self.samples)
        spelling = {token_id[word]: word for page in pages for word in words(f"{page.title} {page.text[:MAX_CHARS]}")}
        weights = self.model.weights
        order = [int(weights.ids[i]) for i in np.argsort(-weights.values, kind="stable")]
        return {
            "positive": int(labels.sum()),
            "negative": int((~labels).sum()),
            "precision": round(right / max(int(kept.sum()), 1), 3),
            "recall": round(right / int(labels.sum()), 3),
            "f1": round(2 * right / int(kept.sum() + labels.sum()), 3),
            "threshold": round(threshold, 3),
            "words_for": [spelling[term] for term in order[:_TOP_WORDS] if term in spelling],
            "words_against": [spelling[term] for term in order[: -_TOP_WORDS - 1 : -1] if term in spelling],
            "mislabelled": doubts,
        }


def train(topic: Topic, folder: Path) -> Training:
    fingerprint = topic.fingerprint()
    samples = _read_samples(topic)
    from focused.relevance.training import fit  # A crawl with a model never pays for scikit-learn.

    labels, crawled = np.array([(sample.on_topic, is_verdict(sample.path)) for sample in samples]).T
    fitted = fit([sample.document for sample in samples], labels, crawled, fingerprint)
    save_model(fitted.model, folder)
    return Training(fitted.model, samples, [fitted.model.score(relevance) for relevance in fitted.held_out.tolist()])


def train_and_report(topic: Topic, data: str | Path | None) -> dict[str, Any]:
    threshold = read_options(topic.options_file, {}).threshold
    folder = places.model_folder(topic, places.data_folder(topic, data))
    return {"topic": topic.name, "model": str(folder), **train(topic, folder).report(threshold)}


def current_model(topic: Topic, folder: Path) -> PageModel:
    """The topic's model, trained first if there is none or the samples have changed."""
    model = load_model(folder)
    if model is not None and model.fingerprint == topic.fingerprint():
        return model
    training = train(topic, folder)
    logger.info("Trained on the %d samples of %s.", len(training.samples), topic.name)
    return training.model


def meaning_of(topic: Topic, model_name: str) -> Meaning | None:
    """The topic under a sentence embedding model, if one is named."""
    if not model_name:
        return None
    encoder, samples = Encoder(model_name), _read_samples(topic)
    return Meaning(
        encoder.encode, [sample.page for sample in samples], np.array([sample.on_topic for sample in samples])
    )


def _read_samples(topic: Topic) -> list[Sample]:
    return [*_read_side(topic, "positive"), *_read_side(topic, "negative")]


def _read_side(topic: Topic, side: str) -> list[Sample]:
    samples = []
    for path in topic.samples(side):
        page = read_sample(path)
        if page and len((document := analyse(page)).main.ids):
            samples.append(Sample(path, side == "positive", page, document))
        else:
            logger.warning("Skipped %s: %s.", path, "it has no words" if page else "it is neither HTML nor text")
    if len(samples) < FEWEST_SAMPLES:
        raise FocusedError(
            f"Too few samples: {topic.path / side} has {len(samples)}, and needs at least {FEWEST_SAMPLES} "
            "HTML or text files (ten or more work better)."
        )
    return samples
