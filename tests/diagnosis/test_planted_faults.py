"""One known fault in the simulated side must be named, and none where there is none."""

import itertools
import re

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import sas_fidelity as sf
from benchmarks.mines import Mines, draw
from benchmarks.planted import PLANTS, planted, real_seabed, tone_mapped, top_decibels
from sas_fidelity.classifier.comparison import make_comparison
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.diagnosis.advice import FAULTS
from sas_fidelity.diagnosis.diagnosing import diagnose_comparison
from sas_fidelity.diagnosis.views import GreyScale, speckle_grain_px
from sas_fidelity.fidelity.findings import Verdict

TOPICS = "shadow", "highlight", "texture|ripple", "noise", "sharp|blur", "echo", "speckle", "variety"


def diagnosed(model, render=abs, **options):
    measured, simulated = draw(Mines(), 10), draw(model, 11)
    sides = render(abs(measured.chips)), render(abs(simulated.chips))
    return sf.diagnose(*sides, measured.scenes, simulated.scenes, **options)


def topics(sentence):
    return [topic for topic in TOPICS if re.search(topic, sentence)]


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (Mines(shadow_length=0), "missing shadow"),
        (Mines(shadow_length=1.6), "long shadow"),
        (Mines(highlight_db=17), "bright highlight"),
    ],
)
def test_a_targets_faults_are_named_and_no_other(model, fault):
    found = diagnosed(model)
    assert found.faults == [fault] and topics(found.sentence) == fault.split()[1:]
    assert found.advice[0].share > 0.7 and "% of the gap" in found.sentence


def test_pictures_and_amplitudes_get_the_same_advice():
    model = Mines(spikiness_db=6)
    assert diagnosed(model).faults == diagnosed(model, top_decibels, scale="display").faults == ["sparse points"]


def test_two_halves_of_one_distribution_have_no_fault():
    found = diagnosed(Mines())
    assert found.faults == [] and "within chance" in found.sentence


def test_no_fault_is_named_below_a_verdict_of_not_told_apart():
    sides = (draw(model, seed, scenes=8) for seed, model in enumerate([Mines(), Mines(resolution_px=0.6)]))
    comparison = make_comparison(*(ChipSet(side.chips, side.scenes) for side in sides), 0)
    verdict = Verdict(finding="not told apart", classifier="H", classifiers=1, auc=0.55, test_scenes=8)
    found = diagnose_comparison(comparison, verdict)
    assert found.gap.p_value <= 0.05 and found.faults == [] and "not told apart" in found.sentence


def test_a_difference_that_no_remedy_fits_is_described_and_not_explained():
    first, second = np.random.default_rng(0).rayleigh(size=(2, 24, 48, 48))
    found = sf.diagnose(first, second * np.geomspace(1, 8, 48), independent=True)  # a gain along track
    assert found.faults == [] and "no remedy closes" in found.sentence


FLAT = list(itertools.product([0, 0.6], [False, True], [96, 64], [0, 1]))


@pytest.mark.parametrize(
    ("speckle_px", "as_pictures", "side_px", "half"),
    [pytest.param(*own, marks=[pytest.mark.long] * (place not in (0, 13))) for place, own in enumerate(FLAT)],
)
def test_flat_speckle_lacks_the_real_seabeds_texture(sassed, speckle_px, as_pictures, side_px, half):
    measured, scenes = real_seabed(sassed, np.arange(20)[half::2])
    parts = np.random.default_rng(half).normal(size=(2, 120, side_px, side_px))
    sides = measured[:, :side_px, :side_px], np.hypot(*gaussian_filter(parts, (0, 0, speckle_px / 2, speckle_px)))
    sides = map(tone_mapped, sides) if as_pictures else sides
    options = {"scale": "display" if as_pictures else "linear", "range_axis": ("y", "y")}
    found = sf.diagnose(*sides, scenes, 100 + np.arange(120) // 10, **options)
    assert found.faults[0] in ("missing texture", "missing ripples") and topics(found.sentence) == ["texture|ripple"]


@pytest.mark.long
@pytest.mark.parametrize("name", ["a short aperture", "64 points a metre", "no patches", "transposed"])
def test_faults_of_the_point_model(name):
    plant = PLANTS["spheres"][name]
    assert sf.diagnose(*planted("spheres", plant, True, 1), range_axis=("y", "y")).faults[0] in plant.named


def test_no_advice_speaks_of_a_second_fault():
    assert all(len(topics(" ".join(words))) <= 1 for words in FAULTS.values())


@pytest.mark.parametrize("resolution_px", [0.8, 1.5, 3])
def test_the_speckles_size_is_measured(resolution_px):
    chips = draw(Mines(resolution_px=resolution_px), 0, scenes=4).chips
    assert speckle_grain_px(20 * np.log10(abs(chips)), False) == pytest.approx(resolution_px, rel=0.25)


@pytest.mark.parametrize("render", [top_decibels, tone_mapped])
def test_a_pictures_decibels_are_recovered(render):
    amplitudes = abs(draw(Mines(), 0, scenes=12, classes=("seabed",)).chips)
    grey = render(amplitudes) / np.float32(255)
    error_db = GreyScale.of(grey, 0.9).level_db(grey) - 20 * np.log10(amplitudes)
    assert np.median(abs(error_db - np.median(error_db, (1, 2), keepdims=True))) < 0.5
