"""The scene that each chip came from: by subfolder, by file, by a pattern in its name, or from a CSV file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from sas_fidelity.chip_files.formats.stored import Stored
from sas_fidelity.chip_files.layouts import class_question, name_scenes
from sas_fidelity.chip_files.listing import Listing
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.scene_names import plain, scene_key
from sas_fidelity.core.tables import Row, Table, read_table

_HEADINGS = {
    "file": {"file", "filename", "filepath", "path", "name", "image"},
    "chip": {"chip", "index", "chipindex", "chipnumber"},
    "group": {"group", "groupid", "scene", "sceneid"},
}


def find_scenes(
    listing: Listing, groups: str | None, pattern: str | None, independent: bool
) -> tuple[list[str] | None, str]:
    """One label an image, or None where nothing tells the scenes; and, in words, where the labels came from."""
    if groups is None and pattern is None:
        groups = "none" if independent else _evident_groups(listing)
        if listing.cut.tile and groups == "none":
            return _by_image(listing), "images (see --groups)"
    labels = _chip_groups(listing, groups, pattern)
    if labels is not None:
        return labels, f"{groups or 'the pattern'} (see --groups)"
    return None, "independent" if independent else "no groups, so runs of neighbours stay together (see --groups)"


def _by_image(listing: Listing) -> list[str]:
    names = [listing.relative(file).with_suffix("").as_posix() for file in listing.files]
    return [
        f"{name} #{number + 1}" if count > 1 else name
        for name, count in zip(names, listing.counts, strict=True)
        for number in range(count)
    ]


def _evident_groups(listing: Listing) -> str:
    """What the layout says of the scenes: several subfolders, or else several stacks, hold one each.

    They could as well hold one class each, so their names must show it. Tiles need no layout: an image is a scene.
    """
    shared = _shared_depth(listing)
    paths = [Path(*listing.relative(file).parts[shared:]) for file in listing.files]
    if len(paths) > 1 and all(len(path.parts) > 1 for path in paths):
        groups, names = "folders", [path.parts[0] for path in paths]
    elif len(paths) > 1 and max(listing.counts) > 1:
        groups, names = "files", [path.with_suffix("").as_posix() for path in paths]
    else:
        return "none"
    names = list(dict.fromkeys(names))
    is_imaged = all(file.source and file.path.stem.endswith(".chips") for file in listing.files)  # by `sasfid beamform`
    if name_scenes(names) or (groups == "files" and is_imaged):
        return groups
    if listing.cut.tile:
        return "none"
    raise InputError(f"{listing.root}: {class_question(groups, names, paths, max(listing.counts) > 1)}")


def _chip_groups(listing: Listing, groups: str | None, pattern: str | None = None) -> list[str] | None:
    """One label a chip, or None where nothing tells the scenes. `groups` is "folders", "files", "none" or a CSV."""
    if groups is not None and pattern is not None:
        raise InputError("give --groups or --group-pattern for a side, not both")
    if pattern is not None:
        labels = _by_pattern(listing, pattern)
    elif groups == "folders":
        labels = _by_folder(listing)
    elif groups == "files":
        labels = [listing.relative(file).with_suffix("").as_posix() for file in listing.files]
    elif groups is None or groups == "none":
        return None
    elif Path(groups).is_file():
        return _by_table(listing, read_table(Path(groups)))
    else:
        raise InputError(f"--groups must be folders, files, none or a CSV file, and there is no file {groups!r}")
    return [label for label, count in zip(labels, listing.counts, strict=True) for _ in range(count)]


def _shared_depth(listing: Listing) -> int:
    """How many folders hold every file, like the one that unpacking a zip file adds."""
    return len(Path(os.path.commonpath([listing.relative(file).parent for file in listing.files])).parts)


def _by_folder(listing: Listing) -> list[str]:
    shared, labels = _shared_depth(listing), []
    for file in listing.files:
        *folders, _ = listing.relative(file).parts[shared:]
        if not folders:
            raise InputError(f"{file.path}: lies in no subfolder of its own scene, which --groups folders needs")
        labels.append(folders[0])
    return labels


def _by_pattern(listing: Listing, pattern: str) -> list[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--group-pattern {pattern!r} is not a regular expression: {error}") from None
    labels = []
    for file in listing.files:
        match = compiled.search(listing.relative(file).as_posix() if "/" in pattern else file.path.name)
        if match is None:
            raise InputError(f"{file.path}: its name does not match --group-pattern {pattern!r}")
        labels.append("/".join(match.groups(default="")) if compiled.groups else match[0])
    return labels


def _columns(table: Table, listing: Listing) -> tuple[dict[str, int], list[Row]]:
    """Which column holds what, and the rows below the header. With no known header, there must be two columns."""
    for index, row in enumerate(table.rows):
        words = [re.sub(r"[\W_]", "", plain(cell)) for cell in row.cells]
        found = {key: words.index(word) for key, known in _HEADINGS.items() for word in words[::-1] if word in known}
        if "group" in found and len(found) > 1:
            if "file" not in found and len(listing.files) > 1:
                found["file"] = found.pop("chip")  # chips that are files go by their names
            return found, table.rows[index + 1 :]
    if any(any(row.cells[2:]) for row in table.rows):
        raise InputError(f"{table.path}: has more than two columns, so head two of them 'file' (or 'chip') and 'group'")
    return {"file" if len(listing.files) > 1 else "chip": 0, "group": 1}, table.rows


def _names(path: Path) -> Iterator[str]:
    """What a table may call a file, the most exact first: each ending of its path, with and without the suffix."""
    parts = path.absolute().parts
    for first in range(len(parts)):
        ending = Path(*parts[first:])
        yield from (plain(ending.as_posix()), plain(ending.with_suffix("").as_posix()))


def _by_table(listing: Listing, table: Table) -> list[str]:
    """Rows that name other files are passed over, so one table can serve both sides."""
    columns, rows = _columns(table, listing)
    if "file" not in columns:
        return _labels_of(table, listing.files[0], [row for row in rows if row.is_number(columns["chip"])], columns)
    by_name = defaultdict(list)
    for row in rows:
        path = PureWindowsPath(plain(row.cell(columns["file"])))  # splits at either slash
        # A full path may be from another computer, so its last folders and the name are enough.
        for first in range(1, len(path.parts) - 1) if path.anchor else []:
            by_name["/".join(path.parts[first:])].append(row)
        by_name[path.as_posix()].append(row)
    labels: list[str] = []
    claimed: dict[str, Path] = {}
    for file in listing.files:
        name = next((name for name in _names(file.path) if name in by_name), None)
        if name is None:
            raise InputError(f"{table.path}: no row gives a group for {listing.relative(file).as_posix()!r}")
        if claimed.setdefault(name, file.path) != file.path:
            raise InputError(
                f"{table.path}, line {by_name[name][0].line}: {name!r} may be {claimed[name]} or {file.path}; "
                "give its folder too"
            )
        labels += _labels_of(table, file, by_name[name], columns)
    return labels


def _labels_of(table: Table, file: Stored, rows: list[Row], columns: dict[str, int]) -> list[str]:
    """The labels of one file's chips. The chips of a stack may be numbered from 0 or from 1."""
    count = file.count
    numbered = "chip" in columns and count > 1
    labels: dict[float, str] = {}
    for row in rows:
        label = row.cell(columns["group"])
        if not label:
            raise InputError(f"{table.path}, line {row.line}: the group is empty")
        number = table.number(row, columns["chip"], "the chip's number") if numbered else 0
        if scene_key(labels.setdefault(number, label)) != scene_key(label):
            raise InputError(
                f"{table.path}, line {row.line}: puts a chip of {file.path.name} in group {label!r}, "
                f"but an earlier line says {labels[number]!r}"
            )
    if labels and not numbered:
        return [labels[0]] * count
    if sorted(labels) not in (list(range(count)), list(range(1, count + 1))):
        raise InputError(
            f"{table.path}: must number each of the {count} chips of {file.path.name}, from 0 or from 1, "
            f"but lists {len(labels)}" + (f", from {min(labels):g} to {max(labels):g}" if labels else "")
        )
    return [labels[number] for number in sorted(labels)]
