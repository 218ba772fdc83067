"""Very small studies whose measured side is a user's pictures, chips or pings."""

import importlib
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.outcome import read_outcome
from sas_fidelity.core.chips import Chips, read_chips, write_chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.findings import read_findings
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.stages import train
from sas_fidelity.study.common.folders import SWEEP_RUNS, About, listing, scene_paths
from sas_fidelity.study.runs.sides import Levels, load_comparison
from tests.airsas.airsas_writer import write_data_set
from tests.browser import layout_faults
from tests.stages.studies import TINY, new_study, run, set_params, stages_run, tracked_runs
from tests.stages.test_beyond import LADDER, TARGETS_M, TRANSFER, VERY_SMALL, KilledError

SIDE = VERY_SMALL["imaging.chip_px"]
OFF = {"ladder": LADDER | {"enabled": False}, "transfer": TRANSFER | {"enabled": False}}
OPTIONAL = {"ladder": LADDER, "transfer": TRANSFER | {"tasks": ["detection", "letters"]}, "diagnosis.enabled": True}
PICTURES = {"measured.background_path": "sea bed", "measured.range_axis": "x", "measured.match_levels": True}
STAGES = (
    "check",
    "inputs",
    "sonar",
    "simulate",
    "image",
    "train",
    *(f"optional {name}" for name in ("diagnosis", "ladder", "transfer", "fit")),
    "metrics",
    "report",
)
BACKGROUNDS = ("data/chips/measured_background", "data/chips/background-32")


def run_until(last, folder, changes):
    """The study in this process, without DVC."""
    set_params(folder, VERY_SMALL | TINY | OFF)
    set_params(folder, changes)
    for name, *arguments in map(str.split, STAGES[: STAGES.index(last) + 1]):
        importlib.import_module(f"sas_fidelity.stages.{name}").main(*arguments)


def speckle(seed, *shape):
    return np.random.default_rng(seed).normal(size=(*shape, 2)).astype(np.float32).view(np.complex64)[..., 0]


def write_pictures(folder, count=6, shape=(2 * SIDE + 5, 3 * SIDE), suffix="png"):
    Path(folder).mkdir()
    for index in range(count):
        grey = 255 * (1 - np.exp(-np.abs(speckle(index, *shape))))
        Image.fromarray(grey.astype(np.uint8)).save(Path(folder, f"scene_{index:04}.{suffix}"))


def write_stacks(folder, counts, form=np.asarray):
    Path(folder).mkdir()
    for name, count in counts.items():
        np.save(Path(folder, name), form(speckle(list(f"{folder}{name}".encode()), count, SIDE, SIDE)))


def conditions(folder):
    return set(pd.read_csv(folder / "reports/results.csv").condition)


def assert_names_only(folder, source):
    texts = {path: path.read_text() for path in folder.glob("*/**/*") if path.suffix in (".json", ".csv", ".html")}
    texts = {path: text for path, text in texts.items() if path.relative_to(folder).parts[0] != ".resume"}
    assert not [path for path, text in texts.items() for word in ("stand-in", "stand_in", str(folder)) if word in text]
    for name in ("index.html", "results.csv", "metrics.json", "plots/roc.csv", "records/findings.json"):
        assert source in texts[folder / "reports" / name]


