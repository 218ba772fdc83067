"""The chips of every set, and then the composites."""

from sas_fidelity.study.common.folders import SWEEP_HASHES, scene_file, scenes_sha256, write_json
from sas_fidelity.study.common.plan import CHIPS, COMPOSITES, Plan, SceneSet
from sas_fidelity.study.sets.chips import chips_recipe
from sas_fidelity.study.sets.composites import composite_recipes
from sas_fidelity.study.sets.scenes import Recipe, make_sets


def _recipe(own: SceneSet) -> Recipe:
    if own.part == "background" and not own.is_measured and scene_file():
        from sas_fidelity.study.sets.scene_files import RenderedSet  # loads the simulator

        return RenderedSet(own).recipe
    return chips_recipe(own)


def main() -> None:
    plan = Plan.read()
    make_sets(CHIPS, ((own.name, _recipe(own)) for own in plan.sets))
    hashes = {own: scenes_sha256(own.folder) for own in plan.sets}
    write_json(SWEEP_HASHES, {own.name: hashes[own] for own in plan.sets if plan.is_reported(own.density)})
    make_sets(COMPOSITES, composite_recipes(plan.composites, hashes))
