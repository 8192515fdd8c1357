"""Forms a topic's queries: first from what the user gave, and then from the pages that were found on topic."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest

from focused.languages.phrases import languages_of_terms
from focused.relevance.page_model import PageModel
from focused.relevance.queries import best_terms
from focused.relevance.training.samples import read_samples
from focused.text import stem, words
from focused.topic.files import read_lines
from focused.topic.folder import Topic

_TERMS = 30
_SHARE_OF_A_LANGUAGE = 0.25
_LONGEST = 200


class Queries:
    """Makes queries of two terms. One would find its other senses, and many nothing on an engine that wants all."""

    def __init__(self, topic: Topic, model: PageModel, languages: Sequence[str]) -> None:
        lines = read_lines(topic.queries_file) if topic.queries_file.exists() else ()
        self._given = [line[:_LONGEST] for _, line in lines]
        pages = [sample.page for sample in read_samples(topic) if sample.on_topic and not sample.verdict]
        texts = [page.text for page in pages]
        counts = Counter(page.language or "en" for page in pages)
        of_samples = [code for code, count in counts.items() if count >= _SHARE_OF_A_LANGUAGE * len(pages)]
        keywords = [term for terms, weight in model.lexicon.entries if weight > 0 for term in terms]
        codes = sorted({*of_samples, *languages_of_terms(keywords, [*of_samples, *languages])})
        codes = [code for code in codes if code in languages] or codes
        self._terms = [best_terms(model, code, _TERMS, " ".join(texts)[:200_000]) for code in codes]

    def next(self, asked: Collection[str], model: PageModel, of_items: Sequence[Sequence[str]], broad: bool) -> str:
        """Return the best query that has not been asked, or "". `of_items` holds the keywords of each of some items."""
        if given := next((query for query in self._given if query not in asked), None):
            return given
        used = {stem(word) for query in asked for word in words(query)}
        own = _in_turns(*(_pairs(terms) for terms in self._terms))
        learnt = _learnt_pairs(model, of_items)
        # They take turns, so that the queries can't drift away from what the user gave.
        for term, partner in chain(learnt, own) if len(asked) % 2 else chain(own, learnt):
            is_whole = broad or len(words(term)) > 1 or not partner or len(words(partner)) > 2
            query = term if is_whole else f"{term} {partner}"
            is_new = not used.issuperset(map(stem, words(term)))
            if query not in asked and (is_new or is_whole):
                return query
        return ""


def _pairs(terms: Sequence[str]) -> Iterator[tuple[str, str]]:
    for term in terms:
        others = (other for other in terms if set(words(other)).isdisjoint(words(term)))
        yield term, next(others, "")


def _in_turns(*sources: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))


def _learnt_pairs(model: PageModel, of_items: Sequence[Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Yield the words that several items share and the model likes, each with the best word that it comes with."""
    counts = Counter(word for keywords in of_items for word in keywords)
    worth = {word: count * model.phrase_relevance(word) for word, count in counts.items() if count > 1}
    for word in sorted((word for word in worth if worth[word] > 0), key=lambda word: -worth[word]):
        beside = Counter(other for keywords in of_items if word in keywords for other in keywords if other != word)
        yield word, max(beside, key=lambda other: beside[other] * worth.get(other, 0), default="")
