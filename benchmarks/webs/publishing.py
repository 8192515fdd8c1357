"""Turns a site's tree of indexes and leaves into pages with URLs."""

from .navigation_words import SERVICE
from .prose import Writer, alternatives
from .sections import Index, Leaf, named
from .templates import Link, Site, link_list, link_table, pager, paragraphs

# Nested paths show the hierarchy, flat ones only the last step, numeric ones nothing.
URL_STYLES = ("nested", "nested", "flat", "numeric")


class Publisher:
    def __init__(self, site: Site, writer: Writer) -> None:
        self.site = site
        self.writer = writer
        self.style = writer.rng.choice(URL_STYLES)
        self.numbers = iter(writer.rng.sample(range(1_000, 10_000), 2_000))
        self.pages: dict[str, bytes] = {}
        self.kinds: dict[str, str] = {}
        self._links: dict[int, Link] = {}

    def publish(self, sections: list[Index]) -> None:
        """Fill `pages` with the whole site, and `kinds` with the kind of each leaf's URL."""
        site, writer = self.site, self.writer
        service = [named(entry, site.language) for entry in writer.rng.sample(alternatives(SERVICE), 2)]
        for index in sections + service:
            self._locate(index, "")
        site.nav = [Link(site.url(), writer.pick("home")), *(self._link(index) for index in sections)]
        site.footer = [self._link(index) for index in service]
        self.pages[site.url()] = site.page(writer.pick("home"), paragraphs(writer.sentences("filler", 4)))
        for index in sections + service:
            self._add_index(index, [])

    def _link(self, node: Index | Leaf) -> Link:
        return self._links[id(node)]

    def _locate(self, index: Index, parent: str) -> None:
        if self.style == "numeric":
            path, folder = f"list/{next(self.numbers)}.htm", "info/"
        elif self.style == "flat":
            path, folder = f"{index.slug}-{next(self.numbers)}/", "view/"
        else:
            path = folder = f"{parent}{index.slug}/"
        self._links[id(index)] = Link(self.site.url(path), index.name)
        for leaf in index.leaves:
            url = self.site.url(f"{folder}{next(self.numbers)}.html")
            self._links[id(leaf)] = Link(url, leaf.anchor, self.writer.pick("month"))
        for child in index.children:
            self._locate(child, path)

    def _add_index(self, index: Index, trail: list[Link]) -> None:
        writer, own = self.writer, self._link(index)
        size = index.page_size or len(index.leaves) or 1
        chunks = [index.leaves[start : start + size] for start in range(0, len(index.leaves), size)] or [[]]
        urls = [own.url, *(f"{own.url}?page={number}" for number in range(2, len(chunks) + 1))]
        for position, chunk in enumerate(chunks):
            links = [self._link(leaf) for leaf in chunk]
            body = paragraphs(writer.sentences("filler", writer.rng.randint(1, 3)))
            body += link_list([self._link(child) for child in index.children])
            body += link_table(links) if index.table and links else link_list(links)
            body += link_list([self._link(leaf) for leaf in index.featured], writer.pick("latest"))
            body += pager(urls, position, writer.pick("next"))
            self.pages[urls[position]] = self.site.page(index.name, body, link_list(trail))
        trail = [*trail, own]
        for leaf in index.leaves:
            url = self._link(leaf).url
            self.pages[url] = self.site.page(leaf.title, paragraphs(leaf.paragraphs), link_list(trail))
            self.kinds[url] = leaf.kind
        for child in index.children:
            self._add_index(child, trail)
