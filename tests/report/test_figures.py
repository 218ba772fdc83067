from itertools import pairwise

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cbook import is_math_text
from matplotlib.colors import to_hex, to_rgb
from matplotlib.text import Text

from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.report import figures
from sas_fidelity.report.grouping import at_short_effort
from sas_fidelity.report.legends import Frame
from sas_fidelity.report.style import NARROW_WIDTH_IN, TUNED, literal, network_colours
from tests.made_up_records import NETWORKS, SETTINGS, made_up_findings, made_up_record, made_up_study, made_up_verdict

FIGURES = (figures.figure2, figures.figure3, figures.figure4, figures.training_length, figures.gap_by_density)
SMALL = {"K": 369, "M": 118, "N": 37}


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def bars(axes):
    return sorted(axes.patches, key=lambda bar: bar.get_x())


def marks(axes):
    """Each caveat's first words, by the place of its bar."""
    lines = [line for line in axes.lines if not line.get_label().startswith("_")]
    return {round(line.get_xdata()[0]): line.get_label().partition(":")[0] for line in lines}


def test_bars_stand_in_order_of_parameter_count_and_end_at_alpha():
    records = made_up_study(easy=True)
    figure = figures.figure3(records)
    for axes, name in ((figure.axes[0], "background"), (figure.axes[2], "background_with_targets")):
        wanted = [record for record in records if record.condition.name == name]
        wanted.sort(key=lambda record: (record.condition.density, record.run.parameters))
        assert [bar.get_y() + bar.get_height() for bar in bars(axes)] == pytest.approx([r.run.alpha for r in wanted])
        assert {bar.get_y() for bar in bars(axes)} == {0} and axes.get_yscale() == "linear" and not axes.collections
    assert len(figure.legends) == 1


def test_figure_2_hatches_the_targets_on_a_background():
    records = [made_up_record("targets", auc=1.0), made_up_record("targets_on_background", auc=0.75)]
    solid, hatched = bars(figures.figure2(records).axes[0])
    assert not solid.get_hatch() and hatched.get_hatch()
    assert hatched.get_y() + hatched.get_height() == pytest.approx(0.81128, abs=1e-5)


def test_a_network_keeps_its_colour_in_every_panel():
    records = made_up_study(SMALL, (32,), easy=True)
    second, third, fourth, *_ = (draw(records).axes for draw in FIGURES)

    def colours(axes):
        return [to_hex(bar.get_edgecolor()) for bar in bars(axes)]

    assert len(set(colours(third[0]))) == 3
    assert colours(second[0])[::2] == colours(second[0])[1::2] == colours(third[0]) == colours(third[2])
    assert colours(fourth[0]) == colours(third[0])[:2]  # it has only N and M


def test_colours_keep_their_order_without_hue():
    records = [made_up_record(network=name, parameters=size) for name, size in NETWORKS.items()]
    greys = [0.3 * r + 0.59 * g + 0.11 * b for r, g, b in map(to_rgb, network_colours(records).values())]
    assert greys == sorted(set(greys)) and greys[-1] - greys[0] > 0.5


def test_zero_failed_missing_and_doubtful_runs_all_look_different():
    figure = figures.figure2(
        [
            made_up_record("targets", "zero", 1.0, parameters=1),
            made_up_record("targets", "dead", None, parameters=2),
            made_up_record("targets_on_background", "absent", 0.9, parameters=3),
            made_up_record("targets", "slow", 0.8, parameters=4, status="still learning"),
            made_up_record("targets", "wrong", 0.27, parameters=5, status="likely leak"),
        ]
    )
    top = figure.axes[0]
    solid = {round(bar.get_center()[0]): bar for bar in top.patches if not bar.get_hatch()}
    assert sorted(solid) == [0, 3]
    assert marks(top) == {1: "failed to train", 3: "still learning", 4: "likely leak"}
    assert all(label in words(figure) for label in marks(top).values())
    assert [text.get_text() for text in top.texts] == ["0", "0.72", "0.47"]


def test_the_gap_stands_with_its_interval_by_the_bars_of_its_own_condition():
    shown = [
        ("targets", 0, 0.5),
        ("targets_on_background", 0, 0.03),
        ("background", 32, 3.0),
        ("background", 512, -0.001),
    ]
    records = [made_up_record(name, density=d, verdict=made_up_verdict(gap=gap)) for name, d, gap in shown]
    records.append(made_up_record(density=128, verdict=made_up_verdict()))
    for axes, points in (
        (figures.figure2(records).axes[1], [[0, 0.5], [1, 0.03]]),
        (figures.figure3(records).axes[1], [[0, 3.0], [2, -0.001]]),
        (figures.gap_by_density(records).axes[0], [[32, 3.0], [512, -0.001]]),
    ):
        assert axes.lines[0].get_xydata().tolist() == points
        ends = [own.get_segments()[0][:, 1].tolist() for own in axes.collections]
        assert ends == [[0.9 * gap - 0.002, 1.1 * gap + 0.002] for _, gap in points]
        assert axes.get_ylim()[0] <= ends[1][0] and ends[0][1] < axes.get_ylim()[1]


@pytest.mark.parametrize("draw", FIGURES)
def test_on_a_narrow_screen_no_text_is_cut_off(draw):
    frame = Frame(made_up_findings("blurred").controls, ["Left out, because of reasons. " * 4], NARROW_WIDTH_IN)
    figure = draw(made_up_study(densities=(32, 512)), frame)
    figure.draw_without_rendering()
    box = figure.get_tightbbox()
    assert figure.get_figwidth() == NARROW_WIDTH_IN and box.x0 >= 0 and box.x1 <= NARROW_WIDTH_IN


