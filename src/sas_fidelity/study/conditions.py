"""The study's conditions. A new row is made, trained, tracked and tabled, and its `figure` says where it shows.

Its folders must also be named in .dvcignore, or DVC does not keep them.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from sas_fidelity.study.common.plan import (
    MEASURED,
    SIMULATED_TARGETS,
    Composite,
    Pairing,
    Plan,
    SceneSet,
    simulated_background,
)

LOW_ALPHA = 0.1  # the paper's level for backgrounds; it names none for targets
_MEASURED_COMPOSITE = Composite(name="measured_composite", added=MEASURED["targets"])


class StudyCondition(NamedTuple):
    name: str
    title: str
    figure: str  # the number, and a letter if it has a panel of its own
    measured: SceneSet | Composite
    simulated: SceneSet | Composite | Callable[[int], SceneSet | Composite]  # the last takes each density
    metrics_key: str
    slowness: int  # its rank; the harder the sides are to tell apart, the longer the networks train
    papers_alpha: str | None = None
    alone: str | None = None  # the same condition without the shared part
    networks: str = "networks.study"

    def pairings(self, densities: Collection[int]) -> list[Pairing]:
        sides = map(self.simulated, densities) if callable(self.simulated) else [self.simulated]
        return [
            Pairing(
                condition=self.name, figure=self.figure, measured=self.measured, simulated=side, networks=self.networks
            )
            for side in sides
        ]


def _background_composite(density: int) -> Composite:
    background = simulated_background(density)
    return Composite(name=background.name, added=background)


_TABLE = (
    StudyCondition(
        name="targets",
        title="Targets alone",
        figure="2",
        measured=MEASURED["targets"],
        simulated=SIMULATED_TARGETS,
        metrics_key="targets",
        slowness=0,
        papers_alpha="low",
    ),
    StudyCondition(
        name="targets_on_background",
        title="Targets on a shared background",
        figure="2",
        measured=_MEASURED_COMPOSITE,
        simulated=Composite(name="simulated_composite", added=SIMULATED_TARGETS),
        metrics_key="targets_on_background",
        slowness=3,
        papers_alpha="higher for most networks",
        alone="targets",
    ),
    StudyCondition(
        name="background",
        title="Background alone",
        figure="3a",
        measured=MEASURED["background"],
        simulated=simulated_background,
        metrics_key="measured",
        slowness=1,
        papers_alpha=f"mostly below {LOW_ALPHA}",
    ),
    StudyCondition(
        name="background_with_targets",
        title="Background with shared targets",
        figure="3b",
        measured=_MEASURED_COMPOSITE,
        simulated=_background_composite,
        metrics_key="with_targets",
        slowness=2,
        papers_alpha="higher",
        alone="background",
    ),
    StudyCondition(
        name="dense_limit",
        title="Background against its dense limit",
        figure="4",
        measured=simulated_background(None),
        simulated=simulated_background,
        metrics_key="dense_limit",
        slowness=4,
        networks="networks.dense_limit",
    ),
)
CONDITIONS = {condition.name: condition for condition in _TABLE}
PANELS = list(dict.fromkeys(condition.figure for condition in _TABLE))
MEASURED_PANELS = list(dict.fromkeys(condition.figure for condition in _TABLE if condition.measured.is_measured))


def in_figure(number: str) -> list[StudyCondition]:
    return [condition for condition in _TABLE if condition.figure.startswith(number)]


def make_plan(sweep: Collection[int], chosen_density: int) -> Plan:
    densities = sorted({*sweep, chosen_density}, reverse=True)
    slowest_first = sorted(_TABLE, key=lambda condition: -condition.slowness)
    return Plan(sweep=sorted(set(sweep)), pairings=[one for row in slowest_first for one in row.pairings(densities)])
