"""The scene that each chip came from: by subfolder, by file, by a pattern in its name, or from a CSV file."""

import re
from pathlib import Path

from sas_fidelity.chip_files.chip_tables import by_table
from sas_fidelity.chip_files.layouts import class_question, name_scenes
from sas_fidelity.chip_files.listing import Listing
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError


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

    They could as well hold one class each, so the labels or their names must show it.
    Tiles need no layout: an image is a scene.
    """
    paths = _paths(listing, listing.shared_depth)
    is_imaged = all(file.source and file.path.stem.endswith(".chips") for file in listing.files)  # beamform, generate
    if len(paths) > 1 and all(len(path.parts) > 1 for path in paths):
        groups, names = "folders", [path.parts[0] for path in paths]
    elif len(paths) > 1 and (max(listing.counts) > 1 or is_imaged):
        groups, names = "files", [path.with_suffix("").as_posix() for path in paths]
    else:
        return "none"
    if listing.labels is not None and _say_more(listing.by_image(names), listing.labels):
        return groups
    names = list(dict.fromkeys(names))
    if name_scenes(names) or (groups == "files" and is_imaged):
        return groups
    if listing.cut.tile or listing.labels is not None:
        return "none"
    raise InputError(f"{listing.root}: {class_question(groups, names, paths, max(listing.counts) > 1)}")


def _say_more(names: list[str], labels: Array) -> bool:
    """Whether the images' names are several, and are not just their classes again."""
    pairs, count = len(set(zip(names, labels, strict=True))), len(set(names))
    return count > 1 and not pairs == count == len(set(labels))


def _chip_groups(listing: Listing, groups: str | None, pattern: str | None = None) -> list[str] | None:
    """One label a chip, or None where nothing tells the scenes. `groups` is "folders", "files", "none" or a CSV."""
    if groups is not None and pattern is not None:
        raise InputError("give --groups or --group-pattern for a side, not both")
    if pattern is not None:
        labels = _by_pattern(listing, pattern)
    elif groups == "folders":
        labels = _by_folder(listing)
    elif groups == "files":
        labels = [path.with_suffix("").as_posix() for path in _paths(listing, 0)]
    elif groups is None or groups == "none":
        return None
    elif Path(groups).is_file():
        return by_table(listing, Path(groups), "group")
    else:
        raise InputError(f"--groups must be folders, files, none or a CSV file, and there is no file {groups!r}")
    return listing.by_image(labels)


def _paths(listing: Listing, depth: int) -> list[Path]:
    """Of the files, from this depth on, and without the folder that names their class."""
    parts = (enumerate(listing.relative(file).parts) for file in listing.files)
    return [Path(*(part for at, part in own if at >= depth and at != listing.class_depth)) for own in parts]


def _by_folder(listing: Listing) -> list[str]:
    paths = _paths(listing, listing.shared_depth)
    for file, path in zip(listing.files, paths, strict=True):
        if len(path.parts) == 1:
            raise InputError(f"{file.path}: lies in no subfolder of its own scene, which --groups folders needs")
    return [path.parts[0] for path in paths]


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
