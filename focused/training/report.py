"""How good a trained model looks, and what would improve it most."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from focused.models.documents import MAX_CHARS
from focused.models.examples import FEW
from focused.models.page_model import PageModel
from focused.text import token_id, words
from focused.training.samples import Sample

_TOP_WORDS = 15
_PLENTY = 20
_THIN = 300


@dataclass(frozen=True)
class Training:
    model: PageModel
    samples: list[Sample]
    scores: list[float]
    """Each sample's score under a model that had not seen it."""

    def report(self, threshold: float | None = None) -> dict[str, Any]:
        threshold = self.model.score(self.model.floor) if threshold is None else threshold
        labels = np.array([sample.on_topic for sample in self.samples], bool)
        kept = np.array(self.scores) >= threshold
        positive = int(labels.sum())
        negative = int((~labels).sum())
        right = int((labels & kept).sum())
        both_sides = min(positive, negative) >= 2
        words_for, words_against = self._weightiest()
        report = {
            "positive": positive,
            "negative": negative,
            "keywords": len(self.model.lexicon.entries),
            "categories": dict(sorted(Counter(s.category for s in self.samples if s.category and s.on_topic).items())),
            "precision": round(right / max(int(kept.sum()), 1), 3) if both_sides else None,
            "recall": round(right / positive, 3) if positive >= 2 else None,
            "f1": round(2 * right / (int(kept.sum()) + positive), 3) if both_sides else None,
            "threshold": round(threshold, 3),
            "words_for": words_for,
            "words_against": words_against,
            "mislabelled": self._doubts(threshold) if positive > 2 else [],
        }
        return report | {"quality": self._quality(report), "advice": self._advice(report)}

    def _doubts(self, threshold: float) -> list[dict[str, Any]]:
        scored = sorted(zip(self.samples, self.scores, strict=True), key=lambda pair: -abs(pair[1] - pair[0].on_topic))
        return [
            {"file": sample.source, "side": "positive" if sample.on_topic else "negative", "score": round(score, 3)}
            for sample, score in scored
            if (score < min(threshold, 0.5) if sample.on_topic else score > max(threshold, 0.5))
        ]

    def _weightiest(self) -> tuple[list[str], list[str]]:
        """The words for the topic and against it, keywords first."""
        pages = (sample.page for sample in self.samples)
        spelling = {token_id[word]: word for page in pages for word in words(f"{page.title} {page.text[:MAX_CHARS]}")}
        weights = self.model.weights
        learnt = [(spelling[t], w) for t, w in zip(weights.ids.tolist(), weights.values, strict=True) if t in spelling]
        if all(sample.on_topic for sample in self.samples):
            # With only the background on the other side, the words against are just the language's commonest.
            learnt = [(word, weight) for word, weight in learnt if weight > 0]
        typed = [(terms[0], weight) for terms, weight in self.model.lexicon.entries]
        ranked = [pair for pairs in (typed, learnt) for pair in sorted(pairs, key=lambda pair: -abs(pair[1]))]
        words_for = dict.fromkeys(word for word, weight in ranked if weight > 0)
        words_against = dict.fromkeys(word for word, weight in ranked if weight < 0)
        return list(words_for)[:_TOP_WORDS], list(words_against)[:_TOP_WORDS]

    def _quality(self, report: dict[str, Any]) -> str:
        if not self.model.describes_topic:
            return "The data pattern alone says what is kept; the crawl learns the way to it."
        if not self.model.provisional:
            grade = "good" if report["f1"] >= 0.9 else "fair" if report["f1"] >= 0.75 else "weak"
            return f"The model looks {grade}: on samples that it had not seen, its F1 is {report['f1']:.2f}."
        known = "There are too few samples to test the model on"
        if report["recall"] is not None:
            found = round(report["recall"] * report["positive"])
            known = f"Unseen, {found} of the {report['positive']} on-topic samples are recognised"
        return f"{known}. It is a rough start, which the crawl refines on its surest pages."

    def _advice(self, report: dict[str, Any]) -> list[str]:
        if not self.model.describes_topic:
            return ["Try the pattern on a page that should match, with `focused classify`."]
        positive = report["positive"]
        negative = report["negative"]
        thin = sum(sample.on_topic and len(sample.page.text.encode()) < _THIN for sample in self.samples)
        sparse = [path for path, count in report["categories"].items() if count < 3]
        hints = {
            "Check the samples that look mislabelled: move or delete any that are.": report["mislabelled"],
            f"Most on-topic samples ({thin}) have next to no text; give articles.": 2 * thin > positive,
            f"Add on-topic samples: there are {positive}, and 10 to 20 work well.": positive < FEW,
            f"Add {FEW - negative} or more off-topic samples; near misses teach the most.": negative < FEW,
            f"Give each category three samples or more, such as {', '.join(sparse[:3])}.": sparse,
            "Add keywords to keywords.txt: about eight work well.": report["keywords"] < 5 and positive < FEW,
            "Add on-topic samples, from more sites.": FEW <= positive < _PLENTY,
            "After a first crawl, mark its doubtful pages with `focused review`.": True,
        }
        return [hint for hint, applies in hints.items() if applies][:3]
