"""The page model, which gives the probability that a page is wanted. Scoring needs NumPy alone.

It has three layers. The user's keywords and samples give a *first guess* at a page. The crawl's `Context` adds what
the other pages say, which makes the *prior*. The `Posterior` then adds the verdicts.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from focused.relevance import lexicon as lx
from focused.relevance import tunables
from focused.relevance.categories import Categories
from focused.relevance.context import Context, Structure
from focused.relevance.documents import Bags, Document, tf_idf
from focused.relevance.lexicon import Lexicon
from focused.relevance.page_features import PageFeatures
from focused.relevance.posterior import Posterior, odds_of
from focused.relevance.tunables import Signals
from focused.relevance.vectors import EMPTY, Bag, Postings, Vocabulary, sigmoid
from focused.text import Floats, Ids, Memo, is_chinese_or_japanese, terms, token_ids, tokeniser, words

ANCHOR_IDF = 4.0
"""The inverse document frequency of a rare word, on the scale that the link model expects."""
_PHRASE_PADDING = 10.0
"""Keeps a phrase of one telling word from scoring like a page full of them."""
_NEARNESS = 5.0
_PAGE_PADDING = 300
_LEADING = 30
_FUNCTION_WORD = 7.5
_IMPOSSIBLE = -20.0


class Reading(NamedTuple):
    """What the model finds in a page itself. A round weighs it several times, as the crawl's context changes."""

    keywords: float
    against: float
    """The log odds from the keywords for the topic, and from those against it."""
    samples: float
    words: Bag
    structure: Bag


class Assessment(NamedTuple):
    """What the model makes of one page."""

    odds: float
    """The log odds that it is wanted, with all the evidence."""
    prior: float
    guess: float
    """The first guess, as a probability."""
    signals: Signals
    effects: dict[str, float]
    """The log odds that each kind of evidence adds. They sum to `odds`."""
    words: Bag
    structure: Bag

    @property
    def score(self) -> float:
        return sigmoid(self.odds)


class Verdict(NamedTuple):
    """A verdict as the topic holds it, with the features of the text that was stored with it."""

    page: PageFeatures
    on_topic: bool
    by_teacher: bool


