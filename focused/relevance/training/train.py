"""Trains a topic's page model on its samples and keywords, and reports how good it looks and what would help."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from focused.errors import FocusedError
from focused.extract.item import says_nothing
from focused.messages import Message
from focused.parsing.repeated_lines import without_shared_lines
from focused.project import paths
from focused.relevance import tunables
from focused.relevance.documents import document_of, segment_with
from focused.relevance.encoder import Encoder
from focused.relevance.lexicon import Lexicon
from focused.relevance.meaning import Meaning
from focused.relevance.model_files import load_model, save_model
from focused.relevance.page_features import PageFeatures
from focused.relevance.page_model import PageModel, Verdict
from focused.relevance.training.samples import Sample, read_samples
from focused.relevance.tunables import FEW
from focused.text import MAX_CHARS, terms, tokeniser, words
from focused.topic.folder import Topic
from focused.topic.options import read_options
from focused.topic.terms.keywords import read_dictionary, read_keywords

_TOP_WORDS = 15
_PLENTY = 20
_LITTLE_TEXT = 300

logger = logging.getLogger(__name__)


class NothingOnTopicError(FocusedError):
    """The topic has no on-topic sample, keyword or data pattern."""


@dataclass(frozen=True)
class Training:
    """A model just trained, with what is needed to report on it."""

    model: PageModel
    samples: list[Sample]
    scores: list[float]
    """Each sample's score under a model that had not seen it."""

    def report(self, threshold: float | None = None) -> dict[str, Any]:
        threshold = self.model.threshold if threshold is None else threshold
        labels = np.array([sample.on_topic for sample in self.samples], bool)
        kept = np.array(self.scores) >= threshold
        positive = int(labels.sum())
        negative = int((~labels).sum())
        precision = recall = f1 = 0.0
        if positive >= 2:
            from sklearn.metrics import precision_recall_fscore_support  # It is slow to load.

            precision, recall, f1, _ = precision_recall_fscore_support(labels, kept, average="binary", zero_division=0)
        both_sides = min(positive, negative) >= 2
        words_for, words_against = self._top_words()
        report = {
            "positive": positive,
            "negative": negative,
            "keywords": len(self.model.lexicon.entries),
            "categories": dict(sorted(Counter(s.category for s in self.samples if s.category and s.on_topic).items())),
            "precision": round(float(precision), 3) if both_sides else None,
            "recall": round(float(recall), 3) if positive >= 2 else None,
            "f1": round(float(f1), 3) if both_sides else None,
            "threshold": round(threshold, 3),
            "words_for": words_for,
            "words_against": words_against,
            "mislabelled": self._mislabelled(threshold) if positive > 2 else [],
        }
        return report | {"quality": self._quality(report), "advice": self._advice(report)}

    def _mislabelled(self, threshold: float) -> list[dict[str, Any]]:
        scored = sorted(zip(self.samples, self.scores, strict=True), key=lambda pair: -abs(pair[1] - pair[0].on_topic))
        return [
            {"file": sample.source, "side": "positive" if sample.on_topic else "negative", "score": round(score, 3)}
            for sample, score in scored
            if (score < min(threshold, 0.5) if sample.on_topic else score > max(threshold, 0.5))
            and not sample.by_teacher
        ]

    def _top_words(self) -> tuple[list[str], list[str]]:
        """Return the words for the topic and against it, keywords first."""
        pages = (sample.page for sample in self.samples)
        spelling = {
            tokeniser(page.language).token_id[word]: word
            for page in pages
            for word in words(f"{page.title} {page.text[:MAX_CHARS]}", page.language)
        }
        weights = self.model.weights
        learnt = [(spelling[t], w) for t, w in zip(weights.ids.tolist(), weights.values, strict=True) if t in spelling]
        if all(sample.on_topic for sample in self.samples):
            # With only the background on the other side, the words against are just the language's commonest.
            learnt = [(word, weight) for word, weight in learnt if weight > 0]
        typed = [(terms[0], weight) for terms, weight in self.model.lexicon.entries]
        ranked = [pair for pairs in (typed, learnt) for pair in sorted(pairs, key=lambda pair: -abs(pair[1]))]
        words_for = dict.fromkeys(word for word, weight in ranked if weight > 0)
        words_against = dict.fromkeys(word for word, weight in ranked if weight < 0)
        return list(words_for)[:_TOP_WORDS], list(words_against)[:_TOP_WORDS]

    def _quality(self, report: dict[str, Any]) -> str:
        if not self.model.describes_topic:
            return Message("The data pattern alone says what is kept; the crawl learns the way to it.")
        if not self.model.provisional:
            f1 = report["f1"]
            grade = Message("good") if f1 >= 0.9 else Message("fair") if f1 >= 0.75 else Message("weak")
            return Message(
                "The model looks {grade}: on samples that it had not seen, its F1 is {f1:.2f}.", grade=grade, f1=f1
            )
        known = Message("There are too few samples to test the model on")
        if report["recall"] is not None:
            found = round(report["recall"] * report["positive"])
            known = Message(
                "Unseen, {found} of the {positive} on-topic samples are recognised",
                found=found,
                positive=report["positive"],
            )
        return Message("{known}. It is a rough start, which the crawl refines on its surest pages.", known=known)

    def _advice(self, report: dict[str, Any]) -> list[str]:
        if not self.model.describes_topic:
            return [Message("Try the pattern on a page that should match, with `focused classify`.")]
        positive = report["positive"]
        negative = report["negative"]
        short = sum(sample.on_topic and len(sample.page.text.encode()) < _LITTLE_TEXT for sample in self.samples)
        sparse = [path for path, count in report["categories"].items() if count < 3]
        hints: dict[str, object] = {
            Message("Check the samples that look mislabelled: move or delete any that are."): report["mislabelled"],
            Message("Most on-topic samples ({short}) have next to no text; give articles.", short=short): 2 * short
            > positive,
            # It comes before more samples, which take longer to find.
            Message("Answer the sheets that a crawl shows, or those of `focused review`: each takes a minute."): True,
            Message("Add on-topic samples: there are {positive}, and 10 to 20 work well.", positive=positive): positive
            < FEW,
            Message("Add {few} or more off-topic samples; near misses teach the most.", few=FEW - negative): negative
            < FEW,
            Message("Give each category three samples or more, such as {names}.", names=", ".join(sparse[:3])): sparse,
            Message("Add keywords to keywords.txt: about eight work well."): report["keywords"] < 5 and positive < FEW,
            Message("Add on-topic samples, from more sites."): FEW <= positive < _PLENTY,
        }
        return [hint for hint, applies in hints.items() if applies][:3]


