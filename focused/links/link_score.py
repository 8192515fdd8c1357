"""The link score: predicts from a link's evidence whether its target is on topic, and learns from every fetch.

It is a logistic regression over a few general signals. It starts from a prior, and each lesson makes one Bayesian
update of the weights (a Laplace approximation), so there is never a refit to wait for. A second regression, which stays
as it is, says whether a link leads to a hub: a page with many new on-topic links.
"""

import io
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from focused.frontier import evidence as ev
from focused.frontier.evidence import Evidence, Keys
from focused.frontier.series import YIELD
from focused.links.link_prior import HUB_SIGNALS, SIGNALS, LinkPrior, shipped_prior
from focused.links.tallies import Amounts, Tallies
from focused.relevance.meaning import Meaning
from focused.relevance.page_model import PageModel
from focused.relevance.vectors import Vocabulary
from focused.text import Floats

FETCHED, ON_TOPIC, LED_ON, STALE = range(4)
"""The columns of the outcome tallies."""
_FAMILIES = (
    ev.GROUPS,
    ev.NEIGHBOURS,
    ev.BLOCKS,
    ev.HOST,
    ev.DIRECTORY,
    ev.PATTERN,
    ev.URL_WORDS,
    ev.ENDING,
    ev.SHAPE,
    ev.WORDS,
)
_STARTS = np.array([family.start for family in _FAMILIES])
_IN_FAMILY = np.array([[family.start <= key < family.stop for key in range(ev.KEYS)] for family in _FAMILIES], "f")
_DRIFT = 1e-3
"""The share of the prior variance that returns with each lesson, so that a long crawl goes on learning."""
_PSEUDO_FETCHES = 2.0
_UNTRIED_HARVEST = 0.3
"""What an untried key is taken to yield, at the least. Ones that yield nothing fall below it, so the crawl explores."""
OPENING_CREDIT = 0.5
"""What an off-topic page with many new links is worth before any of them is tried."""
_LEAD = 1.0
"""The worth of a page that surely leads on, against 1 for a page that is surely on topic."""
_WORTH_A_TRY = 0.045
"""The chance of being a hub at which a link is worth about as much as one that is likely to be on topic."""
_UNTRIED_YIELD = 0.3
"""The items that a list is taken to have led to before any of its pages has paid."""
_COST_OF_A_LIST = 0.7
"""The items for each page of a list at which its next page is worth half of a sure item."""
_MOST_OVERDUE = 0.75
_CLICKS_WHEN_DUE = 0.7
_OF_HUBS = np.array([SIGNALS.index(name) for name in HUB_SIGNALS if name in SIGNALS])

# These work down the columns, with less overhead than an array's methods have.
_sum = np.add.reduce
_min = np.minimum.reduce
_max = np.maximum.reduce


class _Batch:
    """Holds some links' evidence, and how the fetches that share their keys turned out.

    Each array has a column for each link, since NumPy is slow along short rows.
    """

    def __init__(self, evidence: Evidence, outcomes: Tallies) -> None:
        self.evidence = evidence
        self.sums = evidence.sums.T.copy()
        self.keys = evidence.keys.T.copy()
        self.used = np.sign(self.keys).astype(np.float32)
        self.parents = np.maximum(self.sums[ev.PARENTS], 1)
        self.tallies = outcomes[self.keys].transpose(2, 0, 1).copy()
        self.misses = np.maximum(self.tallies[FETCHED] - self.tallies[ON_TOPIC], 0)