@dataclass(frozen=True)
class PageModel:
    """A topic's own model, or the one that a round has made of it for a crawl."""

    commonness: Vocabulary
    """log(1 + uses per million words) at large, in English, Chinese and the `languages`."""
    idf: Vocabulary
    weights: Vocabulary
    intercept: float
    """A linear model on TF-IDF, which puts the typical negative sample at 0 and the typical positive one at 1."""
    slope: float
    midpoint: float
    """The curve that makes a first guess of that."""
    positive_mass: Vocabulary
    negative_mass: Vocabulary
    """How much each term is used in the samples of either side."""
    fingerprint: str = field(default="", compare=False)
    samples_fingerprint: str = field(default="", compare=False)
    """That of the topic without its verdicts."""
    lexicon: Lexicon = field(default_factory=Lexicon)
    sample_counts: Floats = field(default_factory=lambda: np.zeros(2))
    """The on-topic samples that are not Chinese, and those that are."""
    provisional: bool = False
    """There are too few samples for a regression, so the crawl's own pages count for much."""
    positives: Postings | None = None
    negatives: Postings | None = None
    """The words of those few samples."""
    verdicts: tuple[Verdict, ...] = ()
    categories: Categories | None = None
    category_idf: Vocabulary | None = None
    describes_topic: bool = True
    """False where the user gave neither samples nor keywords, so that only a data pattern says what is wanted."""
    wants_lists: bool = False
    """Whether some of the on-topic samples are lists."""
    languages: str = ""
    """The codes of the samples' languages, the commonest first, with spaces between. A round adds the crawl's."""
    # A round adds the rest.
    word_weights: Vocabulary | None = None
    """What each term weighs in this crawl, by its rarity there and in the language."""
    keyword_weights: Floats | None = None
    usual_tags: Floats | None = None
    """For each keyword, how many links to it nearly every page has, as in a menu."""
    context: Context | None = None
    posterior: Posterior | None = None
    lean: Vocabulary | None = None
    """The weights on words by which anchors are scored, where they are not those of the samples."""
    sure_pages: float | None = None
    """About how many of the round's pages are on topic by their first guess, if the model is provisional."""
    threshold: float = tunables.USUAL_THRESHOLD
    ranked_scores: Floats = field(default_factory=lambda: np.zeros(0))
    """The scores of the round's pages, highest first."""

    @cached_property
    def main_language(self) -> str:
        """The language that is assumed for words which stand on no page, such as those of a sitemap's URLs."""
        return self.languages.partition(" ")[0]

    def read(self, page: PageFeatures, structure: Structure | None = None) -> Reading:
        """Return a page's own evidence. `structure` is that of a crawl whose context is yet to be fitted."""
        structure = structure or (self.context.structure if self.context else None)
        # With many samples and no keywords, only verdicts would use the words, and they are half of the work.
        uses_words = self.verdicts or (structure and (self.provisional or self.lexicon.names_topic))
        vector = self.words_of(page) if uses_words else EMPTY
        return Reading(*self._own_evidence(page), vector, structure.vector(page) if structure else EMPTY)

    def assess(self, page: PageFeatures, held_out: float | None = None, reading: Reading | None = None) -> Assessment:
        """Weigh all the evidence about a page. For a sample, `held_out` is its signal from the other samples."""
        keywords, against, samples, vector, structure = reading or self.read(page)
        samples = samples if held_out is None else held_out
        guess = self._guess(self._shares(page.chinese), keywords - against, samples)
        around = self.context.signals(page, vector, structure, guess) if self.context else (guess, 0.0, page.listed)
        richness = self.context.richness if self.context else tunables.USUAL_RICHNESS
        signals = Signals(1.0, keywords, samples, *around, richness)
        weights = self._prior_weights[page.chinese]
        effects = {
            name: signal * weight for name, signal, weight in zip(Signals._fields, signals, weights, strict=True)
        }
        effects["keywords"] -= against
        if not self.provisional:
            most = tunables.MOST_FROM_NEIGHBOURS
            effects["neighbours"] = min(max(effects["neighbours"], -most), most)
        if page.meaning is not None:
            effects["meaning"] = tunables.MEANING * (page.meaning - 0.5)
        total = sum(effects.values())
        if self.provisional and total > 0:
            effects["doubt"] = tunables.MOST_PRIOR_ODDS * math.tanh(total / tunables.MOST_PRIOR_ODDS) - total
        odds = prior = sum(effects.values())
        if self.posterior:
            point = self.posterior.latent.point(vector, structure, page.form, prior)
            mean, explained = self.posterior.predict(point)
            odds = float(odds_of(np.array(mean), point.variance - explained @ explained))
            effects["verdicts"] = odds - prior
        if page.lacks is not None:
            effects["required keyword"] = _IMPOSSIBLE - odds
            odds = _IMPOSSIBLE
        return Assessment(odds, prior, guess, signals, effects, vector, structure)

    def first_guess(self, page: PageFeatures, reading: Reading | None = None) -> float:
        """Return the probability that a page is wanted, by the keywords and the samples alone."""
        if not self.describes_topic:
            return float(page.matches)
        keywords, against, samples = reading[:3] if reading else self._own_evidence(page)
        return self._guess(self._shares(page.chinese), keywords - against, samples) * (page.lacks is None)

    def as_list(self, page: PageFeatures) -> float:
        """Return how plainly a list is on topic: by a keyword in its title or address, or else by the samples."""
        weights = self._keyword_weights(page.mentions)
        named = (weights * page.mentions[:, [lx.TITLE, lx.ADDRESS]].max(1, initial=0)).sum()
        shares = self._shares(page.chinese)
        return float(shares[0] * min(max(named, 0), 1) + shares[1] * self._guess((0, 1), 0, self.by_samples(page)))

    def _own_evidence(self, page: PageFeatures) -> tuple[float, float, float]:
        """Return the log odds from the keywords for the topic and from those against it, and the samples' signal."""
        if not len(page.mentions):
            return 0.0, 0.0, self.by_samples(page)
        weights = self._keyword_weights(page.mentions)
        entries = page.mentions[:, lx.ENTRY].astype(np.intp)
        usual = np.zeros(len(entries)) if self.usual_tags is None else self.usual_tags[entries]
        keywords = lx.odds_of(page.mentions, np.maximum(weights, 0), usual)
        return keywords, _odds_against(page.mentions, np.maximum(-weights, 0), usual), self.by_samples(page)

    def _keyword_weights(self, mentions: Floats) -> Floats:
        weights = self.lexicon.weights if self.keyword_weights is None else self.keyword_weights
        return weights[mentions[:, lx.ENTRY].astype(np.intp)]

    def by_samples(self, page: Bags) -> float:
        """Return a page's place from the typical off-topic sample, at 0, to the typical on-topic one, at 1."""
        if not len(self.weights.ids):
            return 0.0
        vector = self.words_of(page) if self.provisional else tf_idf(page, self.idf.__getitem__)
        intercept = self.intercept
        if intercept > 0:
            # The intercept lies between the two sides, but a page that resembles no sample is not half on topic.
            intercept *= min(self._familiarity(vector) / tunables.FAMILIAR, 1.0)
        return min(max(self.weights.dot(vector) + intercept, -0.5), 1.5)

    def _familiarity(self, vector: Bag) -> float:
        """Return the share of a page's weight that lies on the samples' words. Common words count for little."""
        mass = vector.weights**2 * rarity(self.commonness[vector.ids])
        unknown = np.isnan(Vocabulary(self.weights.ids, self.weights.values, np.nan)[vector.ids])
        return float(mass[~unknown].sum() / (mass.sum() or 1.0))

    def _shares(self, chinese: bool) -> tuple[float, float]:
        """Return the say of the keywords and of the samples. Those in the other script know nothing of a page."""
        count = float(self.sample_counts[int(chinese)])
        if not (self.lexicon.names_topic and self.sample_counts.any()):
            return (0.0, 1.0) if self.sample_counts.any() else (1.0, 0.0)
        if chinese not in self.lexicon.scripts and count:
            return 0.0, 1.0
        keywords = max(3 / (3 + count), 0.25)
        return keywords, 1 - keywords

    @cached_property
    def _prior_weights(self) -> list[Signals]:
        """The weights of the signals for a page that is not Chinese, and for one that is."""
        few, many = (tunables.FROM_FEW_SAMPLES, tunables.FROM_MANY_SAMPLES) if self.context else tunables.WITH_NO_CRAWL
        starts = tunables.FROM_KEYWORDS, few if self.provisional else many
        return [Signals(*np.dot(self._shares(chinese), starts).tolist()) for chinese in (False, True)]

    def _guess(self, shares: tuple[float, float], keywords: float, samples: float) -> float:
        by_keywords = shares[0] * (tunables.NO_MENTION + max(keywords, 0)) + min(keywords, 0)
        return sigmoid(by_keywords + shares[1] * self.slope * (samples - self.midpoint))

    def words_of(self, page: Bags) -> Bag:
        """Return a page's words as a unit vector, weighted by their rarity."""
        return tf_idf(page, self.weigh)

    def weigh(self, ids: Ids) -> Floats:
        if self.word_weights is None:
            return rarity(self.commonness[ids])
        weights = self.word_weights[ids]
        unknown = np.isnan(weights)
        weights[unknown] = rarity(self.commonness[ids[unknown]])
        return weights

    def threshold_for(self, precision: float) -> float | None:
        """Return the lowest threshold, from the usual one up, that is expected to give this precision."""
        scores = self.ranked_scores[self.ranked_scores >= self.threshold]
        enough = np.flatnonzero(scores.cumsum() >= precision * np.arange(1, len(scores) + 1))
        # A score of 1 is a verdict, and a threshold that only reviewed pages reach says nothing of the model.
        if not len(enough) or (scores[enough[-1]] == 1 and enough[-1] < len(scores) - 1):
            return None
        return self.threshold if enough[-1] == len(scores) - 1 else float(scores[enough[-1] : enough[-1] + 2].mean())

    def category(self, page: Bags) -> str | None:
        if not (self.categories and self.category_idf):
            return None
        return self.categories.nearest(tf_idf(page, self.category_idf.__getitem__))

    def telling_words(self, page: PageFeatures, text: str, most: int = 8) -> list[tuple[str, float]]:
        """Return the words that moved a page's log odds most, each with its part. `text` has their spellings."""
        found = self.assess(page)
        parts: defaultdict[str, float] = defaultdict(float)
        token_id = tokeniser(page.language).token_id
        spelling = {token_id[word]: word for word in reversed(words(text, page.language))}
        weight = self._prior_weights[page.chinese]
        vector = self.words_of(page) if self.provisional else tf_idf(page, self.idf.__getitem__)
        effects = weight.samples * vector.weights * self.weights[vector.ids]
        if self.context and len(found.words.ids):
            effects += weight.likeness * found.words.weights * Vocabulary(*self.context.direction())[vector.ids]
        if self.posterior:
            pulled = self.posterior.sparse
            lean = np.bincount(*_positions(vector.ids, pulled.terms, pulled.weights * self.posterior.pull[pulled.rows]))
            effects += np.pad(lean, (0, len(vector.ids) - len(lean))) * found.words.weights
        for term, effect in zip(vector.ids.tolist(), effects.tolist(), strict=True):
            parts[spelling.get(term, "")] += effect
        for row in page.mentions:
            without = page._replace(mentions=page.mentions[page.mentions[:, lx.ENTRY] != row[lx.ENTRY]])
            alone = page._replace(mentions=row[None])
            # Keywords share a ceiling, so each gets the mean of what it adds first and what it adds last.
            added = found.effects["keywords"] - self.assess(without).effects["keywords"]
            parts[self.lexicon.entries[int(row[lx.ENTRY])][0][0]] += (
                added + self.assess(alone).effects["keywords"]
            ) / 2
        return sorted((pair for pair in parts.items() if all(pair)), key=lambda pair: -abs(pair[1]))[:most]

    def nearness(self, document: Document) -> float:
        """Return how often the keywords come up anywhere, from 0 to 1. Far from a topic, nothing else tells."""
        if not (self.provisional and self.lexicon.names_topic):
            return 0.0
        mentions = int(np.isin(document.tokens, self._leading_words[document.language]).sum())
        return min(_NEARNESS * mentions / math.sqrt(len(document.tokens) + _PAGE_PADDING), 1.0)

    @cached_property
    def _leading_words(self) -> Memo[Ids]:
        """The terms of the weightiest keywords, by the language that they are cut in."""
        weights = self.lexicon.weights if self.keyword_weights is None else self.keyword_weights
        leading = [entry for entry in np.argsort(-weights, kind="stable")[:_LEADING] if weights[entry] >= 0.4]
        text = " ".join(term for entry in leading for term in self.lexicon.entries[entry][0])

        def cut(language: str) -> Ids:
            ids = terms(text, language)
            return ids[self.commonness[ids] < _FUNCTION_WORD]

        return Memo(cut)

    def phrase_relevance(self, text: str, language: str = "") -> float:
        """Return how far a few words, such as an anchor, lean towards the topic. Neutral words give 0."""
        learnt = 0.0
        length = _PHRASE_PADDING
        language = language or self.main_language
        positions, parts, sizes, unknown_size = self._word_parts
        for term in token_ids(text, language).tolist():
            if (position := positions.get(term)) is not None:
                learnt += parts[position]
                length += sizes[position]
            elif term > 0:
                length += unknown_size
        learnt /= math.sqrt(length)
        if not self.lexicon:
            return learnt
        by_keywords = self.lexicon.phrase_relevance(text, self.keyword_weights, language)
        share = self._shares(is_chinese_or_japanese(text))[0] * (0.6 if self.lean and self.provisional else 1)
        # The samples may know nothing of a term that counts against, so that has its whole say.
        return (1 - share) * learnt + (share if by_keywords > 0 else 1) * by_keywords

    @cached_property
    def _word_parts(self) -> tuple[dict[int, int], Sequence[float], Sequence[float], float]:
        """The known terms' positions, what they add to a phrase's lean and length, and an unknown one's length."""
        weights = self.lean or self.weights
        idfs = ANCHOR_IDF * self.weigh(weights.ids) if self.provisional else self.idf[weights.ids]
        known = dict(zip(weights.ids.tolist(), range(len(weights.ids)), strict=True))
        rarest = ANCHOR_IDF if self.provisional else self.idf.default
        return known, array("d", (idfs * weights.values).tobytes()), array("d", (idfs**2).tobytes()), rarest**2


def rarity(commonness: Floats) -> Floats:
    """Return a word's weight by the language at large, from 1 for a rare word down to next to nothing."""
    return np.clip((9 - commonness) / 7, 0.05, 1)


def _odds_against(mentions: Floats, weights: Floats, usual_tags: Floats) -> float:
    """Return the log odds from the unwanted terms, less what the weightiest may add in passing.

    That allowance must not excuse lighter terms that the page is about, so those are also weighed without it.
    """
    return max(
        lx.odds_of(mentions, weights * (weights <= most), usual_tags) - tunables.IN_PASSING * most
        for most in {0.0, *weights.tolist()}
    )


def _positions(ids: Ids, terms: Ids, values: Floats) -> tuple[Ids, Floats]:
    shared = np.isin(terms, ids)
    return np.searchsorted(ids, terms[shared]), values[shared]
