"""Validate every parameter, before any other stage has deleted its outputs."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import MIN_CHIPS
from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.point_scene import MOST_POINTS
from sas_fidelity.core.settings import Settings
from sas_fidelity.diagnosis.statistics import MIN_SIDE_PX
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.rig import Rig
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.stand_in import StandIn
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.stages.beyond import LadderSettings, TransferSettings
from sas_fidelity.stages.diagnosis_settings import DiagnosisSettings
from sas_fidelity.stages.imaging import Imaging
from sas_fidelity.stages.needs import check_needs
from sas_fidelity.stages.networks import Custom, Names, Repeats, architectures
from sas_fidelity.stages.project import Density, Params, Scenes, Seed
from sas_fidelity.stages.sources import LETTERS, Measured, Simulated, named_paths, outside_files
from sas_fidelity.stages.tuning import Tuning

# DVC reads this as a parameter of `inputs`. Its own `always_changed` would mark every study as stale for good.
_STAMP = """\
# The parameters are valid. While they name outside files this is NaN, which never equals itself, so that DVC
# has `inputs` look at those files on every run.
outside_files: {}
"""


class Seeds(Settings):
    scenes: Seed
    training: Seed


class Background(Settings):
    density: Density


class Sweep(Settings):
    densities: Annotated[list[Density], Field(min_length=5, max_length=5)]  # dvc.yaml names each entry


class Networks(Settings):
    study: Names
    dense_limit: Names
    custom: Custom


class Study(Settings):
    scenes: Scenes
    seeds: Seeds
    repeats: Repeats
    background: Background
    sweep: Sweep
    measured: Measured
    simulated: Simulated
    sonar: Rig
    targets: Targets
    interface: Interface
    model: Model
    stand_in: StandIn
    imaging: Imaging
    networks: Networks
    training: Schedule
    tuning: Tuning
    diagnosis: DiagnosisSettings
    ladder: LadderSettings
    transfer: TransferSettings


def main(stamp: str) -> None:
    study: Study = Params().read("", Study)
    densities = {study.background.density, *study.sweep.densities}
    _check_sizes(study, len(densities))
    _check_densities(study)
    _check_networks(study)
    _check_optional(study)
    _check_twins(study)
    if study.measured.path is None:
        _check_reach(study)
    outside_files(study.measured, study.simulated, study.scenes, densities, study.transfer.needs_letters)
    write_text(Path(stamp), _STAMP.format(".nan" if named_paths(study.measured, study.simulated) else "none"))


def _check_sizes(study: Study, densities: int) -> None:
    chips = len(study.targets.nominal_m)
    if study.scenes // 2 * chips < MIN_CHIPS:
        raise InputError(
            f"params.yaml: scenes is {study.scenes}, too few: training and testing each need {MIN_CHIPS} chips,"
            f" so {2 * -(-MIN_CHIPS // chips)} scenes of {chips}"
        )
    samples, pixels = study.sonar.n_pings * study.sonar.n_samples, chips * study.imaging.chip_px**2
    check_needs(study.scenes, samples, pixels, densities, study.ladder.enabled, study.transfer.most_sets)


def _check_densities(study: Study) -> None:
    highest = {"background.density": study.background.density, "sweep.densities": max(study.sweep.densities)}
    if study.ladder.enabled:
        highest["ladder.density"] = study.ladder.density
    if study.transfer.enabled:
        highest["transfer.simulators"] = max(model.density or 1 for model in study.transfer.simulators.values())
    for field, density in highest.items():
        if (points := study.interface.area_m2 * density**2) > MOST_POINTS:
            raise InputError(
                f"params.yaml: {field}: {density} makes {points:.3g} points a scene; the limit is {MOST_POINTS:,}"
            )


def _check_networks(study: Study) -> None:
    lists = {"networks.study": study.networks.study, "networks.dense_limit": study.networks.dense_limit}
    for name, block in (("ladder", study.ladder), ("transfer", study.transfer)):
        if block.enabled:
            lists[f"{name}.networks"] = block.networks
    for field, names in lists.items():
        chosen = architectures(field, names, study.networks.custom)
        if too_large := [name for name, network in chosen.items() if not network.fits(study.imaging.chip_px)]:
            raise InputError(
                f"params.yaml: imaging.chip_px is {study.imaging.chip_px}, too small for {', '.join(too_large)}"
                f" of {field}"
            )


def _check_optional(study: Study) -> None:
    study.tuning.check(study.sweep.densities, study.scenes, len(study.targets.nominal_m), study.imaging.chip_px)
    if study.diagnosis.network not in (None, *study.networks.study):
        raise InputError(f"params.yaml: diagnosis.network is {study.diagnosis.network!r}, which networks.study lacks")
    if study.diagnosis.enabled and study.imaging.chip_px < MIN_SIDE_PX:
        raise InputError(f"params.yaml: diagnosis.enabled needs imaging.chip_px of {MIN_SIDE_PX} or more")


def _check_twins(study: Study) -> None:
    """A model of some other target than the measured one would score near 0, whatever its physics."""
    if study.measured.own_paths:
        return
    sets, shape, measured = study.measured.sets, study.targets.shape, study.measured.path is not None
    wanted = {kind: letter for letter, kind in LETTERS.items()}.get(sets.target, "sphere")
    if shape != wanted and (measured or wanted != "sphere"):
        raise InputError(
            f"params.yaml: measured.sets.target is {sets.target}, so targets.shape must be {wanted}, not {shape}"
        )
    if not measured and (sets.target_environment, sets.background_environment) != (2, 3):
        raise InputError(
            "params.yaml: measured.sets chooses other environments than 2 and 3, which the stand-in does not have;"
            " set measured.path"
        )


def _check_reach(study: Study) -> None:
    """A chip that no ping hears would be blank, and only training would notice."""
    rig = study.sonar
    reach_m = air_sound_speed_m_s(rig.temperature_c) * rig.n_samples / rig.sample_rate_hz / 2
    for x_m, y_m in study.targets.nominal_m:
        along_m = x_m - np.clip(x_m, rig.first_x_m, rig.first_x_m + rig.step_m * (rig.n_pings - 1))
        if np.degrees(np.arctan2(abs(along_m), y_m)) >= study.imaging.field_of_view_deg / 2 or y_m <= 0:
            raise InputError(f"params.yaml: targets.nominal_m: no ping has ({x_m}, {y_m}) in its field of view")
        if np.linalg.norm([along_m, y_m, rig.height_m]) > reach_m:
            raise InputError(
                f"params.yaml: sonar.n_samples reaches {reach_m:.2f} m, short of ({x_m}, {y_m}) in targets.nominal_m"
            )
