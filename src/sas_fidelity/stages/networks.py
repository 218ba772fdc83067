"""The networks that params.yaml names."""

from typing import Annotated

from pydantic import Field

from sas_fidelity.classifier.architecture import NETWORKS, RESNET, TUNED, Architecture
from sas_fidelity.core.errors import InputError
from sas_fidelity.stages.project import Params, Seed

Repeats = Annotated[int, Field(ge=1, le=100)]
Names = Annotated[list[str], Field(min_length=1)]
Custom = dict[Annotated[str, Field(pattern=r"^\w[\w-]{0,39}$")], Architecture]  # a name becomes a file's
_OTHER_CLASSIFIERS = ("speckle",)  # as the page's table of verdicts calls it


def training_seeds(params: Params) -> range:
    """One for each repeat."""
    first = params.read("seeds.training", Seed)
    return range(first, first + params.read("repeats", Repeats))


def architectures(field: str, names: list[str], custom: dict[str, Architecture]) -> dict[str, Architecture]:
    taken = {name.casefold(): name for name in (*NETWORKS, TUNED, RESNET, *_OTHER_CLASSIFIERS)}
    for name in custom:
        if (other := taken.get(name.casefold())) is not None:  # many disks take a.h5 for A.h5
            by = "" if other == name else f" by {other!r}, which differs only in case"
            raise InputError(f"params.yaml: networks.custom.{name}: the name {name!r} is taken{by}")
        taken[name.casefold()] = name
    known = NETWORKS | custom
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"params.yaml: {field} names {unknown[0]!r}, but the networks are {', '.join(known)}")
    return {name: known[name] for name in names}
