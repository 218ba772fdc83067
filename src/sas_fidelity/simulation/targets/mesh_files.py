"""Users' mesh files to checked triangles."""

import io
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError, decoding, naming
from sas_fidelity.core.tables import text_of
from sas_fidelity.simulation.sight import Screen
from sas_fidelity.simulation.targets.triangles import vector_areas, without_slivers

if TYPE_CHECKING:
    from trimesh import Trimesh

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
MOST_TRIANGLES = 500_000
MOST_BYTES = 200_000_000
LONGEST_M = 100.0
_LONGEST_WITHOUT_UNIT_M = 30.0
_SHORTEST_M = 0.001
_KINDS = (".stl", ".obj", ".ply")
_SAME_PLACE = 1e-6  # of the mesh's size; files round their corners
_MOST_FOLDED = 1e-3  # of the surface; exporters leave slivers that face either way


def read_mesh(path: Path, unit: str | None) -> Array:
    """Triangles (triangles, 3, 3) in metres, of a closed surface that faces outward. Without a unit, it is metres."""
    with naming(path):
        if path.suffix.lower() not in _KINDS:
            raise InputError(f"a mesh file's name must end in {', '.join(_KINDS)}")
        if not path.is_file():
            raise InputError("no such file")
        if (status := path.stat()).st_size > MOST_BYTES:
            raise InputError(f"holds {status.st_size:,} bytes, but the limit is {MOST_BYTES:,}: simplify the mesh")
        return _read(path, unit, (path.absolute(), status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=32)
def _read(path: Path, unit: str | None, version: tuple[Path, int, int]) -> Array:
    """A training set poses one file many times. `version` makes a file that has changed be read again."""
    import trimesh  # slow to import

    kind = path.suffix.lower()[1:]
    with decoding(path, "mesh"):
        if kind == "obj":  # trimesh passes over a line with a tab, an indent or a byte order mark before its numbers
            stored = "\n".join(" ".join(line.split()) for line in text_of(path, "OBJ").splitlines()).encode()
        else:
            stored = path.read_bytes()
        mesh = trimesh.load_mesh(io.BytesIO(stored), kind, process=False, skip_materials=True)
        triangles_m = UNITS_M[unit or "m"] * np.array(mesh.triangles, float).reshape(-1, 3, 3)
    _check_size(triangles_m, unit)
    _check_solid(triangles_m)
    if kind != "stl":
        _check_unfolded(mesh)
    triangles_m = without_slivers(triangles_m)
    triangles_m.flags.writeable = False
    return triangles_m


def _check_size(triangles_m: Array, unit: str | None) -> None:
    if len(triangles_m) == 0:
        raise InputError("holds no triangles, or is not a whole file")
    if len(triangles_m) > MOST_TRIANGLES:
        raise InputError(f"has {len(triangles_m):,} triangles, but the limit is {MOST_TRIANGLES:,}: simplify the mesh")
    if not np.isfinite(triangles_m).all():
        raise InputError("has corners at NaN or infinity")
    size_m = np.ptp(triangles_m, axis=(0, 1)).max()
    if unit is None and size_m > _LONGEST_WITHOUT_UNIT_M:
        raise InputError(
            f"is {size_m:g} units long, so it is probably in millimetres: give unit='mm' (or 'm', if it is that large)"
        )
    if not _SHORTEST_M <= size_m <= LONGEST_M:
        raise InputError(f"is {size_m:g} m long, but must be from {_SHORTEST_M:g} to {LONGEST_M:g} m: check its unit")


def _check_solid(triangles_m: Array) -> None:
    """Each edge must be run as often one way as the other, and each shell must hold a volume or be a cavity."""
    from scipy import sparse
    from scipy.spatial import KDTree

    corners_m, faces = np.unique(triangles_m.reshape(-1, 3), axis=0, return_inverse=True)

    def graph(starts: Array, ends: Array) -> sparse.csr_array:
        return sparse.csr_array((np.ones(starts.size, int), (starts.ravel(), ends.ravel())), (len(corners_m),) * 2)

    close = KDTree(corners_m).query_pairs(_SAME_PLACE * np.ptp(corners_m, axis=0).max(), output_type="ndarray")
    faces = sparse.csgraph.connected_components(graph(*close.T), directed=False)[1][faces.reshape(-1, 3)]
    edges = graph(faces, np.roll(faces, 1, axis=1))
    if n_open := np.count_nonzero((edges + edges.T).data % 2) // 2:
        raise InputError(f"is open: {n_open:,} edges border a hole. Fill the holes, or give a sheet some thickness")
    if (edges - edges.T).count_nonzero():
        raise InputError("is partly inside out: some faces are wound against their neighbours. Recalculate its normals")
    shells = sparse.csgraph.connected_components(edges, directed=False)[1][faces[:, 0]]
    volumes_m3 = np.sum((triangles_m[:, 0] - corners_m.mean(axis=0)) * vector_areas(triangles_m), axis=1) / 3
    inward = np.bincount(shells, volumes_m3)[shells] < -1e-15
    if inward.all() or (inward.any() and _is_in_sight(triangles_m[inward].mean(axis=1), triangles_m[~inward])):
        raise InputError("is inside out: its faces point inward. Flip its normals")


def _is_in_sight(points_m: Array, solid_m: Array) -> bool:
    """Whether any of the points (points, 3) shows past these triangles, from one of six sides. No cavity does."""
    far_m = 10 * np.abs(solid_m).max()
    for axis, side in product(range(3), (-1, 1)):
        screen = Screen(np.roll(solid_m, axis, axis=2), far_m * np.array([side, 0.3]), most_squint=1e-6)
        if not screen.hidden(np.roll(points_m, axis, axis=1), 0.0).all():
            return True
    return False


def _check_unfolded(mesh: "Trimesh") -> None:
    """trimesh cuts a polygon as a fan. If it is concave, triangles span its notch and fold back on their neighbours."""
    volume = np.vdot(mesh.triangles[:, 0], vector_areas(mesh.triangles)) / 3
    if volume < _SAME_PLACE * mesh.area**1.5:  # a sheet with two sides folds at its rim
        return
    folded = mesh.face_adjacency[mesh.face_adjacency_angles > np.pi - 1e-3]
    if mesh.area_faces[folded].min(axis=1).sum() > _MOST_FOLDED * mesh.area:
        raise InputError("has concave faces of more than three corners, which would be misread: export it as triangles")
