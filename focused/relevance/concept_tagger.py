"""Finds the concepts of a topic's ontology that an item mentions, and the category that those put it in."""

from collections import Counter
from collections.abc import Sequence

from focused.relevance.documents import Document
from focused.relevance.phrases import Phrases
from focused.text import fingerprint
from focused.topic.ontology.stored import StoredConcept, concepts_text

_IN_THE_TITLE = 5
_MOST = 100


class ConceptTagger:
    """Tags a document with the concepts that it mentions. With no ontology, it finds nothing."""

    def __init__(self, concepts: Sequence[StoredConcept]) -> None:
        self._concepts = concepts
        numbered = list(enumerate(concepts))[::-1]
        # A term that several concepts share goes to the one that has it as its name, or else to the highest.
        terms = ((term, number) for number, concept in numbered for term in concept.terms if term != concept.name)
        names = ((concept.name, number) for number, concept in numbered if concept.name in concept.terms)
        self._phrases = Phrases([*terms, *names])
        self.signature = f"concepts {fingerprint(concepts_text(concepts))}" if concepts else ""

    def __call__(self, document: Document) -> tuple[list[str], str | None]:
        """Return the concepts' names, the most mentioned first, and the narrowest category with the most mentions."""
        if not self._concepts:
            return [], None
        mentions = Counter(number for number, _ in self._phrases.find(document.text, document.language))
        mentions.update({number: _IN_THE_TITLE for number, _ in self._phrases.find(document.title, document.language)})
        categories = Counter[str]()
        for number, count in mentions.items():
            categories[self._concepts[number].category] += count
        names = dict.fromkeys(self._concepts[number].name for number, _ in mentions.most_common(_MOST))
        return list(names), max(categories, key=lambda path: ("/" in path, categories[path]), default=None)
