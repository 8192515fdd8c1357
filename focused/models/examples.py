"""What a page model is fitted to."""

from enum import IntEnum, auto
from typing import NamedTuple

from focused.models.documents import Document

FEW = 8
"""With fewer samples than this on either side, a model is provisional."""


class Origin(IntEnum):
    """Where an example's label came from."""

    SAMPLE = auto()
    VERDICT = auto()
    GUESS = auto()
    """A crawled page that an earlier model was sure of."""
    BACKGROUND = auto()


class Example(NamedTuple):
    """A labelled document to train on."""

    document: Document
    on_topic: bool
    origin: Origin = Origin.SAMPLE
    category: str = ""
