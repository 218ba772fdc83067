"""dvc.yaml against the code: an edit to an imported module must make its stage stale, and no other edit."""

import ast
import shlex
import tomllib
from functools import cache
from pathlib import Path

import pytest

from sas_fidelity.cli.init import FILES
from tests.stages.studies import ROOT, stages_of

STAGES = {stage.name: stage for stage in stages_of(ROOT) if stage.name != "link"}
WORK = ("simulate", "image", "train", "diagnose", "ladder", "transfer", "fit")


@cache
def imports_of(path):
    names = []
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which this walk does not follow"
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    files = {Path("src", *name.split(".")).with_suffix(".py") for name in names if name.startswith("sas_fidelity")}
    files = {file for file in files if (ROOT / file).is_file()}
    inits = {file.with_name("__init__.py") for file in files}
    return files | {init for init in inits if len(ast.parse((ROOT / init).read_text()).body) > 1}  # past a docstring


def imported_by(stage):
    name, *optional = shlex.split(stage.cmd)[2:]
    entries = {Path("src/sas_fidelity/stages", file) for file in ("__main__.py", f"{name}.py")}
    found = set().union(*map(imports_of, entries))
    if optional:  # which imports only the study that it is asked for
        found = {file for file in found if file.parent.name != "optional" or file.stem in optional}
    while more := set().union(*map(imports_of, found)) - found:
        found |= more
    return entries | found


def sources_of(stage):
    return {Path(dep.def_path) for dep in stage.deps if str(dep.def_path).startswith("src/")}


@pytest.mark.parametrize("name", STAGES)
def test_every_imported_module_is_a_dependency(name):
    listed = sources_of(STAGES[name])
    assert not {str(file) for file in imported_by(STAGES[name]) if not listed & {file, *file.parents}}


@pytest.mark.parametrize("name", STAGES)
def test_every_listed_source_is_imported(name):
    needed = {place for file in imported_by(STAGES[name]) for place in (file, *file.parents)}
    assert not set(map(str, {path for path in sources_of(STAGES[name]) - needed if path.suffix != ".jinja"}))


@pytest.mark.parametrize(
    ("edited", "spared"),
    [
        *((file, WORK) for file in ("report/figures.py", "stages/report.py", "study/conditions.py")),
        ("tracking/logging.py", (*WORK, "report")),
        *(
            (file, ("simulate", "image"))
            for file in ("classifier/kernels.py", "fidelity/metrics.py", "study/runs/jobs.py")
        ),
        ("imaging/cleaning.py", ("simulate",)),
    ],
)
def test_late_code_is_no_dependency_of_early_stages(edited, spared):
    file = Path("src/sas_fidelity", edited)
    stale = [name for name, stage in STAGES.items() if sources_of(stage) & {file, *file.parents}]
    assert stale
    assert not [name for name in stale if name in spared]


def test_a_wheel_carries_every_file_that_init_copies():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert set(FILES) <= build["targets"]["wheel"]["force-include"].keys()
