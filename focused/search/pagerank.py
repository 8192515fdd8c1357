"""PageRank by power iteration on a sparse matrix."""

from collections.abc import Generator

import numpy as np
from scipy.sparse import csr_array

from focused.text import Floats

DAMPING = 0.85
_TOLERANCE = 1e-7
_MOST_ROUNDS = 200


def pagerank(links: csr_array, jumps: Floats | None = None) -> Generator[None, None, Floats]:
    """Ranks that sum to 1, where `links[source, target]` is a link's weight. Yields after each round.

    A surfer who gets bored, or reaches a page with no links, jumps to a page in proportion to `jumps`.
    """
    count = links.shape[0]
    jumps = jumps / jumps.sum() if jumps is not None and jumps.sum() > 0 else np.full(count, 1 / count)
    out = np.asarray(links.sum(axis=1), np.float64)
    share = np.divide(DAMPING, out, where=out > 0, out=np.zeros(count))
    ranks = jumps
    for _ in range(_MOST_ROUNDS):
        followed = links.T @ (ranks * share)
        ranks, before = followed + (1 - followed.sum()) * jumps, ranks
        if np.abs(ranks - before).sum() < _TOLERANCE:
            break
        yield
    return ranks
