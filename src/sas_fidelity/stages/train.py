"""Train each network of a list on one condition, and keep its weights and its scores of the test chips."""

from functools import partial
from pathlib import Path

from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.runtime.resume import resumable
from sas_fidelity.stages.chip_sets import Levels, load_zeta
from sas_fidelity.stages.networks import Custom, Names, architectures, training_seeds
from sas_fidelity.stages.project import About, Params, leave_out, why_left_out
from sas_fidelity.stages.trained import COMPARED


def main(field: str, measured: str, simulated: str, out: str) -> None:
    """`field` is the parameter that lists the networks."""
    if reason := why_left_out(measured, simulated):
        leave_out(out, reason)
        return
    from sas_fidelity.classifier.devices import training_device  # these two load torch
    from sas_fidelity.stages.model_files import chip_hashes, repeat_folder, train_into, write_note

    choice, params = Params(), Params()  # a run's settings leave out which others ran beside it
    networks = architectures(field, choice.read(field, Names), choice.read("networks.custom", Custom))
    schedule, seeds, levels = params.read("training", Schedule), training_seeds(params), Levels.read(params, measured)
    sets = Path(measured).absolute(), Path(simulated).absolute()
    hashes = chip_hashes(sets)
    with resumable(Path(out), hashes, list(map(About.read, sets)), networks, params.used, training_device()) as folder:
        # Levels are matched on training scenes, and each seed has its own. Otherwise one ζ serves all.
        for repeat, own in enumerate([[seed] for seed in seeds] if levels.match else [list(seeds)]):
            load = partial(load_zeta, sets, levels, own[0], None if repeat else folder / COMPARED)
            train_into(repeat_folder(folder, repeat), load, networks, schedule, own, out)
        write_note(folder, list(networks), sets, hashes, params.used)
