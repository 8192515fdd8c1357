"""What a crawl has learnt: counts by key, in tables of fixed size, and the lessons that change them."""

import io
import struct
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from focused.models.evidence import Keys

Amounts = NDArray[np.float32]

FETCHED, ON_TOPIC, LED_ON, STALE = range(4)
"""The columns of the outcome tallies."""


class Tallies:
    """A few running sums for each key. A key that needs another's place takes it, so memory never grows."""

    def __init__(self, columns: int, bits: int = 20) -> None:
        self._mask = np.uint32(2**bits - 1)
        self._owners: Keys = np.zeros(2**bits, np.uint32)
        self._sums: Amounts = np.zeros((2**bits, columns), np.float32)

    def __getitem__(self, keys: Keys) -> Amounts:
        """The sums of keys in an array of any shape, along one more axis. Unknown keys have zeros."""
        places = keys & self._mask
        return np.asarray(self._sums.take(places, axis=0) * (self._owners.take(places) == keys)[..., None])

    def add(self, keys: Keys, amounts: Amounts) -> None:
        keys, amounts = keys[keys != 0], amounts[keys != 0]
        places = keys & self._mask
        self._sums[places[self._owners[places] != keys]] = 0
        self._owners[places] = keys
        np.add.at(self._sums, places, amounts)

    def contents(self) -> tuple[Keys, Amounts]:
        used = np.flatnonzero(self._owners)
        return self._owners[used], self._sums[used]


@dataclass
class Lesson:
    """All that one fetch teaches. Lessons are logged, so a resumed crawl knows what the last one knew."""

    value: float
    relevance: float
    """NaN where there was no page to judge."""
    features: Amounts
    """The link's features before the fetch; empty for a seed, which nothing predicted."""
    keys: Keys
    amounts: Amounts
    words: Keys = field(default_factory=lambda: np.zeros(0, np.uint32))
    word_weights: Amounts = field(default_factory=lambda: np.zeros(0, np.float32))

    _HEAD = struct.Struct("<ddIII")

    def pack(self) -> bytes:
        head = self._HEAD.pack(self.value, self.relevance, len(self.features), len(self.keys), len(self.words))
        return head + b"".join(
            a.tobytes() for a in (self.features, self.keys, self.amounts, self.words, self.word_weights)
        )

    @classmethod
    def unpack(cls, packed: bytes) -> "Lesson":
        value, relevance, features, keys, words = cls._HEAD.unpack_from(packed)
        stream = io.BytesIO(packed[cls._HEAD.size :])

        def floats(count: int) -> Amounts:
            return np.frombuffer(stream.read(4 * count), np.float32)

        return cls(
            value,
            relevance,
            floats(features),
            floats(keys).view(np.uint32),
            floats(4 * keys).reshape(keys, 4),
            floats(words).view(np.uint32),
            floats(words),
        )
