"""What an HDF5 file holds: its arrays of numbers, wherever their links lead, and the files that they lie in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import h5py

from sas_fidelity.core.errors import InputError
from sas_fidelity.measured.formats.packing import text_of
from sas_fidelity.measured.formats.stored import PART_NAMES, holds_a_chip, number_type

_MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+|")

Parts = list[h5py.Dataset]  # one data set, or a real and an imaginary one


@dataclass
class Contents:
    """`arrays` holds one array for a name, or all that lie in a MATLAB cell array, or in a struct array's field."""

    arrays: dict[str, list[Parts]] = field(default_factory=dict)
    aliases: dict[str, list[Parts]] = field(default_factory=dict)  # read only when asked for by name
    in_cells: set[str] = field(default_factory=set)
    unreadable: dict[str, str] = field(default_factory=dict)


def contents_of(file: h5py.File, *, matlab: bool) -> Contents:
    contents, seen = Contents(), {file["/"]}

    def note(name: str, item: h5py.Dataset | h5py.Group, in_cell: bool) -> None:
        matlab_class = text_of(item.attrs.get("MATLAB_class", ""))
        is_new = item not in seen
        seen.add(item)
        if "MATLAB_object_decode" in item.attrs or "MATLAB_sparse" in item.attrs:
            contents.unreadable[name] = f"a MATLAB {'sparse matrix' if 'MATLAB_sparse' in item.attrs else matlab_class}"
        elif isinstance(item, h5py.Group):
            if is_new:
                note_members(f"{name}/", item, in_cell)
        elif not isinstance(item, h5py.Dataset) or not item.shape:
            return
        elif h5py.check_ref_dtype(item.dtype):
            for reference in item[()].flat if matlab and is_new and item.size <= 2**20 else ():
                note(name, file[reference], in_cell=True)
        elif number_type(item.dtype) is not None and _MATLAB_NUMBERS.fullmatch(matlab_class):
            if holds_a_chip(item.shape) or not in_cell:
                (contents.arrays if is_new or in_cell else contents.aliases).setdefault(name, []).append([item])
                contents.in_cells |= {name} if in_cell else set()
        elif item.dtype.names and holds_a_chip(item.shape):
            fields = ", ".join(item.dtype.names)
            contents.unreadable[name] = f"a compound of {fields}, which are not a real and an imaginary part"

    def note_members(prefix: str, group: h5py.Group, in_cell: bool) -> None:
        links = {key: group.get(key, getlink=True) for key in group if not (matlab and key.startswith("#"))}
        for key, link in sorted(links.items(), key=lambda member: not isinstance(member[1], h5py.HardLink)):
            try:
                item = group[key]
            except (KeyError, RuntimeError):  # the second for links that go round
                if isinstance(link, h5py.HardLink):
                    raise
                place = f"{link.path} in {link.filename}" if isinstance(link, h5py.ExternalLink) else link.path
                contents.unreadable[prefix + key] = f"a link to {place}, which is missing"
            else:
                note(prefix + key, item, in_cell)

    note_members("", file, in_cell=False)
    _join_parts(contents)
    return contents


def _join_parts(contents: Contents) -> None:
    """NAME_re and NAME_im become NAME, and so do NAME/real and NAME/imag, or NAME/I and NAME/Q."""
    arrays = contents.arrays
    names = {name.lower(): name for name in arrays}
    for name in list(arrays):
        stem, mark, ending = re.split(r"([/_.]|^)([^/_.]*)$", name, maxsplit=1)[:3]
        for real, imaginary in PART_NAMES:
            other = names.get(f"{stem}{mark}{imaginary}".lower())
            if ending.lower() != real or name not in arrays or other not in arrays or stem in arrays:
                continue
            if [parts[0].shape for parts in arrays[name]] == [parts[0].shape for parts in arrays[other]]:
                contents.aliases |= {part: arrays.pop(part) for part in (name, other)}
                pairs = zip(contents.aliases[name], contents.aliases[other], strict=True)
                arrays[stem or f"{name}+{other}"] = [first + second for first, second in pairs]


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
