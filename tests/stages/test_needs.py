"""A study that is too large for its limits, the memory or the disk is refused before it starts."""

import shutil
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from dvc.repo import Repo

from sas_fidelity.cli.repro import repro
from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.atomic import write_bytes
from sas_fidelity.runtime.resume import workshop
from sas_fidelity.stages import check, inputs
from sas_fidelity.study.common.plan import CHIPS, COMPOSITES, MODELS, PINGS
from sas_fidelity.study.conditions import make_plan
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
STRANGERS = [
    *map(Path, ("models/mine.pt", "models/mine/A.pt", "models/targets/notes.txt", "models/extra/targets/README")),
    *map(Path, ("data/sonar/mine.h5", "data/pings/README", "data/pings/simulated_targets_2/scene_0000.h5")),
    *map(Path, ("data/chips/background-7_old/about.json", "data/chips/dense_limit/mine/scene_0000.h5")),
    Path("data/composites/background-7/mine.h5"),
]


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


def test_a_users_scenes_beside_the_outputs_are_not_counted_as_made(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=40_000_000))
    write_bytes(folder / "data/mine/targets/scene_0000.h5", bytes(11_000_000))
    with pytest.raises(InputError, match="of disk"):
        check_needs(**FIVE_SETS_OF_10_MB)


def own_files():
    plan = make_plan([7, 4096], 48)
    sets = [*(PINGS / own.name for own in plan.sets), *(own.folder for own in (*plan.sets, *plan.composites))]
    models = [*(own.name for own in plan.pairings), "extra/background-7/repeat_1", "controls/measured_targets/blurred"]
    return {
        *(folder / name for folder in sets for name in ("scene_0031.h5", "about.json")),
        *(MODELS / own / name for own in models for name in ("A.h5", "my-net.pt", "compared.json", "tuned.trials")),
        *(folder / "keys.json" for folder in (PINGS, CHIPS, COMPOSITES, MODELS)),
        *map(Path, ("data/chips/sweep.json", "data/sonar/sonar.h5", "data/sonar/about.json")),
    }


def test_what_is_not_the_studys_is_refused_in_a_folder_that_dvc_empties(folder):
    for own in own_files():
        write_bytes(own, b"")
    check_no_strangers(Path())
    for stranger in STRANGERS:
        write_bytes(stranger, b"mine")
        for stage in (check, inputs):
            with pytest.raises(InputError, match=f"{stranger} is not the study's"):
                stage.main()
        stranger.unlink()


def test_sasfid_repro_refuses_it_before_dvc_starts(folder, monkeypatch):
    """After a kill DVC would skip the stages that check."""
    monkeypatch.setattr("os.execvp", lambda *_: pytest.fail("DVC was started"))
    write_bytes(Path("dvc.yaml"), b"stages: {}")
    write_bytes(MODELS / "mine.txt", b"mine")
    with pytest.raises(InputError, match=r"mine\.txt is not the study's"):
        repro()


def test_dvc_keeps_every_file_of_the_studys_and_its_forced_checkout_spares_the_others(folder):
    """That checkout is how `dvc exp run` begins."""
    outputs = ["data/sonar", *map(str, (PINGS, CHIPS, COMPOSITES, MODELS))]
    shutil.copy(ROOT / ".dvcignore", folder)
    for own in own_files():
        write_bytes(own, b"own")
    with Repo.init(no_scm=True) as repo:
        repo.stage.add(name="all", cmd="-", outs=outputs)
        repo.commit(force=True)
        for own in own_files():
            own.unlink()
        for stranger in STRANGERS:
            write_bytes(stranger, b"mine")
        repo.checkout(force=True)
        assert not repo.status()  # so no plain `dvc repro` makes an output again for their sake
    assert {path for out in outputs for path in Path(out).rglob("*") if path.is_file()} == {*own_files(), *STRANGERS}
