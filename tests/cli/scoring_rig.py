"""Compares `sasfid score` with `sf.score` quickly: real training, cut short on both, and no figures."""

import json
from functools import partial

import pytest

from sas_fidelity.cli import score_folder
from sas_fidelity.fidelity import scoring
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report import gallery, roc
from tests.cli.command import run, succeeded

SHORT = {"min_steps": 5, "max_steps": 5}


class Rig:
    def __init__(self, folder):
        self.out = folder / "results"

    def run(self, *arguments):
        return run(
            "score", "--networks", "N", "--no-controls", "--no-diagnose", "--json", "--out", self.out, *arguments
        )

    def assert_same(self, arguments, *chips, **options):
        """The command on files trains the very weights that `sf.score` does on the values, and prints its table."""
        finished = succeeded(self.run(*arguments))
        expected = scoring.score(*chips, networks=["N"], controls=False, **options)
        (found,), (printed,) = read_records(self.out / "records.json"), json.loads(finished.out)
        assert found.run.status != "failed"
        assert found.hashes["weights"] == expected.records[0].hashes["weights"]
        assert found.run == expected.records[0].run
        assert [printed["auc"], printed["alpha"]] == pytest.approx([found.run.auc, found.run.alpha], abs=1e-12)
        return finished


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "score", partial(scoring.score, schedule=SHORT))
    monkeypatch.setattr(gallery, "draw_gallery", lambda *_, **__: None)
    monkeypatch.setattr(roc, "draw_roc_curves", lambda *_, **__: None)
    monkeypatch.setattr(score_folder, "save_page", lambda *_: None)
    return Rig(tmp_path)
