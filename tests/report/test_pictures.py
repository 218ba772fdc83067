import numpy as np
import pytest
from PIL import Image

from sas_fidelity.report.gallery import draw_gallery, gallery_figure, zeta_row
from sas_fidelity.report.roc import RocPictures, roc_figure
from tests.made_up_records import made_up_record


def test_roc_curves_rise_from_the_origin_and_the_legend_gives_the_caveats():
    records = [
        made_up_record(network="slow", auc=0.9, status="still learning", parameters=2),
        made_up_record(network="dead", auc=None, parameters=3),
        made_up_record(network="sure", auc=1.0, parameters=1, tuned=True),
        made_up_record(network="leak", auc=0.2, status="likely leak", parameters=4),
    ]
    figure = roc_figure(records)
    _, sure, slow, dead, _ = figure.axes[0].lines
    assert sure.get_xydata()[:2] == pytest.approx(np.array([[0, 0], [0, 1]]), abs=1e-6)
    assert np.trapezoid(slow.get_ydata(), slow.get_xdata()) == pytest.approx(0.9, abs=0.003)
    assert sure.is_dashed() and not slow.is_dashed()
    assert len(dead.get_xdata()) == 0
    labels = [text.get_text() for text in figure.axes[0].get_legend().texts]
    assert labels[:3] == ["sure: AUC 1.000, α = 0.000", "slow: AUC 0.900, α ≤ 0.469", "dead: failed, no α"]
    assert labels[3] == "leak: AUC 0.200, likely leak, no α"
    assert "stand-in" in figure.get_suptitle()


def test_a_long_legend_stays_on_the_page():
    figure = roc_figure([made_up_record(network="a_long_name_of_a_custom_network", auc=0.27, status="likely leak")])
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert drawn.x0 >= 0 and drawn.x1 <= figure.get_figwidth()


def test_a_runs_picture_keeps_nothing_of_the_one_before(tmp_path):
    record, used = made_up_record(auc=0.7), RocPictures()
    RocPictures().draw(record, tmp_path / "fresh.png")
    for before in (made_up_record(auc=0.99), made_up_record(auc=0.7, measured_source="airsas")):
        used.draw(before, tmp_path / "before.png")
        used.draw(record, tmp_path / "after.png")
        fresh, earlier, after = ((tmp_path / f"{name}.png").read_bytes() for name in ("fresh", "before", "after"))
        assert after == fresh != earlier


def test_the_gallery_shows_chips_in_decibels():
    chips = np.broadcast_to(np.linspace(-1, 1, 9)[:, None, None], (9, 4, 4))
    figure = gallery_figure({"measured (stand-in)": zeta_row(chips[:8], 40), "simulated": zeta_row(chips[8:], 40)})
    levels_db = [axes.images[0].get_array()[0, 0] for axes in figure.axes if axes.images]
    assert levels_db == pytest.approx([-40, -35, -30, -25, -20, -15, -10, -5, 0])
    assert "stand-in" in figure.texts[0].get_text()


def test_a_gallery_of_noise_is_small_enough_to_commit(tmp_path):
    chips = np.random.default_rng(0).uniform(-1, 1, (4, 120, 120))
    draw_gallery({rf"$\no{row}{{$": zeta_row(chips, 40) for row in range(8)}, tmp_path / "gallery.png", r"$\no{$")
    assert (tmp_path / "gallery.png").stat().st_size < 700_000
    with Image.open(tmp_path / "gallery.png") as image:
        assert np.asarray(image).std() > 40
