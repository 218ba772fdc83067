from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sas_fidelity as sf
from sas_fidelity.imaging import chipping
from sas_fidelity.imaging.beamforming import beamform_areas
from sas_fidelity.imaging.chipping import form_chips
from tests.imaging.reference import RATE_HZ, tones_on_track
from tests.measures import error_db

SETTINGS = {"side_px": 42, "pixel_m": 0.003, "field_of_view_deg": 120.0, "low_hz": 10e3}
PINGS = tones_on_track().pings


@given(
    corners_px=st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100)), min_size=1, max_size=5),
    off_grid_px=st.sampled_from([0, 0.37]),
    speed_m_s=st.sampled_from([343.0, np.linspace(340, 345, 60)]),
)
def test_each_chip_is_the_image_of_its_own_pixels(corners_px, off_grid_px, speed_m_s):
    centres_m = 0.003 * np.array(corners_px) + [0, 0.2]
    centres_m[::2] += 0.003 * off_grid_px
    pings = replace(PINGS, sound_speed_m_s=speed_m_s)
    chips = form_chips(sf.Recording(pings, None, "stand-in"), centres_m, **SETTINGS)
    assert (chips.source, chips.values.dtype) == ("stand-in", np.complex64)
    np.testing.assert_allclose(np.column_stack([chips.x_m.mean(1), chips.y_m.mean(1)]), centres_m, atol=1e-12)
    np.testing.assert_allclose(np.diff([chips.x_m, chips.y_m]), 0.003)
    for values, x_m, y_m in zip(chips.values, chips.x_m, chips.y_m, strict=True):
        assert error_db(values, sf.beamform(pings, x_m, y_m, field_of_view_deg=120)) < -70


def test_raw_pings_are_cleaned_and_compressed_first():
    pulse = sf.chirp(30e3, 10e3, 1e-3, RATE_HZ)
    raw = replace(PINGS, samples=5 + np.random.default_rng(0).normal(size=(60, 1200)))
    chips = form_chips(sf.Recording(raw, pulse), [[0.15, 0.1]], **SETTINGS)
    pings = sf.compress(sf.clean(raw, pulse_s=1e-3, low_hz=10e3), pulse)
    assert error_db(chips.values[0], sf.beamform(pings, chips.x_m[0], chips.y_m[0], field_of_view_deg=120)) < -90


def test_the_pixels_of_the_studys_chips_are_imaged_once(monkeypatch):
    counts = []

    def counting(pings, areas, *rest):
        counts.append(sum(area.x_m.size * area.y_m.size for area in areas))
        return beamform_areas(pings, areas, *rest)

    monkeypatch.setattr(chipping, "beamform_areas", counting)
    centres_m = [(x_m, 0.866) for x_m in (1.625, 2.375, 3.125, 3.875)] + [(x_m, 1.616) for x_m in (2.0, 2.75, 3.5)]
    form_chips(sf.Recording(PINGS, None), centres_m, **SETTINGS | {"side_px": 350})
    assert counts == [350 * 1100 + 250 * 850]


@pytest.mark.parametrize(
    "change",
    [
        {"centres_m": [0.0, 1.0]},
        {"centres_m": [[0.0, np.nan]]},
        {"centres_m": np.zeros((0, 2))},
        {"side_px": 0},
        {"side_px": 3.5},
        {"side_px": 10**6},
        {"pixel_m": -0.003},
        {"field_of_view_deg": -120},
    ],
)
def test_bad_settings_are_refused_by_name(change):
    with pytest.raises(sf.InputError, match=next(iter(change))):
        form_chips(sf.Recording(PINGS, None), **{"centres_m": [[0.0, 1.0]]} | SETTINGS | change)
