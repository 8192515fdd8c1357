"""Scores a page, and says whether it belongs in the collection."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from focused import plugins
from focused.errors import FocusedError
from focused.extract.patterns.data_pattern import extract
from focused.extract.records.reader import RecordReader
from focused.extract.soft_404 import is_soft_404
from focused.frontier.evidence import Evidence
from focused.interfaces import PageClassifier
from focused.messages import joined
from focused.project.plugin_failures import PluginFailures, Role
from focused.reasons import Reason
from focused.records import Outcome, ParsedPage
from focused.relevance import tunables
from focused.relevance.concept_tagger import ConceptTagger
from focused.relevance.documents import Document, document_of
from focused.relevance.meaning import Meaning
from focused.relevance.page_features import PageFeatures
from focused.relevance.page_model import PageModel
from focused.relevance.vectors import sigmoid
from focused.storage.details import Details
from focused.storage.pages import StoredPage
from focused.topic.folder import Topic
from focused.topic.ontology.stored import read_concepts
from focused.topic.options import Options
from focused.topic.pattern import read_pattern

Classify = Callable[[ParsedPage, PageFeatures, float], float]
"""Scores a page, given its features and the built-in score."""

_BETWEEN_MATCH_AND_NONE = 0.5
_WORTHLESS = (Outcome.COPY, Outcome.EMPTY, Outcome.SOFT_404, Outcome.OTHER_KIND)


class Scored(NamedTuple):
    """A page's score, and what the link model takes from it."""

    score: float
    relevance: float
    """How well the page speaks for its links: about 0 far from the topic, and 1 on it."""


@dataclass(frozen=True)
class Judgement:
    """A page's score and outcome, before it is compared with other pages."""

    document: Document
    features: PageFeatures
    relevance: float
    score: float
    threshold: float
    outcome: Outcome
    reason: str
    value: float
    """The label that the link model learns from: soft, since a near miss says that the topic is close."""
    by_user: bool
    details: Details
    mismatch: str
    """Why it doesn't match the topic's data pattern, if it doesn't."""
    keeps_list: bool
    """Whether it may be an item if it proves to be a list."""

    def worth(self, row: StoredPage) -> float:
        return worth(row, self.value)


def worth(row: StoredPage, value: float) -> float:
    """Return the value of a fetch, which is nothing for a list, a copy, an empty or a stale page."""
    return 0.0 if row.stale or row.outcome in _WORTHLESS else value


