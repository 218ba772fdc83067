"""Train the controls on the measured side's chips."""

from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

from sas_fidelity.classifier.controls import CONTROLS, control_comparison, control_networks
from sas_fidelity.classifier.devices import training_device
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, normalise
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import TooFewChipsError
from sas_fidelity.classifier.training import Comparison
from sas_fidelity.core.chips import read_chips
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.runtime.resume import resumable
from sas_fidelity.stages.chip_sets import Levels, load_side, side_scale
from sas_fidelity.stages.model_files import train_into
from sas_fidelity.stages.networks import Custom, Names, architectures
from sas_fidelity.stages.project import About, Params, Seed, scene_paths, why_left_out


def main(out: str, *sets: str) -> None:
    params = Params()
    study = architectures(
        "networks.study", params.read("networks.study", Names), params.read("networks.custom", Custom)
    )
    present, levels = [Path(chips) for chips in sets if not why_left_out(chips)], Levels.read(params)
    networks = control_networks(study, read_chips(scene_paths(present[0])[0]).values.shape[1:])
    schedule, seed = params.read("training", Schedule), params.read("seeds.training", Seed)
    with resumable(Path(out), files_sha256(*sets), params.used, training_device()) as folder:
        for chips, name in product(present, CONTROLS):
            load = partial(_comparison, name, chips.absolute(), levels)
            with suppress(TooFewChipsError):  # the findings report that control as undecided
                train_into(folder / chips.name / name, load, networks, schedule, [seed], f"{chips.name}, {name}")
        for chips in present:
            About.read(chips).write(folder / chips.name)


def _comparison(name: str, chips: Path, levels: Levels) -> Comparison:
    side = load_side(chips)
    range_db = levels.range_db(side) or PAPERS_RANGE_DB
    return control_comparison(
        name, normalise(side.values, side_scale(side), side.source, range_db), side.scenes, range_db, levels.match
    )
