"""Fits a topic's model to the pages of a crawl. It depends only on the topic and the pages, not on earlier rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from focused.relevance import lexicon as lx
from focused.relevance import tunables
from focused.relevance.background import leading_languages, with_languages
from focused.relevance.context import Context, Structure
from focused.relevance.page_features import PageFeatures, are_lists
from focused.relevance.page_model import PageModel, Reading, Verdict, rarity
from focused.relevance.posterior import LatentSpace, Posterior
from focused.relevance.questions import best_threshold
from focused.relevance.vectors import Bag, Postings, Vocabulary, idf_of, total
from focused.text import Floats

Candidates = Sequence[tuple[PageFeatures, Reading]]
"""The pages that are no lists."""


def refit(own: PageModel, pages: Sequence[PageFeatures], stored_share: float = 1.0) -> PageModel:
    """Return the model for a crawl with these pages. With none, it only takes in the verdicts.

    `stored_share` is the share of the pages read that were stored. Mining passes over those that have no keyword.
    """
    # One thread gives the same sums on every run, and is no slower on so little data.
    with threadpool_limits(1):
        model = replace(own, posterior=None, lean=None)
        known = {verdict.page.key: verdict.on_topic for verdict in own.verdicts}
        lists = [is_list and not own.wants_lists for is_list in are_lists(pages)]
        candidates: Candidates = []
        if pages:
            model = _with_crawls_weights(_with_languages_of(model, pages), pages, lists, stored_share)
            structure = Structure.fit(pages)
            others = (page for page, is_list in zip(pages, lists, strict=True) if not is_list)
            candidates = [(page, model.read(page, structure)) for page in others]
            model = _with_context(model, structure, candidates, list(compress(pages, lists)), known)
        if own.verdicts and own.describes_topic:
            model = _with_posterior(model, pages)
        ranked = np.sort(_scores(model, candidates, known))[::-1]
        return replace(model, threshold=best_threshold(ranked), ranked_scores=ranked)


def _scores(model: PageModel, candidates: Candidates, known: Mapping[int, bool]) -> Floats:
    return np.array([known.get(page.key, model.assess(page, reading=read).score) for page, read in candidates], float)


def _with_languages_of(model: PageModel, pages: Sequence[PageFeatures]) -> PageModel:
    """Add the common words of the crawl's leading languages."""
    known = model.languages.split()
    leading = leading_languages(page.language for page in pages)
    commonness = with_languages(model.commonness, (language for language in leading if language not in known))
    return replace(model, commonness=commonness, languages=" ".join(dict.fromkeys(leading + known)))


def _with_crawls_weights(
    model: PageModel, pages: Sequence[PageFeatures], lists: Sequence[bool], stored_share: float
) -> PageModel:
    """Weigh words and keywords by how few of the crawl's pages have them."""
    idf = idf_of([page.main for page in pages])
    weights = rarity(model.commonness[idf.ids]) * np.sqrt(idf.values / idf.default)
    model = replace(model, word_weights=Vocabulary(idf.ids, weights, np.nan))
    if model.lexicon:
        model = _with_keyword_weights(model, pages, stored_share)
    if model.positives:
        candidates = [page for page, is_list in zip(pages, lists, strict=True) if not is_list]
        model = with_averaged_samples(model, candidates)
    return model


def _with_keyword_weights(model: PageModel, pages: Sequence[PageFeatures], stored_share: float) -> PageModel:
    mentions = np.concatenate([page.mentions for page in pages])
    entries = mentions[:, lx.ENTRY].astype(np.intp)
    typed = model.lexicon.weights
    share = stored_share * np.bincount(entries, mentions[:, lx.DENSITY] > 0, len(typed)) / len(pages)
    weights = np.where(typed > 0, typed * (tunables.EVERYWHERE - share), typed)
    # The subject may be everywhere in a crawl that goes well, so the best keyword met keeps its typed weight.
    met = (share > 0) & (typed > 0)
    scale = typed[met].max() / weights[met].max() if met.any() else 1 / tunables.EVERYWHERE
    weights = np.where(typed > 0, np.minimum(weights * scale, 1), typed)
    usual_tags = np.zeros(len(typed))
    for count in range(1, 5):
        usual_tags += np.bincount(entries, mentions[:, lx.TAG] >= count, len(typed)) > 0.7 * len(pages)
    return replace(model, keyword_weights=weights, usual_tags=usual_tags)


