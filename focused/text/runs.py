"""Cuts runs of Japanese, Korean, Thai and its neighbours into words for the models, with nothing to download."""

import math
import re
from operator import add

from focused.text.word_lists import bands

_LONGEST_WORD = 12
_UNLISTED = math.log(1e-7)
"""The log frequency of a character that belongs to no listed word."""
# A consonant, with any vowel that is written before it and the signs that follow it.
_CLUSTER = re.compile("[\u0e40-\u0e44\u0ec0-\u0ec4]?.(?:[\u1039\u17d2].|[\u0e30\u0e32\u0eb0\u0eb2\\W])*")


class ListSegmenter:
    """Cuts a run into the likeliest series of the words that wordfreq lists. Particles are words in those lists."""

    def __init__(self, language: str) -> None:
        self._logs: dict[str, float] = {}
        for share, words in bands(language):
            self._logs |= dict.fromkeys(words, math.log(share))

    def share(self, word: str) -> float:
        """Return the share of running text that a word has, or 0 if it is not listed."""
        return math.exp(self._logs.get(word, -math.inf))

    def cut(self, run: str) -> list[str]:
        if run in self._logs:
            return [run]
        # For each end, the log likelihood of the best cut up to there, and where its last word starts.
        best = [(0.0, 0)]
        for end in range(1, len(run) + 1):
            found = best[end - 1][0] + _UNLISTED, end - 1
            for start in range(max(end - _LONGEST_WORD, 0), end):
                if (log := self._logs.get(run[start:end])) and best[start][0] + log > found[0]:
                    found = best[start][0] + log, start
            best.append(found)
        words = []
        end = len(run)
        while end:
            start = best[end][1]
            words.append(run[start:end])
            end = start
        # Katakana spell sounds, so one that is left over shows a word that the list lacks.
        return [run] if any(len(word) == 1 and "\u30a1" <= word <= "\u30fe" for word in words) else words[::-1]


def cluster_pairs(run: str) -> list[str]:
    """Return each two neighbouring clusters of a run in a script for which there is no list of words."""
    clusters = _CLUSTER.findall(run)
    return list(map(add, clusters, clusters[1:])) or clusters
