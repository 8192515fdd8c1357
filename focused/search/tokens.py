"""Makes the FTS5 expressions of queries.

An expression is built with its phrases as they were typed. The index has them cut for each language of its items.
"""

import re

from focused.text import PIECE, fold, index_tokens, is_unspaced, tokeniser

_QUOTED = re.compile('"([^"]*)"')


def quoted(text: str) -> str:
    """Return the expression for these words in order, or "" if there are none. Nothing typed can escape it."""
    return '"{}"'.format(text.replace('"', " ").strip()) if PIECE.search(fold(text)) else ""


def in_language(expression: str, language: str) -> str:
    """Return an expression as FTS5 must get it for the items in this language."""
    return _QUOTED.sub(lambda typed: phrase(typed[1], language) or '""', expression)


def phrase(text: str, language: str = "") -> str:
    """Return the FTS5 phrase of a text's tokens, or "" if it has none. It is the same for all forms of a word."""
    found = index_tokens(text, language)
    if not found:
        return ""
    last = tokeniser(language).pieces(text)[-1]
    if not is_unspaced(last):
        return f'"{" ".join(found)}"'
    # On the page, the last run may go on.
    return f'"{" ".join(found[:-1])}"' if len(last) > 1 else f'"{" ".join(found)}"*'
