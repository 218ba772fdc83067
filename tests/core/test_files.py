from dataclasses import asdict

import h5py
import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.core.hdf5 import kind_of, write_file
from sas_fidelity.core.point_scene import PointScene, read_point_scene, write_point_scene
from sas_fidelity.core.sonar import Rail, Sonar, read_sonar, write_sonar
from tests.matlab_files import write_as_matlab

RNG = np.random.default_rng(0)
SAMPLES, (TX_M, RX_M) = RNG.normal(size=(4, 9, 2)) @ [1, 1j], RNG.normal(size=(2, 4, 3))
VALUES = (RNG.normal(size=(2, 3, 5, 2)) @ [1, 1j]).astype(np.complex64)
PATTERN, FLAT = sf.BeamPattern([0, 45, 90], [1e4, 2e4], RNG.random((2, 3))), sf.BeamPattern([0], [0], [[1]])
RECORDING = sf.Recording(sf.Pings(SAMPLES, 1e5, TX_M, RX_M, [340, 341, 342, 343], -1e-4), np.arange(3.0), "mesuré")
RAIL, RECORD = Rail(0.005, 25, 20, 50), {"pulse": np.ones(3), "sample_rate_hz": 1e5, "n_samples": 9}
ERRORS = {"position_error_m": 1e-4, "sound_speed_error_m_s": 0.03}
SONAR = Sonar.on_rail(RAIL, TX_M[0], RX_M[0], 4, PATTERN, FLAT, band_hz=(1e4, 3e4), **RECORD, **ERRORS)
BEAMED = Sonar(TX_M, RX_M, 343.0, **RECORD, transmitter=sf.Transducer(PATTERN, [0, 0, -1]), absorption_db_m=0.5)
SCENE = PointScene(TX_M[:2] + 1, np.array([1, 2j]), BEAMED)
MATLAB_PINGS = {"samples": SAMPLES.T, "sample_rate_hz": 1e5, "tx_m": TX_M.T, "rx_m": RX_M.T, "sound_speed_m_s": 343}


def values_of(noun):
    """A sonar's function of absorption is compared by one of its values."""
    return asdict(noun) | ({"absorption_db_m": noun.absorption_db_m(2e4)} if isinstance(noun, Sonar) else {})


@pytest.mark.parametrize(
    ("kind", "write", "read", "noun"),
    [
        ("pings", sf.write_recording, sf.read_recording, RECORDING),
        ("pings", sf.write_recording, sf.read_recording, sf.Recording(RECORDING.pings, None)),
        ("chips", sf.write_chips, sf.read_chips, sf.Chips(VALUES, "stand-in", np.ones((2, 5)), np.ones((2, 3)))),
        ("chips", sf.write_chips, sf.read_chips, sf.Chips(VALUES.real[:1, :1], x_m=np.ones((1, 5)), y_m=[[2.0]])),
        ("sonar", write_sonar, read_sonar, SONAR),
        ("scene", write_point_scene, read_point_scene, SCENE),
    ],
)
def test_a_file_gives_back_what_was_written_and_always_has_the_same_bytes(tmp_path, kind, write, read, noun):
    first, second = tmp_path / "first.h5", tmp_path / "second.h5"
    write(first, noun)
    write(second, noun)
    np.testing.assert_equal(values_of(read(first)), values_of(noun))
    assert kind_of(first) == kind
    assert first.read_bytes() == second.read_bytes()


def test_files_hold_only_plain_numbers_and_text(tmp_path):
    sf.write_chips(tmp_path / "chips.h5", sf.Chips(VALUES))
    with h5py.File(tmp_path / "chips.h5") as file:
        assert dict(file.attrs) == {"format": "sas-fidelity chips", "format_version": 1, "source": "user"}
        assert {name: stored.dtype for name, stored in file.items()} == {"values_re": "f4", "values_im": "f4"}
    assert sf.read_chips(tmp_path / "chips.h5").values.dtype == np.complex64


@pytest.mark.parametrize("shape", [(1, -1), (-1, 1)])
def test_pings_from_matlab_with_row_or_column_vectors(tmp_path, shape):
    vectors = {"sound_speed_m_s": RECORDING.pings.sound_speed_m_s, "replica": RECORDING.replica, "start_s": -1e-4}
    matrices = MATLAB_PINGS | {name: np.reshape(vector, shape) for name, vector in vectors.items()}
    path = write_as_matlab(tmp_path / "a.h5", "pings", attributes={"source": "mesuré".encode()}, **matrices)
    np.testing.assert_equal(asdict(sf.read_recording(path)), asdict(RECORDING))


@pytest.mark.parametrize("shape", [(1, -1), (-1, 1)])
def test_one_chip_from_matlab_has_two_axes(tmp_path, shape):
    path = write_as_matlab(tmp_path / "a.h5", "chips", values=VALUES[0].T, x_m=np.arange(5).reshape(shape))
    np.testing.assert_equal(asdict(sf.read_chips(path)), asdict(sf.Chips(VALUES[:1], x_m=[np.arange(5)])))