def train(topic: Topic, folder: Path, for_a_run: bool = False) -> Training:
    """Fit the topic's model to all its samples and verdicts, and save it in the folder."""
    fingerprint, samples_fingerprint = topic.fingerprint(), topic.fingerprint(verdicts=False)
    lexicon = read_lexicon(topic)
    samples = samples_with_words(topic)
    # Verdicts need scikit-learn in this process anyway, and so does a report.
    training = fit_topic(topic, lexicon, samples, apart=for_a_run and not any(sample.verdict for sample in samples))
    if _only_verdicts_describe(topic, lexicon, samples):
        samples_fingerprint = ""
    model = replace(training.model, fingerprint=fingerprint, samples_fingerprint=samples_fingerprint)
    save_model(model, folder)
    return replace(training, model=model)


def read_lexicon(topic: Topic) -> Lexicon:
    """Return the topic's keywords. Text is segmented with them from then on."""
    keywords = read_keywords(topic.keywords_file)
    required = [number for number, keyword in enumerate(keywords) if keyword.required]
    lexicon = Lexicon([(one.terms, one.weight) for one in keywords], read_dictionary(topic.dictionary_files), required)
    segment_with(lexicon.terms, lexicon.dictionary)
    return lexicon


def _only_verdicts_describe(topic: Topic, lexicon: Lexicon, samples: list[Sample]) -> bool:
    has_sample = any(sample.on_topic and not sample.verdict for sample in samples)
    return not (lexicon.names_topic or topic.pattern_file.exists() or has_sample)


def fit_topic(topic: Topic, lexicon: Lexicon, samples: list[Sample], apart: bool = False) -> Training:
    """Fit a model to these samples and verdicts alone."""
    from focused.relevance.training.fitting import Example, fit  # A crawl with a model need not load SciPy.

    if not (lexicon.names_topic or any(sample.on_topic for sample in samples) or topic.pattern_file.exists()):
        raise NothingOnTopicError(
            "Nothing in {path} says what is on topic: put a page or text file in {other_path}, or a few terms in "
            "{name}.",
            path=topic.path,
            other_path=topic.path / "positive",
            name=topic.keywords_file.name,
        )
    # Where only the verdicts say what the topic is, they are its samples too.
    given = samples if _only_verdicts_describe(topic, lexicon, samples) else [one for one in samples if not one.verdict]
    examples = [Example(document_of(one.page), one.on_topic, one.category) for one in given]
    model, held_out = fit(examples, lexicon, apart)
    wanted = [sample for sample in given if sample.on_topic]
    wants_lists = sum(sample.is_list for sample in wanted) >= max(tunables.SHARE_OF_LISTS * len(wanted), 1)
    model = replace(model, wants_lists=wants_lists)
    signals = dict(zip(map(id, given), held_out.tolist(), strict=True))
    scores = [model.assess(features_of(model.lexicon, sample), signals.get(id(sample))).score for sample in samples]
    return Training(_with_verdicts(model, samples), samples, scores)


