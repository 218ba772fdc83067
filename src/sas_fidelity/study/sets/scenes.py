"""Make the files of many sets in one pool, one a scene, so that a kill loses only those in flight."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.preparing import Prepared, groups_ahead, staggered
from sas_fidelity.study.common.assembly import assembling
from sas_fidelity.study.common.folders import About, scene_name

Writer = Callable[[int, Path], None]  # writes scene i to a path


class Scenes(NamedTuple):
    """`prepare` and its writer may run on a cluster, in another folder, unless they hold the data themselves."""

    n_scenes: int
    prepare: Callable[[], Writer]
    holds_data: bool = False


class Blueprint(NamedTuple):
    """How to make one set. One that is left out has no scenes."""

    about: About
    scenes: Scenes | None = None
    inputs: object = None  # all that goes into the scenes besides `about`, such as the hashes of files


def left_out(reason: str) -> Blueprint:
    return Blueprint(About(source="none", settings={}, left_out=reason))


def scene_rng(seed: int, set_name: str, index: int) -> np.random.Generator:
    """A stream that neither the workers nor other sets can change."""
    return np.random.default_rng([seed, zlib.crc32(set_name.encode()), index])


def make_sets(out: Path, blueprints: Iterable[tuple[str, Blueprint]]) -> None:
    """Each named set, as a folder of `out`."""
    with assembling(out) as assembly:
        pooled = {}
        for name, (about, scenes, inputs) in blueprints:
            folder = assembly.part(name, about, scenes and scenes.n_scenes, inputs)
            if name in assembly.kept:
                continue
            about.write(folder)
            if scenes and scenes.holds_data:
                write = scenes.prepare()
                for index in range(scenes.n_scenes):
                    write(index, folder / scene_name(index))
            elif scenes:
                pooled[folder] = scenes
        fill_in_scenes(pooled, out.as_posix())


def fill_in_scenes(sets: Mapping[Path, Scenes], label: str) -> None:
    """The scenes that these folders lack. Their paths are absolute, and the slowest set comes first."""
    ahead = groups_ahead()
    writers = Prepared[Path, Writer](lambda folder: sets[folder].prepare(), ahead)

    def write(task: tuple[Path, int]) -> None:
        folder, index = task
        writers[folder](index, folder / scene_name(index))

    tasks = staggered(([(folder, index) for index in range(own.n_scenes)] for folder, own in sets.items()), ahead)
    distribute(write, {folder / scene_name(index): (folder, index) for folder, index in tasks}, label)
