"""Runs the Lua files on the server.

A script defines all its steps anew at each call, which costs more than most requests do. A function keeps them, so
the same code runs as one wherever the server allows that.
"""

from importlib.resources import files
from typing import Any

from redis import Redis, exceptions
from xxhash import xxh3_64_hexdigest

_CODE = "".join(file.read_text() for file in sorted(files(__package__).joinpath("lua").iterdir(), key=str))
_BUILD = f"local function build(prefix) {_CODE} end"
_SCRIPT = f"{_BUILD} return build(KEYS[1])(ARGV[1])"
_NAME = f"focused_{xxh3_64_hexdigest(_CODE.encode())}"
"""All the clients of a server share its functions, so each version of the code has a name of its own."""
_LIBRARY = f"""#!lua name={_NAME}
{_BUILD}
local built = {{}}
redis.register_function('{_NAME}', function(keys, arguments)
    built[keys[1]] = built[keys[1]] or build(keys[1])
    return built[keys[1]](arguments[1])
end)
"""


class Script:
    """Takes a packed request to the crawl whose keys have this prefix, and returns the packed reply."""

    def __init__(self, client: Redis, prefix: str) -> None:
        self._client = client
        self._prefix = prefix
        self._as_script = client.register_script(_SCRIPT)
        self._may_use_functions = True

    def __call__(self, request: bytes) -> Any:
        if self._may_use_functions:
            try:
                return self._as_function(request)
            except exceptions.ResponseError as error:
                has_begun = "user_function" in str(error)
                if has_begun:
                    raise
                # Other refusals pass. A full server, for one, refuses any function, but lets a script read.
                if isinstance(error, exceptions.NoPermissionError) or str(error).startswith("unknown command"):
                    self._may_use_functions = False
        return self._as_script([self._prefix], [request])

    def _as_function(self, request: bytes) -> Any:
        command = "FCALL", _NAME, 1, self._prefix, request
        client: Any = self._client
        try:
            return client.execute_command(*command)
        except exceptions.ResponseError as error:
            if not str(error).startswith("Function not found"):
                raise
        client.function_load(_LIBRARY, replace=True)
        return client.execute_command(*command)
