"""A scene file as the study's simulated background. Each scene is one image of it, cut into tiles."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from sas_fidelity.chip_files.cutting import tiles
from sas_fidelity.core.chips import Chips, write_chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.rendering.effects import SCENE_EFFECTS, keeping
from sas_fidelity.rendering.recipe import Drawn, Recipe
from sas_fidelity.study.common.folders import About, Origin, listing, scene_file, scene_name
from sas_fidelity.study.common.params import Params, SceneCount, Seed
from sas_fidelity.study.common.plan import SceneSet
from sas_fidelity.study.sets.outputs import Outputs
from sas_fidelity.study.sets.scenes import Blueprint, Scenes, scene_rng
from sas_fidelity.study.sets.sources import Input, Measured, source_name

_FIELD = "simulated.background_path"


def checked_scene_file(path: Path, measured: Measured, chip_px: int) -> Recipe:
    """Its sonar is not the study's, so it can meet only a user's own backgrounds, and no targets."""
    if list(measured.own_paths) != ["background"]:
        raise InputError(
            f"params.yaml: {_FIELD} is a scene file, so set measured.background_path, and leave"
            " measured.targets_path null"
        )
    file = Recipe(path.resolve())  # as the stages find it, so that the files that it names are the same
    if min(file.shape) < chip_px:
        raise InputError(f"params.yaml: imaging.chip_px is {chip_px}, but the images of {path.name} are {file.shape}")
    Outputs().keep_clear(_FIELD, *file.files.values())
    return file


def scene_file_input(path: Path, measured: Measured, chip_px: int) -> Input:
    """With the meshes and height maps that it names, so that a change to any is seen."""
    file = checked_scene_file(path, measured, chip_px)
    named = {Path("named", str(number)): place for number, place in enumerate(file.files.values())}
    notes = {"scene_file": path.name, "source": source_name(path.name), "display": bool(file.draw(0, 0).display)}
    return Input(files={Path(path.name): path} | named, notes=notes)


class RenderedSet:
    """At the density of `own`. Its name seeds the scenes, so those of two rungs differ in their effects alone."""

    def __init__(self, own: SceneSet) -> None:
        params, self._listed, path = Params(), listing("simulated_background"), scene_file()
        assert path is not None
        self._file, self._density = Recipe(path), own.density
        self._seed = int(scene_rng(params.read("seeds.scenes", Seed), own.name, 0).integers(2**31))
        self.count, self._side_px = params.read("scenes", SceneCount), params.read("imaging.chip_px", int)
        self._settings = params.used

    def draw(self, index: int) -> Drawn:
        return self._file.draw(self._seed, index)

    def chips(self, index: int, effects: Collection[str] = SCENE_EFFECTS) -> Chips:
        drawn = keeping(self.draw(index), effects, self._density)
        values = tiles(drawn.shown(), self._side_px)
        axis_m = np.tile(drawn.x_m[: self._side_px] - drawn.x_m[0], (len(values), 1))
        return Chips(values, self._listed["source"], axis_m, axis_m)

    @property
    def about(self) -> About:
        rows, columns = (side // self._side_px for side in self._file.shape)
        scenes = [f"simulated {Path(scene_name(index)).stem}" for index in range(self.count)]
        origin = Origin(scenes=scenes, counts=[rows * columns] * self.count)
        if self._listed["display"]:
            origin = origin.model_copy(update={"scale": "display", "kind": "8-bit", "is_picture": True})
        return About(source=self._listed["source"], settings=self._settings, origin=origin)

    @property
    def blueprint(self) -> Blueprint:
        scenes = Scenes(self.count, lambda: lambda index, to: write_chips(to, self.chips(index)))
        return Blueprint(self.about, scenes, self._listed)
