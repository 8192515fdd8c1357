from typing import Annotated

from typer import Option

from focused.cli.options import CrawlName


def serve(
    data: CrawlName,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Where to listen. Anything but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8300,
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="FOCUSED_TOKEN", help="Ask visitors for this. Made up if one is needed."),
    ] = None,
) -> None:
    """Search, watch and correct a collection in the browser, also while it is crawled."""
    from focused.crawl.collection import Collection
    from focused.web import server

    server.serve(Collection(data), host, port, token, lambda url: print(f"Serving at {url}", flush=True))
