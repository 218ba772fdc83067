import shutil
from contextlib import chdir

import pytest

from tests.stages.studies import ROOT


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with the default parameters."""
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cluster(tmp_path_factory):
    """Two worker processes on loopback, which start in another folder."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}
    with chdir(tmp_path_factory.mktemp("elsewhere")):
        running = distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options)
    with running:
        yield running
