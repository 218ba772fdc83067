"""What all figures share: page size, colours, literal text, and files that are the same on every run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

from sas_fidelity.fidelity.records import Run, RunRecord
from sas_fidelity.runtime.atomic import replacing

PAGE_WIDTH_IN = 7.2  # two columns of a journal
NARROW_WIDTH_IN = 3.5  # one column, or a phone's screen
INK, GREY, FAINT, WARNING = "#222222", "#666666", "#e4e4e4", "#c1440e"
TUNED = "#cc79a7"  # Okabe and Ito's reddish purple
SMALL_PT, TEXT_PT = 7, 8

_NO_DATES: dict[str, dict[str, None]] = {
    ".png": {"Software": None},
    ".pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}

# Matplotlib's defaults, whatever a matplotlibrc says, with the TrueType fonts that journals ask for.
house_style = partial(style.context, ["default", {"pdf.fonttype": 42}])


def literal(text: str, most: int = 200) -> str:
    """Users' text as one line of at most `most` characters that matplotlib does not read as mathtext."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def network_sizes(records: Sequence[RunRecord]) -> dict[str, int]:
    """Each network's parameter count, smallest first. A tuned network comes last, with the largest of its counts."""
    ranked = sorted({(record.run.tuned, record.run.parameters, record.run.network) for record in records})
    return {network: parameters for _, parameters, network in ranked}


def network_colours(records: Sequence[RunRecord]) -> dict[str, str]:
    """Each network's colour, smallest first, on a scale that keeps its order in grey and for colour-blind readers."""
    networks = network_sizes([record for record in records if not record.run.tuned])
    shades = colormaps["viridis"](np.linspace(0.04, 0.9, len(networks)))
    colours = {network: to_hex(shade) for network, shade in zip(networks, shades, strict=True)}
    return colours | {record.run.network: TUNED for record in records if record.run.tuned}


def line_style(run: Run) -> str:
    """A tuned network's line is dashed, since some readers see its colour as one from the middle of the scale."""
    return "--" if run.tuned else "-"


def new_figure(height_in: float, width_in: float = PAGE_WIDTH_IN) -> Figure:
    return Figure(figsize=(width_in, height_in), layout="constrained", facecolor="white")


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
    axes.tick_params(labelsize=SMALL_PT, color=GREY, width=0.6, length=2.5)
    axes.grid(axis="y", color=FAINT, linewidth=0.5)
    axes.set_axisbelow(True)


@house_style()
def save(figure: Figure, *paths: Path, dpi: int = 200) -> None:
    """Write the figure to each path, as PNG or PDF by its suffix."""
    for path in paths:
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=dpi, metadata=_NO_DATES[path.suffix])
        figure.set_layout_engine("none")  # twins share one layout, which is the slow part


def save_grey(canvas: FigureCanvasAgg, path: Path, compress_level: int = 9) -> None:
    """Write what the canvas holds as a PNG of one channel, which is a third of the size and of the work."""
    with replacing(path) as scratch:
        Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("L").save(scratch, compress_level=compress_level)
