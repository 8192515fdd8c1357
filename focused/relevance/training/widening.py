"""From a sentence to a topic's first terms and queries, with the teacher's help if there is one."""

from dataclasses import replace

from focused.errors import FocusedError
from focused.languages.names import language_name
from focused.messages import Message
from focused.relevance.phrases import units
from focused.relevance.teacher.server import server_from_environment
from focused.relevance.teacher.usage import Ledger
from focused.text import language_code
from focused.topic.draft import Materials
from focused.topic.lists import Notify
from focused.topic.terms.keywords import keywords_text
from focused.topic.terms.sentence import language_of_sentence, terms_of


def with_terms(materials: Materials, ledger: Ledger, notify: Notify) -> Materials:
    """Return the materials with the sentence's language, terms and queries. Edited terms stay as they are."""
    if materials.language and not materials.about:
        raise FocusedError(
            "The language is that of the sentence, and there is none. To keep only some languages' pages, set the "
            "option `languages`.",
            field="language",
        )
    if not materials.about:
        return materials
    language = _checked(materials.language) if materials.language else language_of_sentence(materials.about)
    materials = replace(materials, language=language)
    if materials.terms is not None:
        return materials
    keywords = terms_of(materials.about, language)
    queries: list[str] = []
    if server := server_from_environment():
        from focused.relevance.teacher import questions  # The client is an extra.
        from focused.relevance.teacher.chat import Chat, NoAnswerError

        try:
            more, queries = questions.widen(Chat(server, ledger, 1), materials.about, language)
        except NoAnswerError as error:
            notify(
                Message("The terms are only those of the sentence, since the teacher gave none: {cause}.", cause=error)
            )
        else:
            distinct = {units(keyword.terms[0]): keyword for keyword in keywords}
            for keyword in more:
                distinct.setdefault(units(keyword.terms[0]), keyword)
            keywords = list(distinct.values())
    return replace(materials, terms=keywords_text(keywords), queries=[*materials.queries, *queries])


def _checked(typed: str) -> str:
    try:
        if not language_name(code := language_code(typed)):
            raise ValueError(Message("no language has it"))
    except ValueError as cause:
        raise FocusedError(
            "{value!r} is not a language code ({cause}).", value=typed[:40], cause=cause, field="language"
        ) from None
    return code
