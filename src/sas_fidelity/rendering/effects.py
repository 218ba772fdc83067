"""The pieces of physics in a drawn scene, each of which can be taken out to see what it bought."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from sas_fidelity.rendering.recipe import Drawn
from sas_fidelity.simulation.seabed.relief import Seabed

SceneEffect = Literal[
    "patchiness", "ripples", "relief", "rocks", "shells", "noise", "phase_error", "range_sidelobes", "penumbra"
]
SCENE_EFFECTS: tuple[SceneEffect, ...] = get_args(SceneEffect)

_OF_THE_SEABED = {
    "patchiness": ("patchiness_db",),
    "ripples": ("ripples",),
    "relief": ("roughness_m", "hills_m", "height_map"),
    "rocks": ("rocks",),
    "shells": ("shells",),
    "penumbra": ("penumbra_m",),
}
_OF_THE_FOCUS = {"phase_error": ("defocus_rad", "jitter_rad"), "range_sidelobes": ("range_sidelobes_db",)}


def keeping(drawn: Drawn, effects: Collection[str], points_per_m: float | None = None) -> Drawn:
    """The same scene with these effects alone. With none, its seabed is flat and uniform.

    Patchiness is every change of strength, also from one patch to the next, and relief includes the patches' scarps.
    `points_per_m` makes the seabed a point model of that density.
    """

    def defaults(kind: Any, fields: dict[str, tuple[str, ...]]) -> dict[str, Any]:
        return {name: kind.model_fields[name].default for effect in fields.keys() - effects for name in fields[effect]}

    def plainer(seabed: Seabed) -> Seabed:
        level = {} if "relief" in effects else {"height_m": 0.0}
        patches = tuple(patch.model_copy(update={"seabed": plainer(patch.seabed), **level}) for patch in seabed.patches)
        even = {} if "patchiness" in effects else drawn.scene.seabed.model_dump(include={"sediment", "strength_db"})
        return seabed.model_copy(update=defaults(Seabed, _OF_THE_SEABED) | even | {"patches": patches})

    sparse = {} if points_per_m is None else {"points_per_m": points_per_m}
    return replace(
        drawn,
        scene=replace(drawn.scene, seabed=plainer(drawn.scene.seabed).model_copy(update=sparse)),
        sonar=drawn.sonar if "noise" in effects else replace(drawn.sonar, noise_rms=0.0),
        focus=drawn.focus.model_copy(update=defaults(type(drawn.focus), _OF_THE_FOCUS)),
    )


def effects_in(scenes: Sequence[Drawn]) -> tuple[SceneEffect, ...]:
    """Those whose absence would change any of these scenes."""

    def physics(effects: Collection[str]) -> list[object]:
        return [(own.scene.seabed, own.focus, own.sonar.noise_rms) for own in (keeping(s, effects) for s in scenes)]

    whole = physics(SCENE_EFFECTS)
    return tuple(effect for effect in SCENE_EFFECTS if physics({*SCENE_EFFECTS} - {effect}) != whole)
