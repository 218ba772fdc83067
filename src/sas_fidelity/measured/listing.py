"""A user's folder or file of chips, found and checked by its headers alone."""

import math
import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sas_fidelity.core.chips import MAX_SIDE, Scale
from sas_fidelity.core.errors import InputError, decoding
from sas_fidelity.measured.array_files import probe_hdf5, probe_mat, probe_npy, probe_npz
from sas_fidelity.measured.cutting import Cut
from sas_fidelity.measured.picture_files import probe_picture, probe_tiff
from sas_fidelity.measured.stored import MIN_SIDE, Stored

MAX_FILES, MAX_PIXELS = 200_000, 2**30  # of one side; that many pixels take 4 GiB
RESULTS_FOLDER = "sasfid-score"  # our own figures, which are never chips
HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5")

_PROBES = {
    **{".npy": probe_npy, ".npz": probe_npz, ".mat": probe_mat},
    **dict.fromkeys(HDF5_SUFFIXES, probe_hdf5),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), probe_picture),
    **dict.fromkeys((".tif", ".tiff"), probe_tiff),
}


@dataclass(frozen=True, eq=False)
class Listing:
    """The files of one side that are in use, in order, and what is to be made of them."""

    root: Path
    files: list[Stored]
    skipped: Counter[str]  # the number of other files, by suffix
    cut: Cut
    n_too_small: int  # files, for the tile or the crop
    scale: Scale | None = None  # as declared
    scenes: list[str] | None = None  # one for each image
    scene_words: str = ""  # how they were found

    @cached_property
    def counts(self) -> list[int]:
        """The images in each file."""
        return [file.length("n") for file in self.files]

    @cached_property
    def chip_counts(self) -> list[int]:
        return [file.length("n") * math.prod(self.cut.grid(file.size)) for file in self.files]

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of the chips, before any empty tiles are dropped."""
        return sum(self.chip_counts), *self.cut.chip_size(self.files[0].size)

    @property
    def paths(self) -> list[Path]:
        """Every file that the values depend on."""
        return list(dict.fromkeys(file.path for file in self.files))

    @property
    def compression(self) -> str:
        return self.files[0].compression

    @cached_property
    def is_complex(self) -> bool:
        """Not every format's header tells, so this reads the first block of the first file."""
        file = self.files[0]
        with decoding(file.path, file.path.suffix.lower()):
            return np.iscomplexobj(next(file.blocks())[1])

    @property
    def source(self) -> str:
        return " + ".join(sorted({file.source or "user" for file in self.files}))

    def relative(self, file: Stored) -> Path:
        return Path(file.path.name) if file.path == self.root else file.path.relative_to(self.root)

    def describe(self, chip: int) -> str:
        """Where a chip is, in words."""
        index = int(np.searchsorted(np.cumsum(self.counts), chip, side="right"))
        number = chip - sum(self.counts[:index]) + 1
        return str(self.files[index].path) + (f", chip {number} of {n}" if (n := self.counts[index]) > 1 else "")


def _natural(path: Path) -> tuple[list[list[int | str]], Path]:
    """A sort key that puts chip2 before chip10, since neighbours in the order are taken to be neighbours."""
    pieces = (re.split(r"(\d+)", part.casefold()) for part in path.parts)
    return [[int(piece) if i % 2 else piece for i, piece in enumerate(part)] for part in pieces], path


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "@eaDir", RESULTS_FOLDER))


def find_files(root: Path) -> tuple[list[Path], Counter[str]]:
    if root.is_file():
        return [root], Counter()
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    paths, visited = [], set()
    skipped: Counter[str] = Counter()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        if Path(folder).resolve() in visited:  # a link back up
            subfolders.clear()
            continue
        visited.add(Path(folder).resolve())
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        for path in (Path(folder, name) for name in names if not _is_hidden(name)):
            if path.suffix.lower() in _PROBES:
                paths.append(path)
            else:
                skipped[path.suffix.lower() or "no suffix"] += 1
        if len(paths) + skipped.total() > MAX_FILES:
            raise InputError(f"{root}: holds more than {MAX_FILES:,} files, which is the limit; score a sample")
    if not paths:
        others = f", only {', '.join(suffix for suffix, _ in skipped.most_common(5))}" if skipped else ""
        raise InputError(f"{root}: holds no {', '.join(_PROBES)} file{others}")
    return sorted(paths, key=_natural), skipped


def _probe(path: Path, variable: str | None, axes: str | None, cut: Cut) -> Stored:
    with decoding(path, path.suffix.lower()):
        if path.suffix.lower() not in _PROBES:
            raise InputError(f"chips are read from {', '.join(_PROBES)} files only")
        if not path.is_file() or path.stat().st_size == 0:
            raise InputError("the file is empty" if path.is_file() else "not a regular file, or a broken link")
        file = _PROBES[path.suffix.lower()](path, variable, axes)
        if not cut.side and not all(MIN_SIDE <= length <= MAX_SIDE for length in file.size):
            remedy = "; cut large images into chips with --tile" if max(file.size) > MAX_SIDE else ""
            raise InputError(
                "its chips are {} x {}, ".format(*file.size) + f"but each side must be {MIN_SIDE} to {MAX_SIDE}{remedy}"
            )
        return file


def list_files(root: Path, variable: str | None, axes: str | None, cut: Cut) -> Listing:
    """Find the chips under `root`, reading headers only, so that too many or unlike ones are refused at once."""
    if axes is not None and sorted(axes) != ["n", "x", "y"]:
        raise InputError(f"--axes must be n (the chips), y and x in the arrays' order, such as yxn, not {axes!r}")
    paths, skipped = find_files(root)
    found, n_pixels = [], 0
    for path in paths:
        found.append(file := _probe(path, variable, axes, cut))
        n_pixels += math.prod(file.shape)
        if n_pixels > MAX_PIXELS:
            raise InputError(f"{root}: holds more than {MAX_PIXELS:,} pixels, which is the limit; score a sample")
    files = [file for file in found if all(cut.grid(file.size))]
    if not files:
        height, width = max((file.size for file in found), key=min)
        raise InputError(f"{root}: no image holds a chip of {cut.side} x {cut.side}; the largest is {height} x {width}")
    if not cut.side:
        sizes = ["{} x {} pixels".format(*file.size) for file in files]
        check_alike(files, sizes, "take their centres with --crop, or cut them up with --tile")
    check_alike(files, [file.compression for file in files])
    return Listing(root, files, skipped, cut, len(found) - len(files))


def check_alike(files: list[Stored], traits: list[str], remedy: str = "save all chips alike") -> None:
    """Name the odd file, rather than whichever comes second."""
    usual = Counter(traits).most_common(1)[0][0]
    for file, trait in zip(files, traits, strict=True):
        if trait != usual:
            other = files[traits.index(usual)].path
            raise InputError(f"{file.path}: is {trait}, but {other} is {usual}; remove it, or {remedy}")
