"""A scene file's draws, and its refusals."""

from collections import Counter

import numpy as np
import pytest
import trimesh

import sas_fidelity as sf
from tests.stages.studies import ROOT

CHIP = {"size_px": 48, "pixel_m": 0.04}


def write_box(path, size=(1, 0.5, 0.3), centre=(0, 0, 0), change=lambda faces: faces):
    box = trimesh.creation.box(size)
    path.parent.mkdir(exist_ok=True)
    trimesh.Trimesh(box.vertices + centre, change(box.faces), process=False).export(path)


def test_the_example_gives_its_classes_their_shares_and_keeps_within_its_ranges():
    recipe = sf.Recipe(ROOT / "examples/scene.yaml").replaced({"classes.seabed.weight": 5})
    drawn = [recipe.draw(0, number) for number in range(32)]
    assert Counter(each.label for each in drawn) == {"cylinder": 4, "cone": 4, "clutter": 4, "seabed": 20}
    for each in drawn:
        assert 34 <= each.y_m.mean() <= 52 and each.y_m.mean() == pytest.approx(each.values["range_m"])
        assert each.sonar.tx_m[0, 2] == pytest.approx(each.values["sonar.altitude_m"])
        assert len(each.scene.targets) == (each.label != "seabed")
    assert len({each.seed for each in drawn}) == len({each.values["range_m"] for each in drawn}) == 32


def test_a_mesh_is_found_from_the_file_and_rests_where_the_table_says_wherever_its_origin_is(tmp_path):
    write_box(tmp_path / "meshes/box.stl", (1000, 500, 300), (9000, -4000, 700))
    (tmp_path / "scene.yaml").write_text(
        "# °C\r\ntargets: {buried_share: 0.5, offset_y_m: -1}\r\nclasses:\r\n  log: {mesh: meshes/box.stl, unit: mm}",
        "utf-16",
    )
    drawn = sf.Recipe(tmp_path / "scene.yaml").draw(0, 0)
    corners_m = drawn.scene.targets[0].posed(0.005)
    low_m, high_m = corners_m.min(axis=(0, 1)), corners_m.max(axis=(0, 1))
    assert (low_m + high_m) / 2 == pytest.approx([drawn.values["x_m"], drawn.y_m.mean() - 1, 0], abs=1e-6)
    assert drawn.values["burial_m"] == pytest.approx(high_m[2]) == pytest.approx(0.15)


def test_a_class_may_have_its_own_seabed_and_a_seabed_its_own_height_map(tmp_path):
    np.save(tmp_path / "heights.npy", np.full((2, 2), 0.25))
    mapped = {"height_map": {"heights_m": "heights.npy", "x_m": [-5, 5], "y_m": [30, 60]}}
    recipe = sf.Recipe({"seabed": mapped, "classes": {"high": None, "mud": {"seabed": {"sediment": "mud"}}}}, tmp_path)
    seabeds = {each.label: each.scene.seabed for each in (recipe.draw(0, number) for number in range(16))}
    assert seabeds["high"].span_m == (0.25, 0.25) and seabeds["mud"] == sf.Seabed(sediment="mud")


def test_by_default_a_shadow_is_grey_and_lies_in_its_mask():
    box = {"shape": "box", "heading_deg": 0, "offset_y_m": -0.7}
    drawn = sf.Recipe({"chip": CHIP, "range_m": 45, "classes": {"box": box}}).draw(0, 0)
    power, (highlight, shadow) = np.abs(drawn.image()) ** 2, drawn.masks()
    bright_db, dark_db = (
        10 * np.log10(np.median(power[m]) / np.median(power[~highlight & ~shadow])) for m in drawn.masks()
    )
    assert bright_db > 3 and -15 < dark_db < -9


def test_a_fit_sees_chips_change_smoothly_with_a_bound():
    recipe = sf.Recipe({"chip": CHIP, "sonar": {"noise_level_db": None}, "seabed": {"strength_db": [0, 4]}})
    before, after = (own.chips(2, seed=3) for own in (recipe, recipe.replaced({"seabed.strength_db.1": 4.1})))
    assert 0 < np.linalg.norm(after.values - before.values) / np.linalg.norm(before.values) < 0.012
    assert before.scenes.tolist() == ["scene_000000", "scene_000001"] and before.labels.tolist() == ["seabed"] * 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no lines"),
        ("seabed: [1,\nchip: {", "not valid YAML at line"),
        ("range_m: 40\nrange_m: 41", "duplicate key"),
        ("format_version: 2", "format_version"),
        ("clases: {}", "clases: no such key"),
        ("chip: {size_px: 5000}", "chip.size_px"),
        ("seabed: {one_of: [{}, {weight: 0.001, rocks: {per_m3: 1}}]}", "seabed.rocks.per_m3: no such key"),
        ("seabed: {sediment: [sand, snad]}", "seabed.sediment: Input should be"),
        ("seabed: {ripples: {amplitude_m: [0, 0.05], wavelength_m: [0.3, 5]}}", "seabed.ripples: amplitude_m must"),
        ("sonar: {altitude: 3}", "sonar: the preset water-300khz has no option altitude"),
        ("sonar: {ping_interval_s: [0.3, 0.6]}", "undersampled"),
        ("range_m: [40, 59]", "the sonar's swath is 30 to 60 m"),
        ("sonar: {x_m: [0, 0]}\nchip: {size_px: 512}\nrange_m: 50", "the track is too short"),
        ("targets: {heading: 3}", "targets.heading: is not a key"),
        ("classes: {a: {shape: cylinder, lenght_m: 1}}", "classes.a.lenght_m: no such key"),
        ("classes: {a: {shap: box}}", "classes.a: give either a mesh or a shape"),
        ("classes: {a: {shape: box, burial_m: [0, 0.6]}}", "hides all of it"),
        ("classes: {a: {shape: box, offset_x_m: [0, 3]}}", "outside the chip"),
        ("classes: {Mine: {}, mine: {}}", "differ by more than case"),
        ("classes: {a: {}, b: {mesh: absent.stl}}", "absent.stl: no such file"),
        ("classes: {a: {mesh: open.stl}}", "is open"),
        ("classes: {a: {mesh: inward.stl}}", "is inside out"),
        ("classes: {a: {mesh: mm.stl}}", "millimetres"),
        ("classes: {a: {mesh: inches.stl}}", "give its unit"),
        ("classes: {a: {mesh: mm.stl, unit: m}}", "check its unit"),
    ],
)
def test_a_fault_is_one_line_that_names_the_file_and_the_cause(tmp_path, text, words):
    write_box(tmp_path / "open.stl", change=lambda faces: faces[1:])
    write_box(tmp_path / "inward.stl", change=np.fliplr)
    write_box(tmp_path / "mm.stl", (1000, 500, 300))
    write_box(tmp_path / "inches.stl", (24, 12, 8))
    (tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(sf.InputError) as raised:
        sf.generate(tmp_path / "scene.yaml", 1, tmp_path / "out")
    assert str(raised.value).startswith(str(tmp_path / "scene.yaml")) and "\n" not in str(raised.value)
    assert words in str(raised.value) and not (tmp_path / "out").exists()
