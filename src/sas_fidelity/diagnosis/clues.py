"""The record of a diagnosis: all that a report needs, and no chips beyond a few small pictures."""

import io
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image
from pydantic import ConfigDict, Field

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import Gap
from sas_fidelity.fidelity.records import Condition

if TYPE_CHECKING:
    import pandas as pd

SHOWN_CLUES = 10
_MOST_RASTER_PX = 160  # a side

Extent = tuple[float, float, float, float]  # left, right, bottom and top, in the chip's pixels


class Clue(Settings):
    """One statistic on the two sides. A side's value is the mean of its scenes' means."""

    statistic: str
    measured: float
    simulated: float
    separation: float  # simulated less measured, in standard deviations between scenes
    auc: float  # of single chips; above 0.5 where the simulated ones are higher
    p_value: float | None  # two-sided, by relabelling scenes, corrected for the number of statistics
    gap_part: float | None = None  # what it adds to the gap


class Advice(Settings):
    """A fault, and the test that it passed."""

    fault: str
    meaning: str
    test: str  # the change that was made to the chips, or what was found in them
    share: float | None  # of the gap, closed on scenes that the change was not fitted to; with the changes before it
    check: str  # where to look in the simulator

    @property
    def sentence(self) -> str:
        closes = "" if self.share is None else f" closes {min(self.share, 1):.0%} of the gap on held-out scenes"
        return f"{self.meaning}. {self.test[0].upper()}{self.test[1:]}{closes}. Check {self.check}."


class Raster(Settings):
    """A small picture of an array, as a PNG file whose 0 is `low` and 255 is `high`."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    png: bytes
    low: float
    high: float
    extent: Extent

    @classmethod
    def of(cls, values: Array, extent: Extent) -> "Raster":
        rows, columns = np.minimum(values.shape, _MOST_RASTER_PX)
        small = np.asarray(Image.fromarray(values.astype(np.float32)).resize((columns, rows), Image.Resampling.BOX))
        low, high, stream = float(small.min()), float(small.max()), io.BytesIO()
        Image.fromarray(np.rint(255 * (small - low) / (high - low or 1)).astype(np.uint8)).save(stream, "PNG")
        return cls(png=stream.getvalue(), low=low, high=high, extent=extent)

    @property
    def values(self) -> Array:
        return self.low + np.asarray(Image.open(io.BytesIO(self.png), formats=["PNG"])) / 255 * (self.high - self.low)


class Example(Settings):
    """A test chip, with its network's logit; higher means more simulated."""

    side: Literal["measured", "simulated"]
    looks: Literal["most real", "least real"]
    index: int  # in its side's stack
    name: str = ""  # the file, and the place in it
    scene: str
    logit: float
    zeta: Raster
    evidence: Raster  # less the typical position's

    @property
    def title(self) -> str:
        return self.name or f"chip {self.index}"


class Evidence(Settings):
    """Where one network finds its evidence. The mean of `gap` is the difference between the sides' mean logits."""

    network: str
    auc: float  # on the chips that were mapped
    test_chips: tuple[int, int]
    field_px: int  # the side of the square that one position sees
    mean_zeta: tuple[Raster, Raster]
    gap: Raster  # the simulated side's mean map less the measured side's
    examples: list[Example]


class Diagnosis(Settings):
    """What `diagnose` returns: what gives a simulation away. Pairs are (measured, simulated)."""

    format_version: Literal[1] = 1
    scale: Scale
    levels_matched: bool = False
    chips: tuple[int, int]  # how many were described
    given_chips: tuple[int, int]  # how many there were
    scenes: tuple[int, int]
    clues: list[Clue]  # one a statistic, the best separated first
    faults: list[str]  # the likeliest first; empty where nothing is pointed to
    sentence: str  # the likeliest fault, and how to check it
    curves: dict[str, tuple[list[float], list[float]]]  # the page's curves, by name
    evidence: Evidence | None = None  # where a network sees the difference; None without a score
    gap: Gap | None = None  # the score's; without one, of the chips that were described
    advice: list[Advice] = Field(default_factory=list)  # one for each fault

    def __repr__(self) -> str:
        table = self.table.head(SHOWN_CLUES).to_string(index=False, float_format="{:.3g}".format)
        return "\n".join([table, "", self.sentence, *self.further_sentences])

    __str__ = __repr__

    @property
    def further_sentences(self) -> list[str]:
        """One for each fault after the first."""
        return [f"With that mended: {advice.sentence}" for advice in self.advice[1:]]

    @property
    def table(self) -> "pd.DataFrame":
        """One row a statistic, the best separated first. A p-value that is withheld is NaN."""
        import pandas as pd

        return pd.DataFrame([clue.model_dump() for clue in self.clues]).astype({"p_value": float, "gap_part": float})


class DiagnosedCondition(Settings):
    condition: Condition
    alpha: float | None  # the mean over the networks of `StudyDiagnosis`
    diagnosis: Diagnosis
    hashes: dict[str, str]  # SHA-256 of each side's chips


class StudyDiagnosis(Settings):
    """The stage's record, which has no conditions when it is switched off."""

    format_version: Literal[1] = 1
    networks: list[str] = Field(default_factory=list)
    conditions: list[DiagnosedCondition] = Field(default_factory=list)
    settings: dict[str, str] = Field(default_factory=dict)
