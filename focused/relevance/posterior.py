"""What the verdicts add to the prior: a Bayesian logistic model, solved in the dual by Laplace's method.

See Rasmussen and Williams, Gaussian Processes for Machine Learning, section 3.4. The kernel adds up how alike two
pages are in their prior, their words, a latent space of those words, their structure and their form.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from focused.relevance import tunables
from focused.relevance.vectors import Bag, Postings, matrix_of
from focused.text import Floats, Ids

_NEWTON_STEPS = 40
_LONGEST_STEP = 2.5
_LATENT_PAGES = 1_000


class Point(NamedTuple):
    """A page as the kernel sees it. The dot products of the first two parts, and a bump on the third, add up."""

    sparse: Bag
    dense: Floats
    form: Floats
    prior: float
    """The log odds before any verdict."""

    @property
    def variance(self) -> float:
        return float(self.sparse.weights @ self.sparse.weights + self.dense @ self.dense) + tunables.FORM

    @property
    def mean(self) -> float:
        """The prior mean which, with the page's variance, gives its prior odds."""
        return self.prior * math.sqrt(1 + math.pi * self.variance / 8)


@dataclass(frozen=True)
class LatentSpace:
    """The main directions of a crawl's words, by latent semantic analysis."""

    terms: Ids
    components: Floats

    @classmethod
    def fit(cls, words: Sequence[Bag]) -> Self:
        from sklearn.decomposition import TruncatedSVD  # It is slow to load, and only fitting needs it.
        from threadpoolctl import threadpool_limits

        terms, matrix = matrix_of(words[:: len(words) // _LATENT_PAGES + 1])
        shared = matrix.getnnz(axis=0) > 1
        count = min(tunables.LATENT_DIMENSIONS, matrix.shape[0] // 2, shared.sum() - 1)
        if count < 2:
            return cls.empty()
        # On so little data, further threads would only spin.
        with np.errstate(divide="ignore", invalid="ignore"), threadpool_limits(1):
            fitted = TruncatedSVD(count, n_iter=2, random_state=0).fit(matrix[:, shared].astype(np.float32))
        return cls(terms[shared], np.ascontiguousarray(fitted.components_.T))

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros((0, 0)))

    def point(self, words: Bag, structure: Bag, form: Floats, prior: float) -> Point:
        latent = np.zeros(self.components.shape[1])
        if len(self.terms):
            position = np.minimum(np.searchsorted(self.terms, words.ids), len(self.terms) - 1)
            latent = (words.weights * (self.terms[position] == words.ids)) @ self.components[position]
            latent *= math.sqrt(tunables.LATENT / (latent @ latent or 1.0))
        sparse = Bag(
            np.concatenate([structure.ids, words.ids]),
            np.concatenate([structure.weights * tunables.STRUCTURE**0.5, words.weights * tunables.WORDS**0.5]),
        )
        return Point(sparse, np.append(latent, [tunables.CONSTANT**0.5, prior * tunables.PRIOR**0.5]), form, prior)


def kernel(points: Sequence[Point]) -> Floats:
    """Return the prior covariance of these pages."""
    _, sparse = matrix_of([point.sparse for point in points])
    dense = np.array([point.dense for point in points])
    form = np.array([point.form for point in points])
    return np.asarray((sparse @ sparse.T).toarray() + dense @ dense.T + _bump(form[:, None], form))


def _bump(forms: Floats, others: Floats) -> Floats:
    return np.asarray(tunables.FORM * np.exp(-((forms - others) ** 2).sum(-1) / 2))


def chances_of(odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


def odds_of(mean: Floats, variance: Floats) -> Floats:
    """Return the log odds that a page is wanted, which its variance draws towards even."""
    return np.asarray(mean / np.sqrt(1 + np.pi * np.maximum(variance, 0) / 8))


@dataclass(frozen=True)
class Posterior:
    """The pages that have verdicts, and how far each moves the pages that are like it."""

    latent: LatentSpace
    sparse: Postings
    dense: Floats
    form: Floats
    pull: Floats
    whitening: Floats
    """Times a page's covariance with those pages, its squared length is the variance that their verdicts explain."""

    @classmethod
    def fit(cls, latent: LatentSpace, points: Sequence[Point], wanted: Floats, weights: Floats) -> Self:
        covariance = kernel(points)
        prior = np.array([point.mean for point in points])
        pull = np.zeros(len(points))
        for _ in range(_NEWTON_STEPS):
            shift = covariance @ pull
            chance = chances_of(prior + shift)
            root = np.sqrt(weights * np.maximum(chance * (1 - chance), 1e-4))
            system = np.eye(len(points)) + root[:, None] * covariance * root
            target = root**2 * shift + weights * (wanted - chance)
            step = target - root * np.linalg.solve(system, root * (covariance @ target)) - pull
            size = np.abs(covariance @ step).max()
            pull += step * min(1, _LONGEST_STEP / max(size, 1e-9))
            if size < 1e-3:
                break
        return cls(
            latent,
            Postings.of([point.sparse for point in points]),
            np.array([point.dense for point in points]),
            np.array([point.form for point in points]),
            pull,
            np.linalg.solve(np.linalg.cholesky(system), np.diag(root)),
        )

    def covariance(self, point: Point) -> Floats:
        """Return a page's prior covariance with each page that has a verdict."""
        return self.sparse.dot(point.sparse) + self.dense @ point.dense + _bump(self.form, point.form)

    def predict(self, point: Point) -> tuple[float, Floats]:
        """Return a page's posterior mean, and the vector whose squared length its variance has lost."""
        covariance = self.covariance(point)
        return point.mean + float(covariance @ self.pull), self.whitening @ covariance
