"""One part of the measured side: a user's files or the AirSAS data set where those are given, or else the stand-in."""

from pathlib import Path

from sas_fidelity.airsas import recordings
from sas_fidelity.core.pings import write_recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.simulation import stand_in
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.stages.project import INPUTS, SONAR, About, Params, leave_out, listing, missing_parts, supplied
from sas_fidelity.stages.scene_sets import simulate_set
from sas_fidelity.stages.scenes import make_scenes
from sas_fidelity.stages.sources import Channel, Selection


def main(kind: str, out: str) -> None:
    params, folder, notes = Params(), Path(out), {}
    if reason := missing_parts().get(kind):
        leave_out(folder, reason)
        return
    if supplied(f"measured_{kind}"):
        from sas_fidelity.stages.own_measurements import import_part  # loads the readers' libraries

        import_part(kind, folder)
        return
    if root := supplied("measured"):
        source = recordings.SOURCE
        _copy_set(params, root, kind, folder)
        if note := listing("measured").get(kind):
            notes[f"used.{kind}"] = note
    else:
        source = stand_in.SOURCE
        effects = params.read("stand_in", stand_in.StandIn)
        simulator = effects.simulator(read_sonar(SONAR / "sonar.h5"), params.read("interface", Interface))
        simulate_set(params, simulator, kind, None, source, folder)
    About(source=source, settings=About.read(SONAR).settings | params.used | notes).write(folder)


def _copy_set(params: Params, root: Path, kind: str, folder: Path) -> None:
    paths, channel = params.read("measured.sets", Selection).files(root, kind), params.read("measured.channel", Channel)

    def copy(index: int, to: Path) -> None:
        write_recording(to, recordings.read_scene(root, paths[index], channel))

    make_scenes(folder, len(paths), [INPUTS / "measured.json"], params.used, lambda: copy)
