"""A user's files are never deleted, and no change in them is missed."""

import json
import os
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from sas_fidelity.core.chips import Chips, write_chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.fingerprints import file_sha256
from sas_fidelity.stages import check, inputs
from sas_fidelity.study.common.folders import listing
from sas_fidelity.study.sets.outputs import Outputs
from tests.airsas.airsas_writer import write_data_set
from tests.stages.studies import ROOT, TINY, commit, hashes, new_study, one_line, run, set_params, stages_run

OUTPUT = "data/pings/simulated_targets"
FEW = TINY | {"scenes": 4}
PATHS = [
    "measured.path",
    *(f"{side}.{part}_path" for side in ("measured", "simulated") for part in ("targets", "background")),
]
declared_outputs = cache(lambda find=Outputs._names.func: find(None))


def write_scenes(folder, seed=0, count=4):
    for index in range(count):
        write_chips(Path(folder, f"run{index}.h5"), Chips(np.full((1, 8, 8), seed + index + 1j)))
    return Path(folder)


@pytest.fixture
def study(folder, monkeypatch):
    """DVC reads the pipeline once for all these tests."""
    shutil.copy(ROOT / "dvc.yaml", folder)
    set_params(folder, FEW)
    monkeypatch.setattr(Outputs, "_names", declared_outputs())
    return folder


def refusal(study, changes):
    set_params(study, changes)
    before = hashes(study)
    with pytest.raises(InputError, match="which the study deletes") as caught:
        inputs.main()
    assert hashes(study) == before
    return str(caught.value)


@pytest.mark.parametrize("field", PATHS)
def test_every_parameter_that_leads_into_an_output_is_refused(study, field):
    write_scenes(OUTPUT)
    assert f"{field} leads into data/pings," in refusal(study, {field: OUTPUT})
    with pytest.raises(InputError, match="which the study deletes"):
        check.main()


@pytest.mark.parametrize(
    "path",
    [
        *(f"{OUTPUT}/deeper", f"./data/../{OUTPUT}/", "{study}/" + OUTPUT, f"~/{OUTPUT}", f"{OUTPUT}/run0.h5"),
        *("data/pings", "data", ".", "..", "models/targets", "reports", "data/inputs/links/mine", ".resume/mine"),
        *("link", "link_to_link", "link_above/simulated_targets", "linked_files", "linked_folder"),
        *(f"{OUTPUT}/way_out", "link_through"),
    ],
)
def test_every_way_into_an_output_or_above_one_is_refused(study, path, monkeypatch):
    monkeypatch.setenv("HOME", str(study))
    for folder in (OUTPUT, f"{OUTPUT}/deeper", "models/targets", "data/inputs/links/mine", ".resume/mine", "safe"):
        write_scenes(folder, count=1)
    links = {"link": OUTPUT, "link_to_link": "link", "link_above": "data/pings", "linked_folder/sub": OUTPUT}
    links |= {
        "linked_files/a.h5": f"{OUTPUT}/run0.h5",
        f"{OUTPUT}/way_out": "safe",
        "link_through": f"{OUTPUT}/way_out",
    }
    for link, target in links.items():
        Path(link).parent.mkdir(exist_ok=True)
        Path(link).symlink_to(study / target)
    refusal(study, {"measured.targets_path": path.format(study=study)})


def test_so_are_a_table_a_file_past_those_in_use_and_a_data_folder_on_another_disk(study):
    (study / "disk").mkdir()
    (study / "data").symlink_to("disk")
    write_scenes(OUTPUT)
    assert "leads into" in refusal(study, {"simulated.targets_path": "disk/pings/simulated_targets"})
    assert "takes in" in refusal(study, {"simulated.targets_path": "disk"})
    (write_scenes("mine") / "run9.h5").symlink_to(study / OUTPUT / "run0.h5")
    refusal(study, {"simulated.targets_path": "mine"})
    changes = {"measured.targets_path": str(write_scenes("sea")), "measured.groups": "reports/results.csv"}
    assert "measured.groups" in refusal(study, changes | {"simulated.targets_path": None})


def test_a_folder_beside_the_outputs_is_taken(study):
    set_params(study, {"simulated.targets_path": str(write_scenes("data/pings_2"))})
    inputs.main()
    assert len(listing("simulated_targets")["sha256"]) == 4


