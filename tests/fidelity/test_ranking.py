import json

import numpy as np
import pandas as pd
import pytest

import sas_fidelity as sf
from benchmarks.mines import Mines, draw, faulty
from sas_fidelity.fidelity.versions import Ranking
from sas_fidelity.report.compare import write_compare_page
from tests.browser import layout_faults
from tests.classifier.made_up import TINY
from tests.cli.command import refused, run, succeeded

MEASURED, SECOND = draw(Mines(), 0, 8), draw(Mines(), 9, 8)
DRAWN = {
    "v1": draw(faulty("pale shadows"), 1, 8),
    "v2": draw(faulty("pale shadows", 0.5), 2, 10),
    "v1 again": draw(faulty("pale shadows"), 3, 8),
}
CHIPS, LABELS, GROUPS = ({name: own[part] for name, own in DRAWN.items()} for part in range(3))


def test_versions_are_ranked_by_their_own_gaps_and_tested_in_pairs():
    second = {"second_measured": SECOND.chips, "second_groups": SECOND.scenes}
    versions = sf.compare(MEASURED.chips, CHIPS, MEASURED.scenes, GROUPS, train=False, **second)
    table = versions.table
    assert list(table.columns[:5]) == ["name", "gap", "gap_low", "gap_high", "alpha"]
    assert table.name[0] == "v2" and table.gap.is_monotonic_increasing and table.alpha.isna().all()
    assert table.gap[0] == sf.gap(MEASURED.chips, CHIPS["v2"], MEASURED.scenes, GROUPS["v2"]).value
    assert versions.p_closer("v2", "v1") < 0.01 < versions.p_closer("v1", "v1 again") < 0.99
    assert versions.real_gap.low < 0 < versions.real_gap.high < table.gap[0]
    assert "beyond chance" in repr(versions) and "Real is closer to real" in repr(versions)
    assert max(versions.ranking.versions[0].parts.items(), key=lambda item: item[1])[0] == "shadow"


def test_with_matched_levels_the_order_of_the_names_decides_no_test():
    coarse = np.clip(12 + 4 * np.log(abs(SECOND.chips) / 0.3), 0, 25).astype(np.uint8)
    chips = {"fine": draw(Mines(), 4, 8).chips, "coarse": coarse}
    first, second = (
        sf.compare(MEASURED.chips, own, independent=True, match_levels=True, train=False).p_closer("fine", "coarse")
        for own in (chips, dict(reversed(chips.items())))
    )
    assert first == pytest.approx(second)


def test_each_version_gets_the_verdict_of_score_and_a_copy_is_not_praised():
    quick = {"networks": {"tiny": TINY}, "schedule": {"min_steps": 20, "max_steps": 20, "starts": 1}}
    chips, groups = {"v1": CHIPS["v1"], "copy": MEASURED.chips}, {"v1": GROUPS["v1"], "copy": MEASURED.scenes}
    versions = sf.compare(MEASURED.chips, chips, MEASURED.scenes, groups, **quick)
    alone = sf.score(MEASURED.chips, CHIPS["v1"], MEASURED.scenes, GROUPS["v1"], controls=False, **quick)
    assert versions.ranking.versions[0].verdict == alone.verdict
    assert versions.table.gap[0] == alone.gap.value == alone.rows.gap[0]
    assert versions.table.finding[1] == "copies" and np.isnan(versions.table.alpha[1])


@pytest.mark.parametrize("match_levels", [False, True])
def test_a_simulator_that_copies_comes_last_without_any_training(match_levels, tmp_path, capsys):
    half = np.concatenate([MEASURED.chips[:24, :, ::-1], SECOND.chips[24:]])
    chips, options = {"copy": MEASURED.chips, "half": half, "v1": CHIPS["v1"]}, {"match_levels": match_levels}
    versions = sf.compare(MEASURED.chips, chips, independent=True, train=False, **options)
    assert versions.table.name[0] == "v1" and list(versions.table.finding[1:]) == ["copies"] * 2
    assert "Placed last, for copying" in repr(versions) and "Its lead" not in repr(versions)
    write_compare_page(tmp_path / "index.html", versions)
    assert "Placed last, for copying" in (tmp_path / "index.html").read_text()

    alone = sf.compare(MEASURED.chips, {"copy": MEASURED.chips}, independent=True, train=False, **options)
    assert "the finding of copy is 'copies'" in repr(alone)
    for name, is_named in (("v1", False), ("half", True)):
        sf.gap(MEASURED.chips, chips[name], independent=True, **options)
        assert ("24 of 48 simulated chips are copies" in capsys.readouterr().err) == is_named


