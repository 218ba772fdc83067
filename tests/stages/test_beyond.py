"""The ladder and transfer stages, on a very small study."""

import json
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
from ruamel.yaml import YAML

from sas_fidelity.cli.init import change_params
from sas_fidelity.core.chips import read_chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.ladder import Costs, Ladder
from sas_fidelity.fidelity import running
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report.sections import Picture, Table
from sas_fidelity.report.transfer import transfer_sections
from sas_fidelity.sim_to_real import training
from sas_fidelity.sim_to_real.study_records import Transfer
from sas_fidelity.stages import check, image, inputs, optional, simulate, sonar
from sas_fidelity.study.common import folders
from sas_fidelity.study.common.plan import CHIPS, MEASURED, SIMULATED_TARGETS, simulated_background
from sas_fidelity.study.optional import workbench
from sas_fidelity.study.optional.workbench import Setup, Workbench
from tests.airsas.airsas_writer import write_data_set
from tests.stages.studies import ROOT, set_params

TARGETS_M = [[0.45, 0.4], [0.55, 0.4], [0.45, 0.5], [0.55, 0.5]]
EVERY_EFFECT = ["directivity", "tweeter", "double_bounce", "patchiness", "noise"]
LADDER = {"enabled": True, "networks": ["N"], "density": 32, "effects": ["dense_limit"]}
TRANSFER = {
    "enabled": True,
    "networks": ["N"],
    "tasks": ["detection"],
    "target_gain_db": {"detection": -10, "letters": 0},
    "measured_percent": [50],
    "simulators": {"sparse": {"density": 32, "effects": []}},
}
VERY_SMALL = {
    "scenes": 4,
    "sweep.densities": [32],
    "background.density": 32,
    "sonar.n_pings": 101,
    "sonar.n_samples": 640,
    "targets.nominal_m": TARGETS_M,
    "interface.x_m": [0.3, 0.7],
    "interface.y_m": [0.25, 0.65],
    "imaging.chip_px": 56,
    "training.min_steps": 20,
    "training.max_steps": 20,
    "ladder": LADDER,
    "transfer": TRANSFER,
}


def make_study(folder, changes):
    """Run the stages up to the chips, in the current folder."""
    shutil.copy(ROOT / "params.yaml", folder)
    change_params(folder / "params.yaml", YAML().load(ROOT / "src/sas_fidelity/cli/small.yaml"))
    set_params(folder, VERY_SMALL | changes)
    for stage in (inputs, sonar, simulate, image):
        stage.main()
    shutil.rmtree(".resume")


def run_ladder():
    optional.main("ladder")
    return Ladder.model_validate_json(folders.LADDER.read_bytes()), read_records(folders.LADDER_RUNS)


def run_transfer():
    optional.main("transfer")
    return Transfer.model_validate_json(folders.TRANSFER.read_bytes()), read_records(folders.TRANSFER_RUNS)


def forget_the_studys_chips():
    folders.SWEEP_HASHES.write_text("{}")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("beyond")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(path)
        make_study(path, {})
    return path


@pytest.fixture
def study(made, folder):
    return shutil.copytree(made, folder, dirs_exist_ok=True)


def test_stages_that_are_off_need_no_data_and_write_empty_records(folder):
    assert run_ladder() == (Ladder(), [])
    assert run_transfer() == (Transfer(format_version=1), [])
    assert transfer_sections(Transfer()) == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ladder.effects": ["noise", "noise"]}, "ladder.effects: noise is listed twice"),
        ({"ladder.effects": ["fog"]}, "ladder.effects.0 is 'fog'"),
        ({"ladder.enabled": True, "ladder.networks": ["Z"]}, "ladder.networks names 'Z'"),
        ({"transfer.measured_percent": [100]}, "transfer.measured_percent.0 is 100"),
        ({"transfer.simulators": {"a": {"density": 8, "effects": ["dense_limit"]}}}, "set density to null"),
        ({"transfer.simulators": {"a": {"density": 8, "effects": ["shadow"]}}}, "the ladder alone"),
    ],
)
def test_a_bad_parameter_is_named(folder, changes, words):
    set_params(folder, changes)
    with pytest.raises(InputError, match=words):
        check.main()


