"""A user's measured pings, chips or pictures, as a set of the study: one file a scene."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sas_fidelity.chip_files.listing import Listing
from sas_fidelity.chip_files.loading import list_chip_set, load_chip_set
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import Chips, write_chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import read_recording, write_recording
from sas_fidelity.study.common.folders import FEWEST_CHIPS, LINKS, About, Origin, listing
from sas_fidelity.study.common.params import Params, flattened, in_the_studys_words
from sas_fidelity.study.common.plan import PARTS, SceneSet
from sas_fidelity.study.sets.scenes import Blueprint, Scenes
from sas_fidelity.study.sets.sources import FILES, TABLE, Reading, check_left_out

MOST_PIXELS = 2**27  # of one part, so that training holds it in about a gigabyte
MOST_CHIPS = 10_000  # each may be a scene, and the names of scenes have four digits
_RUNS = 8  # of neighbouring chips, which stay together where the scenes are not known
_SILENCE_DB = 200  # below the weakest pixel, for -inf dB, which a chips file cannot hold


class _Imported(NamedTuple):
    scenes: Scenes
    origin: Origin
    settings: dict[str, str]
    used: str


def import_part(own: SceneSet) -> Blueprint:
    listed, links = listing(own.name), (LINKS / own.name).absolute()
    if unknown := listed.get("unknown_left_out"):
        cut = [part for part in PARTS if listing(f"measured_{part}").get("pings") == 0]
        check_left_out(unknown, [scene for part in cut for scene in _list(part).scenes or []])
    with in_the_studys_words(links / FILES, links / TABLE):
        scenes, origin, settings, used = (_copy_pings if listed["pings"] else _cut_chips)(own.part, links, listed)
    if listed["n_left_out"]:
        used += f"; measured.leave_out takes out {listed['n_left_out']} of the files"
    used = f"Measured {own.part}, from {listed['source']}: {used}."
    print(used)
    return Blueprint(About(source=listed["source"], settings=settings, origin=origin, used=[used]), scenes, listed)


def _copy_pings(part: str, links: Path, listed: dict[str, Any]) -> _Imported:
    names = list(map(Path, listed["sha256"]))
    _check_enough(part, len(names) * len(Params().read("targets.nominal_m", list)), len(names))

    def copy(index: int, to: Path) -> None:
        write_recording(to, replace(read_recording(links / names[index]), source=listed["source"]))

    scenes = [Path(*name.parts[2:] or [name.name]).with_suffix("").as_posix() for name in names]
    used = f"the first {len(names)} of {listed['pings']} files of pings, each a scene"
    return _Imported(Scenes(len(names), lambda: copy), Origin(scenes=scenes), {}, used)


def _cut_chips(part: str, links: Path, listed: dict[str, Any]) -> _Imported:
    reading = Reading.model_validate(listed["reading"])
    chips = load_chip_set(_list(part))
    _check_format(chips, reading, listed["source"])
    assert chips.names is not None
    scenes = _scenes(chips, reading)
    wanted = [chip for chip, scene in enumerate(scenes) if not reading.leaves_out(scene)]
    _check_enough(part, len(wanted), len({scenes[chip] for chip in wanted}))
    count = min(len(wanted), MOST_CHIPS, MOST_PIXELS // listed["chip_px"] ** 2)
    members, pixels = defaultdict(list), np.arange(listed["chip_px"])
    for chip in np.array(wanted)[np.linspace(0, len(wanted) - 1, count).round().astype(int)]:
        members[scenes[chip]].append(chip)
    by_scene = list(members.values())

    def write(index: int, to: Path) -> None:
        own = by_scene[index]
        x_m = y_m = None
        if chips.pixel_m is not None:
            y_m, x_m = (np.outer(spacing_m, pixels) for spacing_m in chips.pixel_m[own].T)
        write_chips(to, Chips(_finite(chips.values[own]), listed["source"], x_m, y_m))

    origin = Origin(
        scenes=list(members),
        grouped=chips.scenes is not None or reading.independent,
        counts=list(map(len, by_scene)),
        names=[str(chips.names[chip]) for own in by_scene for chip in own],
        scale=chips.scale,
        range_axis=reading.range_axis,
        is_picture=chips.is_picture,
        kind=chips.kind,
    )
    used = chips.summary.replace(" (see --groups)", "").replace(f"{links / TABLE}{os.sep}", "")
    if count < len(scenes):
        used += f"; {count} of the chips are used, from {len(members)} scenes"
    shown = reading.model_dump(mode="json", exclude={"cut"}, exclude_defaults=True)
    return _Imported(Scenes(len(by_scene), lambda: write, holds_data=True), origin, flattened("measured", shown), used)


def _list(part: str) -> Listing:
    """Images that are chips already are not tiled, which would take each for a scene of its own."""
    listed, links = listing(f"measured_{part}"), (LINKS / f"measured_{part}").absolute()
    reading, chip_px = Reading.model_validate(listed["reading"]), listed["chip_px"]
    (root,) = (links / FILES).iterdir()
    options = reading.model_dump(include={"scale", "group_pattern", "variable", "axes", "independent"})
    options["range_axis"] = reading.range_axis or "y"
    options["groups"] = links / reading.table if reading.table else reading.groups
    with in_the_studys_words(links / FILES, links / TABLE):
        found = list_chip_set(root, **options | {getattr(reading.cut, part): chip_px})
        is_cut = found.n_too_small or any(file.size != (chip_px, chip_px) for file in found.files)
        return found if is_cut else list_chip_set(root, **options)


def _check_enough(part: str, chips: int, scenes: int) -> None:
    if chips < 2 * FEWEST_CHIPS or scenes < 2:
        alone = ", all of one scene" * (scenes == 1)
        raise InputError(
            f"params.yaml: measured.{part}_path gives {chips} chips of imaging.chip_px{alone};"
            f" training and testing each need {FEWEST_CHIPS}, from scenes of their own"
        )


def _check_format(chips: ChipSet, reading: Reading, source: str) -> None:
    """Training would refuse these too, but only once everything had been simulated."""
    if chips.compression not in (None, "lossless"):
        raise InputError(
            f"{source} is {chips.compression}, and the simulated chips are lossless; a network would learn the"
            " compression, so export the images again without it"
        )
    is_float = chips.kind == "floating-point"
    if listing("simulated_background").get("display"):
        if not (reading.match_levels or (chips.kind == "8-bit" and chips.scale in (None, "display"))):
            raise InputError(
                f"params.yaml: the scene file has a display, so it gives 8-bit pictures, which {source} does not hold;"
                " take out its display block"
            )
    elif not (reading.match_levels or chips.kind == "complex" or (is_float and chips.scale in ("linear", "db"))):
        raise InputError(
            f"params.yaml: {source} holds {chips.kind} levels, and the simulator gives complex amplitudes; set"
            f" {'measured.scale to linear or db, or ' * is_float}measured.match_levels to true, which compares all but"
            " the levels"
        )


def _scenes(chips: ChipSet, reading: Reading) -> list[str]:
    labels = chips.names if chips.scenes is None and reading.independent else chips.scenes
    count = len(chips.values)
    return [f"run {chip * _RUNS // count}" for chip in range(count)] if labels is None else list(map(str, labels))


def _finite(values: Array) -> Array:
    silent = np.isinf(values)
    return np.where(silent, values[~silent].min() - _SILENCE_DB, values) if silent.any() else values
