"""The way of one page, in one transaction.

1. `next` leases the best URL, and a driver fetches it.
2. `dispatcher.receive` parses the response into a page, or else ends the lease.
3. `visit` judges the page.
4. `take` extracts and stores it, teaches the link model, offers the page's links and ends the lease.

`step` is 2 to 4 together. Scrapy makes those calls one by one, from its spider and its pipelines. If the model, the
rules or a template change later, stale_pages.py has the stored page join this line again.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from focused import urls
from focused.discovery.discovery import Discovery
from focused.engine.config import CrawlConfig
from focused.engine.dispatcher import Dispatcher
from focused.engine.item_store import ItemStore
from focused.engine.revisits import Revisits
from focused.engine.seed_sources import SeedSources
from focused.engine.transcripts import Transcripts
from focused.extract import copies
from focused.extract.copies import Originals
from focused.extract.item import Extracted
from focused.extract.site_templates import Templates
from focused.frontier.contract import Frontier
from focused.frontier.entries import FOR_TRANSCRIPTS, Candidate, Entry, Kind, State, Urgency, sitemap_request
from focused.frontier.leases import Done, LeaseEnd, SetAside
from focused.frontier.state import FolderState
from focused.http.responses import Miss, Redirect, ResponsePolicy, SitemapFound
from focused.http.scope import Scope
from focused.links.learning import LinkLearner
from focused.links.link_features import LinkFeatures
from focused.links.link_score import LinkModel
from focused.links.mirrors import Mirrors
from focused.links.outlinks import Outlinks
from focused.links.prioritizer import LinkPrioritizer
from focused.links.recent_links import RecentLinks
from focused.links.traps import Traps
from focused.messages import joined
from focused.project.plugin_failures import PluginFailures
from focused.reasons import Reason, pack_reason
from focused.records import Item, Outcome, ParsedPage, Response
from focused.relevance.encoder import Encoder
from focused.relevance.judge import Judge, Judgement
from focused.relevance.page_features import PageFeatures
from focused.relevance.page_model import PageModel
from focused.relevance.stored_features import StoredFeatures
from focused.relevance.training.train import meaning_of
from focused.storage.history import Found
from focused.storage.pages import StoredPage
from focused.storage.stamps import Stamp, verdict_stamp
from focused.text import fingerprint

# What embeddings taught is not stored, since the next run may name another model.
_TITLES_RELEARNT = 1_000
YOUNG = 500
"""The number of pages below which a new model renews the evidence about all waiting links."""


@dataclass
class Visit:
    """A fetched page on its way through the engine."""

    entry: Entry
    response: Response
    page: ParsedPage
    judgement: Judgement
    versions: Mapping[Stamp, int]
    """The versions that it was judged by."""
    outcome: str = ""
    """Its outcome, once it is taken in. Only then is it known whether the page is a copy."""
    extracted: Extracted | None = None
    """Its extraction, if another process has made that."""

    def leave_out(self, outcome: Outcome, reason: str) -> None:
        """Keep the page from becoming an item, now or later, by storing no body. Its links are still followed."""
        if self.judgement.outcome != Outcome.CHALLENGE:
            self.page = replace(self.page, noindex=True)
            self.judgement = replace(self.judgement, outcome=outcome, reason=reason)


class Engine:
    """Puts the parts of a crawl together, and takes each page through them.

    Its attributes are for the modules of this package. Other code has its methods, and the `dispatcher`.
    """

    def __init__(
        self,
        config: CrawlConfig,
        db: sqlite3.Connection,
        frontier: Frontier,
        originals: Originals,
        model: PageModel,
        seeds: list[str],
        failures: PluginFailures,
    ) -> None:
        options = config.options
        scope = Scope(options, [*seeds, *frontier.state.pushed_seeds.all()], config.settings)
        responses = ResponsePolicy(frontier, config.settings, scope.guard)
        self.frontier = frontier
        self.seed_sources = SeedSources(frontier, db)
        self.failures = failures
        self._state = FolderState(db)
        self.recent_links = RecentLinks()
        self.encoder = Encoder(options.semantic) if options.semantic else None
        self._meaning = meaning = meaning_of(config.topic, self.encoder)
        self.learner = LinkLearner(frontier, LinkModel(model, meaning))
        self.prioritizer = LinkPrioritizer(
            frontier, scope, self.learner, LinkFeatures(model, meaning), options, self.failures
        )
        self.templates = Templates(db)
        self.item_store = ItemStore(db, config, model.commonness, originals, self.templates, self.failures)
        pages = self.item_store.pages
        self.judge = Judge(
            config.topic,
            model,
            options,
            meaning,
            self.templates.repeated.strip,
            self.failures,
        )
        self.features = StoredFeatures(pages, frontier, self.judge, config.settings.agent)
        self.revisits = Revisits(frontier, self.item_store, self.judge)
        self.transcripts = Transcripts(frontier, self.item_store, options)
        self.discovery = Discovery(frontier, scope, responses, self.prioritizer, options)
        self.dispatcher = Dispatcher(frontier, scope, responses, self._rejection, self._review)
        self._mirrors = Mirrors(frontier, originals)
        self.traps = Traps(self.learner.model, originals)
        self._set_versions(config.topic.fingerprint(verdicts=False))
        if meaning:
            latest = pages.latest_titles(_TITLES_RELEARNT)
            meaning.learn(list(latest), list(latest.values()))

    def next(self) -> Entry | None:
        """Lease the best URL that may be fetched now."""
        self.prioritizer.review()
        return self.dispatcher.next()

    def step(self, entry: Entry, response: Response) -> Item | None:
        """Take a response all the way, and return its item if it is one."""
        page = self.dispatcher.receive(entry, response)
        return self.take(self.visit(entry, response, page)) if page else None

    def visit(self, entry: Entry, response: Response, page: ParsedPage) -> Visit:
        """Judge a page. This changes nothing."""
        page = self.transcripts.joined(page, entry.key)
        judgement = self.judge(page, entry.key, evidence=entry.evidence, listed=self.features.listed(entry.parent))
        visit = Visit(entry, response, page, judgement, self.versions)
        if self.discovery.lists_search_results(entry):
            visit.leave_out(Outcome.NOINDEX, Reason.SEARCH_RESULTS())
        return visit

    def take(self, visit: Visit) -> Item | None:
        """Take in a page, new or revisited, and end its lease. Return the item, if the page is one."""
        entry = visit.entry
        page = visit.page
        if visit.extracted:
            self.item_store.maker.remember(page, visit.extracted)
        outlinks = self.prioritizer.outlinks(entry, page)
        item = exact = following = None
        if old := self.revisits.earlier(entry):
            visit.judgement = self.revisits.judged(old, page, visit.judgement)
        if old and (end := self.revisits.unchanged(entry, old, visit.response, page, visit.judgement, outlinks)):
            row = old
        else:
            decision = self.item_store.decide(self._row(visit), page, visit.judgement, bool(visit.response.scraped))
            row, exact, _, following = decision
            # A page and its links teach and count only once.
            row = row._replace(signals=old.signals) if old else self._learn(visit, row, exact, outlinks)
            item = self.item_store.put(
                decision._replace(row=row), visit.response, page, visit.judgement.details, outlinks.links
            )
            self.features.put_decided(visit.judgement.features, decision.extracted.kind if decision.extracted else None)
            self.item_store.pages.stamps.put(row.key, {**visit.versions, Stamp.VERDICT: self.verdict_stamp(row.key)})
            notes = (Reason.COUNTED(note=note, count=count) for note, count in page.notes.items() if not old)
            end = Done(row.outcome, joined("; ", [row.reason, *notes]), visit.judgement.worth(row))
        self.transcripts.request(row, page, entry.via)
        if old:
            outlinks.drop_known()
        elif self.traps.leads_ever_deeper(row, exact):
            outlinks.drop_below(page.url)
        challenge = visit.judgement.outcome == Outcome.CHALLENGE
        if not (old and challenge):
            nearness = self.judge.model.nearness(visit.judgement.document)
            self.prioritizer.offer(entry, row, nearness, end.value or 0.0, outlinks)
            self._keep_links(row.key, outlinks, nearness)
        if following and following.likely:
            # An article is not whole without it, whatever its link promises.
            part = Candidate(
                urls.key(following.url), following.url, depth=entry.depth, parent=entry.key, urgency=Urgency.FIRST
            )
            self.frontier.requeue(part, only=[State.WAITING])
        self.dispatcher.end(entry, end)
        visit.outcome = end.outcome
        if not old:
            self._mirrors.observe(row, exact)
        self._watch_host(entry, refused=challenge or (page.challenge and exact is not None and not old))
        return item

    def _learn(self, visit: Visit, row: StoredPage, exact: StoredPage | None, outlinks: Outlinks) -> StoredPage:
        """Learn from a page's first visit. Return its row, with what the link promised and whether it is stale."""
        page = visit.page
        judgement = visit.judgement
        if self._meaning and page.title:
            self._meaning.learn([page.title], [judgement.relevance])
        self.discovery.observe(visit.entry, page, row.outcome == Outcome.KEPT)
        for note, count in page.notes.items():
            self.frontier.state.page_notes.add(pack_reason(note), count)
        row = row._replace(stale=self.traps.is_stale(row, page, judgement.details.values, outlinks))
        # Repeats would count one page's words many times over, and a list has the words of the pages that it holds.
        repeats = row.stale or exact is not None or row.outcome == Outcome.OTHER_KIND
        signals = self.learner.learn(
            visit.entry,
            judgement.worth(row),
            stale=row.stale,
            new_links=0 if row.stale else len(outlinks.new()),
            tokens=None if repeats else judgement.document.tokens,
            known_targets=outlinks.fetched(),
            in_series=bool(outlinks.further_pages),
        )
        return row._replace(signals=signals.tobytes())

    def _keep_links(self, key: int, outlinks: Outlinks, nearness: float) -> None:
        if self.frontier.attempted <= YOUNG:
            self.recent_links.put(key, outlinks.links.values(), nearness)
        else:
            self.recent_links.clear()

    def _rejection(self, entry: Entry) -> SetAside | None:
        if entry.kind in FOR_TRANSCRIPTS:
            # They are parts of a page, so the rules on which pages are wanted don't apply.
            return self.dispatcher.scope.rejection(entry.url, 0) or self.transcripts.rejection(entry)
        rejection = self.seed_sources.rejection(entry) or self.discovery.rejection(entry)
        return rejection or (self._mirrors.divert(entry) if entry.urgency == Urgency.NORMAL else None)

    def _review(self, entry: Entry, end: LeaseEnd) -> LeaseEnd:
        """Tell the other parts of a fetch that gave no page, and return how its lease is to end."""
        match end:
            case _ if entry.kind in FOR_TRANSCRIPTS:
                return self.transcripts.review(entry, end)
            case SitemapFound():
                self.transcripts.note_feed(entry.url, end.body)
                return self.discovery.sitemaps.take(entry, end.body)
            case Redirect():
                self.revisits.redirected(entry, end)
            case Miss() if other := self.revisits.missed(entry, end) or self.discovery.sitemaps.missed(entry, end):
                return other
            case Miss() if entry.kind == Kind.PAGE:
                self.learner.learn(entry, 0.0)
                if end.outcome == Outcome.GONE:
                    self._mirrors.missing(entry.url)
        return end

    def _watch_host(self, entry: Entry, refused: bool) -> None:
        refusals = self.dispatcher.responses.refusals
        if refused:
            refusals.refused(entry, Outcome.CHALLENGE, self.frontier.now())
        else:
            refusals.served(entry.host)
            self.frontier.hosts.answered(entry.host, entry.url)

    def _row(self, visit: Visit) -> StoredPage:
        """Return the page's row, with no judgement yet."""
        entry = visit.entry
        page = visit.page
        parent = self.frontier.entry(entry.parent) if entry.parent is not None else None
        now = datetime.fromtimestamp(self.frontier.now(), UTC)
        return StoredPage(
            key=entry.key,
            url=entry.url,
            host=entry.host,
            outcome="",
            reason="",
            score=0.0,
            threshold=0.0,
            relevance=0.0,
            attempted=self.frontier.attempted,
            depth=entry.depth,
            parent_url=parent.url if parent else None,
            anchor=entry.anchor,
            fetched_at=visit.response.recorded_at or f"{now:%Y-%m-%dT%H:%M:%SZ}",
            title=page.title,
            language=page.language,
            encoding=page.encoding,
            canonical_url=page.canonical,
            author=page.author,
            published=page.published,
            shown=copies.shown(page),
        )

    # The model and the stamps.

    def use(self, model: PageModel, samples: str = "") -> None:
        """Go on with another page model, which makes every stored page stale. `samples` is their new fingerprint."""
        if (
            model.lexicon.entries != self.judge.model.lexicon.entries
            or model.provisional != self.judge.model.provisional
        ):
            self.recent_links.clear()
        self.judge.model = model
        self.prioritizer.link_features = LinkFeatures(model, self._meaning)
        self.learner.model.use(model)
        self._set_versions(samples or self.samples)

    def version_of(self, stamp: Stamp) -> int:
        return self.versions[stamp]

    def _set_versions(self, samples: str) -> None:
        self.samples = samples
        self._state.scored_by_user = not self.judge.goes_by_model
        self._state.features_rule = self.judge.features_rule
        made_by = {Stamp.SAMPLES: samples, Stamp.RULES: self.judge.rules, Stamp.MODEL: self.judge.model.fingerprint}
        self.versions = {stamp: fingerprint(text) for stamp, text in made_by.items()}

    def verdict_stamp(self, key: int) -> int:
        return verdict_stamp(self.judge.labels.get(key), key in self.judge.verdicts)

    # What a run asks of the engine, besides the way of a page.

    def seed(self, url: str, may_be_sitemap: bool = True) -> Candidate:
        """Return the request for a start URL."""
        is_sitemap = may_be_sitemap and self.discovery.is_sitemap_seed(url)
        return sitemap_request(url) if is_sitemap else self.prioritizer.seed(url)

    def look_further(self) -> None:
        """Turn to sitemaps and search forms, since no link is left."""
        self.discovery.last_resort(has_work=lambda: self.dispatcher.ending() is None)

    def revisit(self, key: int) -> None:
        """Ask for a stored page again."""
        self.revisits.ask(key)

    def is_wanted(self, key: int) -> bool:
        """Return whether a page is within the scope, and is no withdrawn seed."""
        entry = self.frontier.entry(key)
        if entry is None:
            return False
        return not (self.dispatcher.scope.exclusion(entry.url, entry.depth) or self.seed_sources.rejection(entry))

    def record_failed_revisit(self, key: int, reason: str) -> None:
        self.revisits.record(key, self.item_store.pages.get(key), Found.FAILED, reason)

    def count_revisits(self) -> int:
        return self.revisits.count

    def count_items(self) -> int:
        return self.item_store.count

    def settle_whole_items(self, last_id: int) -> None:
        """Settle the waiting items up to this page that have all their parts and transcripts, or never will."""
        outbox = self.item_store.outbox
        outbox.settle(filter(self._is_whole, outbox.waiting(last_id)))

    def _is_whole(self, key: int) -> bool:
        if self.item_store.pages.transcripts.awaited_by(key):
            return False
        missing = self.item_store.parts.missing(key)
        if missing is None:
            return True
        entry = self.frontier.entry(missing)
        return entry is not None and entry.state in (State.DONE, State.SET_ASIDE)

    def index_again(self, key: int) -> None:
        self.item_store.index_again(key)

    def features_of(self, row: StoredPage) -> PageFeatures | None:
        return self.features.of(row)

    def score(self, page: ParsedPage) -> float:
        """Return a page's score by its own content, and store nothing."""
        score, _ = self.judge.score(self.judge.features(page))
        return score

    def lean(self, words: str) -> float:
        """Return how far a few words, such as an anchor, lean towards the topic."""
        return self.prioritizer.link_features.lean(words)

    def threshold_notice(self) -> str:
        """Return why the option `precision` has not picked the threshold, or "" if there is nothing to say."""
        return self.judge.threshold_notice()

    def checkpoint(self) -> None:
        """Store the link model whole, and the priorities that follow from its latest lessons."""
        self.prioritizer.review(at_once=True)
        self.learner.checkpoint()

    def take_lessons(self) -> None:
        """Have the link model learn what other workers have learnt."""
        self.learner.listen()

    def watch_sentences(self, listener: Callable[[Sequence[int]], None]) -> None:
        """Have `listener` called with the hashes of the sentences that are new to the detector of traps."""
        self.traps.on_new_sentences = listener

    def remember_sentences(self, hashes: Sequence[int]) -> None:
        self.traps.remember(hashes)
