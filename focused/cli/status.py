from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from focused.cli.options import AsJson, Settings, pairs
from focused.cli.output import show, show_json, show_table
from focused.errors import FocusedError


def status(
    data: Annotated[list[str], Argument(metavar="DATA...", help="Data folders, or their topics' names.")],
    top: Annotated[int, Option(metavar="N", min=1, max=10**6, help="The length of each list.")] = 10,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw harvest against pages, as .png, .svg or .pdf.")
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Show how a crawl stands, also while it runs."""
    from focused.collection import status as report
    from focused.project.stored_crawl import open_stored

    if overrides := pairs("-s", settings):
        return _ask_redis(data, overrides, as_json)
    curves = {}
    for number, name in enumerate(data):
        with open_stored(name) as crawl:
            state = report.status(crawl, top)
            if plot:
                curves[f"{crawl.folder.path.name} ({crawl.state.strategy})", number] = crawl.store.harvest_curve()
        if as_json:
            show_json(state)
        else:
            show("\n" * bool(number) + _headline(state))
            _show_lists(state)
    if plot:
        from focused.cli.plot import draw_harvest

        draw_harvest([(label, curve) for (label, _), curve in curves.items()], plot)


def _ask_redis(names: list[str], overrides: dict[str, str], as_json: bool) -> None:
    """Each name is of a crawl in Redis, or of a folder of one."""
    from focused.collection.status import whole_crawl
    from focused.modes.distributed.membership import ask_about, crawl_name
    from focused.scrapy_app.opening import settings_with
    from focused.scrapy_app.redis_settings import names_redis, read_redis_settings

    if not names_redis(settings := settings_with(overrides)):
        raise FocusedError("Here -s is for asking Redis, so give -s REDIS_URL=... too.")
    for name in names:
        team = ask_about(read_redis_settings(settings).client, crawl_name(name))
        state = whole_crawl(team) | {"team": {part: team[part] for part in ("name", "as_of", "workers")}}
        if as_json:
            show_json(state)
        else:
            show(
                "{team[name]}: {pages} pages, {items} items, harvest {harvest:.0%}, {waiting} waiting.".format_map(
                    state
                )
            )
            _show_outcomes(state)


def _headline(state: dict[str, Any]) -> str:
    stopped = f"stopped because {state['stopped']}" if state["stopped"] else "stopped short; run it again to resume"
    return (
        f"{state['topic']} in {state['data']}: {'running' if state['running'] else stopped}.\n"
        f"{state['pages']} of {state['max_pages']} pages, {state['items']} items, harvest {state['harvest']:.0%}, "
        f"{state['waiting']} links waiting."
    )


def _show_outcomes(state: dict[str, Any]) -> None:
    if team := state["team"]:
        columns = ("state", "items", "pages", "leases", "name")
        title = f"Workers of {team['name']} at {team['as_of'][:19]}Z (items, pages, leases)"
        show_table(title, ([worker[column] for column in columns] for worker in team["workers"]))
    show_table("Outcomes", ((count, kind) for kind, count in state["outcomes"].items() if kind not in state["errors"]))
    show_table("Errors", ((count, kind) for kind, count in state["errors"].items()))


def _show_lists(state: dict[str, Any]) -> None:
    _show_outcomes(state)
    show_table("Categories (items)", ((count, path) for path, count in state["categories"].items()))
    show_table("Notes on pages", ((count, note) for note, count in state["notes"].items()))
    show_table("Top hosts (items, pages)", ((host["items"], host["pages"], host["host"]) for host in state["hosts"]))
    show_table(
        "Best waiting links",
        ((f"{link['priority']:.2f}", f"{link['url']}  {link['anchor'][:40]}") for link in state["best_links"]),
    )
    show_table(
        "Dead links",
        (
            (link["outcome"], link["url"] + "".join(f"\n      from {url}" for url in link["linked_from"][:3]))
            for link in state["dead_links"]
        ),
    )
    show_table(
        "Paused hosts (links kept)",
        ((host["waiting"], f"{host['host']}: {host['reason']}") for host in state["paused_hosts"]),
    )
    show_table("Mirrors", ((f"{mirror['mirror']} mirrors {mirror['of']}",) for mirror in state["mirrors"]))
    show_table(
        "Traps (nothing new, pages)", ((trap["nothing_new"], trap["pages"], trap["pattern"]) for trap in state["traps"])
    )
