from dataclasses import replace

import cloudpickle
import numpy as np
import pytest

from sas_fidelity.classifier.comparison import make_comparison
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity import running
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.fidelity.running import run_jobs
from tests.classifier.made_up import TINY, speckle

SHORT = Schedule(min_steps=3, max_steps=3, starts=2)


def job(name, loads, chips=32, **fields):
    def load(seed):
        loads.append((name, seed))
        sides = (ChipSet(speckle(side, chips, blur=1 + side), np.arange(chips) // 2, scale="linear") for side in (0, 1))
        return make_comparison(*sides, seed)

    return Job(Condition(name=name, measured_source="made up"), load, dict.fromkeys("ab", TINY), [3, 4], **fields)


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_each_comparison_is_loaded_once_and_gives_what_it_gives_alone(monkeypatch, workers):
    (alone,) = run_jobs([job("6", [])], SHORT)
    monkeypatch.setattr("sas_fidelity.runtime.parallel.worker_count", lambda: workers)
    loads = []
    results = run_jobs([job(str(name), loads, differs_by_seed=name == 2) for name in range(7)], SHORT)
    assert sorted(loads) == sorted([("2", 4), *((str(name), 3) for name in range(7))])
    assert results[-1].records == alone.records and len(alone.records[0].run.repeat_aucs) == 1


def test_a_folder_gives_the_same_records_and_resumes(tmp_path):
    loads = []
    jobs = [
        job("big", loads, folder=tmp_path / "big"),
        job("few", loads, 8, may_be_too_small=True, folder=tmp_path / "few"),
    ]
    big, few = run_jobs(jobs, SHORT)
    assert big.records == run_jobs([replace(jobs[0], folder=None)], SHORT)[0].records and not few.outcomes
    loads.clear()
    (tmp_path / "big/repeat_1/b.h5").unlink()
    assert run_jobs(jobs, SHORT)[0].records == big.records and loads == [("big", 3)]


def test_a_comparison_that_cannot_be_made_fails_all_its_tasks_with_its_own_error():
    with pytest.raises(InputError, match="too few chips"):
        run_jobs([job("few", [], 8)], SHORT)


def test_a_worker_travels_without_its_chips():
    worker = running._Worker([job("", [])], SHORT, 2)
    size = len(cloudpickle.dumps(worker))
    worker.run(running._Task(0, 3, "a"))
    assert len(cloudpickle.dumps(worker)) < size + 100