def test_a_sonar_from_matlab_has_whole_counts(tmp_path):
    matrices = RAIL._asdict() | RECORD | ERRORS
    matrices |= {"first_tx_m": TX_M[0], "first_rx_m": RX_M[0], "n_pings": 4, "band_hz": [1e4, 3e4]}
    for group, pattern in (("tx_pattern", PATTERN), ("rx_pattern", FLAT)):
        matrices |= {f"{group}/{name}": table.T for name, table in pattern.stored.items()}
    sonar = read_sonar(write_as_matlab(tmp_path / "a.h5", "sonar", **matrices))
    np.testing.assert_equal(values_of(sonar), values_of(SONAR))
    assert type(sonar.n_pings) is type(sonar.n_samples) is int
    np.testing.assert_allclose(sonar.rx_m[3] - RX_M[0], [0.015, 0, 0])


def test_text_in_another_encoding_and_notes_do_no_harm(tmp_path):
    notes = {"notes/gain_db": 3, "attributes": {"source": "mesuré".encode("cp1252"), "operator": "A"}}
    recording = sf.read_recording(write_as_matlab(tmp_path / "a.h5", "pings", **MATLAB_PINGS | notes))
    assert recording.source.startswith("mesur")
    sf.write_recording(tmp_path / "b.h5", recording)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3.0}, "format_version is 3, but this release reads 1 to 2"),
        ({"version": [1.0, 0.0]}, "format_version must be one value"),
        ({"kind": "chips"}, "must be 'sas-fidelity pings', but is 'sas-fidelity chips'"),
        ({"tx_m": TX_M}, r"tx_m must have shape \(pings, 3\), but has shape \(3, 4\) \(MATLAB"),
        ({"samples": SAMPLES}, r"samples has shape \(9, 4\).*MATLAB"),
        ({"samples": SAMPLES.T * np.nan}, "samples holds NaN"),
        ({"rx_m": None}, "rx_m is missing"),
        ({"replica_im": [1, 2]}, "replica_re is missing"),
        ({"replica_re": [1, 2], "replica_im": [1, 2, 3]}, "replica_re has shape"),
        ({"replica": [1, 2], "replica_im": [1, 2]}, "both replica and replica_im"),
        ({"start": 0.1}, "'start' is not one of"),
        ({"attributes": {"start_s": 0.1}}, "start_s must be a data set"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(tmp_path, change, message):
    path = write_as_matlab(tmp_path / "wrong.h5", **{"kind": "pings"} | MATLAB_PINGS | change)
    with pytest.raises(sf.InputError, match=rf"^[^\n]*wrong\.h5: [^\n]*{message}[^\n]*$"):
        sf.read_recording(path)


def test_a_file_with_no_version_is_refused(tmp_path):
    sf.write_recording(tmp_path / "a.h5", RECORDING)
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        del file.attrs["format_version"]
    with pytest.raises(sf.InputError, match="format_version is missing"):
        sf.read_recording(tmp_path / "a.h5")


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_file_cut_short_is_named(tmp_path, share):
    path = tmp_path / "cut.h5"
    sf.write_recording(path, RECORDING)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(sf.InputError, match=r"cut\.h5: .*not a whole, readable HDF5 file"):
        sf.read_recording(path)


def test_an_oversized_data_set_is_refused_unread(tmp_path):
    path = write_as_matlab(tmp_path / "a.h5", "chips")
    with h5py.File(path, "r+") as file:
        file.create_dataset("values", (10**4, 10**4, 10**4), "f4", chunks=True)
    with pytest.raises(sf.InputError, match=r"values takes 3,725\.3 GiB, but the limit is 8 GiB"):
        sf.read_chips(path)


@pytest.mark.parametrize(
    ("write", "read", "noun", "name", "count", "message"),
    [
        (
            write_point_scene,
            read_point_scene,
            SCENE,
            "points_m",
            2 * 10**8,
            "200,000,000 points, but the limit is 100,000,000",
        ),
        (write_point_scene, read_point_scene, SCENE, "tx_m", 10**7, "10,000,000 pings, but the limit is 5,000,000"),
        (sf.write_recording, sf.read_recording, RECORDING, "tx_m", 10**7, "10,000,000 pings, but the limit"),
    ],
)
def test_too_many_points_or_pings_are_refused_by_the_header(tmp_path, write, read, noun, name, count, message):
    write(path := tmp_path / "a.h5", noun)
    with h5py.File(path, "r+") as file:
        del file[name]
        file.create_dataset(name, (count, 3), "f4", compression="gzip")
    with pytest.raises(sf.InputError, match=f"{name} holds {message}"):
        read(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.h5"
    path.write_bytes(b"old")
    with pytest.raises(TypeError):
        write_file(path, "chips", {"values": object()})
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_large_arrays_are_written_as_h5py_writes_them(tmp_path):
    values = RNG.normal(size=(600, 300, 2)).view(complex)[..., 0].T  # neither part is contiguous
    write_file(tmp_path / "ours.h5", "chips", {"values": values, "after": np.arange(3)})
    with h5py.File(tmp_path / "plain.h5", "w") as file:
        file.attrs["format"], file.attrs["format_version"] = "sas-fidelity chips", 1
        file["values_re"], file["values_im"], file["after"] = values.real, values.imag, np.arange(3)
    assert (tmp_path / "ours.h5").read_bytes() == (tmp_path / "plain.h5").read_bytes()
