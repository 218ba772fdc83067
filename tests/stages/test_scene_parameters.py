"""The parameters of letters and texture: they reach the pings, and a model of another scene is refused."""

import pytest

from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import read_recording
from sas_fidelity.stages import check, inputs, sonar
from sas_fidelity.study.common.plan import SIMULATED_TARGETS, simulated_background
from sas_fidelity.study.sets.pings import pings_blueprint
from tests.airsas.airsas_writer import write_data_set
from tests.measures import error_db
from tests.stages.studies import set_params

DATA = {"measured.path": "airsas"}
SETS = "measured.sets."


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (DATA | {SETS + "target": 3}, "targets.shape must be O, not sphere"),
        (DATA | {SETS + "target": 4, "targets.shape": "O"}, "targets.shape must be Q, not O"),
        (DATA | {"targets.shape": "Q"}, "targets.shape must be sphere, not Q"),
        ({SETS + "target": 4}, "targets.shape must be Q, not sphere"),
        ({SETS + "target_environment": 1}, "which the stand-in does not have"),
        ({SETS + "background_environment": 2}, "which the stand-in does not have"),
        ({"targets.shape": "o"}, "targets.shape is 'o'"),
        ({"targets.letter.stroke_m": 0.11}, "twice stroke_m"),
        ({"model.ripples.amplitude_m": 0.05}, "model.ripples: amplitude_m must be at most"),
    ],
)
def test_a_scene_that_the_model_cannot_match_is_refused(folder, changes, words):
    set_params(folder, changes)
    with pytest.raises(InputError, match=words):
        check.main()


@pytest.mark.parametrize(
    "changes",
    [
        {"targets.shape": "Q"},
        DATA | {SETS + "target": 4, "targets.shape": "Q"},
        DATA | {SETS + "target_environment": 1},
    ],
)
def test_matching_scenes_pass(folder, changes):
    write_data_set(folder / "airsas", scenes=4, sets=((4, 2), (1, 1), (0, 3)), n_pings=3, image_shape=(2, 2))
    set_params(folder, changes | {"scenes": 4})
    check.main()
    assert check.STAMP.is_file()


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("targets", [{"targets.shape": "Q"}, {"targets.heading_deg": 270}, {"targets.letter.thickness_m": 0.01}]),
        ("background", [{"model.ripples.amplitude_m": 0.005}, {"model.patchiness_db": 3}, {"model.noise_rms": 0.01}]),
    ],
)
def test_each_parameter_changes_the_simulated_pings(folder, kind, changes):
    set_params(folder, {"scenes": 2, "sonar.n_pings": 4, "sonar.n_samples": 1000, "targets.nominal_m": [[0.3, 0.8]]})
    inputs.main()
    sonar.main()
    before = None
    for change in ({}, *changes):
        set_params(folder, change)
        own = SIMULATED_TARGETS if kind == "targets" else simulated_background(16)
        pings_blueprint(own).scenes.prepare()(0, folder / "scene.h5")
        samples = read_recording(folder / "scene.h5").pings.samples
        assert before is None or error_db(samples, before) > -20
        before = samples
