"""The project's HDF5 files: a kind, a format version, and named arrays that MATLAB can read and write."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from sas_fidelity.core.checks import Array, finite_number
from sas_fidelity.core.errors import InputError, ShapeError, decoding
from sas_fidelity.runtime.atomic import replacing

FORMAT_VERSIONS = (1, 2)  # a file has the lowest that can hold it, so that older releases read all that they can
MOST_BYTES = 2**33  # of one data set, which is read whole
_LARGE_BYTES = 2**20


def write_file(path: Path | str, kind: str, fields: Mapping[str, Any], version: int = 1) -> None:
    """Text is an attribute, None is left out, a dict is a group, and a complex NAME is NAME_re and NAME_im."""
    plain: dict[str, Any] = {}
    for name, value in fields.items():
        plain |= {f"{name}_re": value.real, f"{name}_im": value.imag} if np.iscomplexobj(value) else {name: value}
    large = {}  # by their offsets in the file
    with replacing(Path(path)) as scratch:
        with h5py.File(scratch, "w") as file:
            file.attrs["format"], file.attrs["format_version"] = f"sas-fidelity {kind}", version
            for name, value in plain.items():
                if isinstance(value, str):
                    file.attrs[name] = value
                elif isinstance(value, dict):
                    file.create_group(name).update(value)
                elif isinstance(value, np.ndarray) and value.dtype.kind == "U":
                    file[name] = value.astype(h5py.string_dtype())
                elif isinstance(value, np.ndarray) and value.nbytes >= _LARGE_BYTES and value.dtype.kind == "f":
                    large[_reserve(file, name, value)] = value
                elif value is not None:
                    file[name] = value
        with scratch.open("r+b") as stream:  # h5py lets one thread write at a time, whatever the file
            for offset, value in large.items():
                stream.seek(offset)
                stream.write(np.ascontiguousarray(value).data)


def _reserve(file: h5py.File, name: str, value: Array) -> int:
    """Where the data set's contiguous values begin. Writing one of them makes HDF5 choose the place."""
    stored = file.create_dataset(name, value.shape, value.dtype)
    stored[(0,) * value.ndim] = 0
    return int(stored.id.get_offset())