def test_files_that_dvc_only_tracks_or_that_the_study_waits_for_are_taken(folder):
    Path("mine.dvc").write_text("outs:\n- path: mine\n")
    stages = {"own": {"cmd": "simulate", "outs": ["awaited", "unawaited"]}, "check": {"cmd": "-", "deps": ["awaited"]}}
    YAML().dump({"stages": stages}, folder / "dvc.yaml")
    outputs = Outputs()
    outputs.keep_clear("path", write_scenes("mine"), write_scenes("awaited"))
    with pytest.raises(InputError, match="leads into unawaited"):
        outputs.keep_clear("path", write_scenes("unawaited"))


def test_each_change_shows_in_the_list_and_only_changed_files_are_read(study, monkeypatch):
    read = []
    monkeypatch.setattr(
        "sas_fidelity.study.sets.inputs.file_sha256", lambda file: read.append(file) or file_sha256(file)
    )

    def listed():
        read.clear()
        inputs.main()
        return json.dumps(listing("measured_targets"))

    sea = write_scenes("here/sea")
    set_params(study, {"measured.targets_path": "here/sea"})
    seen = [listed()]
    assert (listed(), read) == (seen[0], [])
    times = (sea / "run0.h5").stat()
    for change in (
        lambda: shutil.copy(sea / "run0.h5", sea / "run7.h5"),
        lambda: (sea / "run7.h5").rename(sea / "run8.h5"),
        lambda: (sea / "run1.h5").unlink(),
        lambda: (sea / "run0.h5").write_bytes((sea / "run2.h5").read_bytes()),
    ):
        change()
        os.utime(sea / "run0.h5", ns=(times.st_atime_ns, times.st_mtime_ns))
        seen.append(listed())
    assert len(set(seen)) == len(seen)

    Path("here").rename("there")
    with pytest.raises(InputError, match="no such file or folder"):
        listed()
    set_params(study, {"measured.targets_path": "there/sea"})
    assert listed() == seen[-1]


def test_a_bad_scene_of_the_data_set_can_be_left_out_though_none_is_spare(study):
    data = write_data_set(study / "air sas", scenes=4, n_pings=11, n_samples=640, n_background_points=10)
    (data / "scenes/t0e3_02.h5").write_text("damaged")
    set_params(study, {"measured.path": str(data), "measured.leave_out": ["T0E3_02"]})
    inputs.main()
    assert [name for name in listing("measured")["sha256"] if "t0e3" in name] == [f"scenes/t0e3_0{n}.h5" for n in "134"]
    set_params(study, {"measured.leave_out": ["t0e3_22"]})
    with pytest.raises(InputError, match="names 't0e3_22', which is no measured file"):
        inputs.main()


@pytest.mark.long
def test_plain_repro_follows_a_link_and_refuses_one_moved_into_an_output(tmp_path):
    """The parameters stay the same, so DVC skips `check`."""
    study = new_study(tmp_path / "study", FEW | {"simulated.targets_path": "../now"})

    def repro(target, *command, **options):
        (tmp_path / "now").unlink(missing_ok=True)
        (tmp_path / "now").symlink_to(target)
        return run(study, "dvc", *command or ["repro"], "simulate", **options)

    first, second = write_scenes(tmp_path / "v1"), write_scenes(tmp_path / "v2", seed=10)
    repro(first)
    commit(study)
    old = hashes(study / OUTPUT)
    assert stages_run(repro(first)) == {"inputs"}
    assert not run(study, "git", "status", "--short")
    assert stages_run(repro(second)) == {"inputs", "simulate"}
    assert hashes(study / OUTPUT) != old

    shutil.rmtree(study / OUTPUT)
    mine = hashes(write_scenes(study / OUTPUT, seed=20))
    for command in (["repro"], ["repro", "--force"], ["exp", "run", "--temp"]):
        assert "leads into data/pings" in one_line(repro(study / OUTPUT, *command, check=False))
        assert hashes(study / OUTPUT) == mine
    repro(study / OUTPUT, "exp", "run", check=False)  # which first checks the stage's own files out beside them
    assert mine.items() <= hashes(study / OUTPUT).items()
