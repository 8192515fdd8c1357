"""Cuts Chinese into words, with the words that a topic has added to the usual dictionary."""

from collections.abc import Callable, Mapping
from typing import Any

Dictionary = Mapping[str, int | None]
"""Folded Chinese words and their frequencies. None stands for just enough to keep the word whole."""


class _Segmenter:
    """Holds the process's one rjieba, which is loaded when the first Chinese is met."""

    def __init__(self) -> None:
        self.added: dict[str, int | None] = {}
        self.cut: Callable[[str], list[str]] = self._load_and_cut
        self._jieba: Any = None
        self._default_has_words = False

    def use(self, added: dict[str, int | None]) -> None:
        self.added = added
        self.cut = self._load_and_cut
        self._jieba = None

    def _load_and_cut(self, run: str) -> list[str]:
        cut: Callable[[str], list[str]] = self.jieba.cut
        self.cut = cut
        return cut(run)

    @property
    def jieba(self) -> Any:
        self._jieba = self._jieba or self._load()
        return self._jieba

    def _load(self) -> Any:
        import rjieba

        # Importing it has loaded one dictionary. Words can't be taken out again, so only a second topic needs another.
        jieba: Any = rjieba.Jieba() if self._default_has_words else rjieba
        self._default_has_words |= bool(self.added)
        for word, frequency in self.added.items():
            jieba.add_word(word, jieba.suggest_freq(word) if frequency is None else frequency, None)
        return jieba


segmenter = _Segmenter()
