"""A user's table that says something of each file or chip: its scene, or its class."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Literal

from sas_fidelity.chip_files.formats.stored import Stored
from sas_fidelity.chip_files.listing import Listing
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.labels import is_missing, label_key
from sas_fidelity.core.scene_names import plain, scene_key
from sas_fidelity.core.tables import Row, Table, read_table

Subject = Literal["group", "label"]

_HEADINGS = {  # of several in one table, the earliest here is taken
    "file": ("filepath", "path", "file", "filename", "image", "imagename", "name"),
    "chip": ("chip", "chipindex", "chipnumber", "index"),
    "group": ("group", "groupid", "scene", "sceneid"),
    "label": ("label", "labels", "class", "classname", "classlabel", "classid", "category", "target", "type"),
}


def by_table(listing: Listing, path: Path, subject: Subject) -> list[str]:
    """One text an image. Rows that name other files are passed over, so one table can serve both sides."""
    table = read_table(path, keep_single_cells=True)
    columns, rows = _columns(table, listing, subject)
    if "file" in columns:
        return _by_file(listing, table, rows, columns, subject)
    if "chip" in columns:
        return _of_file(table, listing.files[0], [r for r in rows if r.is_number(columns["chip"])], columns, subject)
    if len(listing.files) > 1:
        raise InputError(f"{path}: does not say which file each {subject} is for; add a column headed 'file'")
    if len(rows) != listing.counts[0]:
        raise InputError(
            f"{path}: has {len(rows)} rows for {listing.counts[0]} chips; give one a chip, under the heading "
            f"{subject!r}, or number them in a column headed 'chip'"
        )
    return [_cell(table, row, columns, subject) for row in rows]


def names_scenes(path: Path) -> bool:
    """Whether a table of labels has a column of scenes as well."""
    return "group" in _header(read_table(path, keep_single_cells=True), "label")[0]


def _header(table: Table, subject: Subject) -> tuple[dict[str, int], list[Row]]:
    """Which column holds what, and the rows below the header; or nothing, and all the rows."""
    for index, row in enumerate(table.rows):
        words = [re.sub(r"[\W_]", "", plain(cell)) for cell in row.cells]
        found = {key: words.index(word) for key, known in _HEADINGS.items() for word in known[::-1] if word in words}
        # A lone known heading must come first. Even so it could be a value, if it is the name of a common class.
        leads = found.get(subject) == 0 and row.n_filled == table.width and words[0] != "target"
        if leads or (subject in found and len(found) > 1):
            return found, table.rows[index + 1 :]
    return {}, table.rows


def _columns(table: Table, listing: Listing, subject: Subject) -> tuple[dict[str, int], list[Row]]:
    """With no known header, there must be two columns, or one for the chips of one file in their order."""
    found, rows = _header(table, subject)
    if len(found) != 1:
        rows = [row for row in rows if row.n_filled >= min(table.width, 2)]  # the others are titles and notes
    if "chip" in found and "file" not in found and len(listing.files) > 1:
        found["file"] = found.pop("chip")  # chips that are files go by their names
    if found or table.width == 1:
        return found or {subject: 0}, rows
    if any(any(row.cells[2:]) for row in rows):
        raise InputError(
            f"{table.path}: has more than two columns, so head two of them 'file' (or 'chip') and {subject!r}"
        )
    if subject == "label" and _header(table, "group")[0]:
        raise InputError(f"{table.path}: lists scenes, and has no column headed 'label' or 'class'")
    return {"file" if len(listing.files) > 1 else "chip": 0, subject: 1}, rows


def _names(path: Path) -> Iterator[str]:
    """What a table may call a file, the most exact first: each ending of its path, with and without the suffix."""
    parts = path.absolute().parts
    for first in range(len(parts)):
        ending = Path(*parts[first:])
        yield from (plain(ending.as_posix()), plain(ending.with_suffix("").as_posix()))


def _by_file(listing: Listing, table: Table, rows: list[Row], columns: dict[str, int], subject: Subject) -> list[str]:
    by_name = defaultdict(list)
    for row in rows:
        path = PureWindowsPath(plain(row.cell(columns["file"])))  # splits at either slash
        # A full path may be from another computer, so its last folders and the name are enough.
        for first in range(1, len(path.parts) - 1) if path.anchor else []:
            by_name["/".join(path.parts[first:])].append(row)
        by_name[path.as_posix()].append(row)
    texts: list[str] = []
    claimed: dict[str, Path] = {}
    for file in listing.files:
        name = next((name for name in _names(file.path) if name in by_name), None)
        if name is None:
            raise InputError(f"{table.path}: no row gives a {subject} for {listing.relative(file).as_posix()!r}")
        if claimed.setdefault(name, file.path) != file.path:
            raise InputError(
                f"{table.path}, line {by_name[name][0].line}: {name!r} may be {claimed[name]} or {file.path}; "
                "give its folder too"
            )
        texts += _of_file(table, file, by_name[name], columns, subject)
    return texts


def _cell(table: Table, row: Row, columns: dict[str, int], subject: Subject) -> str:
    text = row.cell(columns[subject])
    if not text or (subject == "label" and is_missing(text)):
        raise InputError(f"{table.path}, line {row.line}: the {subject} is {repr(text) if text else 'empty'}")
    return text


def _of_file(table: Table, file: Stored, rows: list[Row], columns: dict[str, int], subject: Subject) -> list[str]:
    """The texts of one file's chips. The chips of a stack may be numbered from 0 or from 1."""
    count, key = file.count, scene_key if subject == "group" else label_key
    numbered = "chip" in columns and count > 1
    texts: dict[float, str] = {}
    for row in rows:
        text = _cell(table, row, columns, subject)
        number = table.number(row, columns["chip"], "the chip's number") if numbered else 0
        if key(texts.setdefault(number, text)) != key(text):
            raise InputError(
                f"{table.path}, line {row.line}: puts a chip of {file.path.name} in "
                f"{subject.replace('label', 'class')} {text!r}, but an earlier line says {texts[number]!r}"
            )
    if texts and not numbered:
        return [texts[0]] * count
    if sorted(texts) not in (list(range(count)), list(range(1, count + 1))):
        raise InputError(
            f"{table.path}: must number each of the {count} chips of {file.path.name}, from 0 or from 1, "
            f"but lists {len(texts)}" + (f", from {min(texts):g} to {max(texts):g}" if texts else "")
        )
    return [texts[number] for number in sorted(texts)]
