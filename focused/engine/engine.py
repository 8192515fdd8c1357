"""Takes in a judged page: stores it, learns from it and offers its links, all in the caller's transaction."""

import math
from datetime import UTC, datetime

import numpy as np
from cachetools import LRUCache

from focused import urls
from focused.discovery.discovery import Discovery
from focused.engine import copies, traps
from focused.engine.copies import gist
from focused.engine.dispatcher import Dispatcher
from focused.engine.item_store import ItemStore
from focused.engine.judge import Judgement
from focused.engine.mirrors import Mirrors
from focused.engine.revisits import Revisits
from focused.frontier.entries import Entry
from focused.links.learning import LinkLearner
from focused.links.outlinks import Outlinks
from focused.links.prioritizer import LinkPrioritizer
from focused.models.link_features import pattern_key
from focused.models.link_score import FETCHED, STALE
from focused.records import Item, Outcome, Page, Response
from focused.storage.pages import StoredPage


class Collector:
    def __init__(
        self,
        dispatcher: Dispatcher,
        item_store: ItemStore,
        learner: LinkLearner,
        prioritizer: LinkPrioritizer,
        discovery: Discovery,
        revisits: Revisits,
    ) -> None:
        self._discovery = discovery
        self._revisits = revisits
        self._dispatcher = dispatcher
        self._frontier = dispatcher.frontier
        self._learner = learner
        self._prioritizer = prioritizer
        self._item_store = item_store
        self._store = item_store.store
        self.mirrors = Mirrors(self._frontier, item_store.originals)
        self._novelty = traps.Novelty()
        self._data_seen: LRUCache[int, bool] = LRUCache(10_000)

    def collect(self, entry: Entry, response: Response, page: Page, judgement: Judgement) -> Item | None:
        """Ends the entry's lease. Gives the item, if the page is one."""
        self._learner.listen()
        page, judgement = self._discovery.screen(entry, page, judgement)
        if old := self._revisits.earlier(entry):
            return self._collect_again(entry, old, response, page, self._revisits.judged(old, page, judgement))
        exact = self._item_store.exact_copy(entry.key, page, judgement)
        outlinks = Outlinks(page, self._frontier)
        row = self._item_store.decide(self._row(entry, response, page), page, judgement, exact)
        self._discovery.observe(entry, response, page, row.outcome == Outcome.KEPT)
        stale = self._is_stale(page, outlinks, distinct=row.outcome == Outcome.KEPT and row.copy_of is None)
        stale = not self._has_new_data(judgement) and stale
        value = judgement.value * (not stale and row.outcome != Outcome.COPY)
        # Repeats would count one page many times over, towards the threshold and the words of the topic.
        relevance, tokens = (math.nan, None) if stale or exact else (judgement.relevance, judgement.document.tokens)
        relevance = relevance if judgement.sways_threshold else math.nan
        new_links = 0 if stale else len(outlinks.new())
        signals = self._learner.learn(entry, value, relevance, stale, new_links, tokens, outlinks.fetched())
        row = row._replace(stale=stale, signals=signals.tobytes())

        self._put(row, response, page, outlinks)
        item = (
            self._item_store.place(row, page, response.body, judgement.details) if row.outcome == Outcome.KEPT else None
        )
        notes = (f"{note} ({count})" for note, count in page.notes.items())
        self._frontier.finish(entry, row.outcome, "; ".join([row.reason, *notes]), value)
        for note, count in page.notes.items():
            self._frontier.facts.count(f"note {note}", count)

        if (row.outcome == Outcome.SOFT_404 and entry.depth) or (exact and self._is_everywhere(row, exact.original)):
            # Its relative links would lead ever deeper.
            outlinks.drop_below(page.url)
        self._prioritizer.offer(entry, row, value, outlinks)
        self.mirrors.observe(row, exact.original if exact else None)
        self._watch_host(entry, row.outcome, repeated_challenge=page.challenge and exact is not None)
        return item

    def _collect_again(
        self, entry: Entry, old: StoredPage, response: Response, page: Page, judgement: Judgement
    ) -> Item | None:
        """The page and its links have taught and counted once, so only the links that are new are offered."""
        outlinks = Outlinks(page, self._frontier)
        row = old
        value = entry.value or 0.0
        item = None
        if self._revisits.is_news(entry, old, response, page, judgement, outlinks):
            exact = self._item_store.exact_copy(entry.key, page, judgement)
            row = self._item_store.decide(self._row(entry, response, page), page, judgement, exact)
            row, value = row._replace(signals=old.signals), judgement.value * (row.outcome != Outcome.COPY)
            own = self._store.get(entry.key)
            self._put(row, response, page, outlinks)
            item = self._item_store.replace(row, page, response.body, judgement.details, own)
            self._frontier.finish(entry, row.outcome, row.reason, value)
        if judgement.outcome != Outcome.CHALLENGE:
            outlinks.drop_known()
            self._prioritizer.offer(entry, row, value, outlinks)
        self._watch_host(entry, judgement.outcome, repeated_challenge=False)
        return item

    def _put(self, row: StoredPage, response: Response, page: Page, outlinks: Outlinks) -> None:
        worth_keeping = row.outcome == Outcome.KEPT or row.score >= self._dispatcher.fetch_settings.min_body_score
        self._store.put(row, response, outlinks.links, with_body=worth_keeping and not page.noindex)

    def _is_everywhere(self, row: StoredPage, original: StoredPage) -> bool:
        """Whether a site gives this page at any address. Two sections may well have the same index, side by side."""
        if (original.host, original.shown) != (row.host, row.shown):
            return False
        parent = self._item_store.originals.get(urls.key(row.parent_url)) if row.parent_url else None
        return parent is not None and parent.digest == row.digest

    def _is_stale(self, page: Page, outlinks: Outlinks, distinct: bool) -> bool:
        """Whether a page brings nothing new: no sentences, and no links of a kind that has proved worth fetching."""
        if not self._novelty.is_repetitive(page) or (distinct and not traps.looks_generated(page.url)):
            return False
        patterns = {pattern_key(link.url) for link in outlinks.new()} - {pattern_key(page.url)}
        tallies = self._learner.model.outcomes[np.array(list(patterns), np.uint32)]
        return not (tallies[:, FETCHED] > 2 * tallies[:, STALE] + 1).any()

    def _has_new_data(self, judgement: Judgement) -> bool:
        """Pages of one template may differ in nothing but a number, which is then what the user is after."""
        if judgement.outcome != Outcome.KEPT or not judgement.details.fields:
            return False
        seen = (data := hash(gist(judgement.details.fields))) in self._data_seen
        self._data_seen[data] = True
        return not seen

    def _watch_host(self, entry: Entry, outcome: str, repeated_challenge: bool) -> None:
        responses = self._dispatcher.responses
        now = self._dispatcher.clock()
        if outcome == Outcome.CHALLENGE or repeated_challenge:
            responses.refusals.refused(entry, Outcome.CHALLENGE, now)
        else:
            responses.refusals.served(entry.host)
            self._frontier.hosts.answered(entry.host, entry.url)

    def _row(self, entry: Entry, response: Response, page: Page) -> StoredPage:
        """Without a judgement yet."""
        parent = self._frontier.entry(entry.parent) if entry.parent is not None else None
        return StoredPage(
            key=entry.key,
            url=entry.url,
            host=entry.host,
            outcome="",
            reason="",
            score=0.0,
            threshold=0.0,
            relevance=0.0,
            attempted=self._frontier.attempted,
            depth=entry.depth,
            parent_url=parent.url if parent else None,
            anchor=entry.anchor,
            fetched_at=response.recorded_at
            or datetime.fromtimestamp(self._dispatcher.clock(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            title=page.title,
            language=page.language,
            encoding=page.encoding,
            canonical_url=page.canonical,
            author=page.author,
            published=page.published,
            digest=None,
            shown=copies.shown(page),
            copy_of=None,
            stale=False,
            signals=b"",
        )
