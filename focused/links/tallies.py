"""Running sums by key, in a table of fixed size."""

import numpy as np
from numpy.typing import NDArray

from focused.frontier.evidence import Keys
from focused.posix import memory_kept_from_forks

Amounts = NDArray[np.float32]


class Tallies:
    """Keeps a few running sums for each key. A key that needs another's place takes it, so memory never grows."""

    def __init__(self, columns: int, bits: int = 20) -> None:
        self._mask = np.intp(2**bits - 1)
        self._owners: Keys = np.frombuffer(memory_kept_from_forks(4 * 2**bits), np.uint32)
        # The last row stays empty, and is what an unknown key reads.
        cells = memory_kept_from_forks(4 * (2**bits + 1) * columns)
        self._sums: Amounts = np.frombuffer(cells, np.float32).reshape(-1, columns)

    def __getitem__(self, keys: Keys) -> Amounts:
        """Return the sums of keys in an array of any shape, along one more axis. Unknown keys have zeros."""
        places = keys & self._mask
        return self._sums.take(np.where(self._owners.take(places) == keys, places, -1), 0)

    def add(self, keys: Keys, amounts: Amounts) -> None:
        """Add a row of amounts for each key. A key may come several times, and 0 is passed over."""
        (used,) = keys.nonzero()
        keys = keys.take(used)
        places = keys & self._mask
        self._sums[places[self._owners.take(places) != keys]] = 0
        self._owners.put(places, keys)
        # `add.at` is several times as fast along one axis as along two.
        columns = self._sums.shape[1]
        cells = places[:, None] * columns + np.arange(columns)
        np.add.at(self._sums.ravel(), cells.ravel(), amounts.take(used, 0).ravel())

    def contents(self) -> tuple[Keys, Amounts]:
        used = np.flatnonzero(self._owners)
        return self._owners[used], self._sums[used]
