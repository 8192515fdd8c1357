"""How common words are in Chinese and English at large, from the wordfreq package."""

import numpy as np
import wordfreq

from focused.relevance.page_model import Vocabulary
from focused.text import token_id


def commonness() -> Vocabulary:
    frequencies = [pair for language in ("en", "zh") for pair in wordfreq.get_frequency_dict(language, "small").items()]
    ids, position = np.unique([token_id[word] for word, _ in frequencies], return_inverse=True)
    return Vocabulary(ids, np.log1p(1e6 * np.bincount(position, [share for _, share in frequencies])))
