"""Searches all the topics of a workspace at once."""

import heapq
import math
from collections.abc import Iterable
from typing import Any

from focused.collection.searcher import MAX_COUNT, check_paging
from focused.errors import FocusedError, RequestError
from focused.extract.records.row_query import RowQuery
from focused.messages import Message
from focused.search.tokens import phrase
from focused.service.served import NotYetError
from focused.service.workspace import Workspace

Data = dict[str, Any]


def search_all(workspace: Workspace, text: str, page: int, count: int, **filters: Any) -> Data:
    """Return one page of the hits in every topic that has a crawl, each with its `topic`.

    A topic that refuses the query, as it may for a category that it lacks, is listed in `failed`, unless all do.
    """
    check_paging(page, count)
    if page * count > MAX_COUNT:
        raise RequestError("A search of all topics gives only its first {limit} hits.", limit=MAX_COUNT)
    answers = {}
    errors = {}
    for name, served in workspace.all().items():
        try:
            answers[name] = served.collection().search(text, 1, page * count, **filters)
        except NotYetError:
            continue
        except FocusedError as error:
            errors[name] = error
    if not answers:
        raise next(iter(errors.values()), NotYetError("No topic has a crawl yet."))
    lists = [[hit | {"topic": name} for hit in found["hits"]] for name, found in answers.items()]
    ranked = heapq.merge(*(enumerate(hits) for hits in lists), key=lambda placed: (-_words_in(placed[1]), placed[0]))
    merged = [hit for _, hit in ranked]
    if sort := next(iter(answers.values()))["sort"]:
        merged = [merged[place] for place in RowQuery(sort=sort).order(merged)]
    total = sum(found["total"] for found in answers.values())
    # The notice says that no page has all of the query, which one topic's full match makes untrue.
    is_whole = any(found["total"] and not found["dropped"] for found in answers.values())
    return {
        "total": total,
        "page": page,
        "pages": min(math.ceil(total / count), MAX_COUNT // count),
        "sort": sort,
        "hits": merged[(page - 1) * count : page * count],
        "category": None,
        "dropped": [] if is_whole else _words_of(answers.values(), "dropped"),
        "telling_words": _words_of(answers.values(), "telling_words"),
        "notice": next((found["notice"] for found in answers.values()), ""),
        "failed": {name: _for_anyone(error) for name, error in errors.items()},
    }


def _words_of(answers: Iterable[Data], name: str) -> list[str]:
    return list(dict.fromkeys(word for found in answers for word in found[name]))


def _for_anyone(error: FocusedError) -> str:
    """Return an error's message, unless that may name a file, which a reader is not to see."""
    return str(error) if isinstance(error, RequestError) else Message("Its crawl can't be read.")


def _words_in(hit: Data) -> int:
    """Return how many of the query's words a hit's title and best passage have. Ranks don't compare across topics."""
    marked = [(hit["title"], hit["title_marks"]), *((best["text"], best["marks"]) for best in hit["passages"][:1])]
    return len({phrase(text[start:end]) for text, marks in marked for start, end in marks})