def test_a_tuned_network_joins_its_own_conditions_last_and_marked():
    fixed = [made_up_record(density=density) for density in (32, 64, 128)]
    tuned = [made_up_record(network="tuned", density=d, parameters=d, tuned=True, speckle_auc=0.6) for d in (32, 128)]
    figure = figures.figure3(tuned + fixed)
    (top,) = figure.axes
    assert [to_hex(bar.get_edgecolor()) == TUNED for bar in bars(top)] == [False, True, False, False, True]
    assert marks(top) == dict.fromkeys([0, 2], "tuned on the training scenes")
    assert "tuned (≤128)" in words(figure)


@pytest.mark.parametrize("failed, shown", [((), [0, 0]), (("early_late",), [1, 0]), (("blurred",), [1, 1])])
def test_a_failed_control_stands_on_the_figures_that_it_bears_on(failed, shown):
    records, controls = [made_up_record("targets"), made_up_record("dense_limit")], made_up_findings(*failed).controls
    texts = [words(draw(records, Frame(controls))) for draw in (figures.figure2, figures.figure4)]
    assert [text.count("Control ") for text in texts] == [text.count("Control failed") for text in texts] == shown


def test_figure_4_marks_eight_points_a_wavelength_where_the_band_is_known():
    figure = figures.figure4([made_up_record("dense_limit", density=d, settings=SETTINGS) for d in (32, 256, 512)])
    assert [line.get_xdata()[0] for line in figure.axes[0].lines if line.is_dashed()] == [1.5]
    # The paper gives 0.55 and 8.78 points a wavelength for these densities.
    assert all(text in words(figure) for text in ("465 points/m", "32\n(0.55)", "512\n(8.8)"))
    assert "wavelength" not in words(figures.figure4([made_up_record("dense_limit")]))


def test_training_length_plots_alpha_at_each_check():
    record = made_up_record(auc=0.99)
    record = record.model_copy(update={"run": record.run.model_copy(update={"auc_by_step": {200: 0.75, 100: 0.5}})})
    leak = made_up_record(network="N", auc=0.2, status="likely leak")
    figure = figures.training_length([record, made_up_record(network="M", auc=None), leak])
    (line,) = figure.axes[0].lines
    assert list(line.get_xdata()) == [100, 200, 300]
    assert list(line.get_ydata()) == pytest.approx([1, 0.81128, 0.08079], abs=1e-5)
    assert "M failed\nN likely leak" in words(figure)


@pytest.mark.parametrize("source, other", [("stand-in", "airsas"), ("airsas", "stand-in")])
def test_figures_name_the_measured_source_where_it_was_used(source, other):
    shared = {"measured_source": source, "verdict": made_up_verdict(gap=1)}
    records = [made_up_record(name, **shared) for name in ("targets", "background")]
    texts = [words(draw([*records, made_up_record("dense_limit")])) for draw in FIGURES]
    assert [source in text for text in texts] == [True, True, False, True, True]
    assert not any(other in text for text in texts)
    assert "Both classes simulated" in texts[2]


def test_a_users_simulator_is_named():
    assert "simulated side: user" in words(figures.figure3([made_up_record(simulated_source="user")]))


@pytest.mark.parametrize("text", [r"$\nonsense{$", r"\$a\$", r"\\$a\\$", "a\n$x^2$"])
def test_users_text_is_never_mathtext(text):
    assert not is_math_text(literal(text)) and "\n" not in literal(text)


def test_odd_names_and_all_runs_failed_still_draw():
    name = r"_$\no{$"
    records = [made_up_record("background", name, None, measured_source=name), made_up_record("targets", name, None)]
    for draw in FIGURES:
        FigureCanvasAgg(draw(records)).draw()
    assert literal(name) + " (369)" in words(figures.figure3(records))
    assert "no runs for Figure 4" in words(figures.figure4(records))


def test_files_depend_on_neither_the_date_the_records_order_nor_a_matplotlibrc(tmp_path, monkeypatch):
    records = [made_up_record("targets", name, parameters=size) for name, size in SMALL.items()]
    for name in figures.FIGURES:
        figures.draw_figure(name, records, tmp_path / "first", tmp_path / "narrow")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"text.usetex": True, "font.family": "serif", "savefig.bbox": "tight"}):
        for name in figures.FIGURES:
            figures.draw_figure(name, records[::-1], tmp_path / "second", tmp_path / "narrow")
    names = sorted(path.name for path in (tmp_path / "first").iterdir())
    stems = ["figure2", "figure3", "figure4", "gap", "training_length", "figure2_short", "figure3_short"]
    assert names == sorted(f"{stem}.{kind}" for stem in stems for kind in ("png", "pdf"))
    for name in names:
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()
    assert b"/Type3" not in (tmp_path / "first/figure2.pdf").read_bytes()


def test_the_short_effort_shows_the_median_start():
    record = made_up_record("targets", auc=0.9, status="unsettled", verdict=made_up_verdict(gap=1))
    full, short = figures.figure2([record]), figures.figure2(at_short_effort([record]))
    assert [figure.axes[0].patches[0].get_height() for figure in (full, short)] == pytest.approx(alpha([0.9, 0.87]))
    assert "unsettled" in words(full) and "After only" not in words(full)
    assert "unsettled" not in words(short) and "After only 100 steps" in words(short)


def test_the_labels_of_a_long_sweep_do_not_overlap():
    figure = figures.figure4(made_up_study({"K": 369, "M": 118}, range(50, 550, 50)))
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[1].get_xticklabels()]
    assert len(boxes) == 10
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