class Judge:
    """Weighs the page model, the data pattern and the user's verdict, and gives a page its outcome."""

    def __init__(
        self,
        topic: Topic,
        model: PageModel,
        options: Options,
        meaning: Meaning | None = None,
        strip_template: Callable[[ParsedPage], ParsedPage] = lambda page: page,
        failures: PluginFailures | None = None,
    ) -> None:
        self.model = model
        self.pattern = read_pattern(topic.pattern_file)
        self._record = RecordReader(topic, options.records)
        self._tag = ConceptTagger(read_concepts(topic.path))
        self.verdicts: Mapping[int, bool] = {}
        """The user's verdicts, by key."""
        self.labels: Mapping[int, bool] = {}
        """The user's verdicts, and the teacher's on other pages."""
        self.strip_template = strip_template
        self._meaning = meaning if meaning and meaning.judges_pages else None
        self._failures = failures
        self._classifier = self._load_classifier(topic, options.classifier)
        # The automatic threshold rests on the built-in model's scale.
        unset = self._classifier and options.threshold is None
        self._options = options.model_copy(update={"threshold": plugins.THRESHOLD}) if unset else options

    def _load_classifier(self, topic: Topic, name: str) -> Classify | None:
        """Return a function that gives the score by the user's classifier, if there is one."""
        found: PageClassifier | plugins.Estimator | None = plugins.load("classifier", name)
        if not isinstance(found, plugins.Estimator):
            return None if found is None else lambda page, _, built_in: found.score_page(page, built_in)
        from focused.relevance.training.estimators import TopicEstimator  # scikit-learn is slow to load.

        def fingerprint() -> str:
            # A round adds its number to the topic's fingerprint.
            return self.model.fingerprint.partition(" ")[0]

        estimator = TopicEstimator(found, topic, fingerprint())
        return lambda _, features, __: estimator.score(features, fingerprint())

    @property
    def rules(self) -> str:
        """A text that changes when anything but the page model would have pages judged otherwise."""
        options = self._options.model_dump_json(include={"threshold", "languages", "copies", "semantic"})
        options += f" precision {self._options.precision}" if self._options.precision else ""
        rules = (
            self.pattern,
            self._options.classifier,
            self._options.kinds,
            self._tag.signature,
            self._record.signature,
        )
        return " ".join(str(part) for part in (options, *rules) if part)

    @property
    def _by_pattern_alone(self) -> bool:
        return self.pattern is not None and not (self.model.describes_topic or self._classifier)

    @property
    def has_own_rule(self) -> bool:
        """Whether the user's data pattern or classifier has the last word."""
        return bool(self.pattern or self._classifier)

    @property
    def goes_by_model(self) -> bool:
        """Whether scores are the built-in model's probabilities."""
        return not (self._by_pattern_alone or self._classifier)

    @property
    def features_rule(self) -> str:
        """A text that changes when anything but the keywords would give a page other features."""
        by_meaning = f"{self._options.semantic} {self.model.samples_fingerprint}" if self._meaning else ""
        return f"{by_meaning} {self.pattern if self._by_pattern_alone else ''}"

    @property
    def keeps_lists(self) -> bool:
        """Whether the samples or the options ask for lists. A threshold of 0 asks for everything."""
        return self.model.wants_lists or "list" in self._options.kinds or self._options.threshold == 0

    def threshold(self) -> float:
        if self._by_pattern_alone:
            return _BETWEEN_MATCH_AND_NONE
        if self._options.threshold is not None:
            return self._options.threshold
        return self._for_precision() or self.model.threshold

    def _for_precision(self) -> float | None:
        wanted = self._options.precision
        enough = len(self.verdicts) >= tunables.VERDICTS_FOR_A_PRECISION
        return self.model.threshold_for(wanted) if wanted and enough else None

    def threshold_notice(self) -> str:
        """Return why the option `precision` has not picked the threshold, or "" if there is nothing to say."""
        wanted = self._options.precision
        if not wanted or self._for_precision():
            return ""
        cause = "is out of the model's reach, by the verdicts so far"
        if len(self.verdicts) < tunables.VERDICTS_FOR_A_PRECISION:
            cause = f"takes {tunables.VERDICTS_FOR_A_PRECISION} verdicts"
        return (
            f"A precision of {wanted:g} {cause}, so the threshold is the automatic one; `focused review` asks for more."
        )

    def wants_kind(self, kind: str | None) -> bool:
        return not self._options.kinds or kind in self._options.kinds

    def speaks(self, language: str) -> bool:
        return not self._options.languages or language in self._options.languages

    def features(self, page: ParsedPage, key: int = 0, evidence: bytes = b"") -> PageFeatures:
        """Return a page's features. `evidence` is the frontier's about the links to it."""
        matches = self.pattern is not None and self._by_pattern_alone and not extract(page, self.pattern).mismatch
        return self._features(page, document_of(self.strip_template(page)), key, evidence, matches)

    def _features(self, page: ParsedPage, document: Document, key: int, evidence: bytes, matches: bool) -> PageFeatures:
        features = PageFeatures.of(page, document, self.model.lexicon, key, Evidence.unpack([evidence]).keys[0])
        meaning = self._meaning.of_page(page) if self._meaning else None
        # Packing rounds the numbers, and a page must score the same when its features are read back.
        return PageFeatures.unpack(key, features._replace(meaning=meaning, matches=matches).pack())

    def score(self, features: PageFeatures) -> Scored:
        """Return a page's score by the model, or by the user's verdict if it has one."""
        if (verdict := self.verdicts.get(features.key)) is not None:
            return Scored(float(verdict), float(verdict))
        found = self.model.assess(features)
        # A list that names the topic leads to it, however unlike the wanted pages it is.
        odds = max(found.odds, _odds(found.guess)) if features.is_list is not False else found.odds
        return Scored(found.score, _relevance(odds))

    def value(self, key: int, score: float) -> float:
        """Return the label that the link model learns from a page with this score."""
        if key in self.labels or not self.goes_by_model:
            return float(self.labels.get(key, score))
        _, slope, lift = tunables.ODDS_FOR_LINKS
        return sigmoid(slope * (_odds(score) - _odds(self.model.threshold)) + lift)

    def __call__(
        self,
        page: ParsedPage,
        key: int = 0,
        enough: float = math.inf,
        features: PageFeatures | None = None,
        scored: Scored | None = None,
        evidence: bytes = b"",
        listed: float = 0.0,
    ) -> Judgement:
        """Judge a page. The verdict under its `key` stands, and a score of `enough` passes whatever the threshold.

        A stored page has its `features`, and may stay as it was `scored`. A new one has its `evidence`, and may have
        been `listed` by an on-topic list.
        """
        document = document_of(self.strip_template(page))
        fields, mismatch, rows = extract(page, self.pattern) if self.pattern else ({}, "", ())
        if features is None:
            features = self._features(page, document, key, evidence, not mismatch)._replace(listed=listed)
        least = min(self.threshold(), enough)
        verdict = self.verdicts.get(key)
        if by_model := not (mismatch or self._by_pattern_alone):
            score, relevance = scored or self.score(features)
            if self._classifier:
                score = self._classify(self._classifier, page, features, score)
                relevance = _relevance(_odds(score))
        else:
            relevance = score = float(not mismatch)
        taught = self.labels.get(key) if by_model else None
        lacks = features.lacks if by_model else None
        passes = score >= least if taught is None else taught
        value = self.value(key, score) if by_model else score

        reason: str
        if verdict is not None and not page.noindex:
            outcome = Outcome.KEPT if verdict else Outcome.OFF_TOPIC
            reason = Reason.MARKED_ON() if verdict else Reason.MARKED_OFF()
            value = float(verdict)
        elif page.challenge and score < least:
            outcome = Outcome.CHALLENGE
            reason = Reason.CHALLENGE()
        elif is_soft_404(page):
            outcome = Outcome.SOFT_404
            reason = Reason.SOFT_404()
            value = 0.0
        elif lacks is not None:
            outcome = Outcome.OFF_TOPIC
            reason = Reason.LACKS_KEYWORD(term=self.model.lexicon.entries[lacks][0][0])
        elif mismatch or not passes:
            outcome = Outcome.OFF_TOPIC
            reason = mismatch or (Reason.BELOW_THRESHOLD() if taught is None else Reason.TAUGHT_OFF())
        elif not (page.text or page.title or fields or rows):
            outcome = Outcome.OFF_TOPIC
            reason = Reason.NO_TEXT()
        elif page.noindex:
            outcome = Outcome.NOINDEX
            reason = Reason.NOINDEX()
        elif not self.speaks(page.language):
            outcome = Outcome.OTHER_LANGUAGE
            reason = Reason.LANGUAGE(language=page.language or "unknown")
            value = 0.0
        else:
            of_subject = Reason.TAUGHT_ON() if taught else Reason.ABOVE_THRESHOLD()
            grounds = [Reason.PATTERN()] * bool(self.pattern) + [of_subject] * by_model
            outcome = Outcome.KEPT
            reason = joined(" and ", grounds)
        details = Details(None, fields, [], rows)
        keeps_list = self.keeps_lists or bool(self.pattern)
        if outcome == Outcome.KEPT:
            concepts, category = self._tag(document)
            record, taught_rows = self._record(page)
            keeps_list = keeps_list or bool(taught_rows)
            records = tuple(record | row for row in (*rows, *taught_rows)) or ((record,) if record else ())
            details = Details(self.model.category(document) or category, fields, concepts, records)
        by_user = verdict is not None
        return Judgement(
            document, features, relevance, score, least, outcome, reason, value, by_user, details, mismatch, keeps_list
        )

    def _classify(self, classify: Classify, page: ParsedPage, features: PageFeatures, built_in: float) -> float:
        """Return the score from the user's classifier. Only a crawl, which can redo the page later, falls back."""
        if self._failures:
            with self._failures.falling_back(Role.CLASSIFIER, page.url):
                return plugins.checked(classify(page, features, built_in))
            return built_in
        try:
            return plugins.checked(classify(page, features, built_in))
        except Exception as error:
            raise FocusedError("Your classifier failed on {url} ({cause!r}).", url=page.url, cause=error) from error

    def is_unreliable(self, key: int, judgement: Judgement) -> bool:
        """Return whether a page is off topic only by the score that stood in for a failing classifier's."""
        failed = self._failures is not None and self._failures.has_failed(Role.CLASSIFIER, key)
        return failed and judgement.outcome == Outcome.OFF_TOPIC and not (judgement.by_user or judgement.mismatch)


def _odds(score: float) -> float:
    score = min(max(score, 1e-4), 1 - 1e-4)
    return math.log(score / (1 - score))


def _relevance(odds: float) -> float:
    return min(max(0.5 + odds / tunables.ODDS_FOR_LINKS[0], 0.0), 1.3)
