"""All of params.yaml, and what its parameters must be to one another."""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import MIN_CHIPS
from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.point_scene import MOST_POINTS
from sas_fidelity.core.presets import AirSas
from sas_fidelity.core.settings import Settings
from sas_fidelity.diagnosis.views import MIN_SIDE_PX
from sas_fidelity.fitting.sides import MIN_SCENES
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.stand_in import StandIn
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.study.common.params import Density, Imaging, Params, SceneCount, Seed
from sas_fidelity.study.common.plan import Plan
from sas_fidelity.study.conditions import make_plan
from sas_fidelity.study.needs import check_needs, check_no_strangers
from sas_fidelity.study.optional.fit_settings import FitSettings
from sas_fidelity.study.optional.settings import DiagnosisSettings, LadderSettings, TransferSettings
from sas_fidelity.study.runs.networks import Custom, Names, Repeats, Tuning, listed_networks
from sas_fidelity.study.sets.sources import LETTERS, Measured, Simulated, outside_files


class Seeds(Settings):
    scenes: Seed
    training: Seed


class Background(Settings):
    density: Density


class Sweep(Settings):
    densities: Annotated[list[Density], Field(min_length=1)]


class Networks(Settings):
    study: Names
    dense_limit: Names
    custom: Custom


class Study(Settings):
    scenes: SceneCount
    seeds: Seeds
    repeats: Repeats
    background: Background
    sweep: Sweep
    measured: Measured
    simulated: Simulated
    sonar: AirSas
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
    fit: FitSettings | None = None

    @property
    def enabled_fit(self) -> FitSettings | None:
        return self.fit if self.fit and self.fit.enabled else None


def checked_study() -> Study:
    study: Study = Params().read("", Study)
    plan = make_plan(study.sweep.densities, study.background.density)
    _check_sizes(study, plan)
    _check_densities(study)
    _check_networks(study, plan)
    _check_optional(study, plan)
    _check_twins(study)
    if study.measured.path is None:
        _check_reach(study)
    densities = {study.background.density, *study.sweep.densities}
    outside_files(study.measured, study.simulated, study.scenes, densities, study.transfer.needs_letters)
    check_no_strangers(Path())
    return study


def _check_sizes(study: Study, plan: Plan) -> None:
    chips = len(study.targets.nominal_m)
    if study.scenes // 2 * chips < MIN_CHIPS:
        raise InputError(
            f"params.yaml: scenes is {study.scenes}, too few: training and testing each need {MIN_CHIPS} chips,"
            f" so {2 * math.ceil(MIN_CHIPS / chips)} scenes of {chips}"
        )
    samples, pixels = study.sonar.n_pings * study.sonar.n_samples, chips * study.imaging.chip_px**2
    if path := study.simulated.scene_file:
        from sas_fidelity.study.sets.scene_files import checked_scene_file  # loads the simulator

        pixels = math.prod(checked_scene_file(path, study.measured, study.imaging.chip_px).shape)
    optional_sets = max(study.ladder.most_sets, study.transfer.most_sets, 2 * bool(study.enabled_fit))
    check_needs(study.scenes, samples, pixels, len(plan.sets), len(plan.composites), optional_sets)


def _check_densities(study: Study) -> None:
    highest = {"background.density": study.background.density, "sweep.densities": max(study.sweep.densities)}
    if study.ladder.enabled:
        highest["ladder.density"] = study.ladder.density
    if study.transfer.enabled:
        highest["transfer.simulators"] = max(model.density or 1 for model in study.transfer.simulators.values())
    if fit := study.enabled_fit:
        highest["fit.parameters.density"] = int(max(density or 1 for density in fit.fitted.get("density", [1])))
    for field, density in highest.items():
        if (points := study.interface.area_m2 * density**2) > MOST_POINTS:
            raise InputError(
                f"params.yaml: {field}: {density} makes {points:.3g} points a scene; the limit is {MOST_POINTS:,}"
            )


def _check_networks(study: Study, plan: Plan) -> None:
    fields = sorted({pairing.networks for pairing in plan.pairings}, reverse=True)
    optional = {"ladder.networks": study.ladder.enabled, "transfer.networks": study.transfer.enabled}
    optional["fit.networks"] = bool(study.enabled_fit)
    for field in (*fields, *(field for field, is_on in optional.items() if is_on)):
        chosen = listed_networks(field)
        if too_large := [name for name, network in chosen.items() if not network.fits(study.imaging.chip_px)]:
            raise InputError(
                f"params.yaml: imaging.chip_px is {study.imaging.chip_px}, too small for {', '.join(too_large)}"
                f" of {field}"
            )


def _check_optional(study: Study, plan: Plan) -> None:
    study.tuning.check(plan, study.scenes, len(study.targets.nominal_m), study.imaging.chip_px)
    if study.enabled_fit and study.scenes < MIN_SCENES:
        raise InputError(f"params.yaml: scenes is {study.scenes}, and fit.enabled needs {MIN_SCENES} or more")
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
    if shape.removeprefix("elastic_") != wanted and (measured or wanted != "sphere"):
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
