"""What `transfer` returns, and how it prints."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.core.errors import printable
from sas_fidelity.sim_to_real import wording
from sas_fidelity.sim_to_real.records import Estimate, Finding, TransferRecord

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Worth:
    """What `transfer` returns: a simulation's worth as training data. If nothing was learnt, every loss is NaN."""

    record: TransferRecord
    comparison: Comparison

    @property
    def finding(self) -> Finding:
        """ "loss", "no loss shown" or "did not learn"."""
        return self.record.finding

    @property
    def sentence(self) -> str:
        """The finding in words that can be quoted."""
        return wording.headline(self.record)

    @property
    def loss(self) -> float:
        """The balanced accuracy after training on measurements, less that after training on the simulation."""
        return self._columns(self.record.loss)["loss"]

    @property
    def loss_low(self) -> float:
        """The lower end of the loss's 95 % interval."""
        return self._columns(self.record.loss)["loss_low"]

    @property
    def loss_high(self) -> float:
        """The upper end of the loss's 95 % interval."""
        return self._columns(self.record.loss)["loss_high"]

    @property
    def scenes_needed(self) -> int | None:
        """How many measured scenes, added to the simulation, make the loss up; None if none of the mixtures did."""
        return self.record.scenes_needed

    @property
    def table(self) -> "pd.DataFrame":
        """One row a class, the worst first."""
        import pandas as pd

        classes = self.record.classes
        return pd.DataFrame(
            {"label": own.label, **self._columns(own.loss), **own.model_dump(exclude={"label", "loss"})}
            for own in classes
        )

    @property
    def mixtures(self) -> "pd.DataFrame":
        """One row for each number of measured scenes that joined the simulation, from none."""
        import pandas as pd

        mixtures = self.record.mixtures
        return pd.DataFrame(own.model_dump(exclude={"loss"}) | self._columns(own.loss) for own in mixtures)

    def _columns(self, loss: Estimate | None) -> dict[str, float]:
        if loss is None:
            return dict.fromkeys(("loss", "loss_low", "loss_high"), math.nan)
        return {"loss": loss.value, "loss_low": loss.low, "loss_high": loss.high}

    def __repr__(self) -> str:
        record = self.record
        tables = [
            table.dropna(axis="columns", how="all").to_string(index=False, float_format="{:z.3f}".format, na_rep="")
            for table in (self.table, self.mixtures)
        ]
        lines = [*"\n\n".join(tables).split("\n"), "The 95 % intervals cover the draw of the scenes, and the seed."]
        lines += [f"Sources: measured {record.measured_source}, simulated {record.simulated_source}", ""]
        lines += [self.sentence, *wording.next_steps(record), *wording.cautions(record)]
        return "\n".join(map(printable, lines))
