"""The legends above and below the study's figures."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Literal

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch

from sas_fidelity.fidelity.findings import Control
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.style import SMALL_PT, WARNING, literal, network_sizes
from sas_fidelity.report.wording import failed_controls

_Place = Literal["outside upper center", "outside lower center"]


def above(figure: Figure, keys: Sequence[Artist], records: Sequence[RunRecord], controls: Sequence[Control]) -> None:
    """The marks, under each failed control that bears on the records. The figure grows to make room for those."""
    failed = failed_controls(controls, records[0].condition)
    lines = [literal(line) for control in failed for line in textwrap.wrap(control.sentence, 115)]
    if keys or lines:
        legend = add(figure, "outside upper center", keys, 3, "\n".join(lines))
        legend.get_title().set(color=WARNING, fontweight="bold")
        figure.set_figheight(figure.get_figheight() + 0.12 * len(lines))


def networks_below(figure: Figure, records: Sequence[RunRecord], colours: Mapping[str, str]) -> None:
    counts = parameter_counts(records)
    keys = [Patch(color=colours[name], label=f"{literal(name, 18)} ({count})") for name, count in counts.items()]
    longest = max(map(len, counts))
    columns = 7 if longest <= 5 else 6 if longest <= 8 else 4
    by_rows = [key for column in range(columns) for key in keys[column::columns]]  # legends fill column by column
    add(figure, "outside lower center", by_rows, columns, "Network (parameters)")


def parameter_counts(records: Sequence[RunRecord]) -> dict[str, str]:
    """As text. A tuned network's differs between conditions, so it is given as a bound."""
    counts = {}
    for network, most in network_sizes(records).items():
        varies = any(record.run.network == network and record.run.parameters < most for record in records)
        counts[network] = "≤" * varies + (f"{most:,}" if most < 1e6 else f"{most / 1e6:.1f} M")
    return counts


def add(figure: Figure, where: _Place, keys: Sequence[Artist], columns: int, title: str = "") -> Legend:
    return figure.legend(
        keys,
        [str(key.get_label()) for key in keys],
        loc=where,
        ncols=columns,
        title=title,
        title_fontsize=SMALL_PT,
        fontsize=SMALL_PT,
        frameon=False,
        handlelength=1.5,
        handletextpad=0.5,
        columnspacing=1.2,
    )
