"""MLflow's pages, served on loopback by a server that sends nothing."""

import os
import socket
import warnings
from collections.abc import Awaitable, Callable
from contextlib import chdir, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from mlflow import MlflowClient
from mlflow.entities import Experiment

from sas_fidelity.core.errors import InputError
from sas_fidelity.tracking.experiments import BY_DENSITY, DESCRIPTIONS
from sas_fidelity.tracking.location import ARTIFACTS, Location, locate, without_password
from sas_fidelity.tracking.store import connected, runs_link

Links = dict[str, str]  # by experiment, the one with the newest run first, and the study's trends last

_HOST, _USUAL_PORT = "127.0.0.1", 5000
_OFFLINE = {  # the package has turned telemetry off already
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the server downloads a list of language models
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
# The browser, too, may fetch nothing from elsewhere.
_PAGE_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def show_runs(root: Path, port: int | None, ready: Callable[[Links], None]) -> None:
    """Serve the store of the project in `root` until interrupted. A tracking server has its own pages."""
    location = locate(root)
    experiments = []
    if location.file is None or location.file.exists():  # looking must not make an empty database
        with connected(location, root) as client:
            experiments = _newest_first(client)
    if not experiments:
        raise InputError(
            f"{location.words}: no runs yet; go to the folder where you ran `sasfid repro` or `sasfid score --track`"
        )

    def links(address: str) -> Links:
        return {experiment.name: runs_link(address, experiment) for experiment in experiments}

    if location.is_server:
        ready(links(without_password(location.uri)))
        return
    with _listening(port) as listener, chdir(location.file.parent if location.file else root):
        app = _offline_app(location)
        ready(links(f"http://{_HOST}:{listener.getsockname()[1]}"))
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _newest_first(client: MlflowClient) -> list[Experiment]:
    def newest_ms(experiment: Experiment) -> int:
        runs = client.search_runs([experiment.experiment_id], max_results=1)
        return runs[0].info.start_time if runs else 0

    experiments = filter(None, map(client.get_experiment_by_name, DESCRIPTIONS))
    return sorted(filter(newest_ms, experiments), key=lambda own: (own.name == BY_DENSITY, -newest_ms(own)))


def _listening(asked: int | None) -> socket.socket:
    for port in [asked] if asked else [_USUAL_PORT, 0]:
        with suppress(OSError):
            return socket.create_server((_HOST, port))
    raise InputError(f"port {asked or _USUAL_PORT} is in use or not allowed; choose another --port")


def _offline_app(location: Location) -> FastAPI:
    """What `mlflow server` runs, with the artifacts of the current folder. It reads its settings as it is imported."""
    for name in [name for name in os.environ if name.startswith("MLFLOW_SERVER_")]:
        del os.environ[name]  # meant for another server, they could open this one to any web page
    os.environ.update(
        _OFFLINE,
        _MLFLOW_SGI_NAME="uvicorn",
        _MLFLOW_SERVER_FILE_STORE=location.uri,
        _MLFLOW_SERVER_REGISTRY_STORE=location.uri,
        _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
        _MLFLOW_SERVER_ARTIFACT_ROOT="mlflow-artifacts:/",
        _MLFLOW_SERVER_ARTIFACT_DESTINATION=ARTIFACTS,
    )
    with warnings.catch_warnings(action="ignore"):  # of MLflow's own deprecated imports
        from mlflow.server.fastapi_app import app

    @app.middleware("http")
    async def keep_at_home(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        if "/mlflow/assistant/" in request.url.path:  # it hands runs to a language model, and has no switch
            return Response("sasfid ui keeps MLflow's assistant off", 403)
        response = await answer(request)
        response.headers.append("Content-Security-Policy", _PAGE_POLICY)
        return response

    return app
