"""Tells the user when a crawl's pages are in a language that its topic has no words in."""

import sqlite3
from collections.abc import Collection

from focused.languages.names import language_name
from focused.languages.phrases import has_words_in
from focused.relevance.page_model import PageModel
from focused.storage.sampling import recent_languages
from focused.topic.folder import Topic
from focused.topic.options import Options

_FEWEST_PAGES = 5
_MOST_PAGES = 5_000


def language_advice(
    db: sqlite3.Connection, topic: Topic, options: Options, model: PageModel, of_samples: Collection[str]
) -> list[str]:
    """Return a line for the summary if most pages are in such a language. `of_samples` are the samples' languages."""
    counts = recent_languages(db, _MOST_PAGES)
    # The user's own classifier, a model of meaning and a data pattern alone don't go by the topic's words.
    if counts.total() < _FEWEST_PAGES or options.classifier or options.semantic or not model.describes_topic:
        return []
    [(language, count)] = counts.most_common(1)
    if 2 * count <= counts.total() or (options.languages and language not in options.languages):
        return []
    keywords = [term for terms, weight in model.lexicon.entries if weight > 0 for term in terms]
    if language in of_samples or has_words_in(keywords, language):
        return []
    name = language_name(language) or language
    return [
        f"{count / counts.total():.0%} of the pages are in {name}, but the topic has no words in {name}. Add some to "
        f"{topic.keywords_file}, or put a few on-topic pages in {name} into {topic.path / 'positive'}, and run again."
    ]
