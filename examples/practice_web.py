"""The synthetic web of docs/tutorial.md. It answers as a proxy on loopback, and forwards nothing.

python -m examples.practice_web [PORT]
"""

import argparse
import sys
import threading
from contextlib import suppress

from benchmarks.server import Server
from benchmarks.webs import topical
from examples import practice_shop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("port", type=int, nargs="?", default=8899, help="0 takes any free port")
    port = parser.parse_args().port
    web = topical.generate(1)
    pages = web.pages | practice_shop.generate()
    try:
        server = Server(lambda request: pages.get(request.url), port=port)
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {port} ({error}); give another port.")
    with server, suppress(KeyboardInterrupt):
        print(
            f"Serving {len(web.pages)} pages, {len(web.on_topic)} of them about batteries, at {server.url}", flush=True
        )
        threading.Event().wait()


if __name__ == "__main__":
    main()
