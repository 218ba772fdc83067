"""SHA-256 of files, of arrays, and of the running code."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from sas_fidelity.runtime.parallel import parallel_map

_PACKAGE = Path(__file__).parents[1]
_NUMERICAL_LIBRARIES = ("finufft", "numba", "numpy", "optuna", "scikit-learn", "scipy", "torch", "torchvision")


def sha256(parts: Iterable[bytes | str]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() + b"\0" if isinstance(part, str) else part)
    return digest.hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_sha256(*places: Path | str, pattern: str = "*") -> str:
    """Of these files, and of those in these folders, in order of name."""
    files = [file for place in map(Path, places) for file in (place, *sorted(place.rglob(pattern))) if file.is_file()]
    return sha256(parallel_map(file_sha256, files))


def array_sha256(array: NDArray[Any]) -> str:
    """Of the values in row order, one row at a time, so that a stack of chips is never copied."""
    return sha256(row.tobytes() for row in array)


def source_sha256(*layers: str) -> str:
    """Of the Python files in these folders of the package."""
    return files_sha256(*(_PACKAGE / layer for layer in layers), pattern="*.py")


@cache
def code_sha256() -> str:
    """Of all that could change a result: the whole package, and the versions of the numerical libraries."""
    return sha256([source_sha256("."), *map(metadata.version, _NUMERICAL_LIBRARIES)])


def work_key(*inputs: object) -> str:
    """A name for work that may be resumed: of the code, its libraries, and the inputs as `repr` writes them."""
    return sha256([code_sha256(), repr(inputs)])
