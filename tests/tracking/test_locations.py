"""Whatever MLFLOW_TRACKING_URI names: the runs arrive there, or one line says what to do."""

import shutil
import sys

import pytest
from mlflow import MlflowClient

from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import write_records
from sas_fidelity.stages import track as stage
from sas_fidelity.study.common import folders
from sas_fidelity.tracking import store
from sas_fidelity.tracking.location import database_uri, locate, without_password
from sas_fidelity.tracking.logging import track
from tests.made_up_records import made_up_record

RECORDS = [made_up_record(auc=None)]
AWKWARD = """it's "a" 50% b%20c?d=1#é"""


def only_run(database):
    client = MlflowClient(database_uri(database))
    (run,) = client.search_runs([client.get_experiment_by_name("sas-fidelity").experiment_id])
    return client, run


def test_a_relative_database_and_its_artifacts_outlive_a_temporary_workspace(tmp_path, monkeypatch, capsys):
    root = tmp_path / AWKWARD
    (workspace := root / ".dvc/tmp/exps/standalone/tmp1").mkdir(parents=True)
    monkeypatch.setenv("DVC_ROOT", str(root))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///runs.db")
    monkeypatch.chdir(workspace)
    for file in stage.RECORD_FILES:
        write_records(file, RECORDS)
    for file in (folders.FIT, folders.TRANSFER):
        folders.write_json(file, folders.SWITCHED_OFF)
    stage.main()
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(root / ".dvc")

    assert "`sasfid ui`" in capsys.readouterr().out
    client, run = only_run(root / "runs.db")
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["record.json"]
    assert list(tmp_path.rglob("record.json")) == list(root.glob("mlartifacts/*/*/artifacts/record.json")) != []


@pytest.mark.parametrize(
    "uri", ["sqlite:///mlflow.db", "sqlite:///{root}/mlflow.db", "sqlite:///./mlflow.db?timeout=9"]
)
@pytest.mark.parametrize("named_first", [False, True])
def test_the_projects_own_store_may_be_named(tmp_path, monkeypatch, uri, named_first):
    (root := tmp_path / AWKWARD).mkdir()
    links = set()
    for named in (named_first, not named_first):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.format(root=root) if named else "")
        links.add(track(RECORDS, root=root))
    _, run = only_run(root / "mlflow.db")
    assert (root / "mlartifacts/sas-fidelity" / run.info.run_id / "artifacts/record.json").is_file()
    assert len(links) == 1 and list(tmp_path.iterdir()) == [root]


def test_another_projects_store_keeps_its_artifacts_beside_it(tmp_path, monkeypatch):
    track([], root=tmp_path / "theirs")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///../theirs/mlflow.db")
    track(RECORDS, root=tmp_path / "ours")
    assert len(list(tmp_path.glob("theirs/mlartifacts/*/*/artifacts/record.json"))) == 1


def test_an_escaped_uri_names_the_same_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", database_uri(tmp_path / AWKWARD / "runs.db"))
    assert locate(tmp_path).file == tmp_path / AWKWARD / "runs.db"


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("databricks", "Databricks is not supported.*unset the variable"),
        ("databricks://profile", "Databricks is not supported"),
        ("databricks-uc", "Databricks is not supported"),
        ("sqlite://", "name the database's file"),
        ("sqlite:///:memory:", "name the database's file"),
        ("postgresql+psycopg2://me:secret@/runs", "needs psycopg2.*pip install psycopg2-binary"),
        ("mysql+pymysql:///runs?password=secret", "needs pymysql.*pip install pymysql"),
        ("postgresql+nonesuch:///runs", "Can't load plugin"),
    ],
)
def test_a_store_that_cannot_be_used_is_named_before_any_client_is_made(tmp_path, monkeypatch, uri, words):
    monkeypatch.setattr(store, "MlflowClient", None)
    for driver in ("psycopg2", "pymysql"):
        monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(InputError, match=words) as raised:
        track(RECORDS, root=tmp_path)
    assert "secret" not in str(raised.value) and "\n" not in str(raised.value)


@pytest.fixture
def artifacts_in_s3(tmp_path):
    track([], root=tmp_path, experiment="other")
    MlflowClient(database_uri(tmp_path / "mlflow.db")).create_experiment("sas-fidelity", "s3://bucket/runs")


def test_missing_boto3_is_named(tmp_path, monkeypatch, artifacts_in_s3):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(InputError, match="pip install boto3"):
        track(RECORDS, root=tmp_path)


def test_a_refused_upload_is_one_line(tmp_path, monkeypatch, artifacts_in_s3):
    def refuse(*_):
        raise Exception("Unable to locate credentials\nand more")

    monkeypatch.setattr(MlflowClient, "log_artifacts", refuse)
    with pytest.raises(InputError, match=r"cannot write to s3://bucket/runs \(Unable to locate credentials\); check"):
        track(RECORDS, root=tmp_path)


@pytest.mark.parametrize("password", ["plain", "with/slash", "with@sign"])
def test_no_password_reaches_a_message(password):
    assert without_password(f"postgresql://me:{password}@db/runs") == "postgresql://db/runs"
    assert without_password("sqlite:////home/me@lab/runs.db") == "sqlite:////home/me@lab/runs.db"
