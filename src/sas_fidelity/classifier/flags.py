"""The chips that the screening flagged, and the words for them."""

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import printable
from sas_fidelity.core.settings import Settings

_MOST_NAMED, _MOST_QUOTED = 100, 4
_TOO_MANY = 0.25  # as a share of the chips, beyond that of the measured chips that repeat each other


class Flagged(Settings):
    """Some chips of one side, out of those that were examined. The first hundred are listed, by number from 0."""

    count: int
    examined: int
    numbers: tuple[int, ...]
    names: tuple[str, ...]

    @classmethod
    def of(cls, chips: Array, examined: int, names: Array) -> "Flagged":
        """`names` (chips,) are those of the whole side."""
        numbers = tuple(chips[:_MOST_NAMED].tolist())
        listed = tuple(printable(str(names[chip])) for chip in numbers)
        return cls(count=chips.size, examined=examined, numbers=numbers, names=listed)

    @property
    def share(self) -> float:
        return self.count / self.examined

    def words(self, side: str, fault: str) -> str:
        listed = "; ".join(self.names[:_MOST_QUOTED]) + "; …" * (self.count > _MOST_QUOTED)
        return f"{self.count} of {self.examined} {side} chips {fault} ({listed})."


class Screen(Settings):
    copies: Flagged  # simulated chips that copy a measured one
    repeats: Flagged  # simulated chips that copy an earlier simulated one
    measured_repeats: Flagged
    strays: Flagged  # simulated chips that are odder than every measured one, the oddest first
    has_bad_minority: bool  # whether the strays are beyond chance

    @property
    def is_copied(self) -> bool:
        return self.copies.share - self.measured_repeats.share >= _TOO_MANY

    @property
    def lacks_variety(self) -> bool:
        return self.repeats.share - self.measured_repeats.share >= _TOO_MANY

    def sentences(self, with_strays: bool = True) -> list[str]:
        faults = [
            (self.copies, "simulated", "are copies or near-copies of measured ones"),
            (self.repeats, "simulated", "are copies or near-copies of other simulated ones"),
            (self.measured_repeats, "measured", "are copies or near-copies of other measured ones"),
        ]
        if with_strays:
            faults.append((self.strays, "simulated", "are outliers, odder than every measured chip"))
        return [flagged.words(side, fault) for flagged, side, fault in faults if flagged.count]