def test_a_plain_gap_is_not_called_chance_where_the_scenes_are_too_few_for_a_small_p(tmp_path):
    blurred = draw(faulty("blurred along track"), 1, 4)
    versions = sf.compare(MEASURED.chips, {"v1": blurred.chips}, MEASURED.scenes, {"v1": blurred.scenes}, train=False)
    assert versions.ranking.versions[0].gap.p_value > 0.05
    write_compare_page(tmp_path / "index.html", versions)
    assert "still differs" in (page := (tmp_path / "index.html").read_text()) and "may be chance" not in page


def test_a_measured_class_that_the_gap_leaves_out_is_named(capsys):
    drawn = draw(Mines(), 1, 4, classes=("rock", "seabed") * 2)
    given = {"independent": True, "measured_labels": MEASURED.labels}
    sf.gap(MEASURED.chips, drawn.chips, simulated_labels=drawn.labels, **given)
    sf.compare(MEASURED.chips, {"v1": drawn.chips}, simulated_labels={"v1": drawn.labels}, train=False, **given)
    assert capsys.readouterr().err.count("the gap leaves out 'mine'") == 2


def test_a_version_cannot_win_by_leaving_out_a_class():
    labels = LABELS | {"v2": np.where(LABELS["v2"] == "mine", "rock", LABELS["v2"])}
    with pytest.raises(sf.InputError, match="v2 has too few scenes of the class mine"):
        sf.compare(MEASURED.chips, CHIPS, independent=True, measured_labels=MEASURED.labels, simulated_labels=labels)


@pytest.mark.parametrize(
    ("simulated", "groups", "words"),
    [
        (CHIPS["v1"], None, "must map 1 to 50 names"),
        ({1: CHIPS["v1"]}, None, "cannot be a simulator's name"),
        (CHIPS, {"v1": GROUPS["v1"]}, "the same names"),
        (CHIPS | {"v2": CHIPS["v2"][:, 1:]}, GROUPS, "^v2: "),
    ],
)
def test_bad_input_is_refused_before_any_training(simulated, groups, words):
    with pytest.raises(sf.InputError, match=words):
        sf.compare(MEASURED.chips, simulated, MEASURED.scenes, groups)


def test_unknown_scenes_give_an_order_but_no_test():
    versions = sf.compare(MEASURED.chips, CHIPS, train=False)
    assert versions.table.name[0] == "v2" and versions.table.gap_low.isna().all()
    with pytest.raises(sf.InputError, match="name each chip's scene"):
        versions.p_closer("v2", "v1")


def test_the_command_ranks_folders_and_keeps_their_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, own in {"real": MEASURED, "more": SECOND, "=<b>v1": DRAWN["v1"], "v2": DRAWN["v2"]}.items():
        (tmp_path / name).mkdir()
        for scene in np.unique(own.scenes):
            np.save(tmp_path / name / f"scene {scene}.npy", own.chips[own.scenes == scene])
    command = "compare", "real", "=<b>v1", "v2", "--second-measured", "more", "--no-train", "--out", "out"
    rows = json.loads(succeeded(run(*command, "--json", "--track")).out)
    assert [row["name"] for row in rows] == ["v2", "=<b>v1", "second measured set"]
    assert rows[0]["gap"] == pytest.approx(sf.gap(MEASURED.chips, CHIPS["v2"], MEASURED.scenes, GROUPS["v2"]).value)
    assert pd.read_csv("out/ranking.csv").name[1] == "'=<b>v1"
    assert "<b>v1" not in (tmp_path / "out/index.html").read_text()
    assert Ranking.model_validate_json((tmp_path / "out/compare.json").read_text()).p_closer["v2"]["=<b>v1"] < 0.01
    assert (tmp_path / "mlflow.db").exists()

    assert "v2 lies closest" in succeeded(run(*command)).out
    (tmp_path / "out/compare.json").write_text("{}")
    refused(run(*command), "is not from an earlier compare")
    refused(run("compare", "real", "v2", "./v2"), "given twice")
    assert not layout_faults("out/index.html")