class Fields:
    """An open file, read field by field."""

    def __init__(self, file: h5py.File) -> None:
        self._file = file

    def __contains__(self, name: str) -> bool:
        return any(name + part in self._file for part in ("", "_re", "_im"))

    def array(self, name: str) -> Array:
        if name in self._file or name not in self:
            return self._stored(name)
        real, imaginary = self._stored(f"{name}_re"), self._stored(f"{name}_im")
        if real.shape != imaginary.shape:
            raise InputError(f"{name}_re has shape {real.shape}, but {name}_im has {imaginary.shape}")
        if not {real.dtype.kind, imaginary.dtype.kind} <= set("iuf"):
            raise InputError(f"{name}_re and {name}_im must hold real numbers")
        joined = real.astype(np.result_type(real, imaginary, np.complex64))
        joined.imag = imaginary
        return joined

    def count_places(self, name: str, noun: str, most: int) -> int:
        """How many (x, y, z) a data set holds, by its header, so that too many are refused unread."""
        count = int(self._dataset(name).size) // 3
        if count > most:
            raise InputError(f"{name} holds {count:,} {noun}, but the limit is {most:,}")
        return count

    def squeezed(self, name: str) -> Array:
        """A number or a vector, which MATLAB saves with extra axes of length one."""
        return self.array(name).squeeze()

    def number(self, name: str) -> float:
        return finite_number(name, self.squeezed(name))

    def optional(self, *names: str) -> dict[str, Any]:
        """Those of these numbers and vectors that the file has."""
        return {name: self.squeezed(name) for name in names if name in self}

    def vector(self, name: str) -> Array:
        return np.atleast_1d(self.squeezed(name))

    def rows(self, name: str) -> Array:
        """A matrix, or a vector as its only row."""
        return np.atleast_2d(self.array(name))

    def words(self, name: str) -> Array | None:
        """An optional vector of text, or of numbers that stand for names."""
        if name not in self:
            return None
        stored = self._dataset(name)
        return np.ravel(stored.asstr("utf-8")[()] if h5py.check_string_dtype(stored.dtype) else self.vector(name))

    def text(self, name: str, default: str = "") -> str:
        stored = self._file.attrs.get(name, default)
        if isinstance(stored, h5py.Empty):  # MATLAB's ''
            return default
        if np.size(stored) != 1:
            raise InputError(f"the attribute {name} must be one value, not {np.size(stored)}")
        value = np.asarray(stored).item()
        # h5py hands over text that is not UTF-8 as bytes, or with surrogates that could not be written again.
        return (value if isinstance(value, bytes) else str(value).encode(errors="replace")).decode(errors="replace")

    def refuse_others(self, names: Collection[str]) -> None:
        """An optional field that is misspelt or misplaced would otherwise be left out unnoticed."""
        for name in self._file:
            stem = name[:-3] if name.endswith(("_re", "_im")) else name
            if stem not in names and name != "notes":
                raise InputError(f"{name!r} is not one of {', '.join(names)}; keep other data in the group notes")
            if stem != name and stem in self._file:
                raise InputError(f"there are both {stem} and {name}; complex values are {stem}_re and {stem}_im")
        for name in names:
            if name in self._file.attrs and name not in self:
                raise InputError(f"{name} must be a data set, not an attribute")

    def _dataset(self, name: str) -> h5py.Dataset:
        stored = self._file.get(name)
        if not isinstance(stored, h5py.Dataset) or stored.shape is None:
            raise InputError(f"the data set {name} is missing")
        return stored

    def _stored(self, name: str) -> Array:
        stored = self._dataset(name)
        if stored.nbytes > MOST_BYTES:
            raise InputError(f"{name} takes {stored.nbytes / 2**30:,.1f} GiB, but the limit is {MOST_BYTES >> 30} GiB")
        return np.asarray(stored)


@contextmanager
def opened(path: Path | str) -> Iterator[h5py.File]:
    with decoding(path, "HDF5"):
        if not Path(path).is_file():
            raise InputError("a folder, not a file" if Path(path).is_dir() else "no such file")
        if Path(path).stat().st_size == 0:
            raise InputError("the file is empty, not a whole, readable HDF5 file")
        with h5py.File(path, "r") as file:
            yield file


def is_hdf5(path: Path) -> bool:
    return path.suffix.lower() in (".h5", ".hdf5")


def hdf5_files(folder: Path) -> list[Path]:
    """Those of a folder that are not hidden, in order of name."""
    return sorted(path for path in folder.iterdir() if is_hdf5(path) and not path.name.startswith("."))


def _kind(file: h5py.File) -> str | None:
    label = Fields(file).text("format")
    return label.removeprefix("sas-fidelity ") if label.startswith("sas-fidelity ") else None


def kind_of(path: Path | str) -> str | None:
    """Which of the project's files this is, or None for any other HDF5 file."""
    with opened(path) as file:
        return _kind(file)


@contextmanager
def reading(path: Path | str, kind: str) -> Iterator[Fields]:
    """Open a file of this kind. An `InputError` raised inside the block gains the file's name."""
    with opened(path) as file:
        fields = Fields(file)
        if _kind(file) != kind:
            found = repr(label) if (label := fields.text("format")) else "missing"
            raise InputError(f"the attribute format must be 'sas-fidelity {kind}', but is {found}")
        version = fields.text("format_version", "missing").removesuffix(".0")
        if version not in map(str, FORMAT_VERSIONS):
            raise InputError(f"format_version is {version}, but this release reads 1 to {FORMAT_VERSIONS[-1]}")
        try:
            yield fields
        except ShapeError as error:
            raise InputError(f"{error} (MATLAB lists axes in the reverse order)") from None
