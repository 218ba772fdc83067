"""A scene file: the ranges that a training set's scenes are drawn from. docs/training-sets.md lists its keys."""

import copy
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from sas_fidelity.chip_files.formats.stored import MIN_SIDE
from sas_fidelity.core.checks import Array, check_seed, positive_count
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import MAX_SIDE
from sas_fidelity.core.errors import InputError, decoding, naming
from sas_fidelity.core.labels import is_missing, label_key
from sas_fidelity.core.population import Choice, Population, checked_weights, replaced, uniform
from sas_fidelity.core.presets import PRESETS, Water300Khz, preset
from sas_fidelity.core.settings import Settings, first_fault, parsed_yaml
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.tables import text_of
from sas_fidelity.rendering.aperture import Aperture
from sas_fidelity.rendering.focus import Focus
from sas_fidelity.rendering.masks import Masks, masks
from sas_fidelity.rendering.pictures import Display
from sas_fidelity.rendering.render import LOOKS, checked_request, render
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.scene import Scene
from sas_fidelity.simulation.seabed.relief import Seabed
from sas_fidelity.simulation.targets.bodies import Body, Box, Cone, Cylinder, Letter, Mesh, Sphere

SOURCE = "generated"
MOST_CLASSES, MOST_BYTES = 100, 2**18
NOISE_LEVEL_DB = 52  # stands for multipath too, and fills shadows as far as those of real images are filled

_SHAPES: dict[str, type[Body]] = {"box": Box, "cylinder": Cylinder, "cone": Cone, "sphere": Sphere, "letter": Letter}
_PAIRS = {"size_px", "x_m", "y_m", "receiver_offset_m", "heights_m"}  # lists that are values, and not ranges

Model = TypeVar("Model", bound=BaseModel)
_Block = dict[str, Any] | None
_Side = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]


class _Chip(Settings):
    size_px: _Side | tuple[_Side, _Side] = 256  # along y, then x
    pixel_m: Annotated[float, Field(gt=0, le=1)] = 0.02
    looks: Literal[LOOKS] = 16  # type: ignore[valid-type]

    @property
    def shape(self) -> tuple[int, int]:
        return (self.size_px, self.size_px) if isinstance(self.size_px, int) else self.size_px


class _File(Settings):
    format_version: Literal[1] = 1
    sonar: _Block = None
    focus: _Block = None
    display: _Block = None
    chip: _Chip = _Chip()
    range_m: Any = (34, 52)
    seabed: _Block = None
    targets: _Block = None
    classes: dict[str | int, _Block] = Field({"seabed": None}, min_length=1, max_length=MOST_CLASSES)


class _Site(Settings):
    range_m: PositiveFloat


class _Placing(Settings):
    """Where the middle of a target's bounding box lies from the chip's, and how deep its lowest point is."""

    offset_x_m: float = 0.0
    offset_y_m: float = 0.0
    burial_m: float = 0.0
    buried_share: Annotated[float, Field(ge=0, lt=1)] = 0.0  # of its height, besides


@dataclass(frozen=True, eq=False)
class Drawn:
    """One scene of a recipe, with all that `render` takes. `values` holds what was drawn, by dotted name."""

    label: str
    scene: Scene
    sonar: Sonar
    x_m: Array
    y_m: Array
    seed: int
    looks: int
    focus: Focus
    display: Display | None
    values: dict[str, Any]

    def image(self) -> Array:
        request = self.scene, self.sonar, self.x_m, self.y_m, self.seed
        route: Any = "fastest" if Aperture(self.sonar).is_straight else "pings"  # or every chip would print a note
        return render(*request, route=route, looks=self.looks, focus=self.focus)

    def shown(self) -> Array:
        """The image's 8-bit picture, or with no display the image itself."""
        return self.display.picture(self.image()) if self.display else self.image()

    def masks(self) -> Masks:
        """Each (y, x)."""
        by_target = masks(self.scene, self.sonar, self.x_m, self.y_m, self.seed)
        return Masks(*np.asarray(np.any(by_target, axis=1)))


