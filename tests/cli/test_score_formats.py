"""Files as people save them give the scores of `sf.score`, or one line with the cause."""

# ruff: noqa: F811

import imagecodecs
import matplotlib.image
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat

from sas_fidelity.chip_files import listing, loading
from sas_fidelity.chip_files.formats import stored
from sas_fidelity.core.chips import Chips, write_chips
from sas_fidelity.core.hdf5 import write_file
from tests.chip_files.chip_writer import amplitudes, cell, chips_last, decibels, each, hdf5, levels, mat73, npy, speckle
from tests.cli.command import refused
from tests.cli.scoring_rig import rig  # noqa: F401

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SIDES = speckle(1), speckle(2, blur_pixels=(0.5, 0.5))


def single(chips):
    return chips.astype(np.complex64)


def levels16(chips):
    return levels(chips, np.uint16)


def rgb(chip, opaque=False):
    return np.dstack([chip] * 3 + [np.full_like(chip, np.iinfo(chip.dtype).max)] * opaque)


def pillow(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)


def palette(path, chip):
    """Grey, with the entries in another order than their levels."""
    image = Image.fromarray(chip + np.uint8(100))
    image.putpalette(np.repeat((np.arange(256) - 100) % 256, 3).tolist())
    image.save(path)


def pillow_pages(path, chips):
    first, *others = map(Image.fromarray, chips)
    first.save(path, save_all=True, append_images=others)


def rgb_planes(path, chip):
    tifffile.imwrite(path, np.stack([chip] * 3), photometric="rgb", planarconfig="separate")


# A name with {number} is one file a chip. Then: the values, their scale, and how they are saved.
FORMATS = {
    "complex.npy": (single, "linear", npy),
    "complex double.npy": (np.asarray, "linear", npy),
    "magnitude.npy": (amplitudes, "linear", npy),
    "magnitude double.npy": (np.abs, "linear", npy),
    "db.npy": (decibels, "db", npy),
    "db double.npy": (lambda c: 20 * np.log10(abs(c)), "db", npy),
    "db with zeros.npy": (lambda c: np.where(abs(c) < 0.03, -np.inf, decibels(c)), "db", npy),
    "levels.npy": (levels, "display", npy),
    "column-major.npy": (single, "linear", lambda p, c: npy(p, np.asfortranarray(c))),
    "big-endian.npy": (amplitudes, "linear", lambda p, c: npy(p, c.astype(">f4"))),
    "channel first.npy": (amplitudes, "linear", lambda p, c: npy(p, c[:, None])),
    "channel last.npy": (amplitudes, "linear", lambda p, c: npy(p, c[..., None])),
    "chip{number}.NPY": (single, "linear", npy),
    "with axes.npz": (single, "linear", lambda p, c: np.savez_compressed(p, chips=c, x=np.arange(48), note=["a"])),
    "chip{number}.npz": (decibels, "db", np.savez),
    "v5.mat": (np.asarray, "linear", lambda p, c: savemat(p, {"im": chips_last(c), "fs": 1e5, "note": "sea trial"})),
    "v7 single.mat": (single, "linear", lambda p, c: savemat(p, {"im": chips_last(c)}, do_compression=True)),
    "v5 uint8.mat": (levels, "display", lambda p, c: savemat(p, {"im": chips_last(c)})),
    "v5 from scipy.mat": (amplitudes, "linear", lambda p, c: savemat(p, {"im": c})),
    "v5 chip{number}.MAT": (single, "linear", lambda p, c: savemat(p, {"im": c}, appendmat=False)),
    "v7.3.mat": (np.asarray, "linear", lambda p, c: mat73(p, {"im": chips_last(c), "fs": 1e5})),
    "v7.3 struct.mat": (decibels, "db", lambda p, c: mat73(p, {"data/im": chips_last(c)})),
    "v7.3 4-d.mat": (single, "linear", lambda p, c: mat73(p, {"im": chips_last(c)[:, :, None]})),
    "v7.3 chip{number}.mat": (single, "linear", lambda p, c: mat73(p, {"im": c})),
    "cell.mat": (single, "linear", lambda p, c: savemat(p, {"chips": cell(c)})),
    "cell v7.3.mat": (decibels, "db", lambda p, c: mat73(p, {"chips": list(c)})),
    "struct.mat": (levels, "display", lambda p, c: savemat(p, {"data": {"chips": chips_last(c), "fs": 1e5}})),
    "complex.h5": (single, "linear", lambda p, c: hdf5(p, {"run/chips": c, "x": np.arange(48)})),
    "parts.hdf5": (single, "linear", lambda p, c: hdf5(p, {"img_re": c.real, "img_im": c.imag})),
    "chunked.h5": (decibels, "db", lambda p, c: hdf5(p, {"c": c}, chunks=(5, 20, 20), compression="gzip")),
    "ours.h5": (single, "linear", lambda p, c: write_chips(p, Chips(c))),
    "grey{number}.png": (levels, "display", pillow),
    "rgb{number}.PNG": (levels, "display", lambda p, c: pillow(p, rgb(c))),
    "rgba{number}.png": (levels, "display", lambda p, c: pillow(p, rgb(c, opaque=True))),
    "grey alpha{number}.png": (levels, "display", lambda p, c: Image.fromarray(c).convert("LA").save(p)),
    "palette{number}.png": (levels, "display", palette),
    "16-bit{number}.png": (levels16, "display", pillow),
    "16-bit rgb{number}.png": (levels16, "display", lambda p, c: p.write_bytes(imagecodecs.png_encode(rgb(c)))),
    "lzw{number}.TIF": (levels, "display", lambda p, c: pillow(p, c, compression="tiff_lzw")),
    "packbits rgb{number}.tif": (levels, "display", lambda p, c: pillow(p, rgb(c), compression="packbits")),
    "palette{number}.tif": (levels, "display", palette),
    "white is zero{number}.tif": (levels, "display", lambda p, c: tifffile.imwrite(p, ~c, photometric="miniswhite")),
    "planes{number}.tif": (levels16, "display", rgb_planes),
    "pages.tiff": (levels16, "display", pillow_pages),
    "imagej.tif": (amplitudes, "linear", lambda p, c: tifffile.imwrite(p, c, imagej=True)),
    "complex.tif": (single, "linear", tifffile.imwrite),
}


