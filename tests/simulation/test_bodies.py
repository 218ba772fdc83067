"""Shapes, poses, the triangles' tools, and users' mesh files."""

import numpy as np
import pytest
import trimesh

import sas_fidelity as sf
from sas_fidelity.simulation.targets import mesh_files
from sas_fidelity.simulation.targets.kirchhoff import corner_impulses
from sas_fidelity.simulation.targets.triangles import above, divided, vector_areas

AT = {"at_m": (1, 40)}


def volume_m3(triangles_m, base_m=(1, 40, 0)):
    return np.sum((triangles_m[:, 0] - base_m) * vector_areas(triangles_m)) / 3


def box(size_m=(1, 0.5, 0.25)):
    return trimesh.creation.box(size_m)


@pytest.mark.parametrize(
    ("body", "expected_m3"),
    [
        (sf.Box(**AT, length_m=7, roll_deg=20, pitch_deg=5), 7 * 0.25),
        (sf.Cylinder(**AT, heading_deg=70, pitch_deg=10), np.pi * 0.25**2 * 2),
        (sf.Cone(**AT), np.pi * 0.45 / 3 * (0.25 + 0.125 + 0.0625)),
        (sf.Cone(**AT, top_diameter_m=0, roll_deg=100), np.pi * 0.45 / 3 * 0.25),
        (sf.Sphere(**AT), 4 / 3 * np.pi * 0.25**3),
        (sf.Letter(**AT), np.pi * (0.1016**2 - 0.0635**2) * 0.01905),
    ],
)
def test_a_shape_faces_outward_holds_its_volume_and_rests_on_the_seabed(body, expected_m3):
    triangles_m = body.posed(0.005)
    assert volume_m3(triangles_m) == pytest.approx(expected_m3, rel=0.003)
    assert triangles_m[..., 2].min() == pytest.approx(0, abs=1e-12)


def test_a_meshs_origin_is_set_on_the_seabed_and_its_x_follows_heading_and_pitch(tmp_path):
    trimesh.creation.box(bounds=[[0, -0.001, -0.001], [1, 0.001, 0.001]]).export(tmp_path / "rod.stl")
    corners_m = sf.Mesh(tmp_path / "rod.stl", **AT, heading_deg=90, pitch_deg=30).posed(0.005).reshape(-1, 3)
    assert corners_m.min(axis=0) == pytest.approx([1, 40, 0], abs=0.002)
    assert corners_m.max(axis=0) == pytest.approx([1, 40 + np.sqrt(0.75), 0.5], abs=0.002)


def test_burial_leaves_a_cap_which_dividing_keeps_whole():
    cap_m = above(sf.Sphere(**AT, burial_m=0.35).posed(0.005), 0)
    assert volume_m3(cap_m) == pytest.approx(np.pi * 0.15**2 * (0.25 - 0.05), rel=0.003)
    whole_m = sf.Cylinder(**AT).posed(0.005)
    parts_m = divided(whole_m, 0.08)
    assert volume_m3(parts_m) == pytest.approx(volume_m3(whole_m))
    assert np.linalg.norm(parts_m - np.roll(parts_m, 1, axis=1), axis=2).max() <= 0.12
    assert len(parts_m) < 60 * len(whole_m)


@pytest.mark.parametrize("ranges_m", [(0, 0.004, 0.011), (0.003, 0, 0.003), (0, 1e-5, 0.02), (0.001, 0.001, 0.001)])
def test_a_triangles_three_impulses_are_its_integral(ranges_m):
    _, at_m, weights = corner_impulses(np.array(ranges_m, float), np.array([[0, 1, 2]]), np.ones(1), 2500.0)
    u, v = np.meshgrid(*[(np.arange(600) + 0.5) / 600] * 2)
    inside_m = np.tensordot(ranges_m, [1 - u, u * (1 - v), u * v], 1)
    for k in (2250, 2750):
        assert -weights @ np.exp(-1j * k * at_m) / k**2 == pytest.approx(
            np.mean(2 * u * np.exp(-1j * k * inside_m)), 0.01
        )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.stl", {}),
        ("a.STL", {"file_type": "stl_ascii"}),
        ("a.obj", {}),
        ("a.ply", {}),
        ("é.ply", {"encoding": "ascii"}),
    ],
)
def test_each_format_gives_the_same_solid(tmp_path, name, options):
    box((1000, 500, 250)).export(tmp_path / name, **options)
    assert volume_m3(sf.Mesh(str(tmp_path / name), **AT, unit="mm").posed(0.005)) == pytest.approx(0.125)


