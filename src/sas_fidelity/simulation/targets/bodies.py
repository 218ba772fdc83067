"""The targets of a `Scene`: closed surfaces in any pose."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Checked
from sas_fidelity.simulation.targets.letters import LetterSizes
from sas_fidelity.simulation.targets.mesh_files import LONGEST_M, UNITS_M, read_mesh
from sas_fidelity.simulation.targets.triangles import box, divided, revolved

Size = Annotated[float, Field(ge=0.001, le=LONGEST_M)]
_SAG_WAVELENGTHS = 1 / 64  # between a curve and its facets
_FEWEST_SIDES, _MOST_SIDES = 32, 512
_PIECE_M = 2.0  # larger faces are cut up, so that a part of an image draws only the pieces that it needs


class Body(Checked):
    """What every target has: a pose, and a surface.

    It is rolled about x, pitched (+x rises), and turned from +x toward +y. Then it is set on the seabed at at_m.

    Its echo has two parts: that of a smooth surface which reflects the share `specular` of the pressure, and that of
    its roughness and fouling, by Lambert's law with μ = diffuse_db. None leaves the second out.
    """

    at_m: tuple[float, float]
    heading_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    burial_m: float = 0.0  # a negative depth holds it above the seabed
    specular: Annotated[float, Field(ge=-1, le=1)] = 1.0
    diffuse_db: Annotated[float, Field(ge=-200, le=20)] | None = -15.0

    @abstractmethod
    def shape(self, wavelength_m: float) -> Array:
        """Triangles (triangles, 3, 3) in the body's own frame, fine enough for this wavelength."""

    def foot_m(self, turned_m: Array) -> float:
        """The height in the turned body that meets the seabed when it is not buried."""
        return float(turned_m[..., 2].min())

    def posed(self, wavelength_m: float) -> Array:
        """Its triangles in the scene, on a seabed at z = 0."""
        from scipy.spatial.transform import Rotation

        turn = Rotation.from_euler("xyz", [self.roll_deg, -self.pitch_deg, self.heading_deg], degrees=True)
        turned_m = divided(self.shape(wavelength_m), _PIECE_M) @ turn.as_matrix().T
        return np.asarray(turned_m + np.array([*self.at_m, -self.foot_m(turned_m) - self.burial_m]))


def _sides(diameter_m: float, wavelength_m: float) -> int:
    """A power of two, so that a small change of size seldom redraws the surface."""
    needed = np.pi / 2 * np.sqrt(diameter_m / (_SAG_WAVELENGTHS * wavelength_m))
    return int(np.clip(2 ** np.ceil(np.log2(needed)), _FEWEST_SIDES, _MOST_SIDES))


class Mesh(Body):
    """An STL, OBJ or PLY file, with z up. Its origin is set on the seabed, so what lies below that is buried."""

    path: Path
    unit: Literal[tuple(UNITS_M)] | None = None  # type: ignore[valid-type]

    def __init__(self, path: Path | str | None = None, **others: Any) -> None:
        others["path"] = path
        super().__init__(**others)
        read_mesh(self.path, self.unit)

    def shape(self, wavelength_m: float) -> Array:
        return read_mesh(self.path, self.unit)

    def foot_m(self, turned_m: Array) -> float:
        return 0.0


class Box(Body):
    """A rectangular block, whose length runs along x."""

    length_m: Size = 1.0
    width_m: Size = 0.5
    height_m: Size = 0.5

    def shape(self, wavelength_m: float) -> Array:
        return box((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5)) * np.array([self.length_m, self.width_m, self.height_m])


class Cylinder(Body):
    """A cylinder with flat ends, lying on its side along x."""

    length_m: Size = 2.0
    diameter_m: Size = 0.5

    def shape(self, wavelength_m: float) -> Array:
        radius_m, half_m = self.diameter_m / 2, self.length_m / 2
        outline_m = [(0, -half_m), (radius_m, -half_m), (radius_m, half_m), (0, half_m)]
        return np.roll(revolved(outline_m, _sides(self.diameter_m, wavelength_m)), 1, axis=2)


class Cone(Body):
    """A truncated cone, standing on its base."""

    diameter_m: Size = 1.0
    top_diameter_m: Annotated[float, Field(ge=0, le=LONGEST_M)] = 0.5
    height_m: Size = 0.45

    def shape(self, wavelength_m: float) -> Array:
        outline_m = [(0, 0), (self.diameter_m / 2, 0), (self.top_diameter_m / 2, self.height_m), (0, self.height_m)]
        return revolved(outline_m, _sides(max(self.diameter_m, self.top_diameter_m), wavelength_m))


class Sphere(Body):
    """A sphere, resting on the seabed."""

    diameter_m: Size = 0.5

    def shape(self, wavelength_m: float) -> Array:
        sides = _sides(self.diameter_m, wavelength_m)
        outline_m = self.diameter_m / 2 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 1))
        return revolved(list(zip(outline_m.real, outline_m.imag, strict=True)), sides)


class Letter(Body):
    """The block letter O or Q, lying flat. The Q's tail runs along +x."""

    letter: Literal["O", "Q"] = "O"
    sizes: LetterSizes = LetterSizes()

    def shape(self, wavelength_m: float) -> Array:
        outer_m, half_m, top_m = self.sizes.diameter_m / 2, self.sizes.stroke_m / 2, self.sizes.thickness_m
        inner_m = outer_m - self.sizes.stroke_m
        outline_m = [(inner_m, 0), (outer_m, 0), (outer_m, top_m), (inner_m, top_m), (inner_m, 0)]
        ring_m = revolved(outline_m, _sides(self.sizes.diameter_m, wavelength_m))
        tail_m = box((np.sqrt(outer_m**2 - half_m**2), -half_m, 0), (self.sizes.q_length_m - outer_m, half_m, top_m))
        return np.concatenate([ring_m, tail_m]) if self.letter == "Q" else ring_m
