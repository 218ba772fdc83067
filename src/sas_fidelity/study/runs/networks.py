"""The networks that params.yaml names, and those that its block `tuning` adds."""

import math
from typing import Annotated

from pydantic import Field

from sas_fidelity.classifier.architecture import NETWORKS, RESNET, TUNED, Architecture, ResNet18
from sas_fidelity.classifier.search_space import MAX_TRIALS
from sas_fidelity.classifier.split import MIN_CHIPS
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.settings import Settings
from sas_fidelity.study.common.params import Density, Params, Seed
from sas_fidelity.study.common.plan import Pairing, Plan

Repeats = Annotated[int, Field(ge=1, le=100)]
Names = Annotated[list[str], Field(min_length=1)]
Custom = dict[Annotated[str, Field(pattern=r"^\w[\w-]{0,39}$")], Architecture]  # a name becomes a file's
_OTHER_CLASSIFIERS = ("speckle",)  # as the page's table of verdicts calls it


def training_seeds(params: Params) -> range:
    """One for each repeat."""
    first = params.read("seeds.training", Seed)
    return range(first, first + params.read("repeats", Repeats))


def listed_networks(field: str) -> dict[str, Architecture]:
    """Those that the parameter `field` lists."""
    params = Params()
    names, custom = params.read(field, Names), params.read("networks.custom", Custom)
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


class Tuning(Settings):
    trials: Annotated[int, Field(ge=0, le=MAX_TRIALS)]
    most_parameters: Annotated[int, Field(ge=100, le=1_000_000)]
    resnet18: bool
    conditions: Names
    density: Density

    def covers(self, pairing: Pairing) -> bool:
        is_on = bool(self.trials or self.resnet18)
        return is_on and pairing.condition in self.conditions and pairing.density in (None, self.density)

    def check(self, plan: Plan, scenes: int, chips_a_scene: int, chip_px: int) -> None:
        """Against the rest of the study. Of what is off, only the names are checked."""
        known = sorted({pairing.condition for pairing in plan.pairings if pairing.measured.is_measured})
        if unknown := [name for name in self.conditions if name not in known]:
            raise InputError(f"params.yaml: tuning.conditions names {unknown[0]!r}, but they are {', '.join(known)}")
        has_density = any(pairing.density for pairing in plan.pairings if pairing.condition in self.conditions)
        if (self.trials or self.resnet18) and has_density and self.density not in plan.sweep:
            raise InputError(f"params.yaml: tuning.density is {self.density}, but must be one of sweep.densities")
        if self.resnet18 and chip_px**2 > ResNet18.most_pixels:
            raise InputError(f"params.yaml: imaging.chip_px is {chip_px}, but tuning.resnet18 takes at most 512")
        validating_scenes = math.ceil(scenes / 2) // 2
        if self.trials and validating_scenes * chips_a_scene < MIN_CHIPS:
            raise InputError(
                f"params.yaml: scenes is {scenes}, too few for tuning.trials: a quarter of them validate, and must"
                f" hold {MIN_CHIPS} chips"
            )
