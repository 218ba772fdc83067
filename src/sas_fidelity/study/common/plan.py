"""What one study makes and compares. The `inputs` stage writes it, so that no wording is a dependency of any work."""

from pathlib import Path
from typing import Literal

from sas_fidelity.core.settings import Settings

PLAN = Path("data/inputs/plan.json")
PINGS, CHIPS, COMPOSITES, MODELS = map(Path, ("data/pings", "data/chips", "data/composites", "models"))

Part = Literal["targets", "background"]
PARTS: tuple[Part, Part] = ("targets", "background")


class SceneSet(Settings):
    """Scenes of one part, as pings and then as chips. The name seeds their random streams."""

    name: str
    part: Part
    is_measured: bool = False
    density: int | None = None  # of a simulated background; None is the dense limit

    @property
    def folder(self) -> Path:
        return CHIPS / self.name


MEASURED = {part: SceneSet(name=f"measured_{part}", part=part, is_measured=True) for part in PARTS}
SIMULATED_TARGETS = SceneSet(name="simulated_targets", part="targets")


def simulated_background(density: int | None) -> SceneSet:
    name = "dense_limit" if density is None else f"background-{density}"
    return SceneSet(name=name, part="background", density=density)


def other_measured(part: Part) -> SceneSet:
    return MEASURED["background" if part == "targets" else "targets"]


class Composite(Settings):
    """A set, brought to the level of its measured counterpart, and added to the measured other part."""

    name: str
    added: SceneSet

    @property
    def folder(self) -> Path:
        return COMPOSITES / self.name

    @property
    def is_measured(self) -> bool:
        return self.added.is_measured

    @property
    def density(self) -> int | None:
        return self.added.density


class Pairing(Settings):
    """One condition, at one density if it has them."""

    condition: str
    figure: str
    measured: SceneSet | Composite
    simulated: SceneSet | Composite
    networks: str  # the parameter that lists them

    @property
    def density(self) -> int | None:
        return self.simulated.density

    @property
    def name(self) -> str:
        """Of its folder of models."""
        return self.condition if self.density is None else f"{self.condition}-{self.density}"

    @property
    def folders(self) -> tuple[Path, Path]:
        return self.measured.folder.absolute(), self.simulated.folder.absolute()


class Plan(Settings):
    format_version: Literal[1] = 1
    sweep: list[int]  # rising. The pairings also have background.density, where that lies off the sweep.
    pairings: list[Pairing]  # the slowest to train first

    @classmethod
    def read(cls) -> "Plan":
        return cls.model_validate_json(PLAN.read_bytes())

    def is_reported(self, density: int | None) -> bool:
        return density is None or density in self.sweep

    @property
    def composites(self) -> list[Composite]:
        return [side for side in self._sides if isinstance(side, Composite)]

    @property
    def sets(self) -> list[SceneSet]:
        """The slowest to simulate first: the dense backgrounds, and then by density."""
        added = (side.added if isinstance(side, Composite) else side for side in self._sides)
        sets = dict.fromkeys([*MEASURED.values(), *added])
        return sorted(sets, key=lambda own: (own.part == "targets", own.density is not None, -(own.density or 0)))

    @property
    def _sides(self) -> list[SceneSet | Composite]:
        return list(dict.fromkeys(side for own in self.pairings for side in (own.measured, own.simulated)))
