"""Bad parameters get one line that names the field."""

import pytest

from sas_fidelity.core.errors import InputError
from sas_fidelity.stages import check
from tests.stages.studies import set_params

WIDE = {"pre_pool": 2, "filters": 8, "blocks": [[5], [3, 3]], "pools": [4]}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"background.density": 384},
        {"sweep.densities": [32, 64, 128, 256, 384, 512]},
        {"networks.custom": {"wide": WIDE}, "networks.study": ["wide", "N"]},
    ],
)
def test_good_parameters_pass(folder, changes):
    set_params(folder, changes)
    check.main()
    assert check.STAMP.is_file()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"background.densty": 64}, "background.densty is not a parameter"),
        ({"senes": 64}, "senes is not a parameter"),
        ({"background.density": -4}, "background.density is -4"),
        ({"background.density": 512.0}, "background.density is 512.0"),
        ({"background.density": "abc"}, "background.density is 'abc'"),
        ({"background.density": True}, "background.density is True"),
        ({"background.density": 4000}, "background.density: 4000 makes"),
        ({"sweep.densities": []}, "sweep.densities"),
        ({"tuning.conditions": ["dense_limit"]}, "tuning.conditions names 'dense_limit'"),
        ({"sonar.height_m": float("nan")}, "sonar.height_m"),
        ({"sonar.first_x_m": float("inf")}, "sonar.first_x_m"),
        ({"sonar.start_hz": 60000}, "start_hz"),
        ({"sonar.n_samples": 200}, "sonar.n_samples reaches"),
        ({"sonar.receiver_offset_m": [0.03, 0]}, "sonar.receiver_offset_m"),
        ({"scenes": 2}, "scenes is 2, too few"),
        ({"targets.nominal_m": [[40, 1]] * 4}, "targets.nominal_m: no ping"),
        ({"interface.x_m": [0, 1e308]}, "makes inf points"),
        ({"interface.x_m": [3, 1]}, "interface"),
        ({"imaging.chip_px": 64}, "imaging.chip_px is 64, too small for"),
        ({"networks.study": ["A", "Z"]}, "networks.study names 'Z'"),
        ({"networks.custom": {"A": WIDE}}, "networks.custom.A"),
        *(({"networks.custom": {name: WIDE}}, f"{name!r} is taken") for name in ("tuned", "resnet18", "Tuned", "k")),
        ({"networks.custom": {"Wide": WIDE, "wide": WIDE}}, "differs only in case"),
        ({"imaging.dynamic_range_db": 500}, "imaging.dynamic_range_db is 500"),
        ({"measured.range_axis": "z"}, "measured.range_axis is 'z'"),
        ({"measured.path": "a", "measured.targets_path": "b"}, "so targets_path must be null"),
        ({"measured.background_path": "nowhere"}, "there is no such file or folder"),
        ({"networks.custom": {"../up": WIDE}}, "networks.custom"),
        ({"networks.custom": {"wide": WIDE | {"pools": []}}}, "networks.custom.wide: pools"),
        ({"training.max_steps": 10}, "max_steps"),
        ({"measured.path": "nowhere"}, "measured.path is 'nowhere', but there is no such folder"),
        ({"measured.path": ""}, "measured.path"),
        ({"measured.channel": 5}, "measured.channel"),
        ({"simulated.targets_path": "."}, "simulated.targets_path"),
    ],
)
def test_a_bad_parameter_is_named(folder, changes, words):
    set_params(folder, changes)
    with pytest.raises(InputError) as caught:
        check.main()
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)
    assert not check.STAMP.exists()
