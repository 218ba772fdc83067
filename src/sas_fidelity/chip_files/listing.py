"""A user's folder or file of chips, found and checked by its headers alone."""

import math
import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mode

from sas_fidelity.chip_files.cutting import Cut
from sas_fidelity.chip_files.formats.probing import SUFFIXES, format_in, probe
from sas_fidelity.chip_files.formats.stored import MIN_SIDE, NotChipsError, Stack, Stored, natural_key
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import MAX_SIDE, Scale
from sas_fidelity.core.errors import InputError

MAX_FILES, MAX_PIXELS = 200_000, 2**30  # of one side; that many pixels take 4 GiB, or 8 if they are complex
# They hold our own figures, which are never chips.
RESULTS_FOLDERS = {command: f"sasfid-{command}" for command in ("score", "compare", "fit", "transfer")}
_MOST_FAULTS = 256


@dataclass(frozen=True, eq=False)
class Listing:
    """The files of one side that are in use, in order, and what is to be made of them."""

    root: Path
    files: list[Stored]
    skipped: Counter[str]  # the number of other files, by suffix
    cut: Cut
    n_too_small: int  # files in which no image is as large as the tile or the crop
    scale: Scale | None = None  # as declared
    scenes: list[str] | None = None  # one for each image
    scene_words: str = ""  # how they were found
    labels: Array | None = None  # the class of each image
    class_depth: int | None = None  # which folder below the root names it

    @cached_property
    def stacks(self) -> list[Stack]:
        return [stack for file in self.files for stack in file.stacks]

    @cached_property
    def counts(self) -> list[int]:
        """The images in each file."""
        return [file.count for file in self.files]

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """Of the chips, before any empty tiles are dropped."""
        return sum(map(self.cut.n_chips, self.stacks)), *self.cut.chip_size(self.stacks[0].size)

    @property
    def is_complex(self) -> bool:
        return any(stack.dtype.kind == "c" for stack in self.stacks)

    @property
    def compression(self) -> str:
        """Public sets often mix JPEG with PNG, or one quality with another."""
        found = {file.compression for file in self.files}
        methods = sorted({each.partition(" (")[0] for each in found})
        if len(found) == 1:
            return found.pop()
        return f"a mixture of {' and '.join(methods)}" if len(methods) > 1 else f"{methods[0]} (several qualities)"

    @property
    def source(self) -> str:
        return " + ".join(sorted({file.source or "user" for file in self.files}))

    def relative(self, file: Stored) -> Path:
        return Path(file.path.name) if file.path == self.root else file.path.relative_to(self.root)

    @cached_property
    def shared_depth(self) -> int:
        """How many folders hold every file, like the one that unpacking a zip file adds."""
        return len(Path(os.path.commonpath([self.relative(file).parent for file in self.files])).parts)

    def by_image(self, by_file: list[str]) -> list[str]:
        return [text for text, count in zip(by_file, self.counts, strict=True) for _ in range(count)]

    def describe(self, chip: int) -> str:
        """Where a chip is, in words."""
        for file in self.files:
            count = sum(map(self.cut.n_chips, file.stacks))
            if chip < count:
                break
            chip -= count
        return str(file.path) + (f", chip {chip + 1} of {count}" if count > 1 else "")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "@eaDir", *RESULTS_FOLDERS.values()))


