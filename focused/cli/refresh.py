import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from focused import console
from focused.cli.options import Arguments, AsJson, CrawlName, Settings, Workers, pairs
from focused.cli.output import show, show_json
from focused.errors import FocusedError, unknown

_FAVOURS = ("changes", "freshness")


def refresh(
    data: CrawlName,
    everything: Annotated[bool, Option("--all", help="Revisit every kept page, outside the budget.")] = False,
    max_pages: Annotated[int, Option(metavar="N", min=0, max=10**12, help="The budget of this refresh.")] = 1_000,
    favour: Annotated[str, Option(metavar="NAME", help="What revisits should buy: changes or freshness.")] = "changes",
    every: Annotated[str | None, Option(metavar="TIME", help="Run until stopped, this often, as in 30m or 6h.")] = None,
    workers: Workers = None,
    arguments: Arguments = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Find new pages, update changed ones and remove those that are gone."""
    from focused.modes.refresh import Order, arguments_of

    if favour not in _FAVOURS:
        raise unknown("favour", favour, _FAVOURS)
    own = pairs("-a", arguments)
    overrides = pairs("-s", settings)
    if "max_pages" in own:
        raise FocusedError("The budget of a refresh is given with --max-pages.")
    given = arguments_of(data) | own
    if every is not None:
        words = [f"--max-pages={max_pages}", f"--favour={favour}", *["--all"] * everything, *["--json"] * as_json]
        words += [f"--workers={workers}"] * (workers is not None)
        words += [
            word for flag, values in (("-a", arguments), ("-s", settings)) for v in values or () for word in (flag, v)
        ]
        return _repeat([sys.executable, "-m", "focused", "refresh", *words, "--", given["data"]], every)

    from focused.scrapy_app.refreshing import run_refresh

    order = Order(max_pages, everything, "changes" if favour == "changes" else "freshness")
    run_refresh(given, overrides, order, workers, show_json if as_json else _show)


def _show(report: dict[str, Any]) -> None:
    kinds = ("added", "changed", "removed")
    for kind in kinds:
        for url in report[kind]:
            show(f"{kind:8}{url}")
    sys.stdout.flush()
    counts = ", ".join(f"{len(report[kind])} {kind}" for kind in kinds)
    failed = f"; {report['failed']} could not be checked, and stay as they are" * bool(report["failed"])
    if not report["finished"]:
        console.say("Stopped early; the next refresh takes up what is left.")
    for host, why in list(report["paused_hosts"].items())[:5]:
        console.say(f"Paused {host}: {why}.")
    console.say(f"{counts}. Checked {report['checked']} pages{failed}. There are {report['items']} items.")
    if any(report[kind] for kind in kinds):
        console.say(f"Next: focused export {shlex.quote(report['data'])} --since {report['since']}")


def _repeat(command: list[str], every: str) -> None:
    """Each round is a process, since Scrapy starts only once in each. Between them the folder is free."""
    from focused.topic.options import duration

    try:
        seconds = duration(every)
    except ValueError as cause:
        raise FocusedError(f"--every can't be {every!r}: {cause}.") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    first = True
    with suppress(KeyboardInterrupt):
        while True:
            began = time.monotonic()
            with subprocess.Popen(command, start_new_session=True) as round_:
                try:
                    # A first failure is likely bad input; a later one may pass, as when the network is down.
                    if round_.wait() and first:
                        sys.exit(round_.returncode)
                finally:
                    round_.terminate()
                    round_.wait()
            first = False
            time.sleep(max(began + seconds - time.monotonic(), 0))
