"""What a crawl's pages say of each other, with no verdict: which words, neighbours and lists go with the topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from focused.frontier import evidence as ev
from focused.relevance import tunables
from focused.relevance.page_features import PageFeatures, short_key
from focused.relevance.vectors import Bag, Vocabulary, summed, total
from focused.text import Floats, Ids

_FAMILIES = 4
_FAMILY_SHIFT = 32


@dataclass(frozen=True)
class Structure:
    """Describes a page by what it shares with others: parts of its address, links out, template blocks and lists."""

    idf: Vocabulary
    members: Ids
    lists: Ids
    """The short key of a page, in sorted order, and a list that holds it."""

    @classmethod
    def fit(cls, pages: Sequence[PageFeatures]) -> Self:
        targets = np.concatenate([page.targets for page in pages]).astype(np.int64)
        places = np.concatenate([page.places for page in pages]).astype(np.int64)
        among = np.flatnonzero(np.isin(targets, [short_key(page.key) for page in pages]))
        among = among[np.argsort(targets[among], kind="stable")]
        unweighted = cls(Vocabulary(targets[:0], np.zeros(0)), targets[among], places[among])
        ids, uses = np.unique(np.concatenate([unweighted._keys(page) for page in pages]), return_counts=True)
        idf = Vocabulary(ids[uses > 1], np.log((len(pages) + 1) / (uses[uses > 1] + 0.5)))
        return cls(idf, unweighted.members, unweighted.lists)

    def _keys(self, page: PageFeatures) -> Ids:
        own = short_key(page.key)
        held_by = self.lists[slice(*np.searchsorted(self.members, [own, own + 1]))]
        families = (page.in_link[ev.OF_ADDRESS], page.targets, page.blocks, page.in_link[ev.GROUPS], held_by)
        keys = np.concatenate(families, dtype=np.int64)
        numbers = np.repeat([0, 1, 2, 3, 3], [len(family) for family in families])
        return np.unique((keys + (numbers << _FAMILY_SHIFT))[keys != 0])

    def vector(self, page: PageFeatures) -> Bag:
        """Return a vector whose dot products are the mean of the cosines over the four families of keys."""
        ids = self._keys(page)
        weights = self.idf[ids]
        ids, weights = ids[weights > 0], weights[weights > 0]
        family = ids >> _FAMILY_SHIFT
        return Bag(ids, weights / np.sqrt(_FAMILIES * summed(family, weights**2))[family])


@dataclass(frozen=True)
class Context:
    """The sums over a crawl's pages that give each page its signals. A page's own part in them is left out for it."""

    structure: Structure
    guesses: Vocabulary
    """How likely each page that counts in the sums was taken to be wanted, by its short key."""
    on_topic: Vocabulary
    off_topic: Vocabulary
    """The sums of the pages' words, weighted by how likely and how unlikely each page is to be wanted."""
    masses: Floats
    """For the pages that are not Chinese and then for those that are: the two sums of those weights."""
    levels: Floats
    """For the same two groups, the likeness of their typical on-topic page."""
    excess: Vocabulary
    crowd: Vocabulary
    """The sums of the pages' structure, weighted by how far their guess is above the richness, and unweighted."""
    listed: Vocabulary
    """How plainly the lists that hold a page are on topic, by its short key."""
    richness: float

    @classmethod
    def fit(
        cls,
        structure: Structure,
        pages: Sequence[PageFeatures],
        words: Sequence[Bag],
        vectors: Sequence[Bag],
        guesses: Floats,
        lists: Sequence[tuple[PageFeatures, float]],
    ) -> Self:
        """Sum over the pages that are no lists. Each of the `lists` comes with how plainly it is on topic."""
        chinese = np.array([page.chinese for page in pages], bool)
        sides = np.stack([_sureness(guesses), 1 - guesses], 1)
        richness = float((guesses.sum() + 3 * tunables.USUAL_RICHNESS) / (len(pages) + 3))
        keys = np.array([short_key(page.key) for page in pages], np.int64)
        order = np.argsort(keys)
        context = cls(
            structure,
            Vocabulary(keys[order], guesses[order], np.nan),
            _weighted_sum(words, sides[:, 0]),
            _weighted_sum(words, sides[:, 1]),
            np.stack([sides[~chinese].sum(0), sides[chinese].sum(0)]),
            np.ones(2),
            _weighted_sum(vectors, guesses - richness),
            _weighted_sum(vectors, np.ones(len(pages))),
            _members_of_lists(lists),
            richness,
        )
        contrasts = np.array([context._contrast(*each)[0] for each in zip(pages, words, guesses, strict=True)])
        usual, say = tunables.LEVEL
        for script, group in enumerate((~chinese, chinese)):
            if group.any():
                typical = sides[group, 0] @ contrasts[group] / max(sides[group, 0].sum(), 1e-9)
                measured = max(typical, contrasts[group].std(), 0.01)
                context.levels[script] = measured * (usual / measured) ** say
        return context

    def _contrast(self, page: PageFeatures, words: Bag, counted_as: float) -> tuple[float, float]:
        """Return a page's likeness to the other on-topic pages, less some of that to the rest; and their weight."""
        on_mass, off_mass = self.masses[int(page.chinese)].tolist()
        on, off = self.on_topic.dot(words), self.off_topic.dot(words)
        if not np.isnan(counted_as):
            length = float(words.weights @ words.weights)
            sureness = float(_sureness(np.array(counted_as)))
            on, on_mass = on - length * sureness, on_mass - sureness
            off, off_mass = off - length * (1 - counted_as), off_mass - (1 - counted_as)
        # In a crawl that is all on topic, there is nothing to set the topic against.
        return on / max(on_mass, 1e-6) - tunables.CONTRAST * off / (max(off_mass, 0) + 2), max(on_mass, 0)

    def signals(self, page: PageFeatures, words: Bag, structure: Bag, guess: float) -> tuple[float, float, float]:
        """Return a page's `likeness`, `neighbours` and `lists`."""
        key = np.array([short_key(page.key)])
        counted_as = float(self.guesses[key][0])
        contrast, mass = self._contrast(page, words, counted_as)
        likeness = min(max(contrast / self.levels[int(page.chinese)], -0.5), 1.5)
        excess, crowd = self.excess.dot(structure), self.crowd.dot(structure)
        if not np.isnan(counted_as):
            length = float(structure.weights @ structure.weights)
            excess, crowd = excess - length * (counted_as - self.richness), crowd - length
        listed = float(self.listed[key][0])
        return (
            (mass * likeness + tunables.PSEUDO_PAGES * guess) / (mass + tunables.PSEUDO_PAGES),
            4 * excess / (max(crowd, 0) + 0.5),
            page.listed if np.isnan(listed) else listed,
        )

    def direction(self, pseudo_pages: float = tunables.PSEUDO_PAGES, contrast: float = tunables.CONTRAST) -> Bag:
        """Return the weights on words that give the likeness, for pages of the crawl's main script."""
        script = int(self.masses[:, 0].argmax())
        on_mass, off_mass = self.masses[script].tolist()
        on = Bag(self.on_topic.ids, self.on_topic.values / (on_mass + pseudo_pages))
        off = Bag(self.off_topic.ids, -contrast * self.off_topic.values / (off_mass + 2))
        return total([on, off]).times(1 / self.levels[script])


