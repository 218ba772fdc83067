"""The commands that read chips, as a user runs them: a new process that reads files, trains, and writes a page."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import Cost, command_cost
from benchmarks.mines import Mines, draw
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Chips, write_chips

CHIP_COUNTS = (200, 20_000)  # both sides together
SIDE = 128
SCENE_COUNTS = (24, 800)  # of each set, at six chips a scene
_SIMULATOR = """import sys, numpy
from benchmarks.mines import Mines, draw
chips = draw(Mines(shadow_db=float(sys.argv[1]), resolution_px=float(sys.argv[2])), int(sys.argv[3]), 12).chips
for scene, own in enumerate(numpy.split(chips, 12)):
    numpy.save(f"{sys.argv[4]}/scene{scene}.npy", own)
"""
_COMMANDS = {
    "compare --no-train": ["compare", "measured", "v1", "v2", "--no-train"],
    "transfer": ["transfer", "measured", "v1"],
    "fit": [
        *("fit", "measured", "--labels", "none", "-p", "shadow_db=-30:0", "-p", "resolution_px=0.5:1.5", "--"),
        *(sys.executable, "simulator.py", "{shadow_db}", "{resolution_px}", "{seed}", "{out}"),
    ],
}


def _speckle(n_chips: int, smear: float, seed: int) -> Iterator[Array]:
    """complex64 chips, in which each pixel gains `smear` times its neighbour."""
    rng = np.random.default_rng(seed)
    for _ in range(n_chips):
        chip = rng.standard_normal((SIDE, 2 * SIDE), np.float32).view(np.complex64)
        yield chip + smear * np.roll(chip, 1, axis=1)


def _write_side(folder: Path, chips: Iterator[Array], n_chips: int, stacked: bool) -> None:
    folder.mkdir()
    if not stacked:
        for number, chip in enumerate(chips):
            np.save(folder / f"{number}.npy", chip)
        return
    with (folder / "stack.npy").open("wb") as file:
        header = {"descr": np.dtype(np.complex64).str, "fortran_order": False, "shape": (n_chips, SIDE, SIDE)}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(chip.tobytes() for chip in chips)


def score_cost(n_chips: int, networks: str | None = None, stacked: bool = True) -> Cost:
    """The cost of `n_chips` complex64 chips, half on each side, in one file a side or in one a chip.

    The files take 131 kB a chip in the temporary folder, and writing them is not counted. `networks` is as
    `--networks` takes it; by default, all that fit the chips are trained.
    """
    with TemporaryDirectory() as folder:
        for seed, (side, smear) in enumerate({"measured": 0.0, "simulated": 0.3}.items()):
            _write_side(Path(folder, side), _speckle(n_chips // 2, smear, seed), n_chips // 2, stacked)
        options = ["--networks", networks] if networks else []
        return command_cost(folder, "sasfid", "score", "measured", "simulated", "--independent", *options)


def command_costs(scenes: int) -> Iterator[tuple[str, Cost]]:
    """On labelled, made-up mines, in one file a scene. The fit's cost includes its simulator's."""
    models = {"measured": Mines(), "v1": Mines(shadow_db=-6), "v2": Mines(mine_length=0.6)}
    with TemporaryDirectory() as folder:
        for seed, (name, model) in enumerate(models.items()):
            chips, labels, _ = draw(model, seed, scenes)
            for scene, own in enumerate(np.split(np.arange(len(chips)), scenes)):
                write_chips(Path(folder, name, f"{name}_{scene}.chips.h5"), Chips(chips[own], labels=labels[own]))
        Path(folder, "simulator.py").write_text(_SIMULATOR)
        path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
        for name, words in _COMMANDS.items():
            yield name, command_cost(folder, "sasfid", *words, PYTHONPATH=path)