@dataclass
class Lesson:
    """All that one fetch teaches. Lessons are logged, so a resumed crawl knows what the last one knew."""

    value: float
    features: Amounts
    """The link's features before the fetch; empty for a seed, which nothing predicted."""
    keys: Keys
    amounts: Amounts
    words: Keys = field(default_factory=lambda: np.zeros(0, np.uint32))
    word_weights: Amounts = field(default_factory=lambda: np.zeros(0, np.float32))

    _HEAD = struct.Struct("<d8xIII")  # The unused bytes keep the layout of stored lessons.

    def pack(self) -> bytes:
        head = self._HEAD.pack(self.value, len(self.features), len(self.keys), len(self.words))
        arrays = (self.features, self.keys, self.amounts, self.words, self.word_weights)
        return head + b"".join(array.tobytes() for array in arrays)

    @classmethod
    def unpack(cls, packed: bytes) -> "Lesson":
        value, features, keys, words = cls._HEAD.unpack_from(packed)
        stream = io.BytesIO(packed[cls._HEAD.size :])

        def floats(count: int) -> Amounts:
            return np.frombuffer(stream.read(4 * count), np.float32)

        return cls(
            value,
            floats(features),
            floats(keys).view(np.uint32),
            floats(4 * keys).reshape(keys, 4),
            floats(words).view(np.uint32),
            floats(words),
        )


