"""The chips of every set, and then the composites."""

from sas_fidelity.study.common.folders import SWEEP_HASHES, scene_file, scenes_sha256, write_json
from sas_fidelity.study.common.plan import CHIPS, COMPOSITES, Plan, SceneSet
from sas_fidelity.study.sets.chips import chips_blueprint
from sas_fidelity.study.sets.composites import composite_blueprints
from sas_fidelity.study.sets.scenes import Blueprint, make_sets


def _blueprint(own: SceneSet) -> Blueprint:
    if own.part == "background" and not own.is_measured and scene_file():
        from sas_fidelity.study.sets.scene_files import RenderedSet  # loads the simulator

        return RenderedSet(own).blueprint
    return chips_blueprint(own)


def main() -> None:
    plan = Plan.read()
    make_sets(CHIPS, ((own.name, _blueprint(own)) for own in plan.sets))
    hashes = {own: scenes_sha256(own.folder) for own in plan.sets}
    write_json(SWEEP_HASHES, {own.name: hashes[own] for own in plan.sets if plan.is_reported(own.density)})
    make_sets(COMPOSITES, composite_blueprints(plan.composites, hashes))
