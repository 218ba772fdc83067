"""Tiles, centres and range axes, against plain slicing."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat

import sas_fidelity as sf
from sas_fidelity.chip_files.formats import stored
from sas_fidelity.chip_files.loading import list_chip_set
from tests.chip_files.chip_writer import cell, chips_last, hdf5, levels, npy, speckle

IMAGES = speckle(0, (3, 53, 70)).astype(np.complex64)
RANGE_AXES = ["y", "x", "-y", "-x"]  # of an image that np.rot90 has turned 0 to 3 times


def tiles(images, side):
    return [
        image[y : y + side, x : x + side]
        for image in images
        for y in range(0, image.shape[0] - side + 1, side)
        for x in range(0, image.shape[1] - side + 1, side)
    ]


CUTS = {
    "whole": ({}, IMAGES),
    "tile": ({"tile": 16}, tiles(IMAGES, 16)),
    "crop": ({"crop": 20}, IMAGES[:, 16:36, 25:45]),
    "odd crop": ({"crop": 21}, IMAGES[:, 16:37, 24:45]),
}
STORES = {
    "a.npy": (npy, "nyx"),
    "columns.npy": (lambda p, c: npy(p, np.asfortranarray(c)), "nyx"),
    "chunks.h5": (lambda p, c: hdf5(p, {"c": chips_last(c)}, chunks=(23, 27, 2)), "yxn"),
    "cells.mat": (lambda p, c: savemat(p, {"c": cell(c)}), None),
}


@pytest.mark.parametrize("name", STORES)
@pytest.mark.parametrize("cut", CUTS)
def test_every_rotation_gives_the_same_chips(tmp_path, monkeypatch, name, cut):
    monkeypatch.setattr(stored, "BLOCK_PIXELS", 500)
    (options, expected), (save, axes) = CUTS[cut], STORES[name]
    for turns, range_axis in enumerate(RANGE_AXES):
        save(tmp_path / name, np.rot90(IMAGES, turns, axes=(1, 2)))
        chips = sf.read_chip_set(tmp_path / name, axes=axes, range_axis=range_axis, **options)
        np.testing.assert_array_equal(chips.values, np.array(expected), strict=True)


@pytest.mark.parametrize("range_axis", RANGE_AXES)
def test_range_grows_with_y_and_a_name_leads_back_to_the_place(tmp_path, range_axis):
    y, x = np.indices((53, 70))
    image = {"y": y, "x": x, "-y": -y, "-x": -x}[range_axis] + abs(IMAGES[0]) / 100
    chips = sf.read_chip_set(npy(tmp_path / "a.npy", image), tile=16, range_axis=range_axis)
    assert (np.diff(chips.values, axis=1) > 0.9).all()
    for name, shown in zip(chips.names, chips.turned_back(chips.values), strict=True):
        top, left = (int(word[2:]) for word in name.split()[1:])
        np.testing.assert_array_equal(shown, image[top : top + 16, left : left + 16])


def test_mixed_sizes_are_cut_and_the_small_ones_counted(tmp_path):
    images = [IMAGES[0], IMAGES[1, :33, :17], IMAGES[2, :15]]
    for name, image in zip("abc", images, strict=True):
        npy(tmp_path / f"{name}.npy", image)
    with pytest.raises(sf.InputError, match=r"--crop.*--tile"):
        sf.read_chip_set(tmp_path)
    tiled, cropped = sf.read_chip_set(tmp_path, tile=16), sf.read_chip_set(tmp_path, crop=16)
    np.testing.assert_array_equal(tiled.values, tiles(images, 16))
    assert list(tiled.scenes) == ["a"] * 12 + ["b"] * 2
    np.testing.assert_array_equal(cropped.values, [images[0][18:34, 27:43], images[1][8:24, :16]])
    assert list(cropped.names) == ["a.npy", "b.npy"]
    assert "1 file too small" in cropped.summary
    with pytest.raises(sf.InputError, match="the largest is 53 x 70"):
        sf.read_chip_set(tmp_path, crop=54)


def test_the_pages_of_one_file_may_differ_in_size(tmp_path):
    images = [IMAGES[0, :15], IMAGES[1, :33, :17], IMAGES[2]]
    for image in images:
        tifffile.imwrite(tmp_path / "a.tif", image, append=True)
    chips = sf.read_chip_set(tmp_path, tile=16)
    np.testing.assert_array_equal(chips.values, tiles(images, 16))
    assert list(chips.scenes) == ["a #2"] * 2 + ["a #3"] * 12
    assert "1 image too small" in chips.summary


def test_empty_tiles_are_dropped_and_counted(tmp_path):
    images = IMAGES.copy()
    images[0, :16, :40], images[1, 20, 20], images[2, 52, 0] = 0, np.nan, np.nan  # the last lies in no tile
    chips = sf.read_chip_set(npy(tmp_path / "a.npy", images), tile=16)
    np.testing.assert_array_equal(chips.values, np.delete(tiles(images, 16), [0, 1, 17], axis=0))
    assert (chips.names[0], chips.scenes[10]) == ("a.npy #1 y=0 x=32", "a #2")
    assert "3 tiles dropped" in chips.summary


def test_a_picture_far_larger_than_a_chip_is_tiled(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)  # Pillow's own limit must not apply
    image = levels(speckle(1, (1, 100, 5000)))[0]
    Image.fromarray(image).save(tmp_path / "strip.png")
    np.testing.assert_array_equal(sf.read_chip_set(tmp_path, tile=96).values, tiles([image], 96))


def test_recorded_spacing_turns_with_the_chips(tmp_path):
    x_m, y_m = np.outer([1, 1, 2], 0.003 * np.arange(70)), np.tile(5 - 0.01 * np.arange(53), (3, 1))
    sf.write_chips(tmp_path / "a.h5", sf.Chips(abs(IMAGES), "sea", x_m, y_m))
    chips = sf.read_chip_set(tmp_path, tile=32, range_axis="x")
    np.testing.assert_allclose(chips.pixel_m, [[0.003, 0.01]] * 4 + [[0.006, 0.01]] * 2)
    assert (chips.scale, chips.source) == ("linear", "sea")


def test_the_listing_reads_no_values(tmp_path):
    path = npy(tmp_path / "a.npy", IMAGES)
    path.write_bytes(path.read_bytes()[:200])
    listing = list_chip_set(tmp_path, tile=16)
    assert (listing.shape, listing.is_complex, listing.files[0].path) == ((36, 16, 16), True, path)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tile": 16, "crop": 16}, "not both"),
        ({"tile": 0}, "--tile must be"),
        ({"crop": 16.5}, "--crop must be"),
        ({"range_axis": "z"}, "x, y, -x or -y"),
        ({"scale": "db"}, "complex chips are linear"),
        ({"scale": "log"}, "linear, db or display"),
    ],
)
def test_bad_options_are_named(tmp_path, options, words):
    with pytest.raises(sf.InputError, match=words):
        sf.read_chip_set(npy(tmp_path / "a.npy", IMAGES), **options)


def test_real_seabed_pictures_are_read_as_they_lie(sassed):
    chips = sf.read_chip_set(sassed, tile=96)
    np.testing.assert_array_equal(chips.values, tiles(map(np.array, map(Image.open, sorted(sassed.glob("*.png")))), 96))
    assert (len(set(chips.scenes)), chips.kind, chips.is_picture, chips.pixel_m) == (20, "8-bit", True, None)
