"""sf.diagnose: the scene as the unit, its limits, and bad input."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.stats import mannwhitneyu

import sas_fidelity as sf
from sas_fidelity.diagnosis import sampling
from sas_fidelity.diagnosis.clues import Diagnosis
from sas_fidelity.diagnosis.ranking import rank_correlation, rank_statistics
from sas_fidelity.diagnosis.trials import _Gauge
from sas_fidelity.fidelity.gap import EMPHASIS, Ruler, Sample, gap_between
from sas_fidelity.report.diagnosis import diagnosis_section
from sas_fidelity.statistics.bank import NAMES

RAYLEIGH, OTHER = np.random.default_rng(0).rayleigh(size=(2, 16, 40, 48))
SPIKY = OTHER * np.sqrt(np.random.default_rng(1).gamma(1, 1, OTHER.shape))


def padded(*columns):
    """Statistics (chips, statistics) that start with these, and are otherwise 0."""
    return np.pad(np.column_stack(columns), ((0, 0), (0, len(NAMES) - len(columns))))


def test_p_values_count_scenes_and_allow_for_the_number_of_statistics():
    def p_value(statistics, chips_a_scene):
        values = np.random.default_rng(0).normal(size=(15, 20))[:statistics]
        values[0] = [*range(10), *(np.arange(10) + 3.5)]
        sides = [Sample(padded(*values[:, own]), own) for own in np.repeat(np.arange(20), chips_a_scene).reshape(2, -1)]
        return next(clue.p_value for clue in rank_statistics(*sides, True) if clue.statistic == NAMES[0])

    exact = mannwhitneyu(np.arange(10), np.arange(10) + 3.5, method="exact").pvalue
    assert p_value(1, 1) == p_value(1, 8) == pytest.approx(exact, abs=0.012)
    assert p_value(15, 1) == pytest.approx(1 - (1 - exact) ** 15, abs=0.05)


def test_statistics_are_ranked_by_their_separation_in_either_direction():
    spread, scenes = np.tile([-1.0, 1.0], 6) * np.sqrt(11 / 12), np.arange(12)
    measured = Sample(padded(spread, spread, spread), scenes)
    clues = rank_statistics(measured, Sample(padded(spread, spread + 4, spread - 9), 12 + scenes), True)[:3]
    assert [(clue.statistic, clue.auc) for clue in clues] == [(NAMES[2], 0), (NAMES[1], 1), (NAMES[0], 0.5)]
    assert [clue.separation for clue in clues] == pytest.approx([-9, 4, 0])
    assert [clue.p_value <= 0.01 for clue in clues] == [True, True, False]


def test_a_share_is_of_the_gap():
    first, second = np.random.default_rng(0).normal(size=(2, 96, len(NAMES)))
    scenes, shift = np.arange(96) // 4, np.linspace(0, 3, len(NAMES))
    measured, far, near = Sample(first, scenes), *(Sample(second + own, 24 + scenes) for own in (shift, shift / 2))
    closed = 1 - gap_between(measured, near).value / gap_between(measured, far).value
    gauge = _Gauge([measured, far], Ruler.of(measured).spread / EMPHASIS)
    assert gauge.share(1, near.statistics) == pytest.approx(closed, abs=0.01)


def test_a_diagnosis_stored_by_the_first_release_opens_and_is_drawn():
    curves = {"levels": 50, "range_profile": 81, "spectrum_along": 33, "spectrum_across": 33}
    clue = {
        "statistic": "fine_spectrum",
        "measured": 0.4,
        "simulated": 0.2,
        "separation": -9,
        "auc": 0,
        "p_value": 0.01,
    }
    stored = {"format_version": 1, "scale": "linear", "clues": [clue], "faults": ["blur"], "sentence": "Blurred."}
    stored |= dict.fromkeys(["chips", "given_chips", "scenes"], (16, 16))
    found = Diagnosis.model_validate(stored | {"curves": {name: [[0.5] * size] * 2 for name, size in curves.items()}})
    assert "fine_spectrum" in str(found) and diagnosis_section(found).blocks[1].rows[0][0] == "fine_spectrum"


@pytest.mark.parametrize("scale", ["linear", "db", "display"])
def test_a_blank_simulator_has_no_variety_even_beside_padded_chips(scale):
    measured = np.pad(RAYLEIGH, ((0, 0), (3, 0), (0, 0)))
    with np.errstate(divide="ignore"):
        measured = 20 * np.log10(measured) if scale == "db" else measured
    assert sf.diagnose(measured, np.zeros_like(measured), independent=True, scale=scale).faults == [
        "too little variety"
    ]


def test_rank_correlation():
    assert rank_correlation(np.array([1, 2, 4, 90]), np.array([0.9, 0.5, 0.4, 0])) == pytest.approx(-1)
    assert rank_correlation(np.arange(5), np.zeros(5)) is None


def test_no_fault_is_named_without_enough_known_scenes():
    assert sf.diagnose(RAYLEIGH, SPIKY, independent=True).faults == ["sparse points"]
    for groups, cause in ((None, "name each chip's scene"), (np.arange(16) // 4, "too few")):
        found = sf.diagnose(RAYLEIGH, SPIKY, groups, groups)
        assert found.faults == [] and cause in found.sentence and found.table.p_value.isna().all()


def test_a_plain_gap_is_not_called_chance_where_each_class_has_too_few_scenes():
    labels = dict.fromkeys(["measured_labels", "simulated_labels"], np.arange(16) % 4)
    assert "too few" in sf.diagnose(RAYLEIGH, SPIKY, independent=True, **labels).sentence


def test_wide_oversampled_pictures_may_be_darkest_outside_their_centres():
    parts = np.random.default_rng(0).normal(size=(2, 2, 8, 64, 400))
    measured, simulated = np.log(np.hypot(*gaussian_filter(parts, 2.2, axes=(-2, -1))))
    measured[0, 0, :8] = measured.min() - 1
    simulated += np.linspace(0, 2, 64)[:, None]
    found = sf.diagnose(measured, simulated, independent=True, scale="display", range_axis=("y", "y"))
    assert found.faults[0] == "range trend"


def test_a_diagnosis_survives_json_even_of_blank_chips():
    point = np.zeros((16, 32, 32))
    point[:, 0, -1] = 1
    found = sf.diagnose(np.ones((16, 32, 32), np.uint8), point, independent=True)
    assert Diagnosis.model_validate_json(found.model_dump_json()) == found
    assert sf.diagnose(point, point, independent=True).faults == []


@pytest.mark.parametrize(
    ("scene_chips", "scenes", "kept_chips"), [(1, 1000, 1), (7, 142, 7), (500, 32, 31), (2500, 8, 125)]
)
def test_many_chips_are_sampled_by_scene(scene_chips, scenes, kept_chips):
    names = (np.arange(20_000 // scene_chips * scene_chips) // scene_chips).astype(str)
    kept, counts = np.unique(names[sampling.sample_scenes(names, (64, 64))], return_counts=True)
    assert (kept.size, set(counts)) == (scenes, {kept_chips})
    assert set(names[::-1][sampling.sample_scenes(names[::-1], (64, 64))]) == set(kept)


def test_only_the_sample_is_described(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_CHIPS", 32)
    many = np.broadcast_to(RAYLEIGH[0], (20_000, 40, 48))
    found = sf.diagnose(many, SPIKY, independent=True)
    assert (found.chips, found.given_chips) == ((32, 16), (20_000, 16))


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((RAYLEIGH, np.where(np.arange(16)[:, None, None] == 5, np.nan, OTHER)), {}, "simulated: chip 5 holds NaN"),
        ((-RAYLEIGH, OTHER), {}, "scale='db'"),
        ((RAYLEIGH[:, :20], OTHER[:, :20]), {}, "too small"),
        ((RAYLEIGH[:3], OTHER), {}, "measured has too few chips"),
        ((RAYLEIGH, OTHER, [1, 2]), {}, "measured_groups"),
        ((RAYLEIGH, OTHER), {"scale": "log"}, "scale must be"),
        ((RAYLEIGH, OTHER), {"network": "K"}, "network needs score"),
        ((RAYLEIGH, OTHER), {"score": 0.5}, "result of sf.score"),
    ],
)
def test_bad_input(arguments, options, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.diagnose(*arguments, **options)


def test_more_relabellings_than_a_float_can_count_are_no_fault():
    measured, simulated = np.random.default_rng(0).rayleigh(size=(2, 600, 32, 32))
    assert sf.diagnose(measured, simulated**1.2, independent=True).faults
