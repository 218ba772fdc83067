"""Write the plan, and list and link the files in use outside the project."""

from pathlib import Path

from sas_fidelity.study.common.folders import INPUTS, write_json
from sas_fidelity.study.common.params import Density, Imaging, Params, SceneCount
from sas_fidelity.study.common.plan import PLAN
from sas_fidelity.study.conditions import make_plan
from sas_fidelity.study.needs import check_no_strangers
from sas_fidelity.study.optional.settings import TransferSettings
from sas_fidelity.study.sets.inputs import list_and_link
from sas_fidelity.study.sets.sources import Measured, Simulated, outside_files


def main() -> None:
    params = Params()
    measured, simulated = params.read("measured", Measured), params.read("simulated", Simulated)
    imaging, letters = params.read("imaging", Imaging), params.read("transfer", TransferSettings).needs_letters
    sweep, chosen = params.read("sweep.densities", list[Density]), params.read("background.density", Density)
    inputs = outside_files(measured, simulated, params.read("scenes", SceneCount), {*sweep, chosen}, letters)
    if simulated.scene_file:
        from sas_fidelity.study.sets.scene_files import scene_file_input  # loads the simulator

        inputs["simulated_background"] = scene_file_input(simulated.scene_file, measured, imaging.chip_px)
    check_no_strangers(Path())  # a change in the outside files alone makes the outputs again, and skips `check`
    list_and_link(inputs, measured, imaging.chip_px)
    # DVC fails on a listed parameter that params.yaml lacks, so those with defaults reach it through files.
    write_json(INPUTS / "levels.json", {"match": measured.match_levels, "dynamic_range_db": imaging.dynamic_range_db})
    write_json(PLAN, make_plan(sweep, chosen))
