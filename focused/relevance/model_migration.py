"""Migrates a stored page model to the current format as it is read. Its files change only when it is next saved."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from focused.relevance import tunables

FORMAT = 4

# Format 1 knew only topics with samples of both sides, and no keywords.
_LACKED_BY_FORMAT_1 = {"lexicon": b"[]", "describes_topic": True}


def migrated(stored_format: int, stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a model's arrays, by name, as the current format has them."""
    # Format 3 has the same arrays. Only its tokens differ, in languages other than English and Chinese.
    if stored_format >= 3:
        return stored
    arrays = {name: np.array(value) for name, value in _LACKED_BY_FORMAT_1.items()} | dict(stored)
    dictionary = json.loads(arrays["lexicon.dictionary"].item()) if "lexicon.dictionary" in arrays else {}
    arrays["lexicon"] = np.array(json.dumps([json.loads(arrays["lexicon"].item()), dictionary]).encode())
    # Those formats had a regression however few the samples were, and no count of them.
    arrays["provisional"] = np.array(False)
    arrays["sample_counts"] = np.full(2, float(tunables.FEW * arrays["weights.values"].any()))
    for part in ("ids", "values", "default"):
        arrays.setdefault(f"category_idf.{part}", arrays[f"idf.{part}"])
    return arrays
