"""What HDF5, MATLAB and NumPy files say about their pixels is obeyed, and whatever else they hold is passed over."""

import warnings

import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import eye_array

import sas_fidelity as sf
from sas_fidelity.chip_files.loading import list_chip_set
from tests.chip_files.chip_writer import cell, chips_last, decibels, hdf5, levels, mat73, npy, speckle

pytestmark = pytest.mark.filterwarnings("error")
CHIPS = speckle(0, (6, 16, 16)).astype(np.complex64)
COUNTS = np.rint(100 * decibels(CHIPS)).astype(np.int16)


def described(path, values, fillvalue=None, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("chips", data=values, fillvalue=fillvalue).attrs.update(attributes)
    return path


def assert_reads(path, expected, **options):
    chips = sf.read_chip_set(path, **options)
    np.testing.assert_array_equal(chips.values, expected)
    return chips


def test_packed_decibels_are_unpacked(tmp_path):
    path = described(tmp_path / "a.h5", COUNTS, scale_factor=[0.01], add_offset=-30.0, units=np.bytes_("dB re 1 uPa"))
    chips = assert_reads(path, COUNTS * 0.01 - 30)
    assert (chips.scale, chips.kind) == ("db", "floating-point")


def test_signed_integers_may_be_declared_unsigned(tmp_path):
    values = levels(CHIPS, np.uint16).clip(max=65000)
    assert_reads(described(tmp_path / "a.nc", values.view(np.int16), _Unsigned="true").parent, values)
    values[0, 0, 0] = 65535
    path = described(tmp_path / "a.nc", values.view(np.int16), _Unsigned="true", _FillValue=np.int16(-1))
    assert_reads(path, values[1:], tile=16)


@pytest.mark.parametrize(
    ("dtype", "mark", "attributes"),
    [
        ("i2", -9999, {"_FillValue": np.int16(-9999)}),
        ("i2", -9999, {"fillvalue": -9999}),
        ("i2", 9999, {"missing_value": [9998, 9999]}),
        ("f4", 1e20, {"missing_value": 1e20}),
        ("f4", -9999, {"missing_value": "-9999"}),
        ("i2", 9001, {"valid_range": np.int16([-9000, 9000])}),
        ("i2", -9001, {"valid_min": np.int16(-9000)}),
        ("i2", 9001, {"valid_max": 90.0, "scale_factor": 0.01}),
    ],
)
def test_pixels_with_no_data_are_refused_or_their_tiles_dropped(tmp_path, dtype, mark, attributes):
    values = COUNTS.astype(dtype)
    values[2, 3, 4], values[0, 0, 0] = mark, 9000
    path = described(tmp_path / "a.h5", values, **attributes)
    with pytest.raises(sf.InputError, match=r"chip 3 of 6: .*no-data"):
        sf.read_chip_set(path)
    assert_reads(path, np.delete(values, 2, axis=0) * attributes.get("scale_factor", 1), tile=16)


@pytest.mark.parametrize(("real", "imaginary"), [("Real", "Imag"), ("Re", "Im"), ("I", "Q"), ("real", "imaginary")])
def test_parts_are_joined_by_name(tmp_path, real, imaginary):
    compound = np.rec.fromarrays([CHIPS.imag, CHIPS.real], names=[imaginary, real])
    assert_reads(hdf5(tmp_path / "a.h5", {"chips": compound}), CHIPS)
    assert_reads(npy(tmp_path / "a.npy", compound), CHIPS)
    for stem in ("", "chips/", "chips_"):
        assert_reads(hdf5(tmp_path / "a.h5", {stem + real: CHIPS.real, stem + imaginary: CHIPS.imag}), CHIPS)
    assert_reads(tmp_path / "a.h5", CHIPS.real, variable=f"chips_{real}")


def test_another_compound_is_named(tmp_path):
    path = hdf5(tmp_path / "a.h5", {"chips": np.rec.fromarrays([abs(CHIPS), CHIPS.real], names=["level", "angle"])})
    with pytest.raises(sf.InputError, match="'chips', a compound of level, angle"):
        sf.read_chip_set(path)


def link(file, name):
    file["chips"] = h5py.ExternalLink(name, "/values")


def virtual(file, name):
    layout = h5py.VirtualLayout(CHIPS.shape, CHIPS.dtype)
    layout[:] = h5py.VirtualSource(name, "values", CHIPS.shape)
    file.create_virtual_dataset("chips", layout)


@pytest.mark.parametrize("refer", [link, virtual])
def test_values_in_another_file_are_read_once_or_missed_aloud(tmp_path, refer):
    source = hdf5(tmp_path / "source.h5", {"values": CHIPS, "other": CHIPS[::-1]})
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        refer(file, source.name)
    assert_reads(tmp_path, CHIPS)
    assert [file.linked for file in list_chip_set(path).files] == [(source,)]
    for spoil in (lambda: hdf5(source, {"renamed": CHIPS}), source.unlink):
        spoil()
        with pytest.raises(sf.InputError, match=r"values in source\.h5.* is missing"):
            sf.read_chip_set(path)


def test_links_and_other_contents_do_not_stop_the_chips(tmp_path):
    with h5py.File(path := hdf5(tmp_path / "a.h5", {"run/chips": CHIPS}), "a") as file:
        file["latest"], file["lost"], file["ring"] = map(h5py.SoftLink, ["/run/chips", "/gone", "/ring"])
        file["run/up"], file["self"] = file["/"], h5py.ExternalLink("a.h5", "/")
        file["note"], file["type"], file["nothing"] = "text", np.dtype("f4"), h5py.Empty("f4")
        h5py.h5d.create(file.id, b"time", h5py.h5t.UNIX_D32LE, h5py.h5s.create_simple((2,)))
    assert_reads(path, CHIPS)
    assert_reads(path, CHIPS, variable="/latest")


def test_compression_filters_are_read_or_named(tmp_path):
    for method in (hdf5plugin.Zstd(), hdf5plugin.Blosc(), hdf5plugin.LZ4()):
        assert_reads(hdf5(tmp_path / "a.h5", {"chips": COUNTS}, **method), COUNTS)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("chips", COUNTS.shape, "i2", compression=499, allow_unknown_filter=True)
    with pytest.raises(sf.InputError, match="HDF5 filter 499"):
        sf.read_chip_set(tmp_path)


@pytest.mark.parametrize(("unit", "expected_m"), [("cm", [[0.02, 0.05]] * 6), ("degrees_east", None)])
def test_attached_coordinates_give_the_spacing(tmp_path, unit, expected_m):
    with h5py.File(
        hdf5(tmp_path / "a.h5", {"chips": CHIPS, "y": np.arange(32, 0, -2), "x": np.arange(0, 80, 5)}), "a"
    ) as file:
        for axis, name in ((1, "y"), (2, "x")):
            file[name].make_scale()
            file[name].attrs["units"] = unit
            file["chips"].dims[axis].attach_scale(file[name])
    assert sf.read_chip_set(tmp_path).pixel_m == (expected_m and pytest.approx(np.array(expected_m)))


def test_a_wildcard_takes_one_array_a_chip_in_natural_order(tmp_path):
    arrays = {f"chip{3 * number}": chip for number, chip in enumerate(CHIPS)} | {"mean": CHIPS.mean(axis=0)}
    np.savez(tmp_path / "a.npz", **arrays)
    for path in (tmp_path / "a.npz", hdf5(tmp_path / "a.h5", arrays), mat73(tmp_path / "a.mat", arrays)):
        assert_reads(path, CHIPS, variable="chip*")


def save_as_matlab(path, variables, version):
    with warnings.catch_warnings(action="ignore"):
        import matio

        matio.save_to_mat(path, variables, version=version)
    return path


def struct_array(chips):
    structs = np.empty((1, len(chips)), [("image", object), ("label", object)])
    structs["image"][0], structs["label"][0] = cell(chips), cell([np.array(["mine"])] * len(chips))
    return structs


HOLDERS = {
    "array": ("chips", chips_last(CHIPS)),
    "cell": ("chips", cell(CHIPS)[None]),
    "cell of stacks": ("chips", cell([chips_last(CHIPS[:5]), CHIPS[5]])[None]),
    "cell with labels": ("chips", np.stack([cell(CHIPS), cell([np.ones((1, 1))] * 6)], axis=1)),
    "struct": ("chips.sea.stack", {"sea": {"stack": chips_last(CHIPS), "fs": np.ones((1, 1))}}),
    "struct array": ("chips.image", struct_array(CHIPS)),
}


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize("holder", HOLDERS)
def test_matlab_chips_are_found_among_objects(tmp_path, version, holder):
    variable, chips = HOLDERS[holder]
    others = {
        "a_string": np.array([["sea trial"]], np.dtypes.StringDType()),
        "a_date": np.array([["2024-05-01"]], "datetime64[s]"),
        "a_table": pd.DataFrame({"range": np.arange(9.0), "depth": np.arange(9.0)}),
        "mask": abs(CHIPS[0]) > 1,
        "weights": eye_array(16, format="csc"),
    }
    path = save_as_matlab(tmp_path / "a.mat", others | {"chips": chips}, version)
    assert_reads(path, CHIPS)
    assert_reads(path, CHIPS, variable=variable)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_a_lone_matrix_beside_a_cell_of_chips_is_asked_about(tmp_path, version):
    path = save_as_matlab(tmp_path / "a.mat", {"chips": cell(CHIPS)[None], "places": np.eye(9)}, version)
    with pytest.raises(sf.InputError, match="several arrays"):
        sf.read_chip_set(path)
    assert_reads(save_as_matlab(path, {"notes": cell([np.eye(9)])[None], "chip": CHIPS[0]}, version), CHIPS[:1])


def test_version_4_is_read(tmp_path):
    savemat(tmp_path / "a.mat", {"chip": CHIPS[0], "note": "sea"}, format="4")
    assert_reads(tmp_path, CHIPS[:1])


@pytest.mark.parametrize("name", ["a.npy", "a.mat", "a.h5", "a.dat", "a"])
def test_the_content_decides_the_format(tmp_path, name):
    def npz(path):
        with path.open("wb") as file:
            np.savez(file, CHIPS)

    variables = {"chips": chips_last(CHIPS)}
    for save in (npz, lambda p: npy(p, CHIPS), lambda p: savemat(p, variables, False), lambda p: mat73(p, variables)):
        save(tmp_path / name)
        assert_reads(tmp_path, CHIPS)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (b"version https://git-lfs.github.com", "Git LFS"),
        (b"\x0e\x03\x13\x01", "HDF4"),
        (b"<!DOCTYPE html>", "web page"),
    ],
)
def test_other_content_is_named(tmp_path, start, cause):
    (tmp_path / "a.hdf").write_bytes(start)
    with pytest.raises(sf.InputError, match=cause):
        sf.read_chip_set(tmp_path)


def test_mstar_chips_keep_their_phase_and_spacing(tmp_path):
    header = (
        "\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= 00256\nnative_header_length= 0\nNumberOfColumns= 12\n"
        "NumberOfRows= 16\nRangePixelSpacing= 0.2\nCrossRangePixelSpacing= 0.3\n[EndofPhoenixHeader]"
    )
    chip = CHIPS[0, :, :12]
    values = np.array([abs(chip), np.angle(chip)], ">f4")
    (tmp_path / "HB01.015").write_bytes(header.encode().ljust(256) + values.tobytes())
    chips = sf.read_chip_set(tmp_path)
    np.testing.assert_allclose(chips.values, [chip], rtol=1e-5)
    assert chips.pixel_m.tolist() == [[0.2, 0.3]]
