"""A damaged or oversized file gives the right values or an `InputError` of one line, never another exception.

Only a format with checksums can notice a changed value, so the others are held to their values when cut short.
"""

import struct
import zipfile
import zlib
from dataclasses import asdict

import h5py
import numpy as np
import pytest
import tifffile
from hypothesis import given
from PIL import Image
from scipy.io import savemat

import sas_fidelity as sf
from sas_fidelity.chip_files.loading import list_chip_set
from sas_fidelity.core.point_scene import PointScene, read_point_scene, write_point_scene
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.tables import read_table
from tests.chip_files.chip_writer import cell, hdf5, levels, mat73, npy, speckle
from tests.damage import DAMAGE

CHIP = levels(speckle(0, (1, 9, 12)))[0]
TRACK_M = np.arange(12.0).reshape(4, 3)
RECORDING = sf.Recording(sf.Pings(CHIP[:4] + 1j, 1e5, TRACK_M, TRACK_M, 343), np.ones(3))
SCENE = PointScene(TRACK_M + 1, np.ones(4), Sonar(TRACK_M, TRACK_M, 343.0, np.ones(3), 1e5, 9))


def chips_in(path):
    return sf.read_chip_set(path).values


# How a file is written and read, and whether a checksum covers its values and their shape.
FILES = {
    "a.npy": (lambda p: npy(p, CHIP), chips_in, False),
    "a.npz": (lambda p: np.savez_compressed(p, chip=CHIP), chips_in, True),
    "v7.mat": (lambda p: savemat(p, {"chip": CHIP}, do_compression=True), chips_in, True),
    "v5.mat": (lambda p: savemat(p, {"chip": CHIP}), chips_in, False),
    "cells.mat": (lambda p: savemat(p, {"s": {"chips": cell([CHIP, ~CHIP]), "note": "ab"}}), chips_in, False),
    "v7 cells.mat": (lambda p: savemat(p, {"chips": cell([CHIP, ~CHIP])}, do_compression=True), chips_in, True),
    "v7.3.mat": (lambda p: mat73(p, {"chip": CHIP}), chips_in, False),
    "a.h5": (lambda p: hdf5(p, {"chip": CHIP}), chips_in, False),
    "a.png": (lambda p: Image.fromarray(CHIP).save(p), chips_in, True),
    "a.jpg": (lambda p: Image.fromarray(CHIP).save(p), chips_in, False),
    "a.tif": (lambda p: tifffile.imwrite(p, np.stack([CHIP, CHIP]), compression="zlib"), chips_in, False),
    "chips.h5": (lambda p: sf.write_chips(p, sf.Chips(CHIP[None] + 1j)), lambda p: asdict(sf.read_chips(p)), False),
    "pings.h5": (lambda p: sf.write_recording(p, RECORDING), lambda p: asdict(sf.read_recording(p)), False),
    "scene.h5": (lambda p: write_point_scene(p, SCENE), lambda p: asdict(read_point_scene(p)), False),
}


@pytest.fixture(scope="module", params=FILES)
def whole(request, tmp_path_factory):
    write, read, checksummed = FILES[request.param]
    write(path := tmp_path_factory.mktemp("damaged") / request.param)
    return path, path.read_bytes(), read, read(path), checksummed


def assert_names(error, path):
    assert str(error).startswith(str(path))
    assert "\n" not in str(error)


@given(damage=DAMAGE)
def test_a_damaged_file_gives_its_values_or_one_line(whole, damage):
    path, data, read, expected, checksummed = whole
    path.write_bytes(damage.done_to(data))
    try:
        found = read(path)
    except sf.InputError as error:
        assert_names(error, path)
        return
    if checksummed or not damage.mask:
        np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@given(damage=DAMAGE)
def test_a_damaged_table_gives_rows_or_one_line(tmp_path_factory, encoding, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(damage.done_to('file;group\r\n"a;1.png";1,5\r\nétang.png;2\r\n'.encode(encoding)))
    try:
        rows = read_table(path).rows
    except sf.InputError as error:
        assert_names(error, path)
        return
    assert rows
    assert all(len(row.cells) >= 2 for row in rows)


@pytest.mark.parametrize(("offset", "mask"), [(177, 1), (145, 8)], ids=["type code", "complex flag"])
def test_a_mat_file_that_would_crash_scipy_is_refused(tmp_path, offset, mask):
    savemat(path := tmp_path / "a.mat", {"chip": CHIP, "gain": 1j})
    np.testing.assert_array_equal(chips_in(path), [CHIP])
    data = bytearray(path.read_bytes())
    data[offset] ^= mask
    path.write_bytes(data)
    with pytest.raises(sf.InputError, match=r"not a whole, readable \.mat file .*unknown type"):
        chips_in(path)


def huge_npz(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**7, 48, 48)})


def huge_mat(path):
    savemat(path, {"a": np.ones((48, 48, 5))}, do_compression=True)
    data, (small, huge) = path.read_bytes(), (struct.pack("=3i", 48, 48, count) for count in (5, 10**7))
    packed = zlib.compress(zlib.decompress(data[136:]).replace(small, huge))
    path.write_bytes(data[:132] + struct.pack("=I", len(packed)) + packed)


def huge_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", (10**7, 48, 48), "f4", compression="gzip")


def huge_png(path):
    Image.fromarray(CHIP).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", int(path.stem), int(path.stem)) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def huge_tiff(path):
    tifffile.imwrite(path, CHIP, compression="zlib")
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["SamplesPerPixel"].overwrite(60_000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.npz", huge_npz, "pixels, which is the limit"),
        ("a.mat", huge_mat, "pixels, which is the limit"),
        ("a.h5", huge_hdf5, "pixels, which is the limit"),
        ("3000.png", huge_png, "each side must be 8 to 2048"),
        ("12000.png", huge_png, "2048, which is the limit; .*--tile"),
        ("60000.png", huge_png, "the limit for a picture"),
        ("a.tif", huge_tiff, "60000 bands"),
    ],
)
def test_a_small_file_that_declares_a_huge_size_is_refused_by_its_header(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(sf.InputError, match=message):
        list_chip_set(tmp_path / name)