def test_quads_several_parts_and_cavities_are_read_and_a_changed_file_is_read_again(tmp_path):
    path, cavity = tmp_path / "a.obj", box((0.1, 0.1, 0.1))
    corners = "".join(f"v {x} {y} {z}\n" for x in (0, 1) for y in (0, 1) for z in (0, 1))
    path.write_text(
        f"mtllib gone.mtl\n{corners}o a\nf 1 2 4 3\nf 5 7 8 6\no b\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
    )
    assert volume_m3(sf.Mesh(path, **AT).posed(0.005)) == pytest.approx(1)
    cavity.invert()
    (box() + cavity).export(path)
    assert volume_m3(sf.Mesh(path, **AT).posed(0.005)) == pytest.approx(0.124)


@pytest.mark.parametrize(
    ("old", "new", "encoding"), [(" ", "\t", "utf-8"), ("\n", "\r\n  ", "utf-16"), ("", "", "utf-8-sig")]
)
def test_an_obj_file_may_have_tabs_indents_and_a_byte_order_mark(tmp_path, old, new, encoding):
    text = box().export(file_type="obj", header=None).strip()
    (tmp_path / "a.obj").write_bytes(text.replace(old, new).encode(encoding))
    assert volume_m3(sf.Mesh(tmp_path / "a.obj", **AT).posed(0.005)) == pytest.approx(0.125)


def test_a_concave_polygon_is_refused_but_a_sheet_with_two_sides_is_not(tmp_path):
    path, outline = tmp_path / "a.obj", [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
    corners = "".join(f"v {x} {y} {z}\n" for z in (0, 1) for x, y in outline)
    sides = "".join(f"f {k} {k % 6 + 1} {k % 6 + 7} {k + 6}\n" for k in range(1, 7))
    path.write_text(f"{corners}{sides}f 6 5 4 3 2 1\nf 7 8 9 10 11 12\n")
    with pytest.raises(sf.InputError, match="concave faces"):
        sf.Mesh(path, **AT)
    path.write_text(f"{corners}f 1 2 8 7\nf 7 8 2 1\n")
    assert len(sf.Mesh(path, **AT).shape(0.005)) == 4


CORNERS_M = box().triangles


@pytest.mark.parametrize(
    ("triangles_m", "words"),
    [
        (CORNERS_M[1:], "is open: 3 edges"),
        (CORNERS_M[:, ::-1], "is inside out"),
        (np.concatenate([CORNERS_M[:1, ::-1], CORNERS_M[1:]]), "partly inside out"),
        (np.concatenate([CORNERS_M, CORNERS_M[:, ::-1] / 2 + 2]), "is inside out"),
        (np.concatenate([CORNERS_M - 2, CORNERS_M[:, ::-1], CORNERS_M + 2]), "is inside out"),
        (1000 * CORNERS_M, "probably in millimetres"),
        (CORNERS_M / 1e5, "check its unit"),
        (np.concatenate([CORNERS_M + k for k in range(4)]), "has 48 triangles, but the limit is 40"),
        (CORNERS_M[:0], "holds no triangles"),
    ],
)
def test_a_bad_mesh_gets_one_line_that_names_the_file(tmp_path, monkeypatch, triangles_m, words):
    monkeypatch.setattr(mesh_files, "MOST_TRIANGLES", 40)
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles_m), process=False).export(tmp_path / "bad.stl")
    with pytest.raises(sf.InputError, match=rf"^\S*bad.stl: .*{words}[^\n]*$"):
        sf.Mesh(tmp_path / "bad.stl", **AT)


@pytest.mark.parametrize("name", ["a.stl", "a.obj", "a.ply", "a.step"])
def test_a_missing_damaged_or_unknown_file_gets_one_line(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for _ in ("missing", "damaged"):
        with pytest.raises(sf.InputError, match=rf"^{name}: (?!.*{name}:)[^\n]*$"):
            sf.Mesh(name, **AT)
        (tmp_path / name).write_bytes(bytes(range(256)))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.Cylinder(**AT, radius_m=1), "Cylinder.radius_m: Extra"),
        (lambda: sf.Sphere(**AT, diameter_m=-1), "Sphere.diameter_m"),
        (lambda: sf.Seabed(sediment="cheese"), "Seabed.sediment: Input should be 'mud'"),
        (lambda: sf.Seabed(rocks={"per_m2": -1}), "Seabed.rocks.per_m2: Input"),
        (lambda: sf.Ripples(amplitude_m=1), "slope of 45"),
        (lambda: sf.Scene(targets=sf.Box(**AT)), "targets must be a list"),
    ],
)
def test_a_bad_value_gets_one_line(make, words):
    with pytest.raises(sf.InputError, match=rf"{words}[^\n]*$"):
        make()
