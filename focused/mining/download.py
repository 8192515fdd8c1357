"""Streams a large file over HTTP. It waits while the server is busy, and resumes after a break at the same byte."""

import io
import logging
import re
import time
from typing import Any

import requests
import urllib3

from focused import urls
from focused.http.backoff import retry_after

logger = logging.getLogger(__name__)

_SILENCE = 60.0
_WAITS: tuple[float, ...] = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
"""The seconds before each further try. Any new byte starts them over."""
_TRIES_TO_CONNECT = 3
"""A server that has never answered is more likely mistyped than busy."""
_LONGEST_WAIT = 600.0
_BUSY = (408, 429, 500, 502, 503, 504)


def goes_through_socks(url: str) -> bool:
    """Return whether the environment names a SOCKS proxy for this URL."""
    proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
    return (proxy or "").lower().startswith("socks")


class _PassingError(OSError):
    """A failure after which another try may work."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait or 0.0


class Download(io.RawIOBase):
    """The bytes at a URL, through the environment's proxy if it names one. Reading raises OSError with the cause."""

    def __init__(self, url: str, user_agent: str) -> None:
        self._url = url
        self._session = requests.Session()
        # A range counts the bytes as they are sent, so they must be sent as they are stored.
        self._session.headers.update({"User-Agent": user_agent, "Accept-Encoding": "identity"})
        self._response: requests.Response | None = None
        self._has_answered = False
        self._version: str | None = None
        self._position = 0
        self._to_skip = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        tries = 0
        while True:
            try:
                piece = self._next_piece(len(buffer))
            except _PassingError as error:
                self._hang_up()
                tries += 1
                self._wait_or_raise(error, tries)
            else:
                buffer[: len(piece)] = piece
                self._position += len(piece)
                return len(piece)

    def close(self) -> None:
        self._hang_up()
        self._session.close()
        super().close()

    def _hang_up(self) -> None:
        if self._response is not None:
            self._response.close()
        self._response = None

    def _wait_or_raise(self, error: _PassingError, tries: int) -> None:
        if tries > len(_WAITS) or error.wait > _LONGEST_WAIT or (tries >= _TRIES_TO_CONNECT and not self._has_answered):
            raise error
        if tries == _TRIES_TO_CONNECT:
            logger.warning("Still trying %s: %s.", urls.without_credentials(self._url).partition("?")[0], error)
        time.sleep(max(_WAITS[tries - 1], error.wait))

    def _next_piece(self, size: int) -> bytes:
        try:
            raw = (self._request() if self._response is None else self._response).raw
            while self._to_skip:
                if not (skipped := raw.read1(min(self._to_skip, 2**16))):
                    raise _PassingError("the connection broke")
                self._to_skip -= len(skipped)
            return raw.read1(size) or b""
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise _PassingError(f"the server was silent for {_SILENCE:g} s") from None
        except requests.exceptions.SSLError:
            if self._has_answered:
                raise _PassingError("the connection broke") from None
            raise OSError("the server's certificate is not trusted") from None
        except requests.exceptions.ProxyError:
            raise _PassingError("the proxy can't be reached, or refuses") from None
        except requests.ConnectionError:
            # requests doesn't tell a SOCKS proxy's failure from the server's.
            who = "the SOCKS proxy or the server" if goes_through_socks(self._url) else "the server"
            raise _PassingError(f"{who} can't be reached") from None
        except urllib3.exceptions.HTTPError:
            raise _PassingError("the connection broke") from None

    def _request(self) -> requests.Response:
        """Ask for the rest of the file. A server that knows no ranges sends all of it, and the start is skipped."""
        headers = {"Range": f"bytes={self._position}-"} if self._position else {}
        self._response = response = self._session.get(self._url, headers=headers, timeout=_SILENCE, stream=True)
        self._has_answered = True
        status = response.status_code
        if status in _BUSY:
            raise _PassingError(f"the server is busy (HTTP {status})", retry_after(response.headers, time.time()))
        if status in (404, 410):
            raise FileNotFoundError
        if status not in (200, 206):
            raise OSError(f"the server answered {status}")
        version = response.headers.get("etag") or response.headers.get("last-modified")
        if self._position and version != self._version:
            raise OSError("it changed on the server while it was read")
        self._version = version
        start = re.match(r"bytes (\d{1,18})-", response.headers.get("content-range", "") if status == 206 else "")
        self._to_skip = self._position - (int(start[1]) if start else 0)
        if self._to_skip < 0 or (status == 206 and not start):
            raise OSError("the server sent another part than was asked for")
        return response
