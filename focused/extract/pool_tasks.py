"""Runs the tasks of the analysis pool, in one of its processes."""

import gc
from collections.abc import Callable
from typing import Any

from focused.documents.response import analyse
from focused.extract.item import extract_item
from focused.records import ParsedPage
from focused.text import MAX_CHARS, CutLines, Dictionary, keep_whole, tokeniser


def _read(*response: Any) -> tuple[ParsedPage, CutLines]:
    """Parse a response, and cut its text into words."""
    page = analyse(*response)
    return page, tokeniser(page.language).cut_lines(page.text[:MAX_CHARS])


_TASKS: dict[str, Callable[..., Any]] = {"read": _read, "extract": extract_item}


def run(words: Dictionary | None, task: str, *arguments: Any) -> Any:
    """Run a task and return its result, or a string that says why there is none.

    `words` are those that the segmenter is to keep whole, if they have changed since the last task.
    """
    if words is not None:
        keep_whole((), words)
        # The modules and the dictionary last as long as the process, so collections need not walk them.
        gc.freeze()
        gc.set_threshold(10_000)
    try:
        return _TASKS[task](*arguments)
    except Exception as error:  # No page, however odd, may end the crawl.
        return repr(error)
