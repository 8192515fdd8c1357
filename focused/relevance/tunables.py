"""Every tunable of the judge. docs/benchmarks.md says how each was chosen."""

from typing import NamedTuple


class Mentions(NamedTuple):
    """The ways in which a page can use a keyword. As a tunable, the log odds that each adds to the first guess."""

    title: float
    opening: float
    early: float
    """Mentions in the text, which count for less the later they come."""
    density: float
    tag: float
    """A short link outside the prose, such as a tag or a breadcrumb."""
    address: float


class Signals(NamedTuple):
    """The evidence about a page before any verdict. As a tunable, the log odds that each adds to the prior."""

    base: float
    keywords: float
    samples: float
    likeness: float
    """How much its words are those of the crawl's surest pages."""
    neighbours: float
    """How well the pages score that have a like address, template, links and lists."""
    lists: float
    """How plainly the lists that hold it are on topic."""
    richness: float
    """The share of the crawl that seems to be on topic."""


# The first guess, which goes by a page alone.
MENTIONS = Mentions(title=1.2, opening=1.0, early=0.7, density=3.0, tag=1.5, address=1.0)
NO_MENTION = -2.6
MOST_KEYWORD_ODDS = 9.0
IN_PASSING = 1.0
"""The log odds up to which an unwanted term costs nothing. Wanted pages mention it too, but are not about it."""
EVERYWHERE = 1.07
"""A keyword's weight is multiplied by this, less the share of the crawl's pages that have it."""
FEW = 8
"""With fewer samples than this on either side, they are averaged. With more, a regression is fitted to them."""
SHARE_OF_LISTS = 0.1
"""If so many of the on-topic samples are lists, then lists are wanted."""
REGULARISATION = 100.0
USUAL_LIKENESS = 0.15
"""The cosine of two pages on one topic, where the samples can't tell."""
LEVEL = (0.1, 0.25)
"""The usual likeness of a crawl's on-topic pages, and its say against the measured one, which near copies inflate."""
FEW_SAMPLES_CURVE = (6.0, 0.85)
"""The slope and the midpoint by which likeness to a few samples becomes a first guess."""
FAMILIAR = 0.1
"""The share of a page's weight on the samples' words from which the regression's intercept counts in full."""
MEANING = 1.5
"""The log odds between the typical samples of the two sides, by sentence embeddings."""

# The prior, for each kind of start. `python -m benchmarks.page_prior` fits these.
FROM_KEYWORDS = Signals(-4.27, 0.66, 0.0, 4.63, 0.66, 4.09, 1.55)
FROM_FEW_SAMPLES = Signals(-5.4, 0.0, 1.63, 3.43, 1.29, 1.31, 5.17)
FROM_MANY_SAMPLES = Signals(-4.7, 0.0, 7.5, 0.0, 3.0, 2.0, 0.0)
WITH_NO_CRAWL = (Signals(-3.8, 0.0, 3.6, 0.6, 0.0, 2.0, 0.0), Signals(-4.25, 0.0, 7.5, 0.5, 0.0, 0.5, 0.0))
"""The weights for a few samples and for many before the first round, when the samples are all that there is."""
MOST_FROM_NEIGHBOURS = 2.5
"""With many samples, the log odds by which neighbours may move a page. They decide a doubtful one, but no plain one."""
MOST_PRIOR_ODDS = 3.0
"""Keywords or a few samples don't tell how narrowly a topic is meant, so only verdicts take the log odds past this."""
CONTRAST_OF_SAMPLES = 0.4
CONTRAST = 0.7
"""How much of the likeness to off-topic samples, or pages of the crawl, is taken off that to on-topic ones."""
SECOND_PASS = 0.7
"""The say of a page's prior, against its first guess, when the crawl's pages are summed a second time."""
LEAST_GUESS = 0.08
"""A first guess below this is no sign of the topic."""
PSEUDO_PAGES = 0.5
"""Where the crawl has less than about this much of an on-topic page, a page's own first guess stands in."""
DIRECTION_FOR_LINKS = (0.003, 0.4)
"""That and the contrast for anchors. Far from the topic, pages that merely mention it are the best guide there is."""
USUAL_RICHNESS = 0.3

# The kernel, which says how far one page's verdict tells of another.
CONSTANT = 2.0
PRIOR = 0.15
WORDS = 8.0
LATENT = 4.0
STRUCTURE = 4.0
FORM = 1.5
LATENT_DIMENSIONS = 30
TEACHER_WEIGHT = 0.6
"""What a teacher's verdict counts for, against 1 for the user's."""
LEAN_OF_VERDICTS = 0.5
"""How far a wholly unexpected verdict moves its page's words in anchors. The two sides of the samples are 1 apart."""
MOST_VERDICTS = 1_000

# The cut, and the questions.
USUAL_THRESHOLD = 0.4
THRESHOLD_RANGE = (0.25, 0.5)
ODDS_FOR_LINKS = (7.5, 0.9, 0.4)
"""The log odds that make 1 of relevance; and the slope and the lift of the label that the link model learns from."""
WORTH_EXTRACTING = 0.15
"""A page that scores this much is extracted, to tell whether it is a list."""
SURE_ENOUGH = 0.93
"""The expected F1 from which no more questions are asked."""
LEAST_GAIN = 0.01
"""The rise in expected F1 for which a sheet is worth a minute."""
VERDICTS_FOR_A_PRECISION = 10
"""With fewer, the scores are too unsure to promise a precision by."""

# The rounds.
FIRST_ROUND = 16
ROUND_GROWTH = 2
DRAWN = 2_000
"""The most pages that a round is fitted on."""
BEST = 100
"""Where an even draw leaves pages out, so many of the best are added, since a topic may be rare."""