def features_of(lexicon: Lexicon, sample: Sample) -> PageFeatures:
    """Return a sample's features."""
    return PageFeatures.of(sample.page, document_of(sample.page), lexicon, sample.key)


def _with_verdicts(model: PageModel, samples: list[Sample]) -> PageModel:
    """Return the model with the verdicts among these samples. The user's stands in place of the teacher's."""
    from focused.relevance.training.refit import refit  # SciPy is slow to load.

    # With nothing to set them against, off-topic samples count as a teacher's verdicts do.
    chosen = [one for one in samples if one.verdict or not (one.on_topic or model.sample_counts.any())]
    verdicts = {
        one.key: Verdict(features_of(model.lexicon, one), one.on_topic, one.by_teacher or not one.verdict)
        for one in sorted(chosen, key=lambda one: not one.by_teacher)
    }
    return refit(replace(model, verdicts=tuple(verdicts.values())), [])


def train_and_report(topic: Topic, data: str | Path | None) -> dict[str, Any]:
    threshold = read_options(topic.options_file, {}).threshold
    folder = paths.model_folder(topic, paths.data_folder(topic, data))
    return {"topic": topic.name, "model": str(folder), **train(topic, folder).report(threshold)}


def current_model(topic: Topic, folder: Path) -> PageModel:
    """Return the topic's model, trained first if there is none or the samples have changed."""
    return _stored_model(topic, folder) or _train_and_say_so(topic, folder, for_a_run=True).model


def model_and_samples(topic: Topic, folder: Path) -> tuple[PageModel, list[Sample]]:
    """Return the topic's current model, and its samples if they are enough for a regression. They are read once."""
    if model := _stored_model(topic, folder):
        return model, [] if model.provisional else samples_with_words(topic)
    training = _train_and_say_so(topic, folder, for_a_run=False)
    return training.model, [] if training.model.provisional else training.samples


def _stored_model(topic: Topic, folder: Path) -> PageModel | None:
    """Return the model in a folder, with any new verdicts taken in, or None if there is none of these samples."""
    model = load_model(folder)
    if model is not None and model.fingerprint == topic.fingerprint():
        return model
    if model is not None and model.samples_fingerprint == topic.fingerprint(verdicts=False):
        model = replace(model, fingerprint=topic.fingerprint())
        # The samples need not be read again, unless they stand among the verdicts.
        model = _with_verdicts(model, samples_with_words(topic, only_verdicts=bool(model.sample_counts.any())))
        save_model(model, folder)
        return model
    return None


def _train_and_say_so(topic: Topic, folder: Path, for_a_run: bool) -> Training:
    training = train(topic, folder, for_a_run)
    counts = {"samples": len(training.samples), "keywords": len(training.model.lexicon.entries)}
    given = [f"{n} {name.removesuffix('s') if n == 1 else name}" for name, n in counts.items() if n]
    if given:
        logger.info("Trained on the %s of %s.", " and ".join(given), topic.name)
    return training


def meaning_of(topic: Topic, encoder: Encoder | None) -> Meaning | None:
    """Return the topic under a sentence embedding model, or None without a model or an on-topic sample."""
    samples = samples_with_words(topic) if encoder else []
    labels = np.array([sample.on_topic for sample in samples], bool)
    return Meaning(encoder.encode, [sample.page for sample in samples], labels) if encoder and labels.any() else None


def samples_with_words(topic: Topic, only_verdicts: bool = False) -> list[Sample]:
    """Return the samples that have words, without the lines that several of them share."""
    samples = []
    read = read_samples(topic, only_verdicts)
    given = iter(without_shared_lines([sample.page for sample in read if not sample.verdict]))
    for sample in read:
        page = sample.page if sample.verdict else next(given)
        if len(terms(f"{page.title}\n{page.text[:MAX_CHARS]}", page.language)):
            if sample.on_topic and not sample.verdict and says_nothing(sample.page.text):
                logger.warning("%s has next to no content of its own; give an article in its place.", sample.source)
            samples.append(replace(sample, page=page))
        else:
            logger.warning("Skipped %s: it has no words.", sample.source)
    return samples
