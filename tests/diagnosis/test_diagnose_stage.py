"""The stage, on a study of made-up chips that the real stages train and evaluate."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import sas_fidelity as sf
from sas_fidelity.diagnosis.clues import StudyDiagnosis
from sas_fidelity.report.diagnosis import study_sections
from sas_fidelity.report.sections import Folded, Picture
from sas_fidelity.stages import optional, train
from sas_fidelity.study.common.folders import DIAGNOSIS, About, scene_name, write_json
from sas_fidelity.study.common.plan import PLAN, Plan
from sas_fidelity.study.conditions import CONDITIONS
from tests.stages.studies import ROOT

K_SHAPES = {1: 0.5, 2: 1, 3: 2, 4: 1e9}  # by "density"


def write_params(folder, **blocks):
    yaml = YAML(typ="safe")
    yaml.dump(yaml.load(ROOT / "params.yaml") | blocks, folder / "params.yaml")


def test_switched_off_it_loads_nothing_heavy(tmp_path):
    write_params(tmp_path, diagnosis={"enabled": False, "network": None})
    code = "import sys; from sas_fidelity.stages import optional; optional.main('diagnosis');"
    code += "assert not {'scipy', 'torch'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert study_sections(tmp_path / DIAGNOSIS) == []


@pytest.mark.long
def test_switched_on_its_record_alone_draws_the_sections(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    networks = {"study": ["H"], "custom": {}}
    write_params(tmp_path, diagnosis={"enabled": True, "network": None}, networks=networks)
    rng = np.random.default_rng(0)
    for name, shape in {"measured_background": 1e9, **{f"background-{d}": k for d, k in K_SHAPES.items()}}.items():
        folder = Path("data/chips", name)
        for scene in range(12):
            intensity = rng.exponential(size=(3, 40, 40)) * rng.gamma(shape, 1 / shape, (3, 40, 40))
            sf.write_chips(folder / scene_name(scene), sf.Chips(np.sqrt(intensity)))
        About(source="stand-in" if "measured" in name else "point model", settings={}).write(folder)
    About(source="none", settings={}, left_out="no targets").write("data/chips/measured_targets")
    write_json(PLAN, Plan(sweep=list(K_SHAPES), pairings=CONDITIONS["background"].pairings(K_SHAPES)))
    train.main()
    optional.main("diagnosis")
    for folder in ("data", "models"):
        shutil.rmtree(folder)

    conditions = StudyDiagnosis.model_validate_json(DIAGNOSIS.read_bytes()).conditions
    assert [own.diagnosis.faults[:1] for own in conditions] == [["sparse points"]] * 3 + [[]]
    assert [bool(own.diagnosis.evidence) for own in conditions] == [True, False, False, True]
    assert conditions[3].diagnosis.evidence.test_chips == (18, 18)
    assert sf.alpha(conditions[3].diagnosis.evidence.auc) == pytest.approx(conditions[3].alpha)
    (section,) = study_sections(DIAGNOSIS)
    parts = [section, *(block for block in section.blocks if isinstance(block, Folded))]
    assert [sum(isinstance(block, Picture) for block in part.blocks) for part in parts] == [1, 3, 3]
    assert "(stand-in)" in section.title
