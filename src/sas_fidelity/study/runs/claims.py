"""What the paper says raises α."""

from collections.abc import Sequence
from typing import NamedTuple

At = tuple[str, int | None]  # a condition, at a density


class PapersClaim(NamedTuple):
    text: str
    question: str
    rises: list[tuple[At, At]]  # α is said to rise from the first of each to the second


def papers_claims(sweep: Sequence[int]) -> list[PapersClaim]:
    """`sweep` holds the densities, lowest first."""
    alone, with_targets = "background", "background_with_targets"
    return [
        PapersClaim(
            "A measured background raises the targets' α",
            "Does a measured background make simulated targets look more real?",
            [(("targets", None), ("targets_on_background", None))],
        ),
        PapersClaim(
            "Measured targets raise the backgrounds' α",
            "Do measured targets make a simulated background look more real?",
            [((alone, density), (with_targets, density)) for density in sweep],
        ),
        PapersClaim(
            "α rises from the lowest density to the highest",
            "Does a denser background look more real?",
            [((name, sweep[0]), (name, sweep[-1])) for name in (alone, with_targets) if len(sweep) > 1],
        ),
    ]