def test_the_ends_of_the_ladder_are_the_studys_own_simulators(study):
    setup = Setup("ladder.networks")
    bench = Workbench(setup, study / "bench")
    ends = dict.fromkeys([SIMULATED_TARGETS, simulated_background(32)], ()) | dict.fromkeys(
        MEASURED.values(), EVERY_EFFECT
    )
    ours = {own: bench.order_simulated(setup.simulator(effects), own) for own, effects in ends.items()}
    bench.make_sets("ends")
    for own, files in ours.items():
        for one, two in zip(files, setup.files(own), strict=True):
            assert np.array_equal(read_chips(one).values, read_chips(two).values)


@pytest.mark.parametrize("measured_shadows", [False, True])
def test_the_shadow_rung_compares_whole_scenes_and_the_stand_in_has_shadows_only_if_asked(study, measured_shadows):
    set_params(study, {"ladder.effects": ["shadow"], "ladder.measured_shadows": measured_shadows})
    result, records = run_ladder()
    assert [(rung.part, rung.name) for rung in result.rungs[2:]] == [("scene", "both_parts"), ("scene", "plus_shadow")]
    assert result.rungs[2].gain_db == result.rungs[3].gain_db
    apart, _, plain, shadowed = (record.hashes for record in records)
    assert plain["simulated"] != shadowed["simulated"] and plain["measured"] == shadowed["measured"]
    assert (shadowed["measured"] != apart["measured"]) == measured_shadows


def test_the_ladder_scores_and_times_each_rung(study):
    result, records = run_ladder()
    names = ["targets_model", "background_model", "background_plus_dense_limit"]
    assert [record.condition.name for record in records] == [f"ladder_{name}" for name in names]
    assert len({record.hashes["simulated"] for record in records}) == len(names)
    assert {record.condition.measured_source for record in records} == {result.measured_source} == {"stand-in"}
    costs = Costs.model_validate_json(folders.LADDER_SECONDS.read_bytes())
    assert all(costs.rungs[rung.part][rung.name].scene_s > 0 for rung in result.rungs)


@pytest.mark.long
def test_the_ladders_records_hold_no_time_and_no_level(study):
    set_params(study, {"ladder.effects": ["directivity", "noise"]})
    first = run_ladder()
    shutil.rmtree(".resume")
    assert run_ladder() == first
    set_params(study, {"model.calibration": 10})
    for before, after in zip(first[1], run_ladder()[1], strict=True):
        assert after.condition.gain_db == pytest.approx(before.condition.gain_db - 20, abs=0.01)
        assert after.run.auc == pytest.approx(before.run.auc, abs=0.05)


def test_transfer_gives_alpha_and_the_loss_and_reuses_the_studys_chips(study, monkeypatch):
    monkeypatch.delattr(Workbench, "order_simulated")
    result, records = run_transfer()
    assert [record.condition.name for record in records] == ["transfer_detection_sparse_fidelity"]
    (found,) = result.records
    assert (found.name, found.measured_source) == ("transfer_detection_sparse", "stand-in")
    assert {own.label for own in found.classes} == {"background", "target"}

    (section,) = transfer_sections(result)
    picture, table = (block for block in section.blocks if isinstance(block, Picture | Table))
    assert "stand-in" in picture.figure.get_suptitle()
    assert [row[3] for row in table.rows] == ["measured scenes only", "simulated scenes only", "1 of 2 scenes measured"]


def test_a_transfer_record_of_format_1_is_shown_with_its_aucs():
    stored = Transfer.model_validate_json((ROOT / "tests/stages/transfer_format_1.json").read_bytes())
    (section,) = transfer_sections(stored)
    table = section.blocks[-1]
    assert (table.columns[4], table.rows[0][4]) == ("AUC", f"{stored.tasks[0].measured.aucs['N']:.3f}")


class KilledError(Exception):
    pass


def count_calls(monkeypatch, module, name, fail_at=None):
    calls, function = [], getattr(module, name)

    def counted(*arguments):
        if len(calls) == fail_at:
            raise KilledError
        calls.append(function(*arguments))

    monkeypatch.setattr(module, name, counted)
    return calls


