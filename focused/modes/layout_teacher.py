"""Has the teacher read some fields from one page of each layout, and learns rules from its answers.

The teacher gives only values. They are looked for as a user's examples are, so nothing that it writes is run.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence

from resiliparse.extract.html2text import extract_plain_text

from focused.engine.config import CrawlConfig
from focused.extract.records.layouts import layouts_of
from focused.extract.records.learning import Example, learn
from focused.extract.records.proposals import Clues
from focused.extract.records.rules import RulePage
from focused.relevance.teacher import questions
from focused.relevance.teacher.chat import Chat, Fault, NoAnswerError
from focused.relevance.teacher.server import Server
from focused.relevance.teacher.usage import Ledger
from focused.topic.field_rules import SiteRule

logger = logging.getLogger(__name__)

_MAX_LAYOUTS = 5
_PAGES_TO_CHECK = 10
_MOST_FAILURES = 3
_BEFORE_HEADLINE = 500


class LayoutTeacher:
    """Asks the teacher about layouts, until it fails for good or its calls are used up."""

    def __init__(self, server: Server, config: CrawlConfig, may_show: Callable[[str], bool]) -> None:
        self._chat = Chat(server, Ledger(config.topic.path), config.options.llm_calls)
        self._may_show = may_show
        self._failures = 0
        self.calls = 0

    @property
    def is_willing(self) -> bool:
        return self._failures < _MOST_FAILURES

    def rules_for(
        self, pages: Sequence[RulePage], names: Sequence[str], has: Callable[[str, str], bool]
    ) -> dict[str, tuple[list[SiteRule], list[RulePage]]]:
        """Return each field's rules for one site, with the pages that they were checked on.

        `has` tells whether a URL has a field already. A layout of one page is passed over, as nothing could check it.
        """
        examples = defaultdict(list)
        rules: dict[str, list[SiteRule]] = defaultdict(list)
        checked: dict[str, list[RulePage]] = defaultdict(list)
        for shown, *rest in layouts_of(page for page in pages if self._may_show(page.page.url))[:_MAX_LAYOUTS]:
            others = rest[:_PAGES_TO_CHECK]
            wanted = [name for name in names if 2 * sum(has(page.page.url, name) for page in others) < len(others)]
            for name, text in self._ask(shown, wanted).items() if wanted and self.is_willing else ():
                example = Example(shown, text)
                if (own := learn(name, [example], others)) and _holds(own, example, others):
                    examples[name].append(example)
                    rules[name] += own
                    checked[name] += others
        for name in (name for name in rules if len(examples[name]) > 1):
            # One layout's rule may find a wrong value in another, which learning them together prevents.
            rules[name] = learn(name, examples[name], checked[name]) or rules[name]
        return {name: ([rule._replace(proposed=True) for rule in own], checked[name]) for name, own in rules.items()}

    def _ask(self, page: RulePage, names: Sequence[str]) -> dict[str, str]:
        text = extract_plain_text(page.page.markup, list_bullets=False, alt_texts=False)
        # A shop's menus may be longer than all that the teacher is shown.
        headline = next(map(page.text_of, page.root.iter("h1")), "")
        start = max(text.find(headline) - _BEFORE_HEADLINE, 0)
        try:
            values = questions.read_values(self._chat, names, page.page.title, text[start:])
        except NoAnswerError as error:
            self.calls += error.fault != Fault.SPENT
            self._failures += _MOST_FAILURES if error.fault in (Fault.LASTING, Fault.SPENT) or error.wait else 1
            logger.warning("The teacher gave no values for %s: %s.", page.page.url, error)
            return {}
        self.calls += 1
        self._failures = 0
        return values


def _holds(rules: Sequence[SiteRule], example: Example, others: Sequence[RulePage]) -> bool:
    """Return whether some rules give a value of the example's shape on at least half of the other pages."""
    clues = Clues((), type=rules[0].type, texts=(example.text,))
    values = [page.first_value(rules) for page in others]
    return 2 * sum(value is not None and clues.fits(value) for value in values) >= len(values)
