"""`sasfid score` on pictures as they come: large, of mixed sizes, turned, and under unknown grey mappings."""

# ruff: noqa: F811

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sas_fidelity.chip_files.loading import read_chip_set
from sas_fidelity.classifier.comparison import make_comparison
from sas_fidelity.cli import score, score_folder
from sas_fidelity.report import gallery, roc
from sas_fidelity.report.gallery import comparison_rows, gallery_figure
from tests.browser import layout_faults
from tests.chip_files.chip_writer import each, npy
from tests.classifier.seabeds import MAPPINGS, seabed
from tests.cli.command import refused, succeeded
from tests.cli.scoring_rig import rig  # noqa: F401

SEA, MODEL = (seabed(seed, scenes=3, side=100)[0] for seed in (0, 1))
DRAWING = [(score_folder, "save_page"), (gallery, "draw_gallery"), (roc, "draw_roc_curves")]
UNRIGGED = [(module, name, getattr(module, name)) for module, name in DRAWING]


def pictures(folder, images, name="{number}.png"):
    return each(Path(folder), images, name, lambda path, image: Image.fromarray(image).save(path))


@pytest.fixture
def sea(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pictures("sea", MAPPINGS["root"](SEA), "=line{number}.png")


def test_a_set_is_not_told_from_its_own_rotation(rig, sea):
    turned = pictures("turned", np.rot90(MAPPINGS["root"](SEA), 3, axes=(1, 2)), "=line{number}.png")
    (row,) = json.loads(succeeded(rig.run(sea, turned, "--tile", 48, "--range-axis", "y", "--range-axis", "-x")).out)
    assert (row["auc"], row["finding"]) == (0.5, "not told apart")


def test_the_refusal_offers_matching_and_names_reach_the_records_and_the_page(rig, sea, monkeypatch):
    arguments = sea, npy(Path("model.npy"), MODEL), "--tile", 48
    refused(rig.run(*arguments), "8-bit", "complex", "--match-levels")
    for original in UNRIGGED:
        monkeypatch.setattr(*original)
    (row,) = json.loads(succeeded(rig.run(*arguments, "--match-levels")).out)
    (record,) = json.loads((rig.out / "records.json").read_text())
    saved, verdict = pd.read_csv(rig.out / "scores.csv").iloc[0], record["condition"]["verdict"]
    assert row["finding"] == saved.finding == verdict["finding"] and row["levels_matched"]
    for name in ("auc", "alpha", "p_value"):
        assert row[f"verdict_{name}"] == pytest.approx(verdict[name]) == saved[f"verdict_{name}"]
    page, least_real = (rig.out / "index.html").read_text(encoding="utf-8"), record["least_real"][0]
    assert least_real["name"].startswith(f"{least_real['scene']}.png y=") and least_real["name"] in page
    assert "simulated uniform" in page and "whole range" in page
    assert pd.read_csv(rig.out / "chips.csv").name[0] == "'=line1.png y=0 x=0"  # and so no formula
    assert not layout_faults(rig.out / "index.html")


def test_crops_say_how_many_files_were_too_small(rig, tmp_path):
    images = MAPPINGS["root"](seabed(0, scenes=10, side=64)[0])
    sizes = [40, 47] + [48 + number % 9 for number in range(38)]
    cut = [image[:size, :60] for image, size in zip(images, sizes, strict=True)]
    sides = pictures(tmp_path / "sea", cut[:20]), pictures(tmp_path / "model", cut[20:])
    assert "2 files too small" in succeeded(rig.run(*sides, "--crop", 48, "--independent")).err


@pytest.mark.parametrize("simulated", [np.ones_like, lambda chips: np.random.default_rng(0).random(chips.shape, "f4")])
def test_values_that_look_like_no_scale_are_scored_on_the_measured_sides(rig, tmp_path, simulated):
    chips = np.float32(np.random.default_rng(1).rayleigh(size=(32, 48, 48)))
    sides = npy(tmp_path / "sea.npy", chips), npy(tmp_path / "model.npy", simulated(chips))
    (row,) = json.loads(succeeded(rig.run(*sides, "--independent", "--dynamic-range-db", 55)).out)
    assert (row["verdict_auc"], row["dynamic_range_db"]) == (1, 55)


def test_results_are_saved_before_they_are_printed(rig, sea, monkeypatch):
    def unable(*_):
        raise OSError("the terminal is gone")

    monkeypatch.setattr(score, "_print", unable)
    refused(rig.run(sea, pictures("model", MAPPINGS["root"](MODEL)), "--tile", 48), "terminal")
    assert (rig.out / "scores.csv").is_file()


def test_a_table_of_chips_that_no_score_wrote_is_not_replaced(rig, sea):
    arguments = sea, pictures("model", MAPPINGS["root"](MODEL)), "--tile", 48
    succeeded(rig.run(*arguments))
    (record,) = json.loads((rig.out / "records.json").read_text())
    del record["condition"]["sides"], record["least_real"]  # as the first release wrote it
    (rig.out / "records.json").write_text(json.dumps([record]))
    refused(rig.run(*arguments), "chips.csv", "another --out")


def test_the_gallery_shows_pictures_as_a_viewer_does(sea):
    sides = read_chip_set(sea, tile=48, range_axis="x"), read_chip_set(npy(Path("model.npy"), MODEL), tile=48)
    comparison = make_comparison(*sides, 0, match_levels=True)
    figure = gallery_figure(comparison_rows(comparison, ["sea", "model"]))
    shown = [axes for axes in figure.axes if axes.images]
    first = shown[0].images[0]
    assert shown[0].texts[0].get_text() == "=line1.png y=52 x=0\nscene =line1"
    assert (first.get_array() == MAPPINGS["root"](SEA)[0, 52:, :48]).all()
    assert (first.origin, first.get_clim()) == ("upper", (0, 255))
    assert np.allclose(shown[18].images[0].get_array(), (comparison.zeta[1][0] + 1) / 2)
    assert figure.texts[0].get_text() == "sea\nrange runs right"
    units = [axes.get_ylabel() for axes in figure.axes if not axes.images]
    assert units == ["grey level", "dB from the chip's peak", "share of the chip's range"]