def _walk(root: Path) -> list[Path]:
    """Every file that is not hidden, in natural order."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    paths: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        if Path(folder).resolve() in visited:  # a link back up
            subfolders.clear()
            continue
        visited.add(Path(folder).resolve())
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        paths += [Path(folder, name) for name in names if not _is_hidden(name)]
        if len(paths) > MAX_FILES:
            raise InputError(f"{root}: holds more than {MAX_FILES:,} files, which is the limit; score a sample")
    return sorted(paths, key=lambda path: (list(map(natural_key, path.parts)), path))


def _suffixes(paths: list[Path]) -> Counter[str]:
    return Counter(path.suffix.lower() or "no suffix" for path in paths)


def find_files(root: Path) -> tuple[list[Path], list[Path]]:
    """The files that may hold chips, and the rest. If no suffix is known, the commonest known content is taken."""
    if root.is_file():
        return [root], []
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")
    paths = _walk(root)
    found = [path for path in paths if path.suffix.lower() in SUFFIXES]
    if not found:
        formats = {path: each for path in paths if path.is_file() and (each := format_in(path))}
        commonest = mode(formats.values()) if formats else None
        found = [path for path, each in formats.items() if each is commonest]
    if not found:
        others = f", only {', '.join(suffix for suffix, _ in _suffixes(paths).most_common(5))}" if paths else ""
        raise InputError(f"{root}: holds no {', '.join(SUFFIXES)} file{others}")
    return found, sorted(set(paths) - set(found))


def _probe_all(root: Path, paths: list[Path], variable: str | None, axes: str | None) -> list[Stored]:
    """The files that hold chips. A file that another links to is read through that one, and only once."""
    files: list[Stored] = []
    faults: dict[Path, InputError] = {}
    other_kinds: dict[Path, InputError] = {}
    for path in paths:
        try:
            files.append(probe(path, variable, axes))
        except NotChipsError as error:
            other_kinds[path] = error
        except InputError as error:
            faults[path] = error  # not yet raised, since a later file may link to this one
            if len(faults) > _MOST_FAULTS:
                raise next(iter(faults.values())) from None
    # `sasfid simulate` and `sasfid beamform` draw each file that they write.
    own = [*other_kinds, *(file.path for file in files if file.source is not None)]
    unused = {path.with_suffix(".png") for path in own}
    unused |= {path for path in paths if own and path.name.endswith((".pings.png", ".chips.png"))}
    if linked := {path.resolve() for file in files for path in file.linked}:
        unused |= {path for path in paths if path.resolve() in linked}
    for path, fault in faults.items():
        if path not in unused:
            raise fault
    files = [file for file in files if file.path not in unused]
    if not files:
        causes = sorted(other_kinds.values(), key=lambda cause: "holds pings" not in str(cause))  # they have a remedy
        raise causes[0] if causes else InputError(f"{root}: its files only link to each other")
    return files


def _check_sizes(root: Path, files: list[Stored], cut: Cut) -> None:
    for file in files if not cut.side else ():
        for height, width in {stack.size for stack in file.stacks}:
            if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE:
                raise InputError(
                    f"{file.path}: its chips are {height} x {width}, but each side must be {MIN_SIDE} to {MAX_SIDE}"
                    + ", which is the limit; cut large images into chips with --tile" * (max(height, width) > MAX_SIDE)
                )
    kept = sum(cut.n_chips(stack) * math.prod(cut.chip_size(stack.size)) for file in files for stack in file.stacks)
    largest = max(sum(math.prod(stack.shape) for stack in file.stacks) for file in files)
    if max(kept, largest) > MAX_PIXELS:
        raise InputError(f"{root}: holds more than {MAX_PIXELS:,} pixels, which is the limit; score a sample")
    if not kept:
        height, width = max((stack.size for file in files for stack in file.stacks), key=min)
        raise InputError(f"{root}: no image holds a chip of {cut.side} x {cut.side}; the largest is {height} x {width}")
    if not cut.side:
        sizes = [(file, "{} x {} pixels".format(*stack.size)) for file in files for stack in file.stacks]
        check_alike(sizes, "take the centres with --crop, or cut the images up with --tile")


def list_files(root: Path, variable: str | None, axes: str | None, cut: Cut) -> Listing:
    """Find the chips under `root`, reading headers only, so that too many or unlike ones are refused at once."""
    if axes is not None and sorted(axes) != ["n", "x", "y"]:
        raise InputError(f"--axes must be n (the chips), y and x in the arrays' order, such as yxn, not {axes!r}")
    paths, others = find_files(root)
    found = _probe_all(root, paths, variable, axes)
    _check_sizes(root, found, cut)
    check_alike([(file, f"marked as {each.scale}") for file in found for each in file.stacks if each.scale])
    files = [file for file in found if any(map(cut.n_chips, file.stacks))]
    used = {path for file in found for path in (file.path, *file.linked)}
    return Listing(
        root, files, _suffixes([path for path in paths + others if path not in used]), cut, len(found) - len(files)
    )


def check_alike(traits: list[tuple[Stored, str]], remedy: str = "save all chips alike") -> None:
    """Name the odd file, rather than whichever comes second."""
    counts = Counter(trait for _, trait in traits)
    if len(counts) > 1:
        usual = counts.most_common(1)[0][0]
        odd, trait = next((file, trait) for file, trait in traits if trait != usual)
        other = next(file for file, trait in traits if trait == usual)
        if odd is other:
            raise InputError(f"{odd.path}: mixes images that are {trait} and {usual}; {remedy}")
        raise InputError(f"{odd.path}: is {trait}, but {other.path} is {usual}; remove it, or {remedy}")
