"""Train each network of a list on one condition, and keep its weights and its scores of the test chips."""

from pathlib import Path

from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.runtime.resume import resumable
from sas_fidelity.stages.chip_sets import load_comparison
from sas_fidelity.stages.model_files import chip_hashes, train_into, write_note
from sas_fidelity.stages.networks import Custom, Names, architectures, training_seeds
from sas_fidelity.stages.project import Params


def main(field: str, measured: str, simulated: str, out: str) -> None:
    """`field` is the parameter that lists the networks."""
    choice, params = Params(), Params()  # a run's settings leave out which others ran beside it
    networks = architectures(field, choice.read(field, Names), choice.read("networks.custom", Custom))
    schedule, seeds = params.read("training", Schedule), training_seeds(params)
    sets = Path(measured).absolute(), Path(simulated).absolute()
    hashes = chip_hashes(sets)
    with resumable(Path(out), hashes, networks, params.used) as folder:
        train_into(folder, lambda: load_comparison(*sets), networks, schedule, seeds, out)
        write_note(folder, list(networks), sets, hashes, params.used)
