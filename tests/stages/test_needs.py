"""A study that is too large for its limits, the memory or the disk is refused before it starts."""

import shutil
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.resume import workshop
from sas_fidelity.study.needs import check_needs, check_no_strangers
from tests.stages.studies import CAPPED, ROOT, STAGE, one_line, run, set_params

FIVE_SETS_OF_10_MB = {
    "scenes": 10,
    "samples": 250_000,
    "pixels": 1,
    "sets": 5,
    "composites": 3,
    "optional_sets": 0,
}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"sonar.n_pings": 100_000, "sonar.n_samples": 1_000_000}, "the limit is"),
        ({"imaging.chip_px": 4096, "targets.nominal_m": [[1.0, 1.0]] * 50}, "the limit is"),
        ({"background.density": 4096, "interface.x_m": [0, 50]}, "the limit is"),
        ({"scenes": 10_000, "imaging.chip_px": 3000}, "GB of memory"),
        ({"scenes": 10_000, "sonar.n_pings": 30_000, "sonar.n_samples": 3000, "imaging.chip_px": 96}, "of disk"),
        ({"scenes": 400, "imaging.chip_px": 3000, "transfer.enabled": True}, "needs 1815.4 GB of memory"),
    ],
)
def test_an_oversized_study_is_refused_under_a_memory_cap(folder, changes, words):
    (folder / "src").symlink_to(ROOT / "src")
    set_params(folder, changes)
    assert words in one_line(run(folder, *CAPPED, *STAGE, "check", check=False))


def test_scenes_that_wait_after_a_kill_are_not_asked_of_the_disk_again(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=40_000_000))
    with pytest.raises(InputError, match="of disk"):
        check_needs(**FIVE_SETS_OF_10_MB)
    with workshop("pings") as aside:
        (aside / "scene_0000.h5").write_bytes(bytes(11_000_000))
    check_needs(**FIVE_SETS_OF_10_MB)


@pytest.mark.parametrize(("free_here", "refused"), [(51_000_000, False), (49_000_000, True)])
def test_with_the_data_on_another_disk_this_one_needs_room_for_one_stage(folder, monkeypatch, free_here, refused):
    (folder / "data").mkdir()
    free = {"data": 60_000_000, ".": free_here}
    monkeypatch.setattr(shutil, "disk_usage", lambda place: SimpleNamespace(free=free[place]))
    with pytest.raises(InputError, match="of disk") if refused else nullcontext():
        check_needs(**FIVE_SETS_OF_10_MB)


@pytest.mark.parametrize("stranger", ["models/mine.pt", "data/pings/simulated_targets_2", "data/chips/background-old"])
def test_what_is_not_the_studys_is_refused_in_a_folder_that_dvc_empties(folder, stranger):
    for own in ("models/dense_limit-48", "models/extra", "data/composites/background-7", "data/chips/dense_limit"):
        (folder / own).mkdir(parents=True)
    check_no_strangers(folder)
    (folder / stranger).mkdir(parents=True)
    with pytest.raises(InputError, match=f"{stranger} is not the study's"):
        check_no_strangers(folder)