class LinkModel:
    """Scores links before they are fetched, and learns online from how each turned out."""

    def __init__(self, pages: PageModel, meaning: Meaning | None = None, prior: LinkPrior | None = None) -> None:
        self._meaning = meaning
        self._prior = prior or shipped_prior()
        self.forget()
        self.use(pages)

    def forget(self) -> None:
        """Go back to the prior."""
        self.weights: Floats = self._prior.weights.copy()
        self._covariance = self._prior.covariance.copy()
        self.outcomes = Tallies(4)
        self._words = Tallies(2)
        self._word_totals = np.zeros(2)
        self._fetched_and_found = np.zeros(2)

    def use(self, pages: PageModel) -> None:
        """Take the samples' words from a page model. They are kept apart, so a retrained one replaces them."""
        self._knows_words = pages.describes_topic
        self._sample_words = Tallies(2)
        sides: tuple[Vocabulary, ...] = pages.positive_mass, pages.negative_mass
        for side, mass in zip(np.eye(2, dtype=np.float32), sides, strict=True):
            self._sample_words.add(mass.ids.astype(np.uint32), np.outer(mass.values, side).astype(np.float32))
        self._sample_totals = np.array([mass.values.sum() for mass in sides])
        self._sure_pages = pages.sure_pages

    def promise(self, evidence: Evidence, depths: Sequence[int]) -> Floats:
        """Return what fetching each link is worth, from 0 to 1. A call costs as much as a hundred more links do."""
        batch = _Batch(evidence, self.outcomes)
        features = self._features(batch)
        chance = _sigmoid(self.weights @ features)
        return np.asarray((chance + (1 - chance) * self._leads_on(batch, depths, features)) * _trap_factor(batch))

    def adjustments(self, evidence: Evidence, depth: int) -> tuple[float, float]:
        """Return one link's credit for what it may lead to, and the factor by which traps lower it."""
        batch = _Batch(evidence, self.outcomes)
        return float(self._leads_on(batch, [depth], self._features(batch))[0]), float(_trap_factor(batch)[0])

    def features(self, evidence: Evidence) -> Amounts:
        """Return a row of `SIGNALS` for each link."""
        return self._features(_Batch(evidence, self.outcomes)).T

    def hub_features(self, evidence: Evidence, depths: Sequence[int], features: Amounts) -> Floats:
        """Return a row of `HUB_SIGNALS` for each link."""
        return self._hub_features(_Batch(evidence, self.outcomes), depths, features.T).T

    def _leads_on(self, batch: _Batch, depths: Sequence[int], features: Amounts) -> Floats:
        """Return what each link is worth for the pages that it leads to. A list's next page goes by its yield."""
        by_hope = self._hope(batch, depths, features)
        if self._sure_pages is not None:
            by_hope += (1 - by_hope) * _overdue(batch, depths, self._sure_pages)
        series = self.outcomes[batch.keys[ev.DIRECTORY.start] ^ np.uint32(YIELD)].T
        if not np.count_nonzero(series[FETCHED]):
            return by_hope
        a_page = (np.maximum(series[ON_TOPIC], 0) + _UNTRIED_YIELD) / (series[FETCHED] + 1)
        return np.where(series[FETCHED] > 0, a_page / (a_page + _COST_OF_A_LIST), by_hope)

    def _hope(self, batch: _Batch, depths: Sequence[int], features: Amounts) -> Floats:
        if not self._knows_words:
            # With no words to go by, the hope for hubs would only make the crawl breadth-first.
            return np.asarray(self._lead(batch), np.float64)
        chance = _sigmoid(self._prior.hub_weights @ self._hub_features(batch, depths, features)) * _openness(batch)
        # The richer a crawl is, the less it needs hubs.
        hub = chance * ((1 - self._harvest) / _WORTH_A_TRY)
        return np.asarray(1 - (1 - self._lead(batch)) * np.exp(-hub * hub))

    def _hub_features(self, batch: _Batch, depths: Sequence[int], features: Amounts) -> Floats:
        out = np.empty((len(HUB_SIGNALS), len(depths)))
        out[:-5] = features.take(_OF_HUBS, 0)
        out[-5] = np.log1p(depths)
        out[-4] = _sum(batch.used[ev.WORDS])
        out[-3] = out[-4] == 0
        out[-2] = np.log(batch.parents)
        out[-1] = math.log1p(min(self._fetched_and_found[0], 200))
        return out

    def _lead(self, batch: _Batch) -> Amounts:
        """Return what off-topic pages behind such links went on to yield, scaled down the richer the crawl is."""
        rates = np.maximum.reduceat(batch.tallies[LED_ON] / (batch.misses + _PSEUDO_FETCHES), _STARTS)
        return np.asarray(_LEAD * (1 - self._harvest) ** 2 / len(_FAMILIES) * _sum(np.minimum(rates, 1)))

    @property
    def _harvest(self) -> float:
        fetched, found = self._fetched_and_found.tolist()
        return float((found + _UNTRIED_HARVEST) / (fetched + 1))

    def _features(self, batch: _Batch) -> Amounts:
        sums = batch.sums
        means = sums / batch.parents
        out = np.empty((len(SIGNALS), len(batch.evidence)), np.float32)
        out[0] = 1
        out[1] = sums[ev.BEST_PARENT] - 1
        out[2] = np.log1p(sums[ev.ON_TOPIC_PARENTS])
        out[3] = np.log1p(np.maximum(sums[ev.PARENTS] - sums[ev.ON_TOPIC_PARENTS], 0))
        out[4] = means[ev.CROWDING] - 4
        out[5] = means[ev.ANCHOR]
        out[6] = means[ev.CONTEXT]
        out[7] = sums[ev.ADDRESS]
        out[8] = self._meaning.of_links(batch.evidence) if self._meaning else means[ev.MEANING]
        self._word_features(batch.keys[ev.WORDS], out[9:13])
        out[13] = sums[ev.COMMONNESS]

        # How links that share each key turned out, as log odds against the crawl's own harvest.
        harvest = max(self._harvest, _UNTRIED_HARVEST)
        hits = np.maximum(batch.tallies[ON_TOPIC], 0) + _PSEUDO_FETCHES * harvest
        odds = np.log(hits / (batch.misses + _PSEUDO_FETCHES * (1 - harvest)) * ((1 - harvest) / harvest))
        by_family = _IN_FAMILY @ odds / np.maximum(_IN_FAMILY @ batch.used, 1)
        of_used = np.where(batch.used, odds, -9)
        out[14] = by_family[0]
        out[15] = _max(of_used[ev.GROUPS])
        out[16] = _max(of_used[ev.NEIGHBOURS])
        out[15:17] *= batch.used[0]
        out[17:25] = by_family[2:]
        # One faint word already says much, and a fifth strong one little more.
        out[25:28] = np.copysign(np.sqrt(np.abs(out[5:8])), out[5:8])
        out[28] = means[ev.ON_TOPIC_PARENTS]
        return out

    def _word_features(self, keys: Keys, out: Amounts) -> None:
        """Fill `out` with how the anchors' words are used on the pages seen so far, and in the samples."""
        # An empty place repeats the first word, which changes no minimum.
        keys = np.where(keys, keys, keys[0])
        mass = self._words[keys] + self._sample_words[keys]
        on = mass[..., 0]
        off = mass[..., 1]
        total_on, total_off = (self._word_totals + self._sample_totals + 1).tolist()
        share = total_on / (total_on + total_off)
        out[0] = _min(on)
        out[1] = _min(off)
        # Past one word in a thousand, a word is everywhere, and being seen more says nothing.
        out[2] = np.minimum(_min(on + off), (total_on + total_off) / 1000)
        out[:3] = np.log1p(out[:3])
        out[3] = _sum(np.log((on + share) / (off + 1 - share) * (total_off / total_on))) / len(keys)

    def learn(self, lesson: Lesson) -> None:
        self.outcomes.add(lesson.keys, lesson.amounts)
        sides = np.array([lesson.value, 1 - lesson.value], np.float32)
        self._words.add(lesson.words, lesson.word_weights[:, None] * sides)
        self._word_totals += sides * lesson.word_weights.sum()
        if len(lesson.features):
            self._fetched_and_found += (1, lesson.value)
            features = lesson.features.astype(np.float64)
            chance = float(_sigmoid(features @ self.weights))
            spread = self._covariance @ features
            curvature = chance * (1 - chance) + 0.02
            self._covariance -= spread[:, None] * spread * curvature / (1 + curvature * features @ spread)
            self.weights += self._covariance @ features * (lesson.value - chance)
            self._covariance += _DRIFT * (self._prior.covariance - self._covariance)

    _ARRAYS = ("weights", "_covariance", "_word_totals", "_fetched_and_found")

    def snapshot(self) -> bytes:
        buffer = io.BytesIO()
        arrays = [getattr(self, name) for name in self._ARRAYS]
        np.savez(buffer, *arrays, *self.outcomes.contents(), *self._words.contents())
        return buffer.getvalue()

    def restore(self, snapshot: bytes) -> None:
        *arrays, outcome_keys, outcomes, word_keys, words = np.load(io.BytesIO(snapshot), allow_pickle=False).values()
        for name, array in zip(self._ARRAYS, arrays, strict=True):
            setattr(self, name, array)
        self.outcomes = Tallies(4)
        self._words = Tallies(2)
        self.outcomes.add(outcome_keys, outcomes)
        self._words.add(word_keys, words)


