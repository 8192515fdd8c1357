from typing import Annotated

from typer import Argument, Option

from focused.cli.options import Settings, pairs


def serve(
    data: Annotated[
        str | None, Argument(metavar="[DATA]", help="A data folder or a topic. With none, the UI offers to create one.")
    ] = None,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Where to listen. Anything but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8300,
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="FOCUSED_TOKEN", help="Ask visitors for this. Made up if one is needed."),
    ] = None,
    settings: Settings = None,
) -> None:
    """Create a topic, and search, watch and correct its collection, in the browser."""
    from focused.web import server
    from focused.web.served import Served

    server.serve(
        Served(data), host, port, token, pairs("-s", settings), lambda url: print(f"Serving at {url}", flush=True)
    )
