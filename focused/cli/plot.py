"""The harvest chart of `focused status --plot`."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from focused.errors import FocusedError

_FORMATS = (".png", ".svg", ".pdf")


def draw_harvest(curves: Sequence[tuple[str, Sequence[tuple[int, int]]]], path: Path) -> None:
    """Each curve is a label, and the pages attempted and items kept as the crawl went."""
    if path.suffix.lower() not in _FORMATS:
        raise FocusedError(f"Cannot draw to {path}: its name must end in {', '.join(_FORMATS)}.")
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    lines = [
        axes.plot([pages for pages, _ in curve], [items / max(pages, 1) for pages, items in curve])[0]
        for _, curve in curves
    ]
    axes.set(xlabel="pages fetched", ylabel="harvest (items ÷ pages)", ylim=(0, 1.02), xlim=(0, None))
    axes.grid(alpha=0.3)
    # Between dollar signs, a label would be read as a formula.
    axes.legend(lines, [label.replace("$", r"\$") for label, _ in curves], frameon=False)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # One for each glyph that the font lacks.
            figure.savefig(path, dpi=150)
    except OSError as error:
        raise FocusedError(f"Cannot write to {path}: {error.strerror}.") from None
