"""Trains a topic's page model on its samples and keywords."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from focused.errors import FocusedError
from focused.models.documents import document_of, segment_with
from focused.models.examples import Example, Origin
from focused.models.lexicon import Lexicon
from focused.models.meaning import Encoder, Meaning
from focused.models.model_files import load_model, save_model
from focused.models.page_model import PageModel
from focused.project import paths
from focused.topic.folder import Topic
from focused.topic.keywords import read_dictionary, read_keywords
from focused.topic.options import read_options
from focused.training.report import Training
from focused.training.samples import Sample, read_samples

logger = logging.getLogger(__name__)


def train(topic: Topic, folder: Path) -> Training:
    fingerprint = topic.fingerprint()
    lexicon = Lexicon(read_keywords(topic.keywords_file), read_dictionary(topic.dictionary_files))
    segment_with(lexicon.terms, lexicon.dictionary)
    samples, examples = read_examples(topic)
    if not (lexicon.names_topic or any(sample.on_topic for sample in samples) or topic.pattern_file.exists()):
        raise FocusedError(
            f"Nothing in {topic.path} says what is on topic: put a page or text file in {topic.path / 'positive'}, "
            f"or a few terms in {topic.keywords_file.name}."
        )
    from focused.models.fitting import fit  # A crawl with a model never pays for scikit-learn.

    fitted = fit(examples, lexicon, fingerprint)
    save_model(fitted.model, folder)
    return Training(fitted.model, samples, [fitted.model.score(relevance) for relevance in fitted.held_out.tolist()])


def train_and_report(topic: Topic, data: str | Path | None) -> dict[str, Any]:
    threshold = read_options(topic.options_file, {}).threshold
    folder = paths.model_folder(topic, paths.data_folder(topic, data))
    return {"topic": topic.name, "model": str(folder), **train(topic, folder).report(threshold)}


def current_model(topic: Topic, folder: Path) -> PageModel:
    """The topic's model, trained first if there is none or the samples have changed."""
    model = load_model(folder)
    if model is not None and model.fingerprint == topic.fingerprint():
        return model
    training = train(topic, folder)
    counts = {"samples": len(training.samples), "keywords": len(training.model.lexicon.entries)}
    if given := " and ".join(
        f"{count} {name[: -1 if count == 1 else None]}" for name, count in counts.items() if count
    ):
        logger.info("Trained on the %s of %s.", given, topic.name)
    return training.model


def meaning_of(topic: Topic, model_name: str) -> Meaning | None:
    """The topic under a sentence embedding model, if one is named."""
    if not model_name:
        return None
    samples, _ = read_examples(topic)
    labels = np.array([sample.on_topic for sample in samples], bool)
    if min(labels.sum(), (~labels).sum()) < 2:
        raise FocusedError(f"The option semantic needs two on-topic and two off-topic samples in {topic.path}.")
    return Meaning(Encoder(model_name).encode, [sample.page for sample in samples], labels)


def read_examples(topic: Topic) -> tuple[list[Sample], list[Example]]:
    """The samples that have words, and each of them as the classifier sees it."""
    samples = []
    examples = []
    for sample in read_samples(topic):
        if len((document := document_of(sample.page)).main.ids):
            origin = Origin.VERDICT if sample.verdict else Origin.SAMPLE
            samples.append(sample)
            examples.append(Example(document, sample.on_topic, origin, sample.category))
        else:
            logger.warning("Skipped %s: it has no words.", sample.source)
    return samples, examples
