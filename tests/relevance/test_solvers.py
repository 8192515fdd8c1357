"""The numerical methods of fitting, against scikit-learn's."""

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from focused.relevance import solvers
from focused.relevance.vectors import bag, matrix_of


def test_inverse_document_frequencies_are_scikit_learns():
    bags = [bag(np.array(ids, np.int64)) for ids in ([1, 2, 2], [2, 9], [], [2, 1, 7])]
    ids, matrix = matrix_of(bags)
    assert solvers.inverse_document_frequencies(bags)[ids] == pytest.approx(TfidfTransformer().fit(matrix).idf_)


@pytest.mark.parametrize(("rows", "columns", "scale"), [(40, 300, 1), (300, 5, 1), (30, 1, 50), (20, 10, 0)])
def test_the_regression_is_scikit_learns(rows, columns, scale):
    random = np.random.default_rng(1)
    matrix = random_array((rows, columns), density=0.6, rng=random).tocsr() * scale
    labels = matrix[:, [0]].toarray()[:, 0] + random.normal(0, 0.1, rows) > 0.1
    weights = random.uniform(0.5, 2, rows)
    theirs = LogisticRegression(C=100, solver="newton-cg", tol=1e-9).fit(matrix, labels, weights)
    coefficients, intercept = solvers.logistic_regression(matrix, labels, weights, 100)
    assert coefficients == pytest.approx(theirs.coef_[0], abs=0.005)
    assert intercept == pytest.approx(theirs.intercept_[0], abs=0.005)


@pytest.mark.parametrize("shape", [(60, 400), (400, 60), (8, 20)])
def test_the_main_directions_are_scikit_learns(shape):
    matrix = random_array(shape, density=0.3, rng=np.random.default_rng(1)).tocsr()
    theirs = TruncatedSVD(4, n_iter=2, random_state=0).fit(matrix).components_
    assert np.abs(theirs @ solvers.main_directions(matrix, 4)) == pytest.approx(np.eye(4), abs=1e-4)