class Recipe:
    """A scene file: a sonar, a seabed and targets, with a range at any number, from which scenes are drawn.

    From a YAML file, or the same as a dict, whose meshes are sought from `folder`. It is checked at once.
    """

    def __init__(self, recipe: Path | str | Mapping[str, Any], folder: Path | str = ".") -> None:
        if isinstance(recipe, Mapping):
            self.name, self._folder, description = "the recipe", Path(folder).absolute(), recipe
        else:
            self.name, self._folder, description = str(recipe), Path(recipe).absolute().parent, _read(Path(recipe))
        self.description: Any = copy.deepcopy(description)
        self.files: dict[str, Path] = {}  # the meshes and height maps that it names
        with naming(self.name):
            self._parse()
            self._check()

    def _parse(self) -> None:
        file = _made(_File, "", self.description)
        self._chip, self.shape = file.chip, file.chip.shape
        sonar = {"preset": "water-300khz"} | (file.sonar or {})
        self._sonars = Population(sonar, "sonar", {*_PAIRS, "range_m"})
        site = {"range_m": file.range_m, "seabed": file.seabed or {}, "focus": file.focus or {}}
        self._sites = Population(site | ({} if file.display is None else {"display": file.display}), "", _PAIRS)
        blocks = {str(label).strip(): dict(block or {}) for label, block in file.classes.items()}
        if any(map(is_missing, blocks)) or len(set(map(label_key, blocks))) < len(file.classes):
            raise InputError("classes: names must differ by more than case, and none may be empty, NA or NaN")
        weights = checked_weights("classes", [block.pop("weight", 1) for block in blocks.values()])
        self.classes, self._labels = list(blocks), Choice("classes", list(blocks), weights)
        shared = {"heading_deg": [0, 360]} | (file.targets or {})
        if unknown := shared.keys() - {*Body.model_fields, *_Placing.model_fields} - {"at_m"}:
            raise InputError(f"targets.{min(unknown)}: is not a key that all shapes share; check its spelling")
        self._targets = {
            label: Population({"targets": shared, f"classes.{label}": block}, "", {*_PAIRS, "at_m"})
            for label, block in blocks.items()
        }

    def _check(self) -> None:
        """Every option, and the ends of every range, so that a fault shows before any work."""
        sonars, sites = list(self._sonars.extremes()), list(self._sites.extremes())
        bare: dict[str, Any] = {"targets": {}, "classes.": {}}  # a nameless class with no target
        for sonar in sonars:
            for range_m in _ends(sites):
                self._checked(sonar, sites[0] | {"range_m": range_m}, bare)
        for site in sites:
            self._checked(sonars[0], site, bare)
        for targets in self._targets.values():
            for target in targets.extremes():
                self._checked(sonars[0], sites[0] | {"seabed": {}}, target)

    def _checked(self, *parts: dict[str, Any]) -> None:
        drawn = self._drawn(0, *parts)
        _, aperture, x_m, y_m = checked_request(drawn.scene, drawn.sonar, drawn.x_m, drawn.y_m, 0, drawn.focus)
        if aperture.is_straight and not aperture.reaches(x_m, y_m):
            raise InputError(f"sonar.x_m: the track is too short for a chip {np.ptp(x_m):.3g} m wide: widen it")

    def draw(self, seed: int, number: int, stratified: bool = False) -> Drawn:
        """The scene `number`. Classes come in their shares in every 16, and with `stratified` so do all ranges."""
        check_seed(seed)
        label = self._labels.at(uniform(seed, number, "classes", stratified=True))
        parts = (each.draw(seed, number, stratified) for each in (self._sonars, self._sites, self._targets[label]))
        with naming(self.name):
            return self._drawn(int(uniform(seed, number, "speckle") * 2**53), *parts)

    def chips(self, count: int, seed: int = 0, stratified: bool = False) -> ChipSet:
        """In memory, with their scenes and labels, for `score` or `fit`. They are those that `generate` would write."""
        numbers = range(positive_count("count", count))
        values = np.empty((count, *self.shape), np.complex64)

        def fill(number: int) -> str:
            drawn = self.draw(seed, number, stratified)
            values[number] = drawn.image()
            return drawn.label

        labels, scenes = np.array(parallel_map(fill, numbers)), np.array(list(map(scene_name, numbers)))
        pixel_m = np.full((count, 2), self._chip.pixel_m)
        return ChipSet(values, scenes, scale="linear", source=SOURCE, pixel_m=pixel_m, kind="complex", labels=labels)

    def replaced(self, values: Mapping[str, Any]) -> "Recipe":
        """With other values at dotted names, such as "seabed.roughness_m", or "seabed.roughness_m.1" for its top."""
        return Recipe(replaced(self.description, values), self._folder)

    def _drawn(self, seed: int, options: dict[str, Any], site: dict[str, Any], target: dict[str, Any]) -> Drawn:
        (_, shared), (name, given) = target.items()
        if not isinstance(given, dict | None):
            raise InputError(f"{name}: each option must be a block, such as {{shape: {given}}}")
        label, own = name.removeprefix("classes."), dict(given or {})
        sonar, (near_m, far_m) = _sonar(json.dumps(options, default=str))
        centre_m = np.array([np.median(sonar.tx_m[:, 0]), _made(_Site, "", {"range_m": site["range_m"]}).range_m])
        x_m, y_m = (
            at_m + (np.arange(count) - (count - 1) / 2) * self._chip.pixel_m
            for at_m, count in zip(centre_m, self.shape[::-1], strict=True)
        )
        if y_m[0] < near_m or y_m[-1] > far_m:
            raise InputError(
                f"range_m: a chip at {centre_m[1]:g} m spans {y_m[0]:.3g} to {y_m[-1]:.3g} m, but the sonar's swath is "
                f"{near_m:g} to {far_m:g} m: change one, or the chip's size"
            )
        where, ground = (f"{name}.seabed", own.pop("seabed") or {}) if "seabed" in own else ("seabed", site["seabed"])
        bodies, pose = [], dict[str, Any]()
        if own:
            body, pose = self._placed(name, shared | own, x_m, y_m, sonar.wavelength_m)
            bodies.append(body)
        scene = Scene(self._seabed(where, ground), bodies)
        focus = _made(Focus, "focus", site["focus"])
        display = _made(Display, "display", site["display"]) if "display" in site else None
        values = {"range_m": centre_m[1], **pose, **dict(_flat("", site | {"seabed": ground, "sonar": options}))}
        return Drawn(label, scene, sonar, x_m, y_m, seed, self._chip.looks, focus, display, values)

    def _seabed(self, name: str, values: Any) -> Seabed:
        height_map = values.get("height_map") if isinstance(values, dict) else None
        if isinstance(height_map, dict) and isinstance(file := height_map.get("heights_m"), str | Path):
            with decoding(path := self._file(file), "NumPy"):
                values = replaced(values, {"height_map.heights_m": np.load(path, "r")})
        return _made(Seabed, name, values)

    def _placed(
        self, name: str, values: dict[str, Any], x_m: Array, y_m: Array, wavelength_m: float
    ) -> tuple[Body, dict[str, Any]]:
        """A class's target, wherever its origin is, and its row of the table."""
        own = {key: value for key, value in values.items() if key not in {"shape", "mesh", *_Placing.model_fields}}
        placing = _made(_Placing, name, {key: values[key] for key in values.keys() & _Placing.model_fields.keys()})
        if "at_m" in own:
            raise InputError(f"{name}.at_m: a target is placed by range_m, offset_x_m and offset_y_m")
        if "mesh" in values and "shape" not in values:
            kind: type[Body] = Mesh
            own["path"] = self._file(str(values["mesh"]))
        elif "mesh" not in values and str(values.get("shape")).lower() in _SHAPES:
            kind = _SHAPES[values["shape"].lower()]
        else:
            raise InputError(
                f"{name}: give either a mesh or a shape ({', '.join(_SHAPES)}), or nothing for bare seabed"
            )
        body = _made(kind, name, own | {"at_m": (0, 0)})
        corners_m = body.posed(wavelength_m)
        low_m, high_m = corners_m.min(axis=(0, 1)), corners_m.max(axis=(0, 1))
        size_m, chip_m = high_m - low_m, np.array([np.ptp(x_m), np.ptp(y_m)])
        offset_m = np.array([placing.offset_x_m, placing.offset_y_m])
        depth_m = placing.burial_m + placing.buried_share * size_m[2]
        if isinstance(body, Mesh) and body.unit is None and size_m.max() > np.hypot(*chip_m):
            raise InputError(
                f"{name}: {values['mesh']} is {size_m.max():.3g} units long, and the chip {chip_m.max():.3g} m: "
                "give its unit, such as `unit: mm`"
            )
        if depth_m >= size_m[2]:
            raise InputError(f"{name}: is {size_m[2]:.3g} m high, so {depth_m:.3g} m of burial hides all of it")
        if (np.abs(offset_m) > chip_m / 2).any():
            raise InputError(
                f"{name}: its offset puts it outside the chip, which is {chip_m[0]:.3g} by {chip_m[1]:.3g} m"
            )
        middle_m = offset_m + np.array([x_m.mean(), y_m.mean()])
        moved = {"at_m": tuple((middle_m - (low_m + high_m)[:2] / 2).tolist()), "burial_m": float(depth_m + low_m[2])}
        pose = {
            "x_m": middle_m[0],
            "y_m": middle_m[1],
            **body.model_dump(include={"heading_deg", "pitch_deg", "roll_deg"}),
        }
        pose |= {"burial_m": depth_m, "proud_m": size_m[2] - depth_m}
        others = {key: value for key, value in values.items() if key not in {*pose, *_Placing.model_fields}}
        return body.model_copy(update=moved), pose | dict(_flat("target", others))

    def _file(self, name: Path | str) -> Path:
        return self.files.setdefault(str(name), self._folder / Path(name).expanduser())


