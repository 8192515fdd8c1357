"""A redis-server for the workers of one command. It stores nothing, since their folders hold all that it knows."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from focused.errors import FocusedError

# However this process ends, the pipe closes, and the shell then ends the server.
_UNTIL_THE_PIPE_CLOSES = 'folder=$1; shift; "$@" </dev/null & read -r _; kill $! 2>/dev/null; wait; rm -rf "$folder"'
_START = 20.0


def find_server() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    raise FocusedError(
        "--workers needs redis-server on the PATH, or -s REDIS_URL=...; install it with `apt install redis-server`, "
        "`brew install redis` or `conda install -c conda-forge redis-server`."
    )


@contextmanager
def private_redis() -> Iterator[str]:
    """Gives its URL. It has no port, and its socket is in a folder that only this user can enter."""
    program = find_server()
    folder = Path(tempfile.mkdtemp(prefix="focused-"))
    socket = folder / "redis"
    log = folder / "log"
    options = ["--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder, "--logfile", log]
    command = ["/bin/sh", "-c", _UNTIL_THE_PIPE_CLOSES, "sh", folder, program, *options]
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, start_new_session=True):
        deadline = time.monotonic() + _START
        while not socket.exists():
            if time.monotonic() > deadline:
                said = log.read_text().strip().rpartition("\n")[2] if log.exists() else "it wrote no log"
                raise FocusedError(f"{program} did not start: {said}")
            time.sleep(0.02)
        # The file is there a moment before the server listens.
        time.sleep(0.05)
        yield f"unix://{socket}"
