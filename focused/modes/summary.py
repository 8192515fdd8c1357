"""What a run says at its end: why it stopped, what it kept, where that is, and what to type next."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from focused.engine.dispatcher import Ending
from focused.engine.unfinished_pages import Cause, Unfinished
from focused.http.login_watch import ADVICE
from focused.relevance.tunables import LEAST_GAIN

HOW_TO_RENDER = "install the render extra (pip install '.[render]') and put Chromium on the PATH (apt install chromium)"
MOST_LISTED = 100

_MOST_NAMED = 5
_WHY_UNFINISHED = {
    Cause.NO_BROWSER: f"seemed to need JavaScript. To render such pages, {HOW_TO_RENDER}, and run the crawl again",
    Cause.CUT_SHORT: "stopped loading early, for the budget or a failure. The next run goes on there, given the budget",
    Cause.LIMIT: "reached the time or size that a page may take. A higher FOCUSED_RENDER_TIMEOUT gives more time",
}
_REPLACED = {
    True: "This collection has replaced the old one.",
    False: "The old collection stands until this one is done.",
}


@dataclass(frozen=True)
class Summary:
    """How a run ended. `--json` prints its fields."""

    topic: str
    data: str
    stopped: Ending
    pages: int
    items: int
    paused_hosts: dict[str, str]
    own_items: int | None = None
    """For a worker, whose other figures are of the whole crawl: the items in its own folder."""
    unrendered: int = 0
    """The pages that seemed to need JavaScript when there was no browser."""
    expired_logins: Sequence[str] = ()
    advice: Sequence[str] = ()
    replaced: bool | None = None
    """With `--fresh`: whether the new collection has taken the place of an old one."""
    precision: Mapping[str, Any] | None = None
    """How far the items can be trusted, and what a sheet of answers would add, as `status` gives it."""
    more_to_load: Sequence[str] = ()
    """The URLs of the first pages that had more to load by script than was loaded."""

    def __str__(self) -> str:
        data = shlex.quote(self.data)
        where = f" in {self.data}" if self.own_items is None else f"; {self.own_items} of them are in {self.data}"
        lines = [
            f"Stopped because {self.stopped}.",
            f"Kept {self.items} of {self.pages} pages{where}.",
            *trust_lines(self.precision, self.items, self.data),
            *(f"Paused {host}: {why}." for host, why in list(self.paused_hosts.items())[:5]),
            *self.advice,
            *([] if self.replaced is None else [_REPLACED[self.replaced]]),
            "Next:",
            *[f"  focused review {data}"] * bool(self.precision and self.precision["sheet_would_pay"]),
            f"  focused status {data}",
            f"  focused export {data} -o items.jsonl"
            if self.own_items is None
            else f"  focused merge OUT {data} ... with each worker's folder, to join them",
        ]
        same = "  the same command" + ", less --fresh," * bool(self.replaced)
        if self.stopped == Ending.BUDGET:
            lines.append(f"{same} with -a max_pages={2 * self.pages} as its budget, to go on")
        elif self.stopped == Ending.ITEMS:
            lines.append(f"{same} with -a max_items={2 * self.items}, to go on")
        elif self.stopped == Ending.DRY:
            lines.append(f"{same} with -a until=budget, to go on all the same")
        elif self.stopped not in (Ending.NO_LINKS, Ending.MORE_TO_LOAD):
            lines.append(f"{same} again, to go on")
        return "\n".join(lines)


def trust_lines(precision: Mapping[str, Any] | None, items: int, data: str) -> list[str]:
    """Return the sentences on how far a collection can be trusted, and on what a minute of answers would do."""
    review = shlex.join(["focused", "review", data])
    if not items:
        return [f"If pages were dropped that you want, `{review}` shows the likeliest and learns from your answers."]
    if not precision:
        return [f"There is no estimate of how many items are on topic; `{review} --only random` shows a sample."]
    count = precision["verdicts"]
    basis = f"from {count} answer{'s' * (count > 1)}" if count else "with no answers to check it"
    estimate = "about {estimate:.0%} of the items are on topic ({low:.0%} to {high:.0%})".format_map(precision)
    now = precision["expected_f1"]
    later = now + precision["gain"]
    if precision["sheet_would_pay"] and precision["gain"] < LEAST_GAIN:
        outlook = f"It may be sure and wrong: a minute of answers in `{review}` would check it."
    elif precision["sheet_would_pay"]:
        outlook = f"It is unsure: a minute of answers in `{review}` should raise F1 from {now:.2f} to {later:.2f}."
    else:
        opening = "It is sure enough" if precision["sure_enough"] else "It is unsure"
        outlook = f"{opening}, at an expected F1 of {now:.2f}; a minute of answers would add little."
    return [f"The model estimates, {basis}, that {estimate}.", outlook]


def advice(expired_logins: Sequence[str], unfinished: Sequence[Unfinished]) -> list[str]:
    lines = [f"The login to {host} seems to have expired: {ADVICE}." for host in expired_logins]
    for cause, why in _WHY_UNFINISHED.items():
        if found := [page.url for page in unfinished if page.cause == cause]:
            others = f" and {len(found) - _MOST_NAMED} more" * (len(found) > _MOST_NAMED)
            pages = f"{len(found)} page{'s' * (len(found) > 1)}"
            lines.append(f"{pages} {why}. There is more to load on {' '.join(found[:_MOST_NAMED])}{others}")
    return lines
