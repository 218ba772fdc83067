import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import sas_fidelity as sf
from sas_fidelity.fidelity.result import Score
from tests.fitting import patches
from tests.made_up_records import made_up_record, made_up_verdict
from tests.sim_to_real.bars import QUICK, bars

SHARED = {"verdict": made_up_verdict(gap=0.25)}
RECORDS = [made_up_record(network="N", auc=0.75, parameters=37, **SHARED), made_up_record(auc=None, **SHARED)]
SCORE = Score(RECORDS, [], {}, [], None, [])


def drawn(result):
    """On one of two axes, of which the other must stay empty."""
    own, other = Figure().subplots(2)
    assert sf.plot(result, own) is own and not other.has_data()
    own.figure.draw_without_rendering()
    return own


def test_a_score_gives_each_networks_alpha_and_says_what_it_found_against_what():
    axes, run = drawn(SCORE), RECORDS[0].run
    assert [bar.get_height() for bar in axes.patches] == [run.alpha]
    assert axes.collections[0].get_segments()[0][:, 1].tolist() == [run.alpha_low, run.alpha_high]
    assert "Told apart; gap 0.250" in axes.get_title() and "stand-in" in axes.get_title()
    assert "failed" in axes.get_legend().texts[0].get_text()


def test_a_comparison_gives_the_gaps_closest_first():
    versions = sf.compare(bars(0), {"bare": bars(1, drawn_as={"flat": "bare"}), "same": bars(2)}, train=False)
    axes = drawn(versions)
    assert [label.get_text() for label in axes.get_yticklabels()] == ["same", "bare"]
    assert [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "o"] == versions.table.gap.tolist()


def test_a_fit_gives_each_value_within_its_range():
    chips, scenes = patches.draw(1, 12)
    fit = sf.fit(patches.simulate, {"blur_px": (0.5, 2.5)}, chips, scenes)
    (point,) = (line for line in drawn(fit).lines if line.get_marker() == "o")
    assert point.get_xdata()[0] == pytest.approx((fit.values["blur_px"] - 0.5) / 2)


def test_a_transfer_gives_the_loss():
    worth = sf.transfer(bars(0), bars(1, drawn_as={"upright": "flat"}), **QUICK)
    assert drawn(worth).lines[-1].get_xydata().tolist() == [[0, worth.loss]]


def test_with_no_axes_it_makes_a_figure_and_anything_else_is_refused():
    axes = sf.plot(SCORE)
    assert axes.figure is pyplot.gcf()
    pyplot.close(axes.figure)
    with pytest.raises(sf.InputError, match="not ndarray"):
        sf.plot(np.ones(3))
    with pytest.raises(sf.InputError, match="one matplotlib Axes, not Figure"):
        sf.plot(SCORE, Figure())
