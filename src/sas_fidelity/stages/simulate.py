"""The simulated side's pings: the paper's model, or the user's own pings or chips where those are given."""

from dataclasses import replace
from pathlib import Path

from sas_fidelity.core.chips import read_chips, write_chips
from sas_fidelity.core.hdf5 import hdf5_files, kind_of
from sas_fidelity.core.pings import read_recording, write_recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.stages.project import SONAR, About, Origin, Params, leave_out, missing_parts, supplied
from sas_fidelity.stages.scene_sets import simulate_set
from sas_fidelity.stages.scenes import make_scenes


def main(kind: str, out: str, density: str | None = None) -> None:
    """`kind` is targets, background with a density, or dense_limit."""
    params, folder, origin = Params(), Path(out), None
    if kind == "targets" and (reason := missing_parts().get(kind)):  # the backgrounds still serve Figure 4
        leave_out(folder, reason)
        return
    if kind != "dense_limit" and (root := supplied(f"simulated_{kind}")):
        source = "user"
        origin = _copy_set(root / density if density and (root / density).is_dir() else root, folder)
    else:
        source = "point model"
        simulator = Simulator(read_sonar(SONAR / "sonar.h5"), params.read("model", Model))
        simulate_set(params, simulator, kind, int(density) if density else None, source, folder)
    About(source=source, settings=About.read(SONAR).settings | params.used, origin=origin).write(folder)


def _copy_set(root: Path, folder: Path) -> Origin:
    paths = hdf5_files(root)

    def copy(index: int, to: Path) -> None:
        path = paths[index]
        if kind_of(path) == "chips":
            write_chips(to, replace(read_chips(path), source="user"))
        else:
            write_recording(to, replace(read_recording(path), source="user"))

    make_scenes(folder, len(paths), [root], {}, lambda: copy)
    return Origin(scenes=[path.stem for path in paths])
