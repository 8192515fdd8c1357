"""The topic's best terms, as one would type them into a search box."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice

import numpy as np

from focused.languages.phrases import is_written_in
from focused.relevance.page_model import PageModel
from focused.text import tokeniser, words
from focused.text.word_lists import frequencies

_EVERYDAY = 200


def best_terms(model: PageModel, language: str, most: int, text: str = "") -> list[str]:
    """Return the keywords and then the model's weightiest words. `text` shows how the site spells them."""
    entries = sorted((entry for entry in model.lexicon.entries if entry[1] > 0), key=lambda entry: -entry[1])
    spellings = [[term for term in terms if is_written_in(term, language)] for terms, _ in entries]
    if not any(spellings) and language != "zh":
        # Names and technical terms are often left in Latin letters.
        spellings = [[term for term in terms if is_written_in(term, "en")] for terms, _ in entries]
    # Each keyword has a turn before any synonym has.
    keywords = [terms[turn] for turn in range(3) for terms in spellings if turn < len(terms)]
    if len(keywords) < most and model.describes_topic:
        token_id = tokeniser(language).token_id
        said = {token_id[word] for term in keywords for word in words(term, language)}
        keywords += [word for word in _weightiest(model, language, most, text) if token_id[word] not in said]
    return list(dict.fromkeys(keywords))[:most]


def _weightiest(model: PageModel, language: str, most: int, text: str) -> list[str]:
    """Return the model's weightiest words. It holds only hashes of stems, so each is spelt as its commonest word."""
    everyday, usual = _dictionary(language)
    local = _spellings((word for word, _ in Counter(words(text, language)).most_common()), language)
    ids = model.positive_mass.ids
    parts = (model.lean or model.weights)[ids] * model.positive_mass.values if len(ids) else np.zeros(0)
    ranked = ids[np.argsort(-parts, kind="stable")[: np.count_nonzero(parts > 0)]].tolist()
    spelt = (local.get(term) or usual.get(term) for term in ranked if term not in everyday)
    return list(islice(filter(None, spelt), most))


@cache
def _dictionary(language: str) -> tuple[set[int], dict[int, str]]:
    """Return the stems that are too common to search for, and a spelling of each stem."""
    commonest = list(frequencies(language) or frequencies("en"))
    return set(map(tokeniser(language).id_of, commonest[:_EVERYDAY])), _spellings(commonest, language)


def _spellings(commonest_first: Iterable[str], language: str) -> dict[int, str]:
    shortest = 2 if language in ("ja", "ko", "zh") else 3
    id_of = tokeniser(language).id_of
    spelling: dict[int, str] = {}
    for word in commonest_first:
        if word.isalpha() and len(word) >= shortest and is_written_in(word, language):
            spelling.setdefault(id_of(word), word)
    return spelling
