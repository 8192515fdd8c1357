"""Keeps the frontier's priorities in step with what has been learnt, at a bounded cost for each page.

A page's new links are scored at once. A *review* scores again the siblings of the latest pages, and the head of the
queue, until what stands there is fresh. A slow sweep over the whole frontier catches the rest.

A young or a slow crawl has a review after each page. A larger and faster one has one for several pages, and leaves
their links to known URLs until then. A kill loses the evidence of those few links, but no URL.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

from cachetools import LRUCache

from focused import plugins, urls
from focused.frontier import evidence as ev
from focused.frontier.contract import Frontier
from focused.frontier.entries import Candidate, Entry, Revision, Standing, State, Urgency
from focused.frontier.evidence import Evidence, place_keys
from focused.frontier.state import SeedSource
from focused.http.scope import Scope
from focused.interfaces import LinkScorer
from focused.links.known_links import InLinks, Repeats, StandingCache, only_adds_evidence
from focused.links.learning import LinkLearner, News
from focused.links.link_features import LinkFeatures, Parent
from focused.links.outlinks import MAY_BE_FETCHED, Outlinks
from focused.project.plugin_failures import PluginFailures, Role
from focused.records import Link, Outcome, ParsedPage
from focused.storage.pages import StoredPage
from focused.text import Memo
from focused.topic.options import Options

_SIBLINGS = 40
_HEAD = 24
_HEAD_ROUNDS = 6
_SWEEP = 48
_GROWTH_STEP = 100
_MOST_PAGES_A_REVIEW = 8
"""A review may wait for one page in a hundred of the crawl so far, up to this number."""
_MOST_SURPRISE = 2.0
_MOST_SECONDS = 1.0
"""It waits no longer once the pages have defied their priorities by so much, or this time has passed."""
_WORTH_WRITING = 0.04
_WORTH_A_REFRESH = 0.25
_LISTED = 0.6
_FRESH = 0.2
_MOST_SITEMAP_LINKS = 100
"""A sitemap counts as a page this relevant, give or take so much for an entry's date, with at most so many links."""