def with_averaged_samples(model: PageModel, pages: Sequence[PageFeatures] = ()) -> PageModel:
    """Score pages by their likeness to a few samples, on a scale that those and the best of these pages set."""

    def vectors(samples: Postings | None) -> list[Bag]:
        return [bag.times(model.weigh(bag.ids)).unit() for bag in (samples.bags() if samples else [])]

    positives, negatives = vectors(model.positives), vectors(model.negatives)
    on = total(positives).times(1 / len(positives))
    against = tunables.CONTRAST_OF_SAMPLES * len(negatives) / (len(negatives) + 1)
    weights = Vocabulary(*total([on, total(negatives).times(-against / max(len(negatives), 1))]))
    level = tunables.USUAL_LIKENESS
    if len(positives) > 1:
        # Each sample's likeness to itself is left out.
        count = len(positives)
        level = weights.dot(on) + (float(on.weights @ on.weights) - 1) / (count - 1)
    if pages:
        level = (level + float(np.quantile([weights.dot(model.words_of(page)) for page in pages], 0.93))) / 2
    level = max(level, tunables.USUAL_LIKENESS / 3)
    slope, midpoint = tunables.FEW_SAMPLES_CURVE
    return replace(model, weights=Vocabulary(weights.ids, weights.values / level), slope=slope, midpoint=midpoint)


def _with_context(
    model: PageModel,
    structure: Structure,
    candidates: Candidates,
    lists: Sequence[PageFeatures],
    known: Mapping[int, bool],
) -> PageModel:
    pages = [page for page, _ in candidates]
    words = [read.words for _, read in candidates]
    vectors = [read.structure for _, read in candidates]
    listed = [(page, model.as_list(page)) for page in lists]
    guesses = np.array([known.get(page.key, model.first_guess(page, read)) for page, read in candidates], float)
    context = Context.fit(structure, pages, words, vectors, guesses, listed)
    if not model.provisional:
        return replace(model, context=context)
    by_samples = 0.5 if model.positives else 0.0
    samples = Bag(model.weights.ids, model.weights.values)
    direction = context.direction(*tunables.DIRECTION_FOR_LINKS)
    lean = total([samples.times(by_samples), direction.times(1 - by_samples)])
    model = replace(model, context=context, lean=Vocabulary(*lean))
    if not model.describes_topic:
        return model
    # An on-topic page that lacks the user's words must not count for the other side, nor a stray mention for this.
    revised = guesses + tunables.SECOND_PASS * (_scores(model, candidates, known) - guesses)
    second = Context.fit(structure, pages, words, vectors, revised, listed)
    return replace(model, context=second, sure_pages=float(context.masses[:, 0].sum()))


def _with_posterior(model: PageModel, pages: Sequence[PageFeatures]) -> PageModel:
    """Fit the verdicts. One on a page of this crawl also has that page's structure, and not only its text."""
    stored = {page.key: page for page in pages}
    verdicts: list[Verdict] = sorted(model.verdicts, key=lambda verdict: verdict.by_teacher)[: tunables.MOST_VERDICTS]
    judged = [stored.get(verdict.page.key, verdict.page) for verdict in verdicts]
    latent = LatentSpace.fit([model.words_of(page) for page in pages]) if pages else LatentSpace.empty()
    found = [model.assess(page) for page in judged]
    points = [
        latent.point(model.words_of(page), one.structure, page.form, one.prior)
        for page, one in zip(judged, found, strict=True)
    ]
    wanted = np.array([verdict.on_topic for verdict in verdicts], float)
    weights = np.array([tunables.TEACHER_WEIGHT if verdict.by_teacher else 1.0 for verdict in verdicts])
    posterior = Posterior.fit(latent, points, wanted, weights)
    if model.provisional:
        return replace(model, posterior=posterior)
    # The regression has not seen the verdicts, so their words are added to those by which anchors are scored.
    taught = (model.words_of(page).times(pull) for page, pull in zip(judged, posterior.pull.tolist(), strict=True))
    lean = total([Bag(model.weights.ids, model.weights.values), total(taught).times(tunables.LEAN_OF_VERDICTS)])
    return replace(model, posterior=posterior, lean=Vocabulary(*lean))
