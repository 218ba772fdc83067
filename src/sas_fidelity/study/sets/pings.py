"""Where each set's pings come from: a user's files, the AirSAS data set, the stand-in, or the paper's model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sas_fidelity.airsas import recordings
from sas_fidelity.core.chips import read_chips, write_chips
from sas_fidelity.core.hdf5 import hdf5_files, kind_of
from sas_fidelity.core.pings import Recording, read_recording, write_recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.simulation import stand_in
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.study.common.folders import (
    POINT_MODEL,
    SONAR,
    About,
    Origin,
    listing,
    missing_parts,
    scene_file,
    supplied,
)
from sas_fidelity.study.common.params import Params, SceneCount, Seed
from sas_fidelity.study.common.plan import SceneSet
from sas_fidelity.study.sets.scenes import Blueprint, Scenes, Writer, left_out, scene_rng
from sas_fidelity.study.sets.sources import Channel, Selection

_USER = "user"


def pings_blueprint(own: SceneSet) -> Blueprint:
    is_needed_anyway = own.part == "background" and not own.is_measured  # for Figure 4
    if not is_needed_anyway and (reason := missing_parts().get(own.part)):
        return left_out(reason)
    return _measured(own) if own.is_measured else _simulated(own)


def _measured(own: SceneSet) -> Blueprint:
    if supplied(own.name):
        from sas_fidelity.study.sets.own_measurements import import_part  # loads the readers' libraries

        return import_part(own)
    if root := supplied("measured"):
        return _from_airsas(own, root)
    params, sonar = Params(), read_sonar(SONAR / "sonar.h5")
    sizes, interface = params.read("stand_in", stand_in.StandIn), params.read("interface", Interface)
    return _drawn(own, params, partial(sizes.simulator, sonar, interface), stand_in.SOURCE)


def _simulated(own: SceneSet) -> Blueprint:
    if own.part == "background" and scene_file():
        return left_out("a scene file is rendered with no pings")
    is_dense_limit = own.part == "background" and own.density is None
    if not is_dense_limit and (root := supplied(f"simulated_{own.part}")):
        by_density = root / str(own.density)
        return _from_users_simulator(by_density if own.density and by_density.is_dir() else root)
    params = Params()
    return _drawn(
        own, params, partial(Simulator, read_sonar(SONAR / "sonar.h5"), params.read("model", Model)), POINT_MODEL
    )


def _drawn(own: SceneSet, params: Params, make_simulator: Callable[[], Simulator], source: str) -> Blueprint:
    layout = params.read("targets", Targets) if own.part == "targets" else params.read("interface", Interface)
    seed, count = params.read("seeds.scenes", Seed), params.read("scenes", SceneCount)

    def prepare() -> Writer:
        simulator = make_simulator()
        make = simulator.targets(layout) if own.part == "targets" else simulator.backgrounds(layout, own.density)

        def write(index: int, to: Path) -> None:
            write_recording(to, Recording(make(scene_rng(seed, own.name, index)), simulator.sonar.pulse, source))

        return write

    return Blueprint(_about(source, params), Scenes(count, prepare), files_sha256(SONAR))


def _from_airsas(own: SceneSet, root: Path) -> Blueprint:
    params, listed = Params(), listing("measured")
    paths = params.read("measured.sets", Selection).files(root, own.part)
    channel = params.read("measured.channel", Channel)

    def copy(index: int, to: Path) -> None:
        write_recording(to, recordings.read_scene(root, paths[index], channel))

    about = _about(recordings.SOURCE, params, used=[listed[own.part]] if own.part in listed else [])
    return Blueprint(about, Scenes(len(paths), lambda: copy), listed)


def _from_users_simulator(root: Path) -> Blueprint:
    paths = hdf5_files(root)

    def copy(index: int, to: Path) -> None:
        path = paths[index]
        if kind_of(path) == "chips":
            write_chips(to, replace(read_chips(path), source=_USER))
        else:
            write_recording(to, replace(read_recording(path), source=_USER))

    about = _about(_USER, Params(), origin=Origin(scenes=[path.stem for path in paths]))
    return Blueprint(about, Scenes(len(paths), lambda: copy), files_sha256(*paths))


def _about(source: str, params: Params, origin: Origin | None = None, used: list[str] | None = None) -> About:
    return About(source=source, settings=About.read(SONAR).settings | params.used, origin=origin, used=used or [])
