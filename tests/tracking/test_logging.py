import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.telemetry import get_telemetry_client, set_telemetry_client

from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import RunRecord, Trial
from sas_fidelity.tracking.entries import Entry
from sas_fidelity.tracking.experiments import BY_DENSITY
from sas_fidelity.tracking.location import database_uri
from sas_fidelity.tracking.logging import track, track_entries
from sas_fidelity.tracking.sweeps import sweep_entries
from tests.made_up_records import made_up_record, made_up_verdict

RECORDS = [
    made_up_record("background_with_targets", "K", 0.9, weights="K.pt", status="still learning"),
    made_up_record("dense_limit", "M", 1.0),
    made_up_record("targets", "N", None),
]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "K.pt").write_bytes(b"weights of K")
    return tmp_path


def own_client(root):
    return MlflowClient(database_uri(root / "mlflow.db"))


def runs(client, experiment="sas-fidelity", view=ViewType.ACTIVE_ONLY):
    found = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], run_view_type=view)
    return sorted(found, key=lambda run: run.info.run_name)


def artifacts(root, run):
    return root / "mlartifacts/sas-fidelity" / run.info.run_id / "artifacts"


def in_processes(*works):
    """Forked, to spare each the import of MLflow."""
    processes = [multiprocessing.get_context("fork").Process(target=work) for work in works]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_a_run_holds_parameters_scores_curves_hashes_and_files(root):
    link = track(RECORDS, root=root, label="trial")
    client, record = own_client(root), RECORDS[0]
    run, dense, failed = runs(client)
    assert link == "http://127.0.0.1:5000/#/experiments/1/runs?workflowType=machine_learning&compareRunsMode=CHART"
    assert run.info.run_name.startswith("K 128/m background_with_targets (stand-in) ")
    assert run.data.params == {
        "condition": "background_with_targets",
        "density": "128",
        "network": "K",
        "parameters": "369",
        **record.settings,
    }
    scores = {"auc": 0.9, "alpha": 0.469, "test_loss": 0.1, "gain_db": -1.3, "chip_mean_auc": 0.55}
    assert {name: run.data.metrics[name] for name in scores} == pytest.approx(scores, abs=1e-4)
    roc, loss = (client.get_metric_history(run.info.run_id, name) for name in ("roc", "training_loss"))
    assert {point.step: point.value for point in roc} == dict(enumerate(record.run.true_positive_rates))
    assert sorted(point.step for point in loss) == list(range(50, 301, 50))
    tags = run.data.tags
    assert (tags["measured_source"], tags["label"], tags["warning"]) == ("stand-in", "trial", "AUC 0.900, α ≤ 0.469")
    assert {name: tags[f"sha256.{name}"] for name in record.hashes} == record.hashes
    folder = artifacts(root, run)
    assert (folder / "weights.pt").read_bytes() == b"weights of K"
    assert (folder / "roc.png").read_bytes().startswith(b"\x89PNG")
    assert RunRecord.model_validate_json((folder / "record.json").read_bytes()) == record
    assert (dense.info.status, dense.data.metrics["alpha"]) == ("FINISHED", 0)
    assert run.info.end_time is None and "Model training" in client.get_experiment("1").tags["mlflow.note.content"]
    assert failed.info.status == "FAILED" and not {"auc", "alpha", "roc"} & set(failed.data.metrics)


def test_a_run_holds_its_intervals_and_verdict_and_a_leak_has_no_alpha(root):
    sound = made_up_record(network="A", repeat_aucs=[0.8], verdict=made_up_verdict(0.95))
    dead = made_up_record(network="C", auc=None, verdict=made_up_verdict(finding="no network"))
    track([sound, made_up_record(network="B", auc=0.2, status="likely leak"), dead], root=root)
    run, leak, failed = (run.data for run in runs(own_client(root)))
    for name in ("auc_low", "auc_high", "alpha_low", "alpha_high", "p_value", "alpha_spread"):
        assert run.metrics[name] == getattr(sound.run, name)
    assert (run.metrics["speckle_auc"], run.metrics["verdict_auc"]) == (sound.condition.speckle_auc, 0.95)
    assert (run.tags["verdict"], run.tags["tuned"]) == ("told apart", "false")
    assert run.tags["verdict_sentence"] == sound.condition.verdict.sentence
    assert "verdict_auc" not in failed.metrics
    assert leak.metrics["auc"] == 0.2 and not [name for name in leak.metrics if "alpha" in name]
    assert leak.tags["training_status"] == "likely leak" and "likely leak" in leak.tags["warning"]


