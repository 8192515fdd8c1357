"""Takes in a judged page: stores it, learns from it and offers its links, all in the caller's transaction."""

import sqlite3
from datetime import UTC, datetime

import numpy as np

from focused.crawl import copies, traps
from focused.crawl.fetcher import Fetcher
from focused.crawl.judge import Verdict
from focused.crawl.learning import Learner
from focused.crawl.mirrors import Mirrors
from focused.crawl.outlinks import Outlinks
from focused.crawl.steering import Steering
from focused.frontier.entries import Entry
from focused.records import Item, Outcome, Page, Response
from focused.relevance import evidence as ev
from focused.relevance.evidence import Evidence
from focused.relevance.memory import FETCHED, STALE
from focused.relevance.sightings import Parent, pattern_key
from focused.store.pages import PageStore, StoredPage
from focused.store.shingles import ShingleIndex


class Collector:
    def __init__(
        self, db: sqlite3.Connection, fetcher: Fetcher, learner: Learner, steering: Steering, keep_copies: bool
    ) -> None:
        self._fetcher, self._frontier, self._learner, self._steering = fetcher, fetcher.frontier, learner, steering
        self._keep_copies = keep_copies
        self.store = PageStore(db)
        self._copies = copies.Copies(self.store, ShingleIndex(db))
        self._mirrors, self._novelty = Mirrors(self._frontier, self.store), traps.Novelty()

    def collect(self, entry: Entry, response: Response, page: Page, verdict: Verdict) -> Item | None:
        """Ends the entry's lease. Gives the item, if the page is one."""
        outcome, reason, value = verdict.outcome, verdict.reason, verdict.value
        exact = self._copies.exact(page, entry.key)
        copy = exact if exact and (outcome != Outcome.KEPT or exact.original.outcome == Outcome.KEPT) else None
        if outcome == Outcome.KEPT:
            copy = copy or self._copies.near(page, entry.key, verdict.document.tokens)
            if copy and not self._keep_copies:
                outcome, reason, value = Outcome.COPY, copy.reason, 0.0

        outlinks = Outlinks(page, self._frontier)
        stale = self._is_stale(page, outlinks, distinct=outcome == Outcome.KEPT and not copy)
        value *= not stale
        # Repeats would count one page many times over, towards the threshold and the words of the topic.
        signals = self._learner.learn(
            entry,
            value,
            np.nan if stale or exact else verdict.relevance,
            stale,
            0 if stale else len(outlinks.new()),
            None if stale or exact else verdict.document.tokens,
            outlinks.fetched(),
        )
        stored = self._row(entry, response, page, verdict)._replace(
            outcome=outcome,
            reason=reason,
            copy_of=copy.original.key if copy else None,
            stale=stale,
            signals=signals.tobytes(),
        )
        keep_body = not page.noindex and (
            outcome == Outcome.KEPT or verdict.score >= self._fetcher.manners.min_body_score
        )
        self.store.put(stored, page.text, response if keep_body else None, outlinks.links)
        self._frontier.finish(
            entry, outcome, "; ".join([reason, *(f"{note} ({n})" for note, n in page.notes.items())]), value
        )
        for note, count in page.notes.items():
            self._frontier.facts.count(f"note {note}", count)

        repeat = exact and exact.original.host == entry.host and exact.original.shown == stored.shown
        if repeat or (outcome == Outcome.SOFT_404 and entry.depth):
            # The same page at any address: its relative links would lead ever deeper.
            outlinks.drop_below(page.url)
        cost = float(Evidence.unpack([entry.evidence]).sums[0, ev.COST]) + 1 if stale else 0.0
        relevance = 0.0 if stale or outcome in (Outcome.OTHER_LANGUAGE, Outcome.SOFT_404) else verdict.relevance
        self._steering.offer(entry, Parent(page.url, relevance, value, cost, len(outlinks.keys)), outlinks)
        self._mirrors.observe(stored, exact.original if exact else None)
        self._watch_host(entry, outcome, repeated_challenge=page.challenge and exact is not None)
        return stored.item(page.text) if outcome == Outcome.KEPT else None

    def _is_stale(self, page: Page, outlinks: Outlinks, distinct: bool) -> bool:
        """Whether a page brings nothing new: no sentences, and no links of a kind that has proved worth fetching."""
        if not self._novelty.is_repetitive(page) or (distinct and not traps.looks_generated(page.url)):
            return False
        patterns = {pattern_key(link.url) for link in outlinks.new()} - {pattern_key(page.url)}
        tallies = self._learner.model.outcomes[np.array(list(patterns), np.uint32)]
        return not (tallies[:, FETCHED] > 2 * tallies[:, STALE] + 1).any()

    def _watch_host(self, entry: Entry, outcome: Outcome, repeated_challenge: bool) -> None:
        responses, now = self._fetcher.responses, self._fetcher.clock()
        if outcome == Outcome.CHALLENGE or repeated_challenge:
            responses.refusals.refused(entry, Outcome.CHALLENGE, now)
        else:
            responses.refusals.served(entry.host)
            self._frontier.hosts.answered(entry.host, now, entry.url)

    def _row(self, entry: Entry, response: Response, page: Page, verdict: Verdict) -> StoredPage:
        parent = self._frontier.entry(entry.parent) if entry.parent is not None else None
        return StoredPage(
            key=entry.key,
            url=entry.url,
            host=entry.host,
            outcome=verdict.outcome,
            reason=verdict.reason,
            score=round(verdict.score, 6),
            threshold=round(verdict.threshold, 6),
            attempted=self._frontier.attempted,
            depth=entry.depth,
            parent_url=parent.url if parent else None,
            anchor=entry.anchor,
            fetched_at=response.recorded_at
            or datetime.fromtimestamp(self._fetcher.clock(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            title=page.title,
            language=page.language,
            encoding=page.encoding,
            canonical_url=page.canonical,
            digest=copies.digest(page),
            shown=copies.shown(page),
            copy_of=None,
            stale=False,
            signals=b"",
        )
