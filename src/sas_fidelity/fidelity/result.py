"""What `score` returns, and how it prints."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.sides import Sides
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import printable
from sas_fidelity.fidelity.findings import GAP_COLUMNS, Control, Gap, Verdict
from sas_fidelity.fidelity.jobs import Compared
from sas_fidelity.fidelity.records import RunRecord, intervals_cover, status_notes
from sas_fidelity.fidelity.trained import save_networks

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

_SCORES = ["auc", "alpha", "auc_low", "auc_high", "alpha_low", "alpha_high", "p_value"]


@dataclass(frozen=True, eq=False)
class Score:
    """What `score` returns. Print it for the table, the gap, the verdict and the controls."""

    records: list[RunRecord]  # one a network, in order of parameter count: curves, settings and hashes
    left_out: list[str]  # the networks that the chips are too small for
    models: dict[str, "nn.Sequential"]  # the trained PyTorch modules, by name
    controls: list[Control]  # the checks of the test itself; each has a `sentence`
    _chips: Compared
    _living: list[Outcome]  # of the networks that did not fail

    def save_networks(self, path: Path | str) -> None:
        """Write the trained networks to one HDF5 file, for `load_network`. Those that failed are left out."""
        save_networks(Path(path), self._living)

    @property
    def scenes(self) -> list[Array]:
        """For each side, each chip's scene (chips,)."""
        return list(map(np.array, self._chips.scenes))

    @property
    def is_test(self) -> list[Array]:
        """For each side, which chips (chips,) were tested."""
        return list(map(np.array, self._chips.is_test))

    @property
    def chips(self) -> "pd.DataFrame":
        """One row a chip: its side, name, scene and pool, and each network's logit; higher is more simulated."""
        import pandas as pd

        chips, tested = self._chips, np.concatenate(self.is_test)
        columns = {
            "side": np.repeat(CLASSES, list(map(len, chips.names))),
            "name": [printable(name) for side in chips.names for name in side],
            "scene": [printable(scene) for side in chips.scenes for scene in side],
            **({"label": list(map(printable, chips.labels))} if chips.labels else {}),
            "pool": np.select([tested, np.concatenate(chips.is_training)], ["test", "training"], "left out"),
        }
        for own in self._living:
            columns[f"logit_{own.network}"] = np.where(tested, own.test_scores[-1][tested.cumsum() - 1], np.nan)
        return pd.DataFrame(columns)

    @property
    def sides(self) -> Sides:
        """The dynamic range, and how the sides differ in absolute level and phase."""
        sides = self.records[0].condition.sides
        assert sides is not None
        return sides

    @property
    def dynamic_range_db(self) -> float | None:
        """Of each chip, that the networks saw. Display levels have none."""
        return self.sides.dynamic_range_db

    @property
    def verdict(self) -> Verdict:
        """The headline across all classifiers; its `sentence` can be quoted."""
        verdict = self.records[0].condition.verdict
        assert verdict is not None
        return verdict

    @property
    def gap(self) -> Gap | None:
        """As `sf.gap` gives it; None with fewer than three scenes on a side."""
        return self.verdict.gap

    @property
    def classes(self) -> "pd.DataFrame":
        """One row a class, the widest gap first; none if the chips have no labels. What is withheld is NaN."""
        import pandas as pd

        numbers, counts = [*GAP_COLUMNS, "alpha", "auc", "p_value"], [f"{side}_chips" for side in CLASSES]
        rows = [
            dict(own) | (own.gap.scores if own.gap else {}) | dict(zip(counts, own.chips, strict=True))
            for own in self.verdict.classes
        ]
        table = pd.DataFrame(rows, columns=["label", *numbers, "finding", *counts])
        return table.astype(dict.fromkeys(numbers, float))

    @property
    def table(self) -> "pd.DataFrame":
        """One row a network. What is withheld is NaN. With repeats, alpha_spread is α's deviation over them."""
        import pandas as pd

        runs = [record.run for record in self.records]
        scores = _SCORES + ["alpha_spread"] * any(run.repeat_aucs for run in runs)
        columns = ["network", "parameters", "steps", *scores, "status"]
        table = pd.DataFrame([[getattr(run, column) for column in columns] for run in runs], columns=columns)
        return table.astype(dict.fromkeys(scores, float))

    @property
    def rows(self) -> "pd.DataFrame":
        """The table as it is saved. Every row carries the verdict, since one network's α may be far above it."""
        condition, verdict = self.records[0].condition, self.verdict
        numbers = {"dynamic_range_db": self.dynamic_range_db, "level_difference_db": self.sides.level_difference_db}
        numbers = verdict.scores | numbers
        sources = condition.model_dump(include={"measured_source", "simulated_source"})
        rows = self.table.assign(**sources, finding=verdict.finding, **numbers, levels_matched=verdict.levels_matched)
        return rows.astype(dict.fromkeys(numbers, float))

    @property
    def notes(self) -> list[str]:
        """The networks that were left out, and what was noticed about the sides."""
        left_out = f"Left out, because the chips are too small for them: {', '.join(self.left_out)}"
        return [left_out] * bool(self.left_out) + self.sides.sentences

    @property
    def sentences(self) -> list[str]:
        """The gap, the verdict and the controls."""
        found = [own.sentence for own in (self.gap, self.verdict) if own]
        return [*found, *self.verdict.puzzles, *(control.sentence for control in self.controls)]

    def __repr__(self) -> str:
        table, condition = self.table, self.records[0].condition
        shown = table.dropna(axis="columns", how="all")
        lines = [shown.to_string(index=False, float_format="{:.3f}".format, formatters={"p_value": "{:.4f}".format})]
        lines.append(
            f"AUC of the chip's mean alone: {condition.chip_mean_auc:.3f}; of speckle statistics:"
            f" {condition.speckle_auc:.3f}"
        )
        runs = [record.run for record in self.records]
        if "auc_low" in shown:
            lines.append(f"The 95 % intervals cover the {intervals_cover(runs)}.")
        lines += status_notes(runs)
        for record in self.records:
            lines += [
                f"Tuned within the training scenes, the best of {len(record.trials)} trials: {trial.architecture},"
                f" learning rate {trial.learning_rate:.2g}"
                for trial in record.trials
                if trial.won
            ]
        lines += self.notes
        lines.append(f"Sources: measured {condition.measured_source}, simulated {condition.simulated_source}")
        if self.verdict.classes:
            by_class = self.classes.to_string(index=False, float_format="{:z.3f}".format, na_rep="")
            lines += ["", *map(printable, by_class.split("\n"))]
        return "\n".join([*lines, "", *self.sentences])