def _sigmoid(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(odds, -40))))


def _openness(batch: _Batch) -> Amounts:
    """Return a factor that falls to 0 where links of the same lists or URL pattern led to pages with no new links."""
    opened = batch.tallies[LED_ON] / OPENING_CREDIT
    rates = np.minimum((opened + _PSEUDO_FETCHES) / (batch.misses + _PSEUDO_FETCHES), 1)
    return np.asarray(_max(rates[ev.GROUPS] * batch.used[ev.GROUPS]) * rates[ev.PATTERN.start])


def _overdue(batch: _Batch, depths: Sequence[int], sure_pages: float) -> Amounts:
    """Return what a seed's link is worth for having been passed over on page after page, as those of a menu are.

    It goes by how often a reader who clicks at random would have followed it by now. So a crawl that has found little
    tries a site's other sections, however poor they look, before it goes ever deeper into one. Deeper links
    don't count, since much-linked pages link to each other without end.
    """
    clicks = batch.sums[ev.PARENTS] * np.exp(-batch.sums[ev.CROWDING] / batch.parents) * np.equal(depths, 1)
    due = clicks / (_CLICKS_WHEN_DUE * (1 + sure_pages))
    return np.asarray(_MOST_OVERDUE * (1 - np.exp(-due * due)))


def _trap_factor(batch: _Batch) -> Amounts:
    """Return a factor that falls to 0 for a URL pattern whose pages bring nothing new, and along a chain of them."""
    fetched = batch.tallies[FETCHED, ev.PATTERN.start]
    stale = batch.tallies[STALE, ev.PATTERN.start]
    return np.asarray(((fetched - stale + 2) / (fetched + 2)) ** 2 * np.exp2(-np.minimum(batch.sums[ev.COST], 60)))