@pytest.mark.parametrize(("stage", "scenes", "networks"), [(run_ladder, 12, 3), (run_transfer, 8, 14)])
def test_a_broken_stage_makes_no_scene_or_network_twice(study, stage, scenes, networks, monkeypatch):
    forget_the_studys_chips()
    unbroken = stage()
    shutil.rmtree(".resume")
    monkeypatch.setattr("sas_fidelity.runtime.parallel.worker_count", lambda: 1)
    made = []
    for breaks in ((6, None), (None, 1), (None, None)):
        with monkeypatch.context() as patch, pytest.raises(KilledError) if any(breaks) else nullcontext():
            made.append(count_calls(patch, workbench, "write_chips", breaks[0]))
            keeping = (running, "save_weights") if stage is run_ladder else (training, "write_file")
            made.append(count_calls(patch, *keeping, breaks[1]))
            resumed = stage()
    assert resumed == unbroken
    assert (sum(map(len, made[::2])), sum(map(len, made[1::2]))) == (scenes, networks)
    assert {path.name for path in study.glob(".resume/*/*/**/*") if path.is_file()} == {"result.json"}


@pytest.mark.parametrize("stage", [run_ladder, run_transfer])
def test_a_result_made_from_other_measured_chips_is_not_reused(study, stage):
    _, before = stage()
    shutil.copy(CHIPS / "background-32/scene_0000.h5", CHIPS / "measured_background")
    assert all(one.hashes != two.hashes for one, two in zip(before, stage()[1], strict=True))


@pytest.mark.long
def test_a_cluster_does_their_work_and_gives_the_same_records(study, cluster, monkeypatch):
    set_params(study, {"transfer.tasks": ["detection", "letters"]})
    local = run_ladder(), run_transfer()
    shutil.rmtree(".resume")
    monkeypatch.setenv("SASFID_DASK_SCHEDULER", cluster.scheduler_address)
    monkeypatch.delattr("sas_fidelity.study.sets.chips.form_chips")  # in this process alone
    monkeypatch.delattr("sas_fidelity.classifier.training.Start")
    monkeypatch.delattr(training, "Start")
    assert (run_ladder(), run_transfer()) == local


@pytest.mark.long
def test_reused_chips_give_the_same_results(study):
    reused = run_transfer()
    forget_the_studys_chips()
    assert run_transfer() == reused


@pytest.mark.long
def test_the_simulators_level_does_not_reach_the_classifier(study):
    forget_the_studys_chips()
    (before,) = run_transfer()[0].records
    set_params(study, {"interface.lambert": 3.3})
    (after,) = run_transfer()[0].records
    assert after.simulated_accuracy.value == pytest.approx(before.simulated_accuracy.value, abs=0.02)


@pytest.mark.long
def test_with_the_data_set_the_letters_are_its_own_and_linked_only_when_wanted(folder):
    layout = {"scenes": 4, "n_pings": 101, "n_samples": 640, "targets_m": TARGETS_M, "n_background_points": 300}
    data = write_data_set(folder / "air sas", sets=((1, 2), (0, 3)), **layout)
    make_study(folder, {"measured.path": str(data)})
    listed = (folder / "data/inputs/measured.json").read_text()
    assert run_ladder()[0].measured_source == "airsas"

    set_params(folder, {"transfer.tasks": ["letters"]})
    with pytest.raises(InputError, match="not linked yet"):
        run_transfer()
    with pytest.raises(InputError, match="no t3e2_NN"):
        inputs.main()

    hashes = []
    for seed in (0, 1):
        write_data_set(data, sets=((3, 2), (4, 2)), seed=seed, **layout)
        inputs.main()
        _, records = run_transfer()
        hashes.append(records[0].hashes["measured"])
    assert hashes[0] != hashes[1]
    assert "stand-in" not in folders.TRANSFER_RUNS.read_text() + folders.TRANSFER.read_text()
    letters = json.loads((folder / "data/inputs/measured_letters.json").read_text())["sha256"]
    assert sorted(letters) == [f"scenes/t{kind}e2_0{number}.h5" for kind in (3, 4) for number in range(1, 5)]
    assert (folder / "data/inputs/measured.json").read_text() == listed

    set_params(folder, {"transfer.enabled": False})
    inputs.main()
    assert not (folder / "data/inputs/links/measured_letters").exists()
