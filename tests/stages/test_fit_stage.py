"""The optional fit of the study's own model."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from sas_fidelity.core.errors import InputError
from sas_fidelity.report.fit import model_fit_sections
from sas_fidelity.stages import check, optional
from sas_fidelity.study.common import folders
from sas_fidelity.study.optional.fit_settings import ModelFit
from tests.browser import layout_faults
from tests.stages.studies import new_study, run, set_params, tracked_runs
from tests.stages.test_beyond import make_study


def found():
    return ModelFit.model_validate_json(folders.FIT.read_bytes())


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(new_study(tmp_path / "study"))
    return Path.cwd()


def test_the_stage_fits_and_scores_the_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit = {"fit.enabled": True, "fit.networks": ["N"], "fit.parameters": {"patchiness_db": [0, 12]}}
    make_study(tmp_path, fit | {"scenes": 6, "stand_in.patchiness_db": 8, "fit.max_calls": 18})
    optional.main("fit")
    (parameter,) = found().record.parameters
    assert parameter.start == 0
    assert parameter.value > 3
    (section,) = model_fit_sections(found())
    assert "stand-in" in section.blocks[0]


def test_the_fit_block_is_checked_and_may_be_absent(study):
    for parameters, words in (({"patchy": [0, 1]}, "parameters.patchy"), ({"patchiness_db": [0, 99]}, "cannot be 99")):
        set_params(study, {"fit.parameters": parameters})
        with pytest.raises(InputError, match=words):
            check.main()
    yaml = YAML()
    params = yaml.load(study / "params.yaml")
    del params["fit"]
    yaml.dump(params, study / "params.yaml")
    check.main()
    optional.main("fit")
    assert not model_fit_sections(found())


@pytest.mark.long
def test_the_papers_model_becomes_the_stand_in(study):
    set_params(study, {"fit.enabled": True})
    run(study, "dvc", "repro")
    fit = found()
    values = fit.record.values
    assert values["patchiness_db"] == pytest.approx(1.5, abs=0.4)
    assert values["tweeter_cutoff_hz"] == pytest.approx(25000, abs=3800)
    assert (fit.verdict_before.finding, fit.verdict_after.finding) == ("told apart", "not told apart")
    assert "The fitted model" in (study / "reports/index.html").read_text()
    assert tracked_runs(study)
    assert not layout_faults(study / "reports/index.html")
