"""The class of each chip: by subfolder, by file, from a CSV file, or as the project's own files state it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sas_fidelity.chip_files.chip_tables import by_table
from sas_fidelity.chip_files.layouts import name_classes
from sas_fidelity.chip_files.listing import Listing
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.labels import spelt_alike


def with_classes(listing: Listing, labels: str | None) -> Listing:
    """`labels` is "folders", "files", "none" or a CSV file."""
    if labels == "none" or (labels is None and all(file.labels is None for file in listing.files)):
        return listing
    depth = None
    if labels is None:
        found = _as_stated(listing)
    elif labels == "folders":
        depth = _class_depth(listing)
        found = listing.by_image([listing.relative(file).parts[depth] for file in listing.files])
    elif labels == "files":
        found = listing.by_image([file.path.stem for file in listing.files])
    elif Path(labels).is_file():
        found = by_table(listing, Path(labels), "label")
    else:
        raise InputError(f"--labels must be folders, files, none or a CSV file, and there is no file {labels!r}")
    return replace(listing, labels=spelt_alike([np.array(found)])[0], class_depth=depth)


def _as_stated(listing: Listing) -> list[str]:
    labels: list[str] = []
    for file in listing.files:
        if file.labels is None:
            raise InputError(f"{file.path}: holds no labels, as other files beside it do; add them, or --labels none")
        labels += file.labels.tolist()
    return labels


def _class_depth(listing: Listing) -> int:
    """Which of the folders in each file's path is its class: the outermost that is not plainly something else."""
    folders = [listing.relative(file).parts[:-1] for file in listing.files]
    shallowest, shared = min(folders, key=len), listing.shared_depth
    if shared and all(len(own) == shared for own in folders):  # one class alone
        return shared - 1
    if len(shallowest) == shared:
        path = listing.files[folders.index(shallowest)].path
        raise InputError(f"{path}: lies in no subfolder of its own class, which --labels folders needs")
    depths = range(shared, len(shallowest))
    return next((depth for depth in depths if name_classes(list({own[depth] for own in folders}))), shared)