def test_pictures_of_the_seabed_serve_the_backgrounds_and_the_rest_says_why_not(folder):
    write_pictures("sea bed")
    run_until("report", folder, PICTURES | OPTIONAL | {"measured.leave_out": ["scene_0004"], "repeats": 2})
    assert conditions(folder) == {"background", "dense_limit"}
    assert_names_only(folder, "sea bed")
    assert not scene_paths("data/pings/simulated_targets")
    page = Path("reports/index.html").read_text()
    assert "30 8-bit chips of 56 x 56 tiled from 5 files" in page
    assert (
        "Left out, because the measured side (sea bed) has no targets: targets alone; targets on a shared background;"
        " background with shared targets; the ladder of physics; the transfer study."
    ) in page
    records = read_records(SWEEP_RUNS)
    assert [record.condition.verdict.levels_matched for record in records] == [True, False]
    assert records[0].condition.sides.measured.scenes == tuple(f"scene_000{index}" for index in (0, 1, 2, 3, 5))
    least_real = records[0].least_real[0]
    assert least_real.name.startswith(f"{least_real.scene}.png y=")
    assert least_real.name in page
    assert [len(record.run.repeat_aucs) for record in records] == [1, 1]
    assert {control.chips for control in read_findings(Path("reports/records/findings.json")).controls} == {
        "measured background"
    }

    # The pictures are named as the study names its own scenes, yet are no twins of those.
    outcome = read_outcome(Path("models/background-32/N.h5"))
    measured, simulated = (set(outcome.test_groups[outcome.test_labels == side]) for side in (0, 1))
    assert measured < {f"scene_000{index}" for index in (0, 1, 2, 3, 5)}
    assert not measured & simulated
    first, second = (load_comparison(BACKGROUNDS, Levels(True, 40), seed).zeta[1] for seed in (0, 1))
    assert not np.array_equal(first, second)
    assert not layout_faults("reports/index.html")


