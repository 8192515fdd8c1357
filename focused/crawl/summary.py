"""What a run says at its end: why it stopped, what it kept, where that is, and what to type next."""

import shlex
from dataclasses import dataclass

from focused.crawl.crawl import Crawl
from focused.crawl.fetcher import Ending


@dataclass(frozen=True)
class Summary:
    topic: str
    data: str
    stopped: Ending
    pages: int
    items: int
    paused_hosts: dict[str, str]
    own_items: int | None = None
    """For a worker, whose other figures are of the whole crawl: the items in its own folder."""

    @classmethod
    def of(cls, crawl: Crawl, ending: Ending) -> "Summary":
        paused = {host.name: host.paused or "" for host in crawl.frontier.hosts.paused()}
        pages, own = crawl.frontier.attempted, crawl.shelf.count if crawl.shared else None
        return cls(crawl.topic.name, str(crawl.folder.path), ending, pages, crawl.items, paused, own)

    def __str__(self) -> str:
        data = shlex.quote(self.data)
        where = f" in {self.data}" if self.own_items is None else f"; {self.own_items} of them are in {self.data}"
        lines = [
            f"Stopped because {self.stopped}.",
            f"Kept {self.items} of {self.pages} pages (harvest {self.items / max(self.pages, 1):.0%}){where}.",
            *(f"Paused {host}: {why}." for host, why in list(self.paused_hosts.items())[:5]),
            "Next:",
            f"  focused status {data}",
            f"  focused export {data} -o items.jsonl"
            if self.own_items is None
            else f"  focused merge OUT {data} ... with each worker's folder, to join them",
        ]
        if self.stopped == Ending.BUDGET:
            lines.append(f"  the same command with -a max_pages={2 * self.pages}, to go on")
        elif self.stopped == Ending.ITEMS:
            lines.append(f"  the same command with -a max_items={2 * self.items}, to go on")
        elif self.stopped != Ending.NO_LINKS:
            lines.append("  the same command again, to go on")
        return "\n".join(lines)