def test_trials_are_children_of_the_winners_run_once_each(root):
    shared = {"architecture": NETWORKS["N"], "steps": 200, "validation_auc_by_step": {100: 0.6, 200: 0.7}}
    trials = [
        Trial(number=0, learning_rate=0.002, state="pruned", validation_loss=0.6, **shared),
        Trial(number=1, learning_rate=0.02, state="complete", validation_loss=0.5, won=True, **shared),
    ]
    record = made_up_record(network="tuned").as_tuned(trials, 100)
    track([record], root=root)
    client = own_client(root)
    client.delete_run(runs(client)[0].info.run_id)
    track([record], root=root)
    first, second, parent = runs(client)
    assert len(runs(client, view=ViewType.ALL)) == 3
    assert [client.get_parent_run(run.info.run_id).info.run_id for run in (first, second)] == [parent.info.run_id] * 2
    assert [run.data.params["training.learning_rate"] for run in (first, second, parent)] == ["0.002", "0.02", "0.02"]
    assert (first.data.tags["trial_state"], second.data.tags["won"]) == ("pruned", "true")
    assert (first.data.tags["measured_source"], parent.data.tags["tuned"]) == ("stand-in", "true")
    curve = {"validation_auc_by_step": 0.7}
    assert first.data.metrics == curve | {"validation_auc": 0.7, "validation_loss": 0.6, "steps": 200}


def test_only_a_changed_record_gets_another_run(root):
    track(RECORDS + RECORDS, root=root)
    before = (root / "mlflow.db").read_bytes()
    track([RECORDS[0].model_copy(update={"weights": "moved.pt"}), *RECORDS], root=root, label="again")
    assert (root / "mlflow.db").read_bytes() == before
    track([RECORDS[1].model_copy(update={"settings": {"training.learning_rate": "0.1"}})], root=root)
    names = [run.info.run_name for run in runs(own_client(root))]
    assert len(names) == len(set(names)) == 4


def test_two_processes_at_once_make_each_run_once(root):
    track([], root=root / "other")  # builds the empty schema once, for both
    assert in_processes(lambda: track(RECORDS, root=root), lambda: track(RECORDS[::-1], root=root)) == [0, 0]
    assert len(runs(own_client(root), view=ViewType.ALL)) == 3


def test_a_killed_copy_is_finished_with_no_twin_and_no_stray_folder(root):
    def killed():
        write = Entry.write_artifacts
        Entry.write_artifacts = lambda entry, *more: os._exit(9) if entry.status == "FAILED" else write(entry, *more)
        track(RECORDS, root=root)

    assert in_processes(killed) == [9]
    assert [run.info.status for run in runs(own_client(root))] == ["FINISHED", "FINISHED", "RUNNING"]
    track(RECORDS, root=root)
    assert [run.info.status for run in runs(own_client(root))] == ["FINISHED", "FINISHED", "FAILED"]
    assert len(runs(own_client(root))) == len(list(root.glob("mlartifacts/*/*"))) == 3


def test_deleted_experiments_runs_and_artifacts_come_back_once(root):
    track(RECORDS, root=root)
    client = own_client(root)
    first = runs(client)
    for delete in (
        lambda: client.delete_experiment(first[0].info.experiment_id),
        lambda: client.delete_run(first[0].info.run_id),
        lambda: shutil.rmtree(root / "mlartifacts"),
    ):
        delete()
        track(RECORDS, root=root)
        assert [run.info.run_id for run in runs(client)] == [run.info.run_id for run in first]
        assert len(runs(client, view=ViewType.ALL)) == 3
        assert len(client.get_metric_history(first[0].info.run_id, "roc")) == 101
        assert (artifacts(root, first[0]) / "weights.pt").is_file()


def test_a_renamed_experiment_keeps_its_runs_and_a_new_one_is_made(root):
    track(RECORDS, root=root)
    own_client(root).rename_experiment("1", "old")
    assert "/experiments/2/" in track(RECORDS, root=root)
    assert len(runs(own_client(root))) == len(runs(own_client(root), "old")) == 3


def test_odd_names_of_folders_and_experiments_stay_names(root):
    odd = root / "a b%20?#é"
    track(RECORDS, root=odd, weights_root=root, experiment="../it's")
    assert sorted(path.name for path in root.iterdir()) == ["K.pt", odd.name]
    assert len(runs(own_client(odd), "../it's")) == len(list(odd.glob("mlartifacts/*/*/artifacts/record.json"))) == 3


def test_missing_weights_are_named_before_any_run_is_made(tmp_path):
    with pytest.raises(InputError, match=r"K\.pt: the weights are missing"):
        track(RECORDS[::-1], root=tmp_path)
    assert runs(own_client(tmp_path)) == []