def saved(folder, name, save, chips):
    if "{number}" in name:
        return each(folder, chips, name, save)
    folder.mkdir()
    save(folder / name, chips)
    return folder / name


def both(folder, name, save, sides):
    return [saved(folder / side, name, save, chips) for side, chips in zip(("sea", "model"), sides, strict=True)]


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_scores_as_its_values_do(rig, tmp_path, monkeypatch, name):
    monkeypatch.setattr(stored, "BLOCK_PIXELS", 5 * 48 * 48)  # several blocks, the last one short
    convert, scale, save = FORMATS[name]
    sides = list(map(convert, SIDES))
    rig.assert_same(both(tmp_path, name, save, sides), *sides, scale=scale)


@pytest.mark.parametrize("colours", [np.asarray, rgb])
def test_jpeg_scores_as_its_decoded_values_do(rig, tmp_path, colours):
    folders = both(tmp_path, "{number}.JPG", lambda p, c: pillow(p, colours(c)), map(levels, SIDES))
    decoded = [[np.asarray(Image.open(f / f"{n}.JPG").convert("L")) for n in range(1, 25)] for f in folders]
    rig.assert_same(folders, *decoded, scale="display")


def test_a_large_side_of_doubles_scores_as_its_singles_do(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_DOUBLE_PIXELS", 1000)
    rig.assert_same(both(tmp_path, "double.npy", npy, SIDES), *map(single, SIDES))


def test_each_side_may_have_its_own_format(rig, tmp_path):
    sides = list(map(single, SIDES))
    paths = (
        mat73(tmp_path / "sea.mat", {"im": chips_last(sides[0])}),
        each(tmp_path / "m", sides[1], "{number}.npy", npy),
    )
    rig.assert_same(paths, *sides)


def test_stray_files_are_passed_over(rig, tmp_path):
    sides = list(map(levels, SIDES))
    folders = both(tmp_path, "export/chips/chip{number}.png", pillow, sides)
    for name in (".DS_Store", "export/chips/._chip1.png", "__MACOSX/chip1.png", "Thumbs.db", "export/notes.txt"):
        (folders[0] / name).parent.mkdir(exist_ok=True)
        (folders[0] / name).write_bytes(b"\x00\x05\x16\x07")
    (folders[0] / "export" / "up").symlink_to(folders[0])
    assert "1 x .txt" in rig.assert_same(folders, *sides, scale="display").err


@pytest.mark.parametrize(
    ("name", "shape", "save"),
    [
        ("square.npy", (24, 48, 48), npy),
        ("square.tif", (24, 48, 48), lambda p, c: tifffile.imwrite(p, c, photometric="minisblack")),
        ("oblong.mat", (24, 48, 56), lambda p, c: savemat(p, {"im": c})),
        ("cube.mat", (48, 48, 48), lambda p, c: mat73(p, {"im": c})),
    ],
)
def test_an_unclear_chip_axis_is_asked_for(rig, tmp_path, name, shape, save):
    sides = [amplitudes(speckle(seed, shape)) for seed in (1, 2)]
    paths = both(tmp_path, name, save, map(chips_last, sides))
    refused(rig.run(*paths), name, "--axes yxn")
    rig.assert_same([*paths, "--axes", "yxn"], *sides)


def test_one_of_several_arrays_is_asked_for(rig, tmp_path):
    sides = list(map(single, SIDES))
    savemat(path := tmp_path / "both.mat", {"sea": chips_last(sides[0]), "model": chips_last(sides[1])})
    refused(rig.run(path, path), "'sea'", "'model'", "--variable")
    refused(rig.run(path, path, "--variable", "see"), "no numeric array 'see'", "'sea'")
    rig.assert_same([path, path, "--variable", "sea", "--variable", "model"], *sides)


UNREADABLE = {
    "objects.npy": (lambda p, c: npy(p, cell(c)), "Python objects", "np.stack"),
    "objects.npz": (lambda p, c: np.savez(p, chips=cell(c)), "Python objects", "np.stack"),
    "one array a chip.npz": (lambda p, c: np.savez(p, *c), "several arrays", "--variable"),
    "octave.mat": (lambda p, c: p.write_text("# Created by Octave 9.2.0\n# name: a\n"), "Octave", "save -v7"),
    "colours.npy": (lambda p, c: npy(p, np.stack([c] * 3, -1)), "(24, 48, 48, 3)", "one channel"),
    "mask.npy": (lambda p, c: npy(p, c > 100), "bool", "not numbers"),
    "pings.h5": (lambda p, c: write_file(p, "pings", {"samples": c[0]}), "holds pings", "sasfid beamform"),
    "viridis{number}.png": (matplotlib.image.imsave, "colour map", "in grey"),
    "hot{number}.png": (lambda p, c: Image.fromarray(np.dstack([c, c // 2, c])).quantize().save(p), "colour map"),
    "faded{number}.png": (lambda p, c: pillow(p, np.dstack([c] * 4)), "transparent"),
    "animated.png": (pillow_pages, "animation", "TIFF"),
    "bands.tif": (lambda p, c: tifffile.imwrite(p, c, photometric="minisblack", planarconfig="separate"), "24 bands"),
    "ragged.tif": (lambda p, c: pillow_pages(p, [c[0], c[1, :40], c[2]]), "40 x 48 pixels and 48 x 48", "--crop"),
    "chips.pkl": (lambda p, c: p.write_bytes(b"."), "chips are read from .npy"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_gets_its_cause_and_remedy(rig, tmp_path, name):
    save, *words = UNREADABLE[name]
    refused(rig.run(*both(tmp_path, name, save, map(levels, SIDES))), name.format(number=1), *words)


@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
@pytest.mark.parametrize(
    "name", ["complex.npy", "with axes.npz", "v5.mat", "v7.3.mat", "complex.h5", "pages.tiff", "imagej.tif"]
)
def test_a_truncated_or_empty_stack_is_named(rig, tmp_path, name, kept):
    convert, _, save = FORMATS[name]
    paths = both(tmp_path, name, save, map(convert, SIDES))
    paths[1].write_bytes(paths[1].read_bytes()[: int(kept * paths[1].stat().st_size)])
    finished = refused(rig.run(*paths), paths[1])
    assert any(cause in finished.status for cause in ("is empty", "truncated", "not a whole"))
    assert finished.err == ""
    assert not rig.out.exists()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
def test_a_truncated_picture_is_named(rig, tmp_path, suffix):
    folders = both(tmp_path, "{number}" + suffix, pillow, map(levels, SIDES))
    path = folders[1] / f"7{suffix}"
    path.write_bytes(path.read_bytes()[:-300])
    refused(rig.run(*folders), path, "not a whole")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda chip: chip[:40], "40 x 48"),
        (lambda chip: chip.ravel(), "shape (2304,)"),
        (lambda chip: chip[:0], "shape (0, 48)"),
        (lambda chip: np.where(chip > 2, np.nan, chip), "NaN"),
        (lambda chip: np.where(chip > 2, np.inf, chip), "infinity"),
        (lambda chip: 0 * chip, "blank"),
        (lambda chip: chip + 0j, "complex"),
    ],
)
def test_the_odd_file_is_named(rig, tmp_path, spoil, cause):
    folders = both(tmp_path, "{number}.npy", npy, map(amplitudes, SIDES))
    path = npy(folders[0] / "1.npy", spoil(amplitudes(SIDES[0][0])))
    refused(rig.run(*folders), f"error: {path}:", cause)


def test_nan_in_a_stack_names_the_chip(rig, tmp_path):
    sides = list(map(single, SIDES))
    sides[1][6, 3, 3] = complex(0, np.nan)
    refused(rig.run(*both(tmp_path, "all.npy", npy, sides)), "model/all.npy, chip 7 of 24", "NaN")


def test_missing_and_empty_folders_are_named(rig, tmp_path):
    good = npy(tmp_path / "good.npy", SIDES[0])
    refused(rig.run(good, tmp_path / "absent"), "absent: no such file or folder")
    refused(rig.run(good, each(tmp_path / "gifs", levels(SIDES[0][:1]), "a.gif", pillow)), "holds no", "only .gif")


def test_input_past_a_limit_is_refused_by_its_header(rig, tmp_path, monkeypatch):
    for shape, cause in (((10**6, 128, 128), "pixels, which is the limit"), ((4000, 4000), "8 to 2048")):
        with (path := tmp_path / "header only.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        refused(rig.run(path, path), cause)
    monkeypatch.setattr(listing, "MAX_FILES", 10)
    refused(rig.run(*both(tmp_path, "{number}.npy", npy, SIDES)), "more than 10 files")
