"""What an HDF5 file holds: its arrays of numbers, wherever their links lead, and the files that they lie in."""

import re
from collections.abc import Iterator
from pathlib import Path

import h5py

from sas_fidelity.chip_files.formats.packing import text_of
from sas_fidelity.chip_files.formats.stored import MAX_CELLS, PART_NAMES, holds_a_chip, number_type
from sas_fidelity.core.errors import InputError

_MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+|")

Parts = list[h5py.Dataset]  # one data set, or a real and an imaginary one


class Contents:
    """`arrays` holds one array for a name, or all that lie in a MATLAB cell array, or in a struct array's field."""

    def __init__(self, file: h5py.File, *, matlab: bool) -> None:
        self.arrays: dict[str, list[Parts]] = {}
        self.aliases: dict[str, list[Parts]] = {}  # read only when asked for by name
        self.in_cells: set[str] = set()
        self.unreadable: dict[str, str] = {}
        self._matlab, self._seen = matlab, {file["/"]}
        self._note_members("", file, in_cell=False)
        self._join_parts()

    def _note_members(self, prefix: str, group: h5py.Group, in_cell: bool) -> None:
        links = {key: group.get(key, getlink=True) for key in group if not key.startswith("#")}  # MATLAB's own
        for key, link in sorted(links.items(), key=lambda member: not isinstance(member[1], h5py.HardLink)):
            try:
                item = group[key]
            except (KeyError, RuntimeError):  # the second for links that go round
                if isinstance(link, h5py.HardLink):
                    raise
                place = f"{link.path} in {link.filename}" if isinstance(link, h5py.ExternalLink) else link.path
                self.unreadable[prefix + key] = f"a link to {place}, which is missing"
            else:
                self._note(prefix + key, item, in_cell)

    def _note(self, name: str, item: h5py.Dataset | h5py.Group, in_cell: bool) -> None:
        matlab_class = text_of(item.attrs.get("MATLAB_class", ""))
        is_new = item not in self._seen
        self._seen.add(item)
        if "MATLAB_sparse" in item.attrs:
            self.unreadable[name] = "a MATLAB sparse matrix"
        elif "MATLAB_object_decode" in item.attrs:
            self.unreadable[name] = f"a MATLAB {matlab_class}"
        elif isinstance(item, h5py.Group) and is_new:
            self._note_members(f"{name}/", item, in_cell)
        elif not isinstance(item, h5py.Dataset) or not item.shape or not _has_numpy_type(item):
            return
        elif h5py.check_ref_dtype(item.dtype):
            if self._matlab and is_new and item.size <= MAX_CELLS:
                for reference in filter(None, item[()].flat):
                    self._note(name, item.file[reference], in_cell=True)
        elif number_type(item.dtype) is not None and _MATLAB_NUMBERS.fullmatch(matlab_class):
            if not in_cell:
                (self.arrays if is_new else self.aliases)[name] = [[item]]
            elif holds_a_chip(item.shape):
                self.in_cells.add(name)
                self.arrays.setdefault(name, []).append([item])
        elif item.dtype.names and holds_a_chip(item.shape):
            fields = ", ".join(item.dtype.names)
            self.unreadable[name] = f"a compound of {fields}, which are not a real and an imaginary part"

    def _join_parts(self) -> None:
        """NAME_re and NAME_im become NAME, and so do NAME/real and NAME/imag, or NAME/I and NAME/Q."""
        arrays = self.arrays
        names = {name.lower(): name for name in arrays if name not in self.in_cells}
        for name in names.values():
            stem, mark, ending = re.split(r"([/_.]|^)([^/_.]*)$", name, maxsplit=1)[:3]
            for real, imaginary in PART_NAMES:
                other = names.get(f"{stem}{mark}{imaginary}".lower())
                if ending.lower() != real or name not in arrays or other not in arrays or stem in arrays:
                    continue
                [[first]], [[second]] = arrays[name], arrays[other]
                if first.shape == second.shape:
                    self.aliases |= {part: arrays.pop(part) for part in (name, other)}
                    arrays[stem or f"{name}+{other}"] = [[first, second]]


def _has_numpy_type(dataset: h5py.Dataset) -> bool:
    try:
        return dataset.dtype is not None
    except (TypeError, ValueError):  # such as HDF5's time stamps
        return False


def files_behind(dataset: h5py.Dataset, depth: int = 0) -> Iterator[Path]:
    """The files that hold a data set's values. HDF5 itself fills a missing source with zeros, and says nothing."""
    path = Path(dataset.file.filename)
    yield path
    yield from (Path(name) for name, _, _ in dataset.external or ())
    creation = dataset.id.get_create_plist()
    for code, _, _, name in map(creation.get_filter, range(creation.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            raise InputError(
                f"{dataset.name} is compressed by HDF5 filter {code} ({text_of(name) or 'unnamed'}), which is not "
                "installed; put its plugin on HDF5_PLUGIN_PATH, or save the file with gzip"
            )
    if not dataset.is_virtual:
        return
    if depth > 8:
        raise InputError(f"{dataset.name} is a virtual data set that leads back to itself")
    for file_name, name in dict.fromkeys((each.file_name, each.dset_name) for each in dataset.virtual_sources()):
        # HDF5's own order of search, in which "." is the same file.
        places = [path] if file_name == "." else [path.parent / file_name, Path(file_name)]
        places += [path.parent / Path(file_name).name] * Path(file_name).is_absolute()
        missing = InputError(f"{dataset.name} is a virtual data set, and its source {name} in {file_name} is missing")
        source = next((place for place in places if place.is_file()), None)
        if source is None:
            raise missing
        with h5py.File(source, "r") as file:
            if not isinstance(file.get(name), h5py.Dataset):
                raise missing
            yield from files_behind(file[name], depth + 1)
