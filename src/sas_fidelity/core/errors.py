"""The one error that users are meant to see, and how a program prints on any terminal."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# What libraries say in place of raising MemoryError: the loader, torch, C++, threads, Linux and Windows.
_NO_MEMORY = (
    *("failed to map segment from shared object", "cannot map zero-fill pages", "DefaultCPUAllocator", "bad_alloc"),
    *("can't start new thread", "Cannot allocate memory", "paging file is too small"),
)
_SPELLED = {"α": "alpha", "≤": "<=", "≥": ">=", "±": "+/-", "×": "x", "−": "-", "–": "-", "°": " deg", "µ": "u"}


class InputError(ValueError):
    """Bad input. The message is one line that names the field or file, and the cause."""


class ShapeError(InputError):
    """An array has the wrong axes."""


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """An `InputError` raised inside the block gains the name of the file that caused it."""
    try:
        yield
    except InputError as error:
        raise error if str(error).startswith(f"{path}: ") else InputError(f"{path}: {error}") from None


@contextmanager
def decoding(path: Path | str, kind: str) -> Iterator[None]:
    """Turn whatever a decoder makes of a damaged file into one line that names the file."""
    with naming(path):
        try:
            yield
        except InputError:
            raise
        except MemoryError:
            raise InputError("too large for this computer's memory") from None
        except Exception as error:  # the decoders share no base class
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(f"not a whole, readable {kind} file ({cause})") from None


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the program with one line for a fault of the input or of the machine. Any other keeps its traceback.

    What the output's encoding lacks, such as α under redirection on Windows, is spelled out.
    """
    codecs.register_error("spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell")
    try:
        yield
    except InputError as error:
        _exit(str(error))
    except Exception as error:
        if _is_lack_of_memory(error):
            _exit("out of memory; use a smaller input or a larger machine, or raise the job's limit (ulimit -v)")
        if isinstance(error, OSError):
            _exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        raise


def _is_lack_of_memory(error: BaseException | None) -> bool:
    """Libraries wrap it in errors of their own, so its causes count too."""
    if error is None:
        return False
    said = isinstance(error, ImportError | OSError | RuntimeError) and any(words in str(error) for words in _NO_MEMORY)
    return said or isinstance(error, MemoryError) or _is_lack_of_memory(error.__context__)


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _SPELLED.get(character, ascii(character)[1:-1]), error.start + 1


def _exit(message: str) -> None:
    sys.exit(f"error: {printable(message)}")


def announce(note: str) -> None:
    """Tell the user of something that was mended, or that will take long."""
    print(f"note: {printable(note)}", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
