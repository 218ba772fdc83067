"""An experiment in MLflow's store, with every failure of the store as one line."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import requests
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run, RunInfo, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.db.utils import _initialize_tables, create_sqlalchemy_engine
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy import create_engine
from sqlalchemy.exc import SQLAlchemyError

from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.atomic import replacing
from sas_fidelity.tracking.experiments import DESCRIPTIONS
from sas_fidelity.tracking.location import ARTIFACTS, DATABASE, Location, locate, without_password

logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # it logs a traceback for each error it raises

LOCAL_UI = "http://127.0.0.1:5000"
_ANSWER_WITHIN_S = 5
_DESCRIPTION_TAG = "mlflow.note.content"
_PACKAGES = {  # where pip's name for a missing module is not the module's own
    "psycopg": "psycopg[binary]",
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
    "botocore": "boto3",
    "google": "google-cloud-storage",
    "azure": "azure-storage-blob azure-identity",
}


@dataclass(frozen=True)
class Store:
    """One experiment in a tracking store."""

    client: MlflowClient
    experiment: Experiment
    location: Location

    @property
    def link(self) -> str:
        return runs_link(without_password(self.location.uri) if self.location.is_server else LOCAL_UI, self.experiment)

    def runs(self) -> Iterator[Run]:
        """Deleted ones too."""
        token = None
        while True:
            page = self.client.search_runs([self.experiment.experiment_id], "", ViewType.ALL, 1000, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def local_folder(self, artifact_uri: str) -> Path | None:
        """Where `sasfid ui` looks for artifacts, wherever the project is moved; None if they need uploading."""
        uri = urlsplit(artifact_uri)
        if self.location.file is None or uri.scheme != "mlflow-artifacts":
            return None
        return self.location.file.parent / ARTIFACTS / uri.path.lstrip("/")

    def upload(self, run: RunInfo, folder: str) -> None:
        try:
            self.client.log_artifacts(run.run_id, folder)
        except ImportError:
            raise
        except Exception as error:  # the clouds' libraries share no base class
            where = without_password(self.experiment.artifact_location)
            raise InputError(
                f"{self.location.words}: cannot write to {where} ({_cause(error)}); check the credentials and the "
                "rights for it, or unset the variable to track locally"
            ) from error


def runs_link(ui: str, experiment: Experiment) -> str:
    """The runs as charts. MLflow's own front page shows no runs."""
    page = f"experiments/{experiment.experiment_id}/runs"
    return f"{ui.rstrip('/')}/#/{page}?workflowType=machine_learning&compareRunsMode=CHART"


@contextmanager
def open_store(root: Path, experiment: str) -> Iterator[Store]:
    """Yield the experiment, made or restored if need be."""
    location = locate(root)
    if location.file and not location.file.exists():
        with replacing(location.file) as scratch:  # MLflow cannot mend a schema that a kill left half-built
            scratch.write_bytes(_empty_database())
    with connected(location, root) as client:
        yield Store(client, _experiment(client, experiment, _artifact_location(location, root, experiment)), location)


@contextmanager
def connected(location: Location, root: Path) -> Iterator[MlflowClient]:
    """Yield a client. The store's failures inside the block become InputError."""
    try:
        if location.is_server:
            _check_server(location)
        elif location.is_database:
            _prepare_database(location, root)
        yield MlflowClient(location.uri)
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        raise InputError(
            f"{location.words} needs {module}, which is not installed: pip install {_PACKAGES.get(module, module)}"
        ) from error
    except InputError:
        raise
    except (MlflowException, SQLAlchemyError, ImportError, ValueError) as error:
        raise InputError(f"{location.words}: MLflow failed: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    return without_password(str(error).strip().partition("\n")[0])[:300]


def _prepare_database(location: Location, root: Path) -> None:
    engine = create_sqlalchemy_engine(location.uri)
    engine.connect().close()  # MLflow itself would try for minutes
    engine.dispose()
    # A client would paste the current folder into SQL for the experiment "Default". A URI holds no quotes.
    SqlAlchemyStore(location.uri, (root.resolve() / "mlruns").as_uri())


def _check_server(location: Location) -> None:
    try:
        requests.get(f"{location.uri.rstrip('/')}/health", timeout=_ANSWER_WITHIN_S)
    except requests.exceptions.SSLError:
        pass  # it answered, and MLflow's client has its own settings for certificates
    except requests.RequestException as error:
        raise InputError(
            f"{location.words}: no server answers; start it, or unset the variable to track locally"
        ) from error


@cache
def _empty_database() -> bytes:
    """Built in memory, since on a disk each of MLflow's hundreds of steps waits for its own write."""
    with closing(sqlite3.connect(":memory:")) as database:
        _initialize_tables(create_engine("sqlite://", creator=lambda: database))
        return database.serialize()


def _artifact_location(location: Location, root: Path, experiment: str) -> str | None:
    """A server chooses for itself. For a database MLflow would choose the current folder, which may be temporary."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", experiment)[:100]
    if location.file == (root / DATABASE).resolve():
        return f"mlflow-artifacts:/{name}"
    return (root.resolve() / ARTIFACTS / name).as_uri() if location.is_database else None


def _experiment(client: MlflowClient, name: str, artifact_location: str | None) -> Experiment:
    if client.get_experiment_by_name(name) is None:
        try:
            client.create_experiment(name, artifact_location, {"mlflow.experimentKind": "custom_model_development"})
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # on a server, someone else can be quicker
                raise
    experiment = client.get_experiment_by_name(name)
    if experiment.lifecycle_stage == "deleted":  # its name stays taken, so it can only be brought back
        client.restore_experiment(experiment.experiment_id)
    if name in DESCRIPTIONS and _DESCRIPTION_TAG not in experiment.tags:
        client.set_experiment_tag(experiment.experiment_id, _DESCRIPTION_TAG, DESCRIPTIONS[name])
    return experiment
