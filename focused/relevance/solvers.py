"""The three numerical methods that fitting needs. Each gives scikit-learn's result.

Loading scikit-learn takes longer than a topic's whole training, and every run would pay for it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focused.relevance.vectors import EMPTY, Bag, Vocabulary
from focused.text import Floats

_MOST_STEPS = 100
_TOLERANCE = 1e-8
"""The gradient, for each unit of the examples' weight, at which a regression has converged."""
_EXTRA_DIRECTIONS = 10
_POWER_ITERATIONS = 2


def inverse_document_frequencies(bags: Sequence[Bag]) -> Vocabulary:
    """Return the smoothed inverse document frequency of each term. The default is that of a term in no document."""
    ids, counts = np.unique(np.concatenate([EMPTY.ids, *(one.ids for one in bags)]), return_counts=True)
    unseen = float(np.log(len(bags) + 1)) + 1
    return Vocabulary(ids, unseen - np.log(counts + 1), unseen)


def logistic_regression(
    matrix: Any, labels: NDArray[np.bool_], weights: Floats, regularisation: float
) -> tuple[Floats, float]:
    """Return the coefficients and the intercept for a dense or sparse matrix of weighted examples, by Newton's method.

    `regularisation` is scikit-learn's C: the larger it is, the less the coefficients are drawn towards zero.
    """
    transposed = matrix.T
    # The intercept is the last parameter, and is not drawn towards zero.
    penalty = np.append(np.full(matrix.shape[1], 1 / regularisation), 0)

    def odds_by(parameters: Floats) -> Floats:
        return np.asarray(matrix @ parameters[:-1] + parameters[-1])

    def back(residuals: Floats) -> Floats:
        return np.append(transposed @ residuals, residuals.sum())

    def loss(parameters: Floats) -> float:
        odds = odds_by(parameters)
        return float(weights @ np.logaddexp(0, np.where(labels, -odds, odds)) + penalty @ parameters**2 / 2)

    def hessian(chances: Floats) -> Callable[[Floats], Floats]:
        curvature = weights * chances * (1 - chances)
        return lambda direction: back(curvature * odds_by(direction)) + penalty * direction

    fitted = np.zeros(len(penalty))
    for _ in range(_MOST_STEPS):
        chances = 0.5 + 0.5 * np.tanh(odds_by(fitted) / 2)
        gradient = back(weights * (chances - labels)) + penalty * fitted
        if np.abs(gradient).max() <= _TOLERANCE * weights.sum():
            break
        step = _conjugate_gradients(hessian(chances), -gradient)
        before = loss(fitted)
        while loss(fitted + step) > before:
            step /= 2
        fitted += step
    return fitted[:-1], float(fitted[-1])


def _conjugate_gradients(times: Callable[[Floats], Floats], target: Floats) -> Floats:
    """Return a vector that `times` maps to within a tenth of the target, which is close enough for a Newton step."""
    solution = np.zeros(len(target))
    residual = direction = target
    size = float(target @ target)
    enough = size / 100
    for _ in range(_MOST_STEPS):
        image = times(direction)
        length = size / (direction @ image)
        solution += length * direction
        residual = residual - length * image
        previous = size
        size = float(residual @ residual)
        if size <= enough:
            break
        direction = residual + size / previous * direction
    return solution


def main_directions(matrix: Any, count: int) -> Floats:
    """Return a column for each of a matrix's first right singular vectors, by Halko's randomised method."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if is_wide else matrix
    probes = np.random.RandomState(0).normal(size=(tall.shape[1], count + _EXTRA_DIRECTIONS)).astype(matrix.dtype)
    for _ in range(_POWER_ITERATIONS):
        probes = np.linalg.qr(tall.T @ (tall @ probes)).Q
    basis = np.linalg.qr(tall @ probes).Q
    left, _, right = np.linalg.svd((tall.T @ basis).T, full_matrices=False)
    return np.ascontiguousarray((basis @ left if is_wide else right.T)[:, :count])
