"""Trains a scikit-learn estimator of the user's on a topic's samples and verdicts. It is never stored."""

import logging
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from focused.errors import FocusedError
from focused.plugins import Estimator
from focused.relevance.documents import Bags, document_of, tf_idf
from focused.relevance.training.fitting import Labels
from focused.relevance.training.train import samples_with_words
from focused.relevance.vectors import Bag, idf_of, matrix_of
from focused.text import Floats
from focused.topic.folder import Topic

FOLDS = 5
_LEAST_ON_A_SIDE = 3
_DENSE_TERMS = 2_000

logger = logging.getLogger(__name__)


def require_both_sides(labels: Labels, least: int, name: str) -> None:
    """Raise FocusedError unless there are at least so many examples on each side."""
    if min(labels.sum(), (~labels).sum()) < least:
        raise FocusedError(
            "{name} needs {least} on-topic and {least} off-topic samples or verdicts, and the topic has {positive} "
            "and {negative}. Add samples, or give verdicts with `focused review`.",
            name=name,
            least=least,
            positive=labels.sum(),
            negative=(~labels).sum(),
        )


class _ByPrediction(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Lets an estimator that has only `predict`, such as a regressor, be calibrated."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, vectors: Any, labels: Any) -> Self:
        self.classes_ = np.unique(labels)
        self.estimator.fit(vectors, labels)
        return self

    def decision_function(self, vectors: Any) -> Floats:
        return np.asarray(self.estimator.predict(vectors), np.float64)

    predict = decision_function


class FittedEstimator:
    """An estimator that is fitted to pages' TF-IDF vectors, and calibrated on those that it had not seen."""

    def __init__(self, estimator: Estimator, pages: Sequence[Bags], labels: Labels) -> None:
        require_both_sides(labels, _LEAST_ON_A_SIDE, estimator.name)
        self._idf = idf_of([page.main for page in pages])
        self._columns = self._idf.ids
        self._dense = False
        self._sample_odds = labels.sum() / (~labels).sum()
        try:
            try:
                self._fit(estimator.unfitted, pages, labels)
            except (TypeError, ValueError):
                # It may have refused a sparse matrix. A dense one fits in memory only with the most used terms.
                self._dense = True
                self._columns = np.sort(self._idf.ids[np.argsort(self._idf.values, kind="stable")[:_DENSE_TERMS]])
                self._fit(estimator.unfitted, pages, labels)
        except Exception as error:
            raise FocusedError(
                "Cannot train {name} on the topic's TF-IDF vectors ({cause!r}).", name=estimator.name, cause=error
            ) from error

    def _fit(self, unfitted: Any, pages: Sequence[Bags], labels: Labels) -> None:
        own = clone(unfitted)
        # Each process trains for itself, and all must give a page the same score.
        seeds = [name for name, value in own.get_params().items() if name.endswith("random_state") and value is None]
        own.set_params(**dict.fromkeys(seeds, 0))
        if not (hasattr(own, "decision_function") or hasattr(own, "predict_proba")):
            own = _ByPrediction(own)
        folds = StratifiedKFold(int(min(FOLDS, labels.sum(), (~labels).sum())), shuffle=True, random_state=0)
        self._calibrated = CalibratedClassifierCV(own, cv=folds, ensemble=False)
        with threadpool_limits(1):
            self._calibrated.fit(self._vectors(pages), labels.astype(int))

    def _vectors(self, pages: Sequence[Bags]) -> Any:
        bags = [tf_idf(page, self._idf.__getitem__) for page in pages]
        # The last row gives the matrix each of the columns.
        ids, matrix = matrix_of([*bags, Bag(self._columns, np.ones(len(self._columns)))])
        matrix = matrix[:-1][:, np.isin(ids, self._columns)]
        return matrix.toarray() if self._dense else matrix

    def scores(self, pages: Sequence[Bags]) -> Floats:
        """Return the probability that each page is wanted, as if the two sides had equally many examples."""
        off, on = self._calibrated.predict_proba(self._vectors(pages)).T
        return np.asarray(on / (on + off * self._sample_odds), np.float64)


class TopicEstimator:
    """Scores pages by an estimator, which it trains again whenever the topic has changed."""

    def __init__(self, estimator: Estimator, topic: Topic, fingerprint: str) -> None:
        self._estimator = estimator
        self._topic = topic
        self._fingerprint = fingerprint
        self._fitted = self._train()

    def _train(self) -> FittedEstimator:
        samples = samples_with_words(self._topic)
        labels = np.array([sample.on_topic for sample in samples], bool)
        return FittedEstimator(self._estimator, [document_of(sample.page) for sample in samples], labels)

    def score(self, page: Bags, fingerprint: str) -> float:
        """Return a page's score. `fingerprint` is that of the topic as the crawl now has it."""
        if fingerprint != self._fingerprint:
            self._fingerprint = fingerprint
            try:
                self._fitted = self._train()
            except FocusedError as error:
                logger.warning("The classifier stays as it was last trained: %s", error)
        return float(self._fitted.scores([page])[0])
