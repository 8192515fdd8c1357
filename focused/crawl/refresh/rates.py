"""What a visit to each page is worth, from how often its checks have found it changed.

Changes are taken to come at random, at a rate of the page's own. A check says only whether there was any, so each page
has a posterior over a grid of rates. The prior is fitted to the collection, so a new page is expected to behave like
the others, at whatever pace the user refreshes.
"""

from typing import Literal

import numpy as np

from focused.text import Floats

Favour = Literal["changes", "freshness"]

_RATES = np.geomspace(1e-9, 10, 36)
"""A second: from once in thirty years."""
_FITTED_ON, _ROUNDS, _DOUBT = 5_000, 30, 10.0
_AT_A_TIME = 20_000


def gains(changes: Floats, changing: Floats, still: Floats, ages: Floats, favour: Favour) -> Floats:
    """The first three are as in `Checks`, and `ages` are the seconds since each page's last check."""
    checked = np.flatnonzero(changing + still)
    sample = checked[:: len(checked) // _FITTED_ON + 1]
    likelihoods = _likelihoods(changes[sample], changing[sample], still[sample])
    prior = np.full(len(_RATES), 1 / len(_RATES))
    for _ in range(_ROUNDS):
        prior = _normalised(_normalised(likelihoods * prior).sum(0) + _DOUBT / len(_RATES))
    result = np.zeros(len(ages))
    for part in (slice(at, at + _AT_A_TIME) for at in range(0, len(ages), _AT_A_TIME)):
        posterior = _normalised(_likelihoods(changes[part], changing[part], still[part]) * prior)
        expected = np.outer(np.maximum(ages[part], 0), _RATES)
        gain = -np.expm1(-expected)
        if favour == "freshness":
            # The fresh time that a visit adds (Cho and Garcia-Molina, 2003): little, if it is soon stale again.
            gain = (gain - expected * np.exp(-expected)) / _RATES
        result[part] = (posterior * gain).sum(1)
    return result


def _likelihoods(changes: Floats, changing: Floats, still: Floats) -> Floats:
    usual_wait = np.maximum(changing, 1e-3) / np.maximum(changes, 1e-9)
    logs = changes[:, None] * np.log(-np.expm1(-np.outer(usual_wait, _RATES))) - np.outer(still, _RATES)
    return np.asarray(np.exp(logs - logs.max(1, keepdims=True, initial=-np.inf)))


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(-1, keepdims=True))
