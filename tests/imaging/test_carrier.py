"""Baseband is refused at every way in, and whatever has its carrier is not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import hilbert

import sas_fidelity as sf
from sas_fidelity.imaging.chipping import form_chips
from tests.imaging.reference import RATE_HZ, SPEED_M_S, track_m

PULSE = sf.chirp(30e3, 10e3, 1e-3, RATE_HZ)
RAW = sf.simulate_points(
    np.random.default_rng(0).uniform([0, 0.4, 0], [0.2, 0.9, 0], (30, 3)),
    np.ones(30),
    tx_m=track_m(40),
    rx_m=track_m(40),
    pulse=PULSE,
    sample_rate_hz=RATE_HZ,
    n_samples=1000,
    sound_speed_m_s=SPEED_M_S,
)
ANALYTIC = hilbert(RAW.samples)
NOISE = np.random.default_rng(1).normal(0, ANALYTIC.std() / np.sqrt(2), (40, 1000, 2)) @ [1, 1j]
CHIP = {"side_px": 8, "pixel_m": 0.003, "field_of_view_deg": 120, "low_hz": 5e3}
WAYS_IN = {
    "beamform": lambda pings: sf.beamform(pings, [0.1], [0.6]),
    "compress": lambda pings: sf.compress(pings, PULSE).samples,
    "clean": lambda pings: sf.clean(pings, pulse_s=0, low_hz=5e3).samples,
    "the study": lambda pings: form_chips(sf.Recording(pings, PULSE), [(0.1, 0.6)], **CHIP).values,
    "the study, compressed": lambda pings: form_chips(sf.Recording(pings, None), [(0.1, 0.6)], **CHIP).values,
}


def mixed_down(analytic, by_hz=20e3):
    return analytic * np.exp(-2j * np.pi * by_hz * np.arange(analytic.shape[-1]) / RATE_HZ)


@pytest.mark.parametrize("way_in", WAYS_IN)
@pytest.mark.parametrize(
    ("samples", "decimation"),
    [
        (mixed_down(ANALYTIC), 1),
        (mixed_down(ANALYTIC), 4),
        (mixed_down(ANALYTIC), 5),  # no band is left empty
        (mixed_down(ANALYTIC, 16e3), 2),
        (mixed_down(ANALYTIC) + 10 * NOISE, 1),
        (mixed_down(ANALYTIC) * (np.arange(40) == 17)[:, None], 1),
        (mixed_down(ANALYTIC).astype(np.complex64) * 1e-25, 1),
    ],
)
def test_baseband_pings_are_refused(way_in, samples, decimation):
    with pytest.raises(sf.InputError, match=r"samples has \d+% of its energy below 0 Hz, as baseband"):
        WAYS_IN[way_in](replace(RAW, samples=samples[:, ::decimation], sample_rate_hz=RATE_HZ / decimation))


def test_a_baseband_replica_and_a_carrier_of_the_other_sign_are_refused():
    with pytest.raises(sf.InputError, match=r"replica has .* as baseband"):
        sf.compress(RAW, mixed_down(hilbert(PULSE)))
    with pytest.raises(sf.InputError, match="complex conjugate"):
        WAYS_IN["beamform"](replace(RAW, samples=ANALYTIC.conj()))


@pytest.mark.parametrize("way_in", WAYS_IN)
@pytest.mark.parametrize(
    "samples",
    [ANALYTIC, ANALYTIC + 2 * NOISE, 0 * ANALYTIC],
    ids=["analytic", "under stronger white noise", "silent"],
)
def test_pings_with_their_carrier_pass(way_in, samples):
    assert np.isfinite(WAYS_IN[way_in](replace(RAW, samples=samples))).all()


@pytest.mark.parametrize("drift", [np.ones(1000), np.linspace(-1, 1, 1000), np.exp(-np.arange(1000) / 30)])
def test_real_pings_that_were_made_analytic_pass_whatever_their_offset(drift):
    assert WAYS_IN["beamform"](sf.compress(replace(RAW, samples=RAW.samples + 1e3 * drift), None)).any()


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_real_pings_that_are_stored_as_complex_are_real(way_in):
    np.testing.assert_array_equal(WAYS_IN[way_in](replace(RAW, samples=RAW.samples + 0j)), WAYS_IN[way_in](RAW))


def test_real_recordings_pass_and_their_baseband_does_not(circular_airsas):
    with np.load(circular_airsas / "cutout_20k.npz") as file:
        pings = sf.Pings(file["pings"], RATE_HZ, file["tx_xyz"], file["rx_xyz"], SPEED_M_S)
        steps = [sf.compress(pings, None), sf.compress(pings, file["replica"])]
    for analytic in steps:
        assert sf.beamform(analytic, [0.0], [0.0]).any()
        with pytest.raises(sf.InputError, match="below 0 Hz"):
            sf.beamform(replace(analytic, samples=mixed_down(analytic.samples)), [0.0], [0.0])


@pytest.mark.parametrize(("start_hz", "stop_hz"), [(285e3, 315e3), (30e3, 51e3), (-10e3, 10e3)])
def test_a_chirp_that_would_alias_is_refused(start_hz, stop_hz):
    with pytest.raises(sf.InputError, match=r"would alias.*50000 Hz"):
        sf.chirp(start_hz, stop_hz, 1e-3, RATE_HZ)
