"""Fits a topic's own model to its samples and keywords."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from focused.child_process import in_fork
from focused.relevance import tunables
from focused.relevance.background import leading_languages, usual_commonness, with_languages
from focused.relevance.categories import Categories
from focused.relevance.documents import Bags, Document, tf_idf
from focused.relevance.lexicon import Lexicon
from focused.relevance.page_model import PageModel, rarity
from focused.relevance.training.refit import with_averaged_samples
from focused.relevance.vectors import EMPTY, Bag, Postings, Vocabulary, bag, idf_of, matrix_of, total
from focused.text import Floats, is_chinese_or_japanese, is_han, terms

Labels = NDArray[np.bool_]

_FOLDS = 5
_KEYWORD_MASS = 10.0
_SMOOTHING = 0.3
_MOST_AVERAGED = 200


class Example(NamedTuple):
    """A labelled document to train on."""

    document: Document
    on_topic: bool
    category: str = ""


class Regression(NamedTuple):
    """A linear model that puts the typical off-topic page at 0, and the typical on-topic one at 1."""

    idf: Vocabulary
    weights: Vocabulary
    intercept: float
    held_out: Floats
    """Each page's signal from a model that had not seen it."""


def fit(examples: Sequence[Example], lexicon: Lexicon, apart: bool = False) -> tuple[PageModel, Floats]:
    """Return the model, and each example's signal from a model that had not seen it. With keywords, none is needed.

    A regression is fitted `apart` for a long run, which would otherwise hold scikit-learn's 100 MB to its end.
    """
    positives = [example for example in examples if example.on_topic]
    negatives = [example for example in examples if not example.on_topic]
    typed = " ".join(term for names, weight in lexicon.entries if weight > 0 for term in names)
    languages = leading_languages(example.document.language for example in examples) or _languages_of(typed)
    keywords = bag(terms(typed, "".join(languages[:1])))
    scripts = [is_chinese_or_japanese(example.document.text) for example in positives]
    nothing = Vocabulary(*EMPTY)
    model = PageModel(
        commonness=with_languages(usual_commonness(), languages),
        idf=nothing,
        weights=nothing,
        intercept=0.0,
        slope=0.0,
        midpoint=0.0,
        positive_mass=_mass(positives) if positives else Vocabulary(*keywords.times(_KEYWORD_MASS)),
        negative_mass=_mass(negatives),
        lexicon=lexicon,
        sample_counts=np.bincount(scripts, minlength=2).astype(float),
        provisional=min(len(positives), len(negatives)) < tunables.FEW,
        describes_topic=lexicon.names_topic or bool(positives),
        languages=" ".join(languages),
    )
    if not positives:
        return model, np.zeros(len(examples))
    if model.provisional:
        with threadpool_limits(1):
            model, held_out = _by_averaging(model, examples)
    else:
        fitted, held_out = in_fork(partial(_by_regression, examples)) if apart else _by_regression(examples)
        model = replace(model, **fitted)
    if sorted_ones := [example for example in positives if example.category]:
        idf = idf_of([example.document.main for example in examples])
        idf = Vocabulary(idf.ids, idf.values * rarity(model.commonness[idf.ids]), idf.default)
        vectors = [tf_idf(example.document, idf.__getitem__) for example in sorted_ones]
        categories = Categories.fit(vectors, [example.category for example in sorted_ones])
        model = replace(model, categories=categories, category_idf=idf)
    return model, held_out


def _languages_of(keywords: str) -> list[str]:
    """Return the language of some keywords, unless their letters could be English or Chinese."""
    if not any(letter.isalpha() and not letter.isascii() and not is_han(letter) for letter in set(keywords)):
        return []
    from focused.languages.phrases import language_of_phrase  # It loads several languages' words.

    return [language_of_phrase(keywords[:1_000])]


def _mass(examples: Sequence[Example]) -> Vocabulary:
    return Vocabulary(*total(bag(example.document.tokens) for example in examples))


def _folds(labels: Labels) -> list[Labels]:
    """Deal each side round the folds, so that samples which sort together are spread over them."""
    numbers = np.where(labels, labels.cumsum(), (~labels).cumsum()) % _FOLDS
    return [numbers == number for number in np.unique(numbers)]


