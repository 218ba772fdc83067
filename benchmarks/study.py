"""Studies run by DVC: the paper's from cold, and a shortened one at two sizes."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import Cost, command_cost
from sas_fidelity.cli.init import change_params
from sas_fidelity.fidelity.records import read_records


def new_study(folder: Path, *options: str) -> Path:
    command_cost(folder, "sasfid", "init", "study", *options)
    return folder / "study"


def cold_cost(study: Path) -> Cost:
    """`dvc repro` in a study that has never run, with no compiled kernel at hand."""
    with TemporaryDirectory() as kernels:
        return command_cost(study, "dvc", "repro", NUMBA_CACHE_DIR=kernels)


def steps_run(study: Path) -> Counter[str]:
    """Each network's steps in Figures 2 to 4, in every start. The controls are left out, which counts against us."""
    steps: Counter[str] = Counter()
    for path in (study / "reports/records/targets.json", *study.glob("reports/records/background-*.json")):
        for record in read_records(path):
            steps[record.run.network] += record.run.total_steps
    return steps


def disk_gb(folder: Path) -> float:
    """Files that are linked into DVC's cache count once."""
    files = [path.stat() for path in folder.rglob("*") if path.is_file() and ".venv" not in path.parts]
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e9


def shortened_costs(scenes: int) -> tuple[Cost, Cost]:
    """The small study at one density: up to its composites, and from training on."""
    with TemporaryDirectory() as folder:
        study = new_study(Path(folder), "--small")
        change_params(study / "params.yaml", {"scenes": scenes, "sweep": {"densities": [128] * 5}})
        data = command_cost(study, "dvc", "repro", "chips", "composite_targets", "composite_background")
        return data, command_cost(study, "dvc", "repro")
