"""A cache that is cheap enough to be asked once for each word."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

V = TypeVar("V")

_CHARS_PER_ENTRY = 32


class Memo(dict[str, V], Generic[V]):
    """A cache of a function, which is emptied when full. A long key counts as several entries.

    A hit costs a third of one in `lru_cache`, which matters when there is one for each word.
    """

    def __init__(self, function: Callable[[str], V], size: int = 100_000) -> None:
        self._function = function
        self._size = size
        self._used = 0

    def __missing__(self, key: str) -> V:
        if self._used >= self._size:
            self.clear()
            self._used = 0
        self._used += 1 + len(key) // _CHARS_PER_ENTRY
        value = self[key] = self._function(key)
        return value

    def learn(self, known: Mapping[str, V]) -> None:
        """Take some of the function's results, which were worked out elsewhere."""
        if self._used >= self._size:
            self.clear()
            self._used = 0
        new = [key for key in known if key not in self]
        self._used += len(new) + sum(map(len, new)) // _CHARS_PER_ENTRY
        self.update(known)