def test_a_file_that_is_no_database_is_named_and_left_alone(root):
    (root / "mlflow.db").write_text("my notes " * 100)
    with pytest.raises(InputError, match=r"mlflow\.db.*not a database"):
        track(RECORDS, root=root)
    assert (root / "mlflow.db").read_text() == "my notes " * 100


def test_telemetry_is_off_before_mlflow_is_imported():
    code = (
        "import os, sys, sas_fidelity.tracking; print(os.environ['MLFLOW_DISABLE_TELEMETRY'], 'mlflow' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"MLFLOW_DISABLE_TELEMETRY": "no"})
    assert output.split() == [b"true", b"False"]


def test_local_tracking_touches_no_network(root):
    def refuse(event, _):
        if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
            os._exit(7)

    def watched():
        sys.addaudithook(refuse)
        ours = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
        os.environ.clear()  # MLflow keeps quiet by itself where it sees pytest or CI
        os.environ.update(ours)
        set_telemetry_client()
        track(RECORDS, root=root)
        assert get_telemetry_client() is None

    assert in_processes(watched) == [0]


def test_a_server_shows_the_artifacts_of_a_renamed_project(server):
    (run,) = runs(MlflowClient(server[0]), "renamed")
    answer = requests.get(f"{server[0]}/get-artifact", {"path": "roc.png", "run_uuid": run.info.run_id})
    assert answer.content.startswith(b"\x89PNG")


def test_a_server_gets_each_run_once_even_after_a_break(root, server, monkeypatch):
    def broken(*_):
        raise KeyboardInterrupt

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server[0])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Entry, "write_artifacts", broken)
        track(RECORDS, root=root)
    client = MlflowClient(server[0])
    assert [run.info.status for run in runs(client)] == ["RUNNING"]
    link = track(RECORDS, root=root)
    client.delete_experiment(runs(client)[0].info.experiment_id)
    assert track(RECORDS, root=root) == link
    found = runs(client)
    assert [run.info.status for run in found] == ["FINISHED", "FINISHED", "FAILED"]
    assert link.startswith(f"{server[0]}/#/experiments/{found[0].info.experiment_id}/runs?")
    assert len(client.get_metric_history(found[0].info.run_id, "roc")) == 101
    assert (
        Path(client.download_artifacts(found[0].info.run_id, "weights.pt", str(root))).read_bytes() == b"weights of K"
    )
    assert not (root / "mlflow.db").exists() and not (root / "mlartifacts").exists()


def test_a_server_gets_a_run_for_each_condition_whose_steps_are_the_densities(root, server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server[0])
    records = [
        made_up_record(name, "my net?", auc, density=density, verdict=made_up_verdict(auc or 1, gap=32 / density))
        for name in ("background", "dense_limit", "targets")
        for density, auc in ((512, 0.5), (32, 1.0), (128, None))
    ]
    for _ in range(2):
        track_entries(sweep_entries(records), root=root, experiment=BY_DENSITY)
    client = MlflowClient(server[0])
    background, dense = runs(client, BY_DENSITY)
    assert background.info.run_name.startswith("background (stand-in)") and dense.info.end_time in (None, 0)

    def curve(name):
        return {point.step: point.value for point in client.get_metric_history(background.info.run_id, name)}

    assert curve("gap") == {32: 1, 128: 0.25, 512: 0.0625} and curve("alpha") == {32: 0, 128: 0, 512: 1}
    assert curve("network_my_net__alpha") == {32: 0, 512: 1}
    assert "the step is the density" in client.get_experiment_by_name(BY_DENSITY).tags["mlflow.note.content"]


def test_two_projects_that_race_for_a_server_leave_one_run_each(root, server, monkeypatch):
    create = MlflowClient.create_run

    def overtaken(*arguments, **keywords):
        monkeypatch.setattr(MlflowClient, "create_run", create)
        track(RECORDS, root=root / "rival", weights_root=root, experiment="race")
        return create(*arguments, **keywords)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server[0])
    monkeypatch.setattr(MlflowClient, "create_run", overtaken)
    track(RECORDS, root=root, experiment="race")
    assert [run.info.run_name[0] for run in runs(MlflowClient(server[0]), "race")] == ["K", "M", "N"]


def test_a_server_that_is_down_is_named_without_its_password(root, monkeypatch):
    with socket.socket() as deaf:  # holds the port, and does not listen
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(InputError, match=r"MLFLOW_TRACKING_URI \(http://127.*no server answers"):
            track(RECORDS, root=root)
    assert not (root / "mlflow.db").exists()


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_a_file_store_is_never_made(root, monkeypatch, prefix):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{prefix}{root}/mlruns")
    with pytest.raises(InputError, match="not a folder"):
        track(RECORDS, root=root)
    assert not (root / "mlruns").exists()
