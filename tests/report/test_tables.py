import csv
import json

import pandas as pd
import pytest
from dvc_render.vega import VegaRenderer

from sas_fidelity.core.errors import InputError
from sas_fidelity.report.metrics import loss_curve, write_metrics
from sas_fidelity.report.tables import write_results
from tests.made_up_records import made_up_findings, made_up_record, made_up_study, made_up_verdict

ONE_DENSITY = [
    made_up_record("background", "K", 1.0, steps=20),
    made_up_record("background", "M", 0.9, steps=40, status="still learning"),
    made_up_record("background", "N", None),
    made_up_record("background", "L", 0.2, status="likely leak"),
    made_up_record("dense_limit", "K", 0.75),
]


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_results_hold_every_run_in_order(tmp_path):
    records = made_up_study()
    write_results(records[::-1], tmp_path / "results.csv")
    table = pd.read_csv(tmp_path / "results.csv")
    public = {"network", "parameters", "steps", "auc", "alpha", "figure", "condition", "density", "measured_source"}
    assert public | {"gain_db", "chip_mean_auc"} <= set(table)
    assert table.figure.value_counts().to_dict() == {"2": 28, "3a": 70, "3b": 70, "4": 35}
    assert table.equals(table.sort_values(["figure", "condition", "density", "parameters"]))
    assert set(table.measured_source[table.figure != "4"]) == {"stand-in"}
    failed, leaks = table.status == "failed", table.status == "likely leak"
    assert failed.any() and table.auc.isna().equals(failed)
    assert leaks.any() and table.alpha.isna().equals(failed | leaks)
    wanted = sorted(record.run.alpha for record in records if record.run.alpha is not None)
    assert sorted(table.alpha.dropna()) == pytest.approx(wanted, abs=1e-9)


def test_results_give_intervals_repeats_tuning_and_failed_controls(tmp_path):
    tuned = made_up_record(auc=1.0, repeat_aucs=[0.5], tuned=True)
    leak = made_up_record("dense_limit", auc=0.2, repeat_aucs=[0.3], status="likely leak")
    write_results([tuned, leak], tmp_path / "results.csv", made_up_findings("early_late").controls)
    first, second = rows(tmp_path / "results.csv")
    for column in ("auc_low", "auc_high", "alpha_low", "alpha_high", "p_value"):
        assert float(first[column]) == pytest.approx(getattr(tuned.run, column))
    assert float(first["alpha_spread"]) == pytest.approx(0.5**0.5)
    assert (first["tuned"], first["speckle_auc"], second["tuned"]) == ("True", "0.71", "False")
    assert (first["failed_controls"], second["failed_controls"]) == ("early_late (measured background)", "")
    assert second["alpha_spread"] == second["alpha_high"] == ""


@pytest.mark.parametrize("name, cell", [("=1+1", "'=1+1"), (" @a", "' @a"), ("-b", "'-b"), ('ä, "b"\n', 'ä, "b"\n')])
def test_users_text_stays_text_and_numbers_stay_numbers(tmp_path, name, cell):
    write_results([made_up_record(network=name, gain_db=-1.5)], tmp_path / "results.csv")
    (row,) = rows(tmp_path / "results.csv")
    assert (row["network"], row["gain_db"]) == (cell, "-1.5")


def test_metrics_are_means_over_the_networks_that_trained(tmp_path):
    write_metrics(ONE_DENSITY, tmp_path / "metrics.json", tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text()) == {
        "density": 128,
        "measured_source": "stand-in",
        "measured": {"auc": 0.95, "alpha": 0.2345, "test_loss": 0.05},
        "dense_limit": {"auc": 0.75, "alpha": 0.8113, "test_loss": 0.25},
        "failed": 1,
        "likely_leak": 1,
        "still_learning": 1,
    }


def test_a_condition_whose_networks_all_failed_has_no_alpha(tmp_path):
    write_metrics([made_up_record(auc=None, measured_source="airsas")], tmp_path / "metrics.json", tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics == {"density": 128, "measured_source": "airsas", "failed": 1, "likely_leak": 0, "still_learning": 0}


def test_the_verdict_stands_beside_the_networks_means_and_covers_the_targets(tmp_path):
    records = [
        made_up_record("background", auc=0.55, verdict=made_up_verdict(1.0)),
        made_up_record("targets", auc=0.6, verdict=made_up_verdict(0.75, "not told apart")),
        made_up_record("targets_on_background", auc=None, verdict=made_up_verdict(0.5, "no network")),
    ]
    write_metrics(records, tmp_path / "metrics.json", tmp_path, {"background_with_targets": "there is no phase"})
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    verdict = {"finding": "told apart", "verdict_auc": 1.0, "verdict_alpha": 0.0, "verdict_p_value": 0.001}
    assert metrics["measured"] == {"auc": 0.55, "alpha": 0.9928, "test_loss": 0.45} | verdict
    assert (metrics["targets"]["finding"], metrics["targets"]["verdict_alpha"]) == ("not told apart", 0.8113)
    assert metrics["targets_on_background"] == {"finding": "no network"}
    assert metrics["left_out"] == {"background_with_targets": "there is no phase"}

    tuned = made_up_record("background", "tuned", tuned=True, verdict=made_up_verdict(0.6, "not told apart"))
    write_results([*records, tuned], tmp_path / "results.csv")
    table = pd.read_csv(tmp_path / "results.csv")
    assert table.query("condition == 'background'")[list(verdict)].to_dict("records") == [verdict] * 2
    assert table.query("finding == 'no network'").verdict_auc.isna().all()


def test_metrics_refuse_mixed_densities(tmp_path):
    with pytest.raises(InputError, match="one density"):
        write_metrics([made_up_record(density=32), made_up_record(density=64)], tmp_path / "metrics.json", tmp_path)


def test_plots_have_one_labelled_curve_for_each_condition(tmp_path):
    write_metrics(ONE_DENSITY, tmp_path / "metrics.json", tmp_path)
    roc, loss = (dict(list(pd.read_csv(tmp_path / name).groupby("condition"))) for name in ("roc.csv", "loss.csv"))
    measured, dense = "Background alone, 128/m (stand-in)", "Background against its dense limit, 128/m"
    assert set(roc) == set(loss) == {measured, dense}
    assert roc[measured].true_positive_rate.mean() == pytest.approx(0.95, abs=0.02)
    short, long = (loss_curve(record.run.training_loss) for record in ONE_DENSITY[:2])
    assert loss[measured].step.tolist() == [10, 20, 30, 40]
    assert loss[measured].training_loss.iloc[-1] == pytest.approx((short[20] + long[40]) / 2)


def test_dvc_fills_the_plot_template(tmp_path):
    write_metrics(ONE_DENSITY, tmp_path / "metrics.json", tmp_path)
    points = [row | {"rev": "workspace"} for row in rows(tmp_path / "loss.csv")]
    renderer = VegaRenderer(points, "loss", template=str(tmp_path / "template.json"), x="step", y="training_loss")
    plot = renderer.get_filled_template()
    assert "<DVC_" not in json.dumps(plot)
    assert {channel["field"] for channel in plot["encoding"].values()} == set(plot["data"]["values"][0])


def test_the_loss_curve_keeps_its_last_short_window():
    assert loss_curve([1, 3, 5, 7, 9], window=2) == {2: 2, 4: 6, 5: 9}
