"""A generated web together with its ground truth."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Web:
    """Pages by absolute URL, the wanted ones among them, and sample documents that are not among them."""

    pages: dict[str, bytes]
    on_topic: set[str]
    seeds: list[str]
    positive: list[str]
    negative: list[str]

    def write_topic(self, folder: Path) -> None:
        """Write the seeds and samples as a topic folder."""
        for name, samples in (("positive", self.positive), ("negative", self.negative)):
            (folder / name).mkdir(parents=True, exist_ok=True)
            for number, sample in enumerate(samples):
                (folder / name / f"{number:02}.html").write_text(sample, encoding="utf-8")
        (folder / "seeds.txt").write_text("".join(f"{seed}\n" for seed in self.seeds), encoding="utf-8")

    def harvest(self, fetched: list[str]) -> float:
        """Return the share of on-topic pages among the first `len(on_topic)` fetches.

        Stopping early or fetching a page twice wastes budget, so neither can raise the score.
        """
        budget = len(self.on_topic)
        return len(self.on_topic.intersection(fetched[:budget])) / budget if budget else 0.0
