"""Small files that declare too much are refused in one line, by commands that may use 4 GB."""

import h5py
import numpy as np
import pytest
from PIL import Image

from tests.stages.studies import CAPPED, one_line, run


def declare(path, **shapes):
    """Replace data sets by ones of these shapes, which take no room."""
    with h5py.File(path, "a") as file:
        for name, shape in shapes.items():
            file.pop(name, None)
            file.create_dataset(name, shape, "f4", chunks=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    run(folder, "sasfid", "simulate", "--example", "fine.h5")
    for name, fine, shapes in (
        ("points.h5", "fine.h5", {"points_m": (10**9, 3)}),
        ("echoes.h5", "fine.h5", {"points_m": (10**8, 3), "tx_m": (10**6, 3)}),
        ("pings.h5", "fine.pings.h5", {"tx_m": (10**9, 3)}),
        ("samples.h5", "fine.pings.h5", {"samples": (301, 10**9)}),
    ):
        (folder / name).write_bytes((folder / fine).read_bytes())
        declare(folder / name, **shapes)
    declare(folder / "chips.h5", chips=(10**7, 128, 128))
    with (folder / "chips.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**7, 128, 128)})
    Image.new("1", (20_000, 20_000)).save(folder / "chip.png")
    np.save(folder / "fine.npy", np.random.default_rng(0).rayleigh(size=(16, 128, 128)))
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        "simulate points.h5",
        "simulate echoes.h5",
        "beamform pings.h5",
        "beamform samples.h5",
        "beamform fine.pings.h5 --pixel-m 1e-5",
        "beamform fine.pings.h5 --chip-at 1,1 --chip-px 100000",
        "score fine.npy chips.h5",
        "score fine.npy chips.npy",
        "score fine.npy chip.png",
    ],
)
def test_the_limit_is_named_under_a_memory_cap(folder, arguments):
    assert "limit" in one_line(run(folder, *CAPPED, "sasfid", *arguments.split(), check=False))
