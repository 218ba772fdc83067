"""Runs `sasfid` in this process, through the entry point that users call."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from sas_fidelity.cli.main import main

COMMAND = (sys.executable, "-c", "from sas_fidelity.cli.main import main; main()")  # for a process of its own


class Finished(NamedTuple):
    status: int | str | None  # 0, or the message that the command ended with
    out: str
    err: str


def run(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with mock.patch.object(sys, "argv", ["sasfid", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    return Finished(status, out.getvalue(), err.getvalue())


def succeeded(finished):
    assert finished.status == 0, finished
    return finished


def refused(finished, *words):
    """Assert that the command ended with one line that holds all of these words."""
    assert isinstance(finished.status, str), finished
    assert finished.status.startswith("error: ")
    assert "\n" not in finished.status
    for word in words:
        assert str(word) in finished.status
    return finished