class LinkPrioritizer:
    """Gives each waiting link its priority, by the strategy or by the user's `LinkScorer`."""

    def __init__(
        self,
        frontier: Frontier,
        scope: Scope,
        learner: LinkLearner,
        link_features: LinkFeatures,
        options: Options,
        failures: PluginFailures,
    ) -> None:
        self._frontier = frontier
        self._scope = scope
        self._learner = learner
        self._failures = failures
        self._scorer: LinkScorer | None = plugins.load("link_scorer", options.link_scorer)
        self._strategy = options.link_scorer or options.strategy
        self.link_features = link_features
        self._further_pages: LRUCache[int | None, list[int]] = LRUCache(1_000)
        self._cache = StandingCache(frontier)
        self._held = InLinks()
        self._repeats = Repeats()
        self._reviewed_at = -math.inf
        self._loops = Memo(urls.loops, 10_000)
        self._edition = frontier.state.evidence_edition
        if frontier.state.strategy not in ("", self._strategy):
            list(self.rescore_all())
        frontier.state.strategy = self._strategy

    @property
    def needs_whole_pages(self) -> bool:
        """Whether the user's `LinkScorer` is in use, which is given the page as well as its links."""
        return self._scorer is not None

    def catch_up(self) -> None:
        """Move on to the edition of the evidence that other workers have reached."""
        self._edition = max(self._edition, self._frontier.state.evidence_edition)

    def start_afresh(self) -> None:
        """Have each link's evidence start over when it is next offered, because the page model has changed."""
        self._held = InLinks()
        self._repeats = Repeats()
        # Workers that meet the same change one after another arrive at the same edition.
        self._edition = max(self._edition + 1, self._frontier.state.evidence_edition)
        self._frontier.state.evidence_edition = self._edition

    def seed(self, url: str) -> Candidate:
        return Candidate(
            urls.key(url), url, 1.0, evidence=self.link_features.seed(url).pack()[0], urgency=Urgency.FIRST
        )

    @property
    def _pages_a_review(self) -> int:
        if self._strategy != "adaptive":
            return 1
        return min(max(self._frontier.attempted // _GROWTH_STEP, 1), _MOST_PAGES_A_REVIEW)

    def outlinks(self, entry: Entry, page: ParsedPage) -> Outlinks:
        """Return the links of a page that has just been fetched, to be offered."""
        self._cache.forget(entry.key)
        return Outlinks(page, self._cache if self._pages_a_review > 1 else self._frontier)

    def offer(self, entry: Entry, page: StoredPage, nearness: float, value: float, outlinks: Outlinks) -> None:
        """Pool a judged page's links into the frontier."""
        cost = float(Evidence.unpack([entry.evidence]).sums[0, ev.COST]) + 1 if page.stale else 0.0
        relevance = max(page.relevance, nearness)
        if page.stale or page.outcome in (Outcome.OTHER_LANGUAGE, Outcome.SOFT_404):
            relevance = 0.0
        if outlinks.further_pages:
            self._further_pages[entry.key] = outlinks.further_pages[:_SIBLINGS]
        # A list is worth nothing as a fetch, but it speaks for the pages that it holds.
        value = page.score if page.outcome == Outcome.OTHER_KIND else value
        self._offer(entry, Parent(page.url, relevance, value, cost, len(outlinks.keys), page.language), outlinks, {})

    def offer_from_sitemap(self, entry: Entry, outlinks: Outlinks, freshness: Mapping[str, float]) -> None:
        """Pool the URLs of a sitemap or a feed."""
        self._offer(
            entry,
            Parent(entry.url, _LISTED, 0.5, 0.0, min(len(outlinks.keys), _MOST_SITEMAP_LINKS)),
            outlinks,
            freshness,
        )

    def offer_hits(self, search_url: str, hits: Sequence[Link]) -> None:
        """Pool a search engine's hits. Like seeds they have no parent, but they wait their turn as links do."""
        by_key = {urls.key(hit.url): hit for hit in hits}
        known = {standing.key: standing for standing in self._frontier.standings(list(by_key))}
        keys = [key for key in by_key if key not in known or known[key].state in (State.WAITING, State.SET_ASIDE)]
        if links := [by_key[key] for key in keys]:
            places = place_keys(search_url, [0] * len(links))
            features = self.link_features.describe(
                Parent(search_url, 1.0, 1.0, 0.0, len(links)), links, places, [True] * len(links)
            )
            features.sums[:, ev.EDITION] = self._edition
            self._pool(None, 0, keys, links, [known.get(key) for key in keys], features, leads_on=True)

    def _offer(self, entry: Entry, parent: Parent, outlinks: Outlinks, freshness: Mapping[str, float]) -> None:
        if not (rows := outlinks.open_rows()):
            return
        keys = [outlinks.keys[row] for row in rows]
        self._frontier.set_children(entry.key, keys)
        further = entry.depth + 1
        weights: list[int] = []
        if outlinks.is_from_cache:
            weights = self._repeats.weigh(map(outlinks.standings.get, keys), parent.value > 0.5, further, self._edition)
            rows = list(compress(rows, weights))
            keys = list(compress(keys, weights))
            if not rows:
                return
        links = [outlinks.links[key] for key in keys]
        before = [outlinks.standings.get(key) for key in keys]
        unread = [not known or ev.edition_of(known.evidence) < self._edition for known in before]
        features = self.link_features.describe(parent, links, outlinks.places.take(rows, 0), unread)
        features.sums[:, ev.EDITION] = self._edition
        features.sums[:, ev.COST] += [self._loops[link.url] for link in links]
        if weights:
            features.repeat(list(filter(None, weights)))
        if freshness:
            features.sums[:, ev.BEST_PARENT] += [_FRESH * freshness.get(link.url, 0.0) for link in links]
        if self._scorer:
            # Its scores are kept where the best parent's would be, since that is pooled as a maximum.
            features.sums[:, ev.BEST_PARENT] = self._plugin_scores(
                self._scorer, outlinks.page, links, features, further
            )
        # A refresh follows the new links of what it has revisited, of sitemaps and of on-topic pages.
        leads_on = entry.value is not None or parent.value >= 0.5
        rows = self._hold_known(keys, before, features, further) if outlinks.is_from_cache else list(range(len(keys)))
        # Where another worker got in first, this evidence is pooled with what that one left.
        while rows:
            chosen = [keys[row] for row in rows], [links[row] for row in rows], [before[row] for row in rows]
            overtaken = {
                each.key: each for each in self._pool(entry.key, further, *chosen, features.take(rows), leads_on)
            }
            rows = [row for row in rows if keys[row] in overtaken]
            for row in rows:
                before[row] = overtaken[keys[row]]

    def _hold_known(self, keys: list[int], before: list[Standing | None], features: Evidence, depth: int) -> list[int]:
        """Leave to the next review the links that only add evidence to a known URL, and return the others' rows.

        The standings of those others are brought up to date in `before`.
        """
        held: list[int] = []
        urgent: list[int] = []
        for row, known in enumerate(before):
            (held if known and only_adds_evidence(known, depth) else urgent).append(row)
        self._held.add([keys[row] for row in held], features.take(held))
        if rows := {keys[row]: row for row in urgent if before[row]}:
            for known in self._frontier.standings(list(rows)):
                self._cache.forget(known.key)
                before[rows[known.key]] = known
                if known.state not in MAY_BE_FETCHED:
                    urgent.remove(rows[known.key])
        return urgent

    def _plugin_scores(
        self, scorer: LinkScorer, page: ParsedPage, links: list[Link], features: Evidence, depth: int
    ) -> list[float]:
        built_in: list[float] = self._learner.model.promise(features, [depth] * len(links)).tolist()
        with self._failures.falling_back(Role.LINK_SCORER, page.url):
            scores = zip(links, scorer.score_links(page, tuple(links), tuple(built_in)), strict=True)
            return [plugins.checked(score) for _, score in scores]
        return built_in

    def _pool(
        self,
        parent: int | None,
        further: int,
        keys: list[int],
        links: list[Link],
        before: list[Standing | None],
        features: Evidence,
        leads_on: bool,
    ) -> list[Standing]:
        """Add or revise links at the depth `further`, and return those that another worker has changed meanwhile."""
        evidence = Evidence.unpack([known.evidence if known else b"" for known in before])
        evidence.pool(features, range(len(keys)))
        depths = [
            min(further, known.depth) if known and not self._is_withdrawn_seed(known) else further for known in before
        ]
        new = []
        revised = []
        for key, link, known, depth, priority, record in zip(
            keys, links, before, depths, self._priorities(evidence, depths), evidence.pack(), strict=True
        ):
            if known is None:
                wanted = leads_on or priority >= _WORTH_A_REFRESH
                urgency = self._frontier.limits.least_urgency if wanted else Urgency.NORMAL
                candidate = Candidate(key, link.url, priority, depth, parent, link.anchor, record, urgency)
                if rejection := self._scope.rejection(link.url, depth):
                    candidate = candidate._replace(outcome=rejection.outcome, reason=rejection.reason)
                new.append(candidate)
                continue
            in_line = self._strategy == "bfs" and depth == known.depth
            revised.append(Revision(None if in_line else priority, depth, record, key, known.evidence))
            if known.state == State.SET_ASIDE and depth != known.depth and not self._scope.rejection(link.url, depth):
                self._frontier.requeue(Candidate(key, link.url, depth=depth), only=[State.SET_ASIDE])
        return self._frontier.pool(new, revised)

    def _is_withdrawn_seed(self, known: Standing) -> bool:
        return known.depth == 0 and self._frontier.state.seed_sources[known.key] == SeedSource.WITHDRAWN

    def review(self, at_once: bool = False) -> None:
        """Score again the links that the latest pages may have moved, if that is due. Call before a lease."""
        news = self._learner.news
        if not (news.changed or self._held.targets) or not (at_once or self._is_review_due(news)):
            return
        self._learner.news = News()
        if self._strategy != "adaptive":
            return
        frontier = self._frontier
        # This comes first, since a worker sends its queued changes along with it.
        head = frontier.head(_HEAD)
        self._learner.listen()
        self._reviewed_at = frontier.now()
        held = self._held
        self._held = InLinks()
        pages = min(max(news.fetches, 1), self._pages_a_review)
        near = self._cache.read(list(dict.fromkeys([*held.targets, *self._siblings(news.changed)])))
        batch = [*near, *frontier.sweep(round(_SWEEP * math.sqrt(pages))), *head]
        stale = {known.key: known for known in batch if known.state == State.WAITING}
        # A link that is set aside may wait again one day, so it collects evidence too.
        targets = set(held.targets)
        stale |= {known.key: known for known in near if known.key in targets and known.state in MAY_BE_FETCHED}
        self._rescore(list(stale.values()), held)
        fresh = set(stale)
        for _ in range(_HEAD_ROUNDS - 1):
            if all(known.key in fresh for known in frontier.head(3 + pages)):
                break
            behind = [known for known in frontier.head(2 * _HEAD) if known.key not in fresh]
            self._rescore(behind)
            fresh.update(known.key for known in behind)

    def _is_review_due(self, news: News) -> bool:
        pages = self._pages_a_review
        if pages == 1 or news.fetches >= pages or news.surprise >= _MOST_SURPRISE:
            return True
        return self._frontier.now() - self._reviewed_at >= _MOST_SECONDS

    def rescore_all(self) -> Iterator[None]:
        self._cache.clear()
        for batch in self._frontier.all_waiting():
            self._rescore(batch)
            yield

    def _siblings(self, entries: list[Entry]) -> Iterator[int]:
        children = {key: self._frontier.children(key) for key in {entry.parent for entry in entries} if key is not None}
        for entry in entries:
            if entry.parent is not None:
                others = children[entry.parent]
                middle = others.index(entry.key) if entry.key in others else 0
                start = max(min(middle - _SIBLINGS // 2, len(others) - _SIBLINGS), 0)
                yield from others[start : start + _SIBLINGS]
                yield from self._further_pages.get(entry.parent, ())

    def _rescore(self, standings: Sequence[Standing], held: InLinks | None = None) -> None:
        """Score links again, after pooling any `held` in-links to them."""
        if not standings:
            return
        evidence = Evidence.unpack([known.evidence for known in standings])
        row_of = {known.key: row for row, known in enumerate(standings)}
        targets: list[int] = []
        if held and held.targets:
            targets, in_links = held.leading_to(row_of)
            evidence.pool(in_links, [row_of[key] for key in targets])
        priorities = self._priorities(evidence, [known.depth for known in standings])
        is_grown = self._pages_a_review > 1
        moved = {
            known.key: now
            for known, now in zip(standings, priorities, strict=True)
            if _is_worth_writing(known.priority, now, is_grown)
        }
        if held and targets:
            rows = [row_of[key] for key in dict.fromkeys(targets)]
            revisions = [
                Revision(moved.pop(known.key, None), known.depth, record, known.key, known.evidence)
                for known, record in zip(map(standings.__getitem__, rows), evidence.take(rows).pack(), strict=True)
            ]
            # What another worker has overtaken waits for the next review.
            if overtaken := self._frontier.pool([], revisions):
                self._held.add(*held.leading_to({known.key for known in overtaken}))
        self._frontier.reprioritise([(now, key) for key, now in moved.items()])

    def _priorities(self, evidence: Evidence, depths: Sequence[int]) -> list[float]:
        if self._strategy == "adaptive":
            return list(self._learner.model.promise(evidence, depths).tolist())
        if self._scorer or self._strategy == "best-first":
            return list(evidence.sums[:, ev.BEST_PARENT].tolist())
        # The fraction puts links of one depth in order of discovery, whatever their hosts.
        sign = 1 if self._strategy == "dfs" else -1
        return [sign * (depth + self._frontier.attempted / 1e12) for depth in depths]


def _is_worth_writing(stored: float, now: float, is_grown: bool) -> bool:
    """Return whether a priority has changed enough to matter. In a grown crawl, a poor link's must change more."""
    return abs(now - stored) > _WORTH_WRITING * (math.sqrt(now) if is_grown and now > 0 else now)