def _by_averaging(model: PageModel, examples: Sequence[Example]) -> tuple[PageModel, Floats]:
    def averaged(seen: Sequence[Example]) -> PageModel:
        sides = ([one.document.main for one in seen if one.on_topic == side] for side in (True, False))
        positives, negatives = (Postings.of(bags[:: len(bags) // _MOST_AVERAGED + 1]) for bags in sides)
        return with_averaged_samples(replace(model, positives=positives, negatives=negatives))

    labels = np.array([example.on_topic for example in examples])
    held_out = np.zeros(len(examples))
    for unseen in _folds(labels):
        without = averaged(list(compress(examples, ~unseen)) if labels[~unseen].any() else examples)
        held_out[unseen] = [without.by_samples(example.document) for example in compress(examples, unseen)]
    return averaged(examples), held_out


def _by_regression(examples: Sequence[Example]) -> tuple[dict[str, Any], Floats]:
    """Return the fields of the model that a regression sets, and the held-out signals."""
    labels = np.array([example.on_topic for example in examples])
    idf, weights, intercept, held_out = regress([example.document for example in examples], labels)
    slope, midpoint = _calibrate(held_out, labels)
    return {"idf": idf, "weights": weights, "intercept": intercept, "slope": slope, "midpoint": midpoint}, held_out


def regress(pages: Sequence[Bags], labels: Labels) -> Regression:
    """Fit a linear model to these pages' TF-IDF vectors."""
    idf = idf_of([page.main for page in pages])
    # The last row gives the matrix a column for each term of `idf`.
    vectors = [*(tf_idf(page, idf.__getitem__) for page in pages), Bag(idf.ids, idf.values)]
    ids, matrix = matrix_of(vectors)
    matrix = matrix[:-1][:, np.isin(ids, idf.ids)]
    held_out = np.zeros(len(labels))
    # The limit holds only for the libraries that are loaded by then.
    import_module("sklearn.linear_model")
    # One thread gives the same sums on every run, and is no slower on so little data.
    with threadpool_limits(1):
        for unseen in _folds(labels):
            weights, intercept = _regression(matrix[~unseen], labels[~unseen])
            held_out[unseen] = matrix[unseen] @ weights + intercept
        weights, intercept = _regression(matrix, labels)
    zero = float(held_out[~labels].mean())
    span = max(float(held_out[labels].mean()) - zero, 1.0)
    return Regression(idf, Vocabulary(idf.ids, weights / span), (intercept - zero) / span, (held_out - zero) / span)


def _regression(matrix: csr_matrix, labels: Labels) -> tuple[Floats, float]:
    """Fit a logistic regression on terms scaled by how one-sided they are, which is steadier on few samples."""
    from sklearn.linear_model import LogisticRegression

    def share(rows: csr_matrix) -> Floats:
        # Smoothed in proportion to the side's size, so that an unseen term leans neither way.
        padding = _SMOOTHING * rows.shape[0] / min(labels.sum(), (~labels).sum())
        return np.asarray((rows.getnnz(axis=0) + padding) / (rows.shape[0] + 2 * padding))

    scale = np.abs(np.log(share(matrix[labels]) / share(matrix[~labels])))
    regression = LogisticRegression(C=tunables.REGULARISATION, class_weight="balanced", solver="newton-cg", tol=1e-5)
    regression.fit(matrix.multiply(scale).tocsr(), labels)
    return regression.coef_[0] * scale, float(regression.intercept_[0])


def _calibrate(signals: Floats, labels: Labels) -> tuple[float, float]:
    """Return the slope and midpoint of Platt scaling. Its soft targets keep a clean split from giving 0 and 1."""
    from sklearn.linear_model import LogisticRegression

    count = np.where(labels, labels.sum(), (~labels).sum())
    right = (count + 1) / (count + 2)
    weights = np.concatenate([right, 1 - right]) * len(labels) / np.tile(count, 2)
    curve = LogisticRegression(C=tunables.REGULARISATION)
    curve.fit(np.tile(signals, 2)[:, None], np.concatenate([labels, ~labels]), weights)
    slope = float(curve.coef_[0, 0])
    return (slope, -float(curve.intercept_[0]) / slope) if slope > 1 else (1.0, 0.5)