def _sureness(guesses: Floats) -> Floats:
    """Return how far each page counts as on topic. Many pages with no sign of the topic must not add up to one."""
    return np.asarray((np.maximum(guesses - tunables.LEAST_GUESS, 0) / (1 - tunables.LEAST_GUESS)) ** 2)


def _weighted_sum(bags: Sequence[Bag], weights: Floats) -> Vocabulary:
    return Vocabulary(*total(bag.times(weight) for bag, weight in zip(bags, weights.tolist(), strict=True)))


def _members_of_lists(lists: Sequence[tuple[PageFeatures, float]]) -> Vocabulary:
    """Return the mean of what the lists that hold each page say. A page that all of them hold is in a menu."""
    targets = [page.targets.astype(np.int64) for page, _ in lists]
    ids, position = np.unique(np.concatenate([np.zeros(0, np.int64), *targets]), return_inverse=True)
    sizes = np.array([len(one) for one in targets], np.intp)
    weights = np.repeat(1 / np.sqrt(sizes + 3), sizes)
    said = summed(position, weights * np.repeat([value for _, value in lists], sizes))
    in_menu = np.bincount(position) > max(4, len(lists) / 2)
    return Vocabulary(ids, np.where(in_menu, 0, said / (summed(position, weights) + 0.1)), np.nan)