def scene_name(number: int) -> str:
    return f"scene_{number:06d}"


def _read(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: no such file; `sasfid generate {path} --example` writes one to start from")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: a scene file is YAML text of at most {MOST_BYTES:,} bytes")
    description = parsed_yaml(str(path), text_of(path, "YAML"))
    if not isinstance(description, dict):
        raise InputError(f"{path}: holds no lines of the form `name: value`")
    return description


def _made(kind: type[Model], name: str, values: Any) -> Model:
    """Faults name the entry as the file has it."""
    if not isinstance(values, Mapping):
        raise InputError(f"{name}: must be a block of `name: value` lines, not {values!r}")
    try:
        return kind(**{str(key): value for key, value in values.items()})
    except (ValidationError, InputError) as error:
        fault = first_fault(kind.__name__, error) if isinstance(error, ValidationError) else str(error)
    fault = re.sub(r": [A-Z]\w+(?=[.:])", "", fault.removeprefix(kind.__name__))  # nested blocks name their own type
    fault = fault.replace("Extra inputs are not permitted", "no such key; check its spelling")
    raise InputError((name + ("" if fault[0] in ".:" else ": ") + fault).lstrip("."))


@lru_cache(maxsize=32)
def _sonar(as_json: str) -> tuple[Sonar, tuple[float, float]]:
    """And the ranges over the ground that it records."""
    options = json.loads(as_json)
    name = str(options.pop("preset"))
    is_water = PRESETS.get(name) is Water300Khz
    with naming("sonar"):
        sonar = preset(name, {"noise_level_db": NOISE_LEVEL_DB} | options if is_water else options)
    farthest_m = np.round(sonar.n_samples / sonar.sample_rate_hz * sonar.sound_speed_m_s.min() / 2, 1)
    return sonar, Water300Khz(**options).range_m if is_water else (0, farthest_m)


def _ends(sites: list[dict[str, Any]]) -> list[Any]:
    return list({str(site["range_m"]): site["range_m"] for site in sites}.values())


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "heights_m" or isinstance(inner, str):
                yield from _flat(f"{name}.{key}".lstrip("."), inner)
    else:
        yield name, value
