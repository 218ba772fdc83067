"""HTTP reads that survive a bad connection: retries with back-off, byte ranges, and resuming."""

import io
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import requests

from sas_fidelity.core.errors import InputError

PAUSES_S = (1, 2, 4, 8, 16, 32)  # between tries that bring no new byte
TIMEOUT_S = 60
_LONGEST_PAUSE_S = 300
_CHUNK_BYTES = 2**16
_SCREENED = (202, 403)  # a challenge that only a browser can meet, or a refusal
_BUSY = {408, 429, 500, 502, 503, 504}
_PASSING = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


class RangesRefused(InputError):
    """The server sends whole files only."""


class ScriptsRefused(InputError):
    """The server wants a browser."""


class _TryAgain(Exception):
    def __init__(self, cause: str, wait_s: float = 0, *, screened: bool = False) -> None:
        super().__init__(cause)
        self.wait_s, self.screened = wait_s, screened


@dataclass(frozen=True)
class Client:
    """`say` hears of each pause, so that a wait never looks like a hang."""

    session: requests.Session
    say: Callable[[str], None]
    other_addresses: dict[str, str] = field(default_factory=dict)  # of the same file, for when the first is screened
    _moved: set[str] = field(default_factory=set)

    @contextmanager
    def _get(self, url: str, headers: dict[str, str]) -> Iterator[requests.Response]:
        address = self.other_addresses[url] if url in self._moved else url
        try:
            with self.session.get(address, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
                status = f"HTTP {response.status_code}"
                if response.status_code in _SCREENED:
                    self._turned_away(url, response)
                if response.status_code in _BUSY:
                    asked = response.headers.get("Retry-After", "")
                    raise _TryAgain(status, min(float(asked), _LONGEST_PAUSE_S) if asked.isdecimal() else 0)
                if "Range" in headers and response.status_code in (200, 416, 501):
                    raise RangesRefused(f"{url}: the server refuses range requests")
                if not response.ok:
                    raise InputError(f"{url}: the server answered {status}")
                yield response
        except _PASSING as error:
            raise _TryAgain(type(error).__name__) from None
        except requests.JSONDecodeError:
            raise InputError(f"{url}: the answer is not JSON; a proxy or a log-in page may be in the way") from None
        except requests.RequestException as error:
            raise InputError(f"{url}: {error}") from None

    def _turned_away(self, url: str, response: requests.Response) -> NoReturn:
        status = f"HTTP {response.status_code}"
        if url in self.other_addresses and url not in self._moved:
            self._moved.add(url)
            raise _TryAgain(f"{status}, so changing to {self.other_addresses[url]}")
        if response.status_code == 202 and "x-amzn-waf-action" not in response.headers:  # it may only mean "soon"
            raise _TryAgain(status, screened=True)
        raise ScriptsRefused(f"{url}: the server turns programs away ({status})")

    def _pause(self, url: str, failure: _TryAgain, n_failures: int) -> None:
        if n_failures >= len(PAUSES_S) and failure.screened:
            raise ScriptsRefused(f"{url}: the server turns programs away ({failure})") from None
        if n_failures >= len(PAUSES_S):
            raise InputError(f"{url}: gave up after {n_failures + 1} tries ({failure}); run again to resume") from None
        pause_s = max(PAUSES_S[n_failures], failure.wait_s)
        self.say(f"{failure}; trying again in {pause_s:g} s")
        time.sleep(pause_s)

    def json(self, url: str) -> Any:
        for n_failures in count():
            try:
                with self._get(url, {}) as response:
                    return response.json()
            except _TryAgain as failure:
                self._pause(url, failure, n_failures)

    def chunks(self, url: str, start: int, stop: int, *, needs_ranges: bool = True) -> Iterator[bytes]:
        """Bytes start to stop of a file. Without `needs_ranges`, a server that refuses them is read from byte 0."""
        n_failures, ranged = 0, True
        while start < stop:
            # Always the first address: the one that it redirects to is signed, and soon expires.
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-{stop - 1}"} if ranged else {})
            try:
                with self._get(url, headers) as response:
                    if ranged and not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                        raise RangesRefused(f"{url}: the server answers a range request with other bytes")
                    position = start if ranged else 0
                    for chunk in response.iter_content(_CHUNK_BYTES):
                        new = chunk[start - position : stop - position]
                        position += len(chunk)
                        if new:
                            start, n_failures = start + len(new), 0
                            yield new
                        if start == stop:
                            return
                    raise _TryAgain("the answer ended early")
            except RangesRefused:
                if needs_ranges:
                    raise
                ranged = False
            except _TryAgain as failure:
                self._pause(url, failure, n_failures)
                n_failures += 1

    def resume(
        self, url: str, start: int, stop: int, part: Path, advance: Callable[[int], Any], *, needs_ranges: bool = True
    ) -> None:
        """Make `part` hold bytes start to stop of a file, keeping what an earlier run left in it."""
        with part.open("ab") as file:
            for chunk in self.chunks(url, start + file.tell(), stop, needs_ranges=needs_ranges):
                file.write(chunk)
                file.flush()
                advance(len(chunk))


class RemoteFile(io.RawIOBase):
    """A file on a server, seekable, so that `zipfile` reads its table of contents in place."""

    def __init__(self, client: Client, url: str, size: int) -> None:
        self._client, self._url, self._size, self._position = client, url, size, 0
        self._copy: tuple[int, BinaryIO] | None = None

    @contextmanager
    def served_from(self, part: Path, start: int) -> Iterator[None]:
        """Within the block, reads come from `part`, a downloaded copy of the bytes from `start` on."""
        with part.open("rb") as file:
            self._copy = start, file
            try:
                yield
            finally:
                self._copy = None

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        stop = self._size if size is None or size < 0 else min(self._position + size, self._size)
        if self._copy:
            start, file = self._copy
            file.seek(self._position - start)
            data = file.read(max(stop - self._position, 0))  # a damaged archive may point past its end
        else:
            data = b"".join(self._client.chunks(self._url, self._position, stop))
        self._position += len(data)
        return data