@pytest.mark.long
def test_targets_alone_in_decibels_are_cropped(folder):
    Path("mines").mkdir()
    for index in range(20):
        level_db = 20 * np.log10(np.abs(speckle(index, SIDE + index, SIDE + 9)))
        level_db[SIDE // 2, SIDE // 2] = -np.inf
        np.save(f"mines/{index}.npy", level_db)
    changes = {"measured.targets_path": "mines", "measured.scale": "db", "diagnosis.enabled": True}
    run_until("report", folder, changes | {"tuning.trials": 0, "tuning.resnet18": True, "tuning.density": 32})
    assert conditions(folder) == {"targets", "dense_limit"}
    assert_names_only(folder, "mines")
    metrics = json.loads(Path("reports/metrics.json").read_text())
    assert metrics["targets"]["finding"] == "no groups"
    assert "has no background" in metrics["left_out"]["background"]


@pytest.mark.long
def test_complex_chips_of_both_parts_serve_everything_but_the_letters(folder):
    write_stacks("mines", {"e": 4, "d": 4, "c": 9, "b": 4, "a": 3, "z": 4})
    write_stacks("mud", {"0": 5, "1": 5, "c": 5, "2": 5, "3": 5, "4": 5, "5": 5})
    run_until(
        "report",
        folder,
        OPTIONAL
        | {
            "measured.targets_path": "mines",
            "measured.background_path": "mud",
            "scenes": 8,
            "measured.groups": "files",
        },
    )
    assert len(conditions(folder)) == 5
    assert_names_only(folder, "mud")
    origin = About.read("data/composites/measured_composite").origin
    assert (origin.scenes[:3], origin.counts) == (["c", "a + 0", "b + 1"], [4, 3, 4, 4, 4, 4])
    summed = read_chips("data/composites/measured_composite/scene_0001.h5").values
    assert np.array_equal(summed, np.load("mines/a.npy") + np.load("mud/0.npy")[:3])
    page = Path("reports/index.html").read_text()
    assert all(words in page for words in ("A ladder of physics", "Does it matter?", "has no letters", "23 chips in 6"))
    assert not layout_faults("reports/index.html")


@pytest.mark.parametrize(
    ("form", "count", "words"), [(np.abs, 4, "have no phase"), (np.asarray, 1, "make only 4 composite chips")]
)
def test_composites_that_cannot_be_made_say_why(folder, form, count, words):
    write_stacks("mines", dict.fromkeys("abcdefghijklmnop", count), form)
    write_stacks("mud", dict.fromkeys("1234", 4))
    paths = {"measured.targets_path": "mines", "measured.background_path": "mud"}
    run_until("image", folder, paths | {"measured.scale": "linear", "measured.groups": "files"})
    assert all(words in About.read(made).left_out for made in Path("data/composites").glob("*/"))


def test_a_users_simulated_scene_lies_in_the_composite_of_its_measured_twin(folder):
    write_stacks("mines", dict.fromkeys("abcde", 4))
    write_stacks("mud", dict.fromkeys("1234", 4))
    for seed, name in enumerate("abcd"):
        write_chips(Path(f"twins/{name}.h5"), Chips(speckle(seed, 4, SIDE, SIDE)))
    paths = {"measured.targets_path": "mines", "measured.background_path": "mud", "simulated.targets_path": "twins"}
    run_until("image", folder, paths | {"measured.groups": "files", "measured.leave_out": ["a"]})
    about = About.read("data/composites/simulated_composite")
    assert about.origin.scenes == ["b + 1", "c + 2", "d + 3", "e + 4"]
    for path, twin, mud in zip(scene_paths("data/composites/simulated_composite"), "bcda", "1234", strict=True):
        added = 10 ** (about.gain_db / 20) * read_chips(f"twins/{twin}.h5").values
        assert read_chips(path).values == pytest.approx(np.load(f"mud/{mud}.npy") + added, abs=1e-5)


@pytest.mark.long
def test_pings_are_imaged_as_the_studys_own_are_and_zeta_is_the_papers(folder):
    run_until("image", folder, {"scenes": 5})
    for part in ("targets", "background"):
        shutil.copytree(f"data/pings/measured_{part}", f"trial/{part}", ignore=lambda *_: ["about.json"])
    chips = np.concatenate([read_chips(path).values for path in scene_paths(BACKGROUNDS[0])])
    assert load_comparison(BACKGROUNDS, Levels(False, 40), 0).zeta[0].tobytes() == normalise(chips).tobytes()
    assert load_comparison(BACKGROUNDS, Levels(False, 20), 0).zeta[0] == pytest.approx(
        np.maximum(-1, 2 * normalise(chips) - 1), abs=1e-5
    )
    shutil.rmtree("data")
    run_until("report", folder, {f"measured.{part}_path": f"trial/{part}" for part in ("targets", "background")})
    assert np.array_equal(read_chips(scene_paths(BACKGROUNDS[0])[1]).values, chips[4:8])
    assert len(conditions(folder)) == 5
    assert "the first 4 of 5 files of pings" in Path("reports/index.html").read_text()
    assert "stand-in" not in Path("reports/index.html").read_text()


@pytest.mark.long
def test_the_data_set_less_a_bad_scene_still_serves_every_condition(folder):
    layout = {"scenes": 5, "n_pings": 101, "n_samples": 640, "targets_m": TARGETS_M, "n_background_points": 300}
    data = write_data_set(folder / "air sas", **layout)
    (data / "scenes/t0e3_02.h5").write_text("damaged")
    changes = {"measured.path": "air sas", "measured.leave_out": ["t0e3_02.h5"], "scenes": 5}
    run_until("report", folder, OPTIONAL | changes | {"transfer": TRANSFER | {"tasks": ["detection"]}})
    assert len(conditions(folder)) == 5
    assert "4 scenes of airsas, without t0e3_02.h5" in Path("reports/index.html").read_text()
    assert not layout_faults("reports/index.html")


def test_a_table_names_the_scenes_of_one_stack_and_a_scene_can_be_left_out(folder):
    np.save("stack.npy", speckle(0, 24, SIDE, SIDE))
    Path("lines.csv").write_text("chip,scene\n" + "".join(f"{chip},line {chip % 4}\n" for chip in range(24)))
    changes = {"measured.groups": str(folder / "lines.csv"), "measured.leave_out": ["Line 2"]}
    run_until("simulate", folder, changes | {"measured.background_path": "stack.npy"})
    about = About.read("data/pings/measured_background")
    assert (about.source, about.origin.scenes) == ("stack.npy", ["line 0", "line 1", "line 3"])
    assert np.array_equal(read_chips("data/pings/measured_background/scene_0002.h5").values, np.load("stack.npy")[3::4])
    assert str(folder) not in about.model_dump_json() + json.dumps(listing("measured_background"))


def test_a_scene_to_leave_out_must_be_one_that_a_pattern_finds_in_either_part(folder):
    for part, lines in (("targets", "abc"), ("background", "defg")):
        Path(part).mkdir()
        for seed, line in enumerate(lines):
            np.save(f"{part}/pass_{line}.npy", speckle(seed, 8, SIDE, SIDE))
    changes = {f"measured.{part}_path": part for part in ("targets", "background")}
    changes |= {"measured.group_pattern": r"_(\w)"}
    with pytest.raises(InputError, match="leave_out names 'h', which is no measured file or scene"):
        run_until("simulate", folder, changes | {"measured.leave_out": ["E", "h"]})
    assert not list(Path("data/pings").rglob("*.h5"))
    run_until("simulate", folder, changes | {"measured.leave_out": ["E"]})
    assert About.read("data/pings/measured_background").origin.scenes == ["d", "f", "g"]


def test_runs_of_neighbours_are_not_taken_for_scenes(folder):
    np.save("stack.npy", speckle(0, 24, SIDE, SIDE))
    run_until("image", folder, {"measured.background_path": "stack.npy"})
    assert not load_comparison(BACKGROUNDS, Levels(False, 40), 0).grouped


def test_values_that_a_file_takes_from_another_are_read_and_watched(folder):
    Path("sea").mkdir()
    with h5py.File("sea/index.h5", "w") as file:
        file["chips"] = h5py.ExternalLink("../store.h5", "chips")
    listed = []
    for seed in (0, 1):
        Path("store.h5").unlink(missing_ok=True)
        with h5py.File("store.h5", "w") as file:
            file["chips"] = speckle(seed, 16, SIDE, SIDE)
        run_until("simulate", folder, {"measured.background_path": "sea"})
        listed.append(listing("measured_background"))
        first = read_chips("data/pings/measured_background/scene_0000.h5").values[0]
        assert np.array_equal(first, speckle(seed, 16, SIDE, SIDE)[0])
    assert listed[0] != listed[1]


@pytest.mark.parametrize(
    ("options", "changes", "words"),
    [
        ({}, {"measured.match_levels": False}, "8-bit levels.*set measured.match_levels to true"),
        ({"suffix": "jpg"}, {}, "a network would learn the compression"),
        ({"shape": (SIDE - 1, 200)}, {}, "^sea bed: no image holds a chip"),
        ({}, {"measured.group_pattern": "line"}, r"^sea bed/scene_0000.png: .* measured.group_pattern"),
        ({"count": 2}, {}, "gives 12 chips"),
        ({"count": 1, "shape": (300, 300)}, {}, "gives 25 chips of imaging.chip_px, all of one scene"),
    ],
)
def test_files_that_cannot_be_compared_are_refused_before_anything_is_simulated(folder, options, changes, words):
    write_pictures("sea bed", **options)
    with pytest.raises(InputError, match=words):
        run_until("simulate", folder, PICTURES | changes)
    assert not list(folder.rglob("scene_*.h5"))


def test_a_folder_that_is_called_what_our_sources_are_is_not_taken_for_one(folder):
    write_pictures("none")
    run_until("simulate", folder, PICTURES | {"measured.background_path": "none/"})
    assert About.read("data/pings/measured_background").source == "none (your files)"


def test_networks_trained_on_another_device_are_not_resumed(folder, monkeypatch):
    write_pictures("sea bed")
    run_until("image", folder, PICTURES)
    folders = []

    def note_and_stop(jobs, *_):
        folders.append({job.folder for job in jobs})
        raise KilledError

    monkeypatch.setattr("sas_fidelity.study.runs.training.run_jobs", note_and_stop)
    for device in ("cpu", "cpu", "cuda"):
        monkeypatch.setattr("sas_fidelity.study.runs.training.training_device", lambda device=device: device)
        with pytest.raises(KilledError):
            train.main()
    assert folders[0] == folders[1]
    assert not folders[1] & folders[2]


@pytest.mark.long
def test_real_pictures_go_through_plain_dvc_and_a_new_range_images_nothing(tmp_path, sassed):
    study = new_study(tmp_path / "study", TINY | PICTURES | {"measured.background_path": str(sassed)})
    run(study, "dvc", "repro")
    assert_names_only(study, sassed.name)
    assert json.loads((study / "reports/metrics.json").read_text())["measured"]["finding"] == "told apart"
    assert tracked_runs(study) == 2
    assert stages_run(run(study, "dvc", "repro")) == {"inputs"}
    set_params(study, {"imaging.dynamic_range_db": 30})
    assert stages_run(run(study, "dvc", "repro", "train")) == {"check", "inputs", "train"}
