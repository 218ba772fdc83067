"""Train the controls on the measured side's chips."""

from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

from sas_fidelity.classifier.controls import CONTROLS, control_comparison, control_networks
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import TooFewChipsError
from sas_fidelity.classifier.training import Comparison
from sas_fidelity.core.chips import read_chips
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.runtime.resume import resumable
from sas_fidelity.stages.chip_sets import load_chip_set
from sas_fidelity.stages.model_files import train_into
from sas_fidelity.stages.networks import Custom, Names, architectures
from sas_fidelity.stages.project import About, Params, Seed, scene_paths


def main(out: str, *sets: str) -> None:
    params = Params()
    study = architectures(
        "networks.study", params.read("networks.study", Names), params.read("networks.custom", Custom)
    )
    networks = control_networks(study, read_chips(scene_paths(sets[0])[0]).values.shape[1:])
    schedule, seed = params.read("training", Schedule), params.read("seeds.training", Seed)
    with resumable(Path(out), files_sha256(*sets), params.used) as folder:
        for chips, name in product(map(Path, sets), CONTROLS):
            load = partial(_comparison, name, chips.absolute())
            with suppress(TooFewChipsError):  # the findings report that control as undecided
                train_into(folder / chips.name / name, load, networks, schedule, [seed], f"{chips.name}, {name}")
        About.read(sets[0]).write(folder)


def _comparison(name: str, chips: Path) -> Comparison:
    return control_comparison(name, *load_chip_set(chips))
