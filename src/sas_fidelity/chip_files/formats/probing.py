"""Which reader a file gets. Its content decides, and its suffix only where the content shows nothing."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import h5py

from sas_fidelity.chip_files.formats.hdf5_files import probe_hdf5
from sas_fidelity.chip_files.formats.mat_files import probe_mat
from sas_fidelity.chip_files.formats.mstar_files import probe_mstar
from sas_fidelity.chip_files.formats.numpy_files import probe_npy, probe_npz
from sas_fidelity.chip_files.formats.picture_files import probe_bmp, probe_jpeg, probe_png
from sas_fidelity.chip_files.formats.stored import Stored
from sas_fidelity.chip_files.formats.tiff_files import probe_tiff
from sas_fidelity.core.errors import InputError, decoding


class Format(NamedTuple):
    probe: Callable[[Path, str | None, str | None], Stored]
    start: bytes  # a regular expression for its first bytes
    suffixes: tuple[str, ...] = ()  # by which it is found in a folder


_HDF5 = Format(probe_hdf5, rb"\x89HDF", (".h5", ".hdf5", ".hdf", ".he5"))
_FORMATS = (
    Format(probe_npy, rb"\x93NUMPY", (".npy",)),
    Format(probe_npz, rb"PK\x03\x04.{26}[^\0]{1,200}\.npy", (".npz",)),
    Format(probe_mat, rb"MATLAB.{118}(\0\x01IM|\x01\0MI)", (".mat",)),
    _HDF5,
    Format(probe_png, rb"\x89PNG", (".png",)),
    Format(probe_jpeg, rb"\xff\xd8\xff", (".jpg", ".jpeg")),
    Format(probe_tiff, rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff")),
    Format(probe_bmp, rb"BM.{4}\0{4}"),
    Format(probe_mstar, rb"\s*\[PhoenixHeader"),
)
SUFFIXES = {suffix: each for each in _FORMATS for suffix in each.suffixes}

_NOT_READ = {
    rb"# Created by Octave": "is in Octave's text format; save it with `save -v7`",
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"\x0e\x03\x13\x01": "is HDF4, which is not read; convert it with h4toh5",
    rb"CDF[\x01\x02\x05]": "is classic netCDF, which is not read; convert it with `nccopy -k nc4`",
    rb"GIF8[79]a": "is a GIF picture, which is not read; save it as PNG",
    rb"RIFF....WEBP": "is a WebP picture, which is not read; save it as PNG",
    rb"\x80[\x02-\x05]": "is a pickle, which is unsafe to load; save the chips with np.save",
    rb"(?i)\s*<(!doctype html|html)": "is a web page, as a failed download leaves; fetch the file again",
}


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def format_in(path: Path) -> Format | None:
    """The format that a file's content shows."""
    start = _start(path)
    found = next((each for each in _FORMATS if re.match(each.start, start, re.DOTALL)), None)
    return found or (_HDF5 if h5py.is_hdf5(path) else None)  # which may begin with anything, as MATLAB's v7.3 does


def probe(path: Path, variable: str | None, axes: str | None) -> Stored:
    """What a file holds, by its headers."""
    with decoding(path, path.suffix.lower() or "chips"):
        if not path.is_file() or path.stat().st_size == 0:
            raise InputError("the file is empty" if path.is_file() else "not a regular file, or a broken link")
        found = format_in(path)
        for pattern, cause in _NOT_READ.items():
            if found is None and re.match(pattern, _start(path), re.DOTALL):
                raise InputError(cause)
        found = found or SUFFIXES.get(path.suffix.lower())
        if found is None:
            raise InputError(f"chips are read from {', '.join(SUFFIXES)} files, and this holds none of those formats")
        return found.probe(path, variable, axes)
