import numpy as np
import pytest

from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.statistics.bank import NAMES, chip_statistics
from sas_fidelity.statistics.ruler import LEAST_SPREADS, Ruler, Sample


def named(level_db, range_db=60):
    zeta = normalise(np.asarray(level_db, float), "db", dynamic_range_db=range_db)
    return dict(zip(NAMES, chip_statistics(zeta, range_db).mean(0), strict=True))


def speckle_db(*shape, seed=0):
    return 10 * np.log10(np.random.default_rng(seed).exponential(size=shape))


def test_white_speckle_has_its_closed_forms():
    """The step between two log-exponential levels is logistic: E|Δ| = 2 ln 2, and E Δ² = π² / 3, in nepers."""
    found = named(speckle_db(8, 128, 128), 80)
    assert np.exp(found["speckle_contrast"]) == pytest.approx(2 * np.log(2) * 10 / np.log(10), rel=0.01)
    assert np.exp(found["speckle_peakedness"]) == pytest.approx(np.pi / 3**0.5 / (2 * np.log(2)), rel=0.01)
    assert found["speckle_skew"] == pytest.approx(-1.14, abs=0.06)
    assert 10 ** (found["concentration"] / 10) == pytest.approx(2, rel=0.02)
    assert [found[name] for name in ("grain", "speckle_stretch", "speckle_slant")] == pytest.approx([0] * 3, abs=0.01)


def test_a_plain_target_has_its_levels_sizes_and_places():
    level_db = np.zeros((1, 79, 79))
    level_db[:, 20:30, 20:56], level_db[:, 30:54, 20:56] = 20, -25
    found = named(level_db)
    assert [found["highlight_level"], found["shadow_level"]] == pytest.approx([20, -25], abs=1.5)
    extents_px = [found[f"{part}_{way}_extent"] for part in ("highlight", "shadow") for way in ("range", "along")]
    assert extents_px == pytest.approx([10, 36, 24, 36], abs=1.5)
    assert [found["highlight_place"], found["shadow_place"]] == pytest.approx([24.5 - 39, 41.5 - 39], abs=0.7)


@pytest.mark.parametrize("length_px", [9, 20])
def test_ripples_have_their_length_and_direction(length_px):
    y, x = np.indices((96, 96))
    noise_db = speckle_db(6, 96, 96)
    across, slanted = (named(noise_db + 4 * np.sin(2 * np.pi * way / length_px)) for way in (y, (y + x) / 2**0.5))
    assert np.exp([across["ripple_length"], slanted["ripple_length"]]) == pytest.approx(length_px, rel=0.1)
    assert across["ripple_strength"] > named(noise_db)["ripple_strength"] + 1
    assert across["stretch_4"] > 0.4 > 0.1 > abs(slanted["stretch_4"])
    assert slanted["slant_4"] > 0.4 > 0.1 > abs(across["slant_4"])


def test_the_dynamic_range_changes_nothing_that_lies_within_it():
    level_db = speckle_db(2, 50, 70).clip(-20)
    assert named(level_db, 40) == pytest.approx(named(level_db, 100), abs=2e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (2, 2), (7, 9), (8, 8), (9, 300), (33, 17), (64, 64)])
def test_flat_and_tiny_chips_have_finite_statistics(shape):
    zeta = np.stack([np.ones(shape), -np.ones(shape), np.random.default_rng(0).uniform(-1, 1, shape)])
    zeta[1, 0, 0] = 1
    for range_db in (1, 140):
        assert np.isfinite(chip_statistics(zeta.astype(np.float32), range_db)).all()


def test_a_chip_s_statistics_do_not_depend_on_its_neighbours():
    zeta = normalise(speckle_db(5, 48, 48), "db")
    assert chip_statistics(zeta, 40)[3] == pytest.approx(chip_statistics(zeta[3:4], 40)[0], abs=1e-4)


def test_the_ruler_is_the_spread_within_a_kind_of_chip():
    rng = np.random.default_rng(0)
    statistics = rng.normal(size=(180, len(NAMES)))
    statistics[::3, :20] += 30
    statistics[:, -1] = 7
    spread = Ruler.of(Sample(statistics, np.arange(180) // 6)).spread
    assert spread[:-1] - LEAST_SPREADS[:-1] == pytest.approx(1, rel=0.25)
    assert spread[-1] == pytest.approx(LEAST_SPREADS[-1])
