"""The pictures of a diagnosis."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.clues import DiagnosedCondition, Diagnosis, Evidence, Raster
from sas_fidelity.diagnosis.curves import FREQUENCIES, LEVEL_EDGES_DB, PROFILE_PX
from sas_fidelity.diagnosis.ranking import alpha_against_separation
from sas_fidelity.report.gallery import ending
from sas_fidelity.report.style import GREY, PAGE_WIDTH_IN, SMALL_PT, TEXT_PT, house_style, new_figure, tidy

_SIDES = {"measured": {"color": "#0072b2"}, "simulated": {"color": "#d55e00", "linestyle": "--"}}
_PANEL_IN = 1.4


@house_style()
def curves_figure(diagnosis: Diagnosis, width_in: float) -> Figure:
    """Measured beside simulated: the amplitude distribution, the range profile and both spectra."""
    true_db = diagnosis.scale != "display"
    unit = "dB" if true_db else "display range / 40"
    levels_db = (LEVEL_EDGES_DB[1:] + LEVEL_EDGES_DB[:-1]) / 2
    distribution = "Amplitude distribution" + ", matched and so not compared" * diagnosis.levels_matched
    panels = {
        "levels": (levels_db, distribution, f"level over the local mean ({unit})", "share of pixels"),
        "range_profile": (PROFILE_PX, "Range profile of the brightest echo", "range from the peak (px)", "intensity"),
        "spectrum_along": (FREQUENCIES, "Spectrum along track", "cycles a pixel", "power (white = 1)"),
        "spectrum_across": (FREQUENCIES, "Spectrum across track", "cycles a pixel", "power (white = 1)"),
    }
    across = 2 if width_in >= PAGE_WIDTH_IN else 1
    figure = new_figure(4.4 if across == 2 else 6.8, width_in)
    for axes, (name, (x, title, x_label, y_label)) in zip(
        figure.subplots(4 // across, across).flat, panels.items(), strict=True
    ):
        for (side, look), curve in zip(_SIDES.items(), np.array(diagnosis.curves[name]), strict=True):
            axes.plot(x, np.where(curve > 0, curve, np.nan), label=side, linewidth=1.3, **look)
        axes.set_yscale("log")
        _label(axes, title, x_label, y_label)
    first = figure.axes[0]
    if true_db:
        first.plot(levels_db, -np.diff(np.exp(-(10 ** (LEVEL_EDGES_DB / 10)))), ":", color=GREY, label="Rayleigh")
    first.set_ylim(1e-5, 1)
    first.legend(fontsize=SMALL_PT, frameon=False, loc="lower center")
    return figure


@house_style()
def mean_map_figure(evidence: Evidence, width_in: float) -> Figure:
    figure = new_figure(_shape(evidence) * 0.3 * width_in + 0.9, width_in)
    *sides, last = figure.subplots(1, 3)
    low, high = min(own.low for own in evidence.mean_zeta), max(own.high for own in evidence.mean_zeta)
    for axes, side, mean in zip(sides, _SIDES, evidence.mean_zeta, strict=True):
        _show(axes, mean, mean, "gray", low, high)
        axes.set_title(f"mean {side}", fontsize=TEXT_PT)
    reach = max(-evidence.gap.low, evidence.gap.high, 1e-9)
    image = _show(last, evidence.gap, evidence.mean_zeta[0], "RdBu_r", -reach, reach)
    last.set_title("mean evidence", fontsize=TEXT_PT)
    _bar(figure, image, [*sides, last], "logit, simulated less measured")
    return figure


@house_style()
def examples_figure(evidence: Evidence, width_in: float) -> Figure:
    """For each side, a row of chips over a row of their maps, all on one colour scale."""
    columns = len(evidence.examples) // 2
    figure = new_figure(0.5 + 4 * (_shape(evidence) * 0.22 * width_in + 0.17), width_in)
    grid = figure.subplots(4, columns)
    peaks = [np.quantile(np.abs(example.evidence.values), 0.999) for example in evidence.examples]
    reach = max(float(np.max(peaks)), 1e-9)
    for place, example in enumerate(evidence.examples):
        side, column = divmod(place, columns)
        above, below = grid[2 * side : 2 * side + 2, column]
        _show(above, example.zeta, example.zeta, "gray", -1, 1)
        image = _show(below, example.evidence, example.zeta, "RdBu_r", -reach, reach)
        title = f"{example.looks}\nlogit {example.logit:.1f}"
        if width_in >= PAGE_WIDTH_IN:  # otherwise the table alone has room for the name
            title = f"{example.looks}, logit {example.logit:.1f}\n{ending(example.title, 27)}"
        above.set_title(title, fontsize=SMALL_PT, pad=3)
        if column == 0:
            above.set_ylabel(example.side, fontsize=TEXT_PT)
            below.set_ylabel("its evidence", fontsize=TEXT_PT)
    _bar(figure, image, list(grid.flat), "← looks measured   evidence (logit)   looks simulated →")
    return figure


@house_style()
def prediction_figure(
    conditions: Sequence[DiagnosedCondition], correlations: Mapping[str, float], width_in: float
) -> Figure:
    """α against |separation|, in a panel for each statistic of `correlations`. Both classes simulated is hollow."""
    across = int(width_in / _PANEL_IN)
    rows = -(-len(correlations) // across)
    figure = new_figure(1.45 * rows + 0.6, width_in)
    grid = figure.subplots(rows, across, sharex=True, sharey=True, squeeze=False)
    kinds: dict[tuple[str, str], dict[str, tuple[Array, Array]]] = {
        (label, face): alpha_against_separation(
            [own for own in conditions if (own.condition.measured_source == "none") == simulated]
        )
        for label, face, simulated in (
            ("against the measured side", "#0072b2", False),
            ("against the dense limit", "none", True),
        )
    }
    for axes, (name, correlation) in zip(grid.flat, correlations.items(), strict=False):
        for (label, face), points in kinds.items():
            if name in points:
                axes.scatter(
                    *points[name], s=14, facecolor=face, edgecolor="#0072b2", linewidth=0.8, label=label, clip_on=False
                )
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:g}")
        tidy(axes)
        axes.set_title(f"{name}\nρ = {correlation:.2f}", fontsize=SMALL_PT)
    for axes in grid.flat[len(correlations) :]:
        axes.set_visible(False)
    grid[0, 0].set(xlim=(0, None), ylim=(0, 1))
    figure.supxlabel("|separation|, in standard deviations between scenes", fontsize=TEXT_PT)
    figure.supylabel("α", fontsize=TEXT_PT)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2, fontsize=SMALL_PT, frameon=False
    )
    return figure


def _shape(evidence: Evidence) -> float:
    left, right, bottom, top = evidence.mean_zeta[0].extent
    return float(np.clip((top - bottom) / (right - left), 0.5, 1.5))


def _show(axes: Axes, raster: Raster, chip: Raster, colours: str, low: float, high: float) -> AxesImage:
    """In the frame of the whole chip. Grey is where no position of the map is centred."""
    image = axes.imshow(raster.values, colours, vmin=low, vmax=high, origin="lower", extent=raster.extent)
    axes.set(xlim=chip.extent[:2], ylim=chip.extent[2:], xticks=[], yticks=[], facecolor="#d0d0d0")
    axes.spines[:].set_visible(False)
    return image


def _bar(figure: Figure, image: AxesImage, beside: list[Axes], label: str) -> None:
    bar = figure.colorbar(image, ax=beside, location="bottom", shrink=0.6, aspect=40, pad=0.02)
    bar.set_label(label, fontsize=SMALL_PT)
    bar.ax.tick_params(labelsize=SMALL_PT)


def _label(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    tidy(axes)
    axes.tick_params(which="minor", labelsize=SMALL_PT, color=GREY)
    axes.set_title(title, fontsize=TEXT_PT)
    axes.set_xlabel(x_label, fontsize=SMALL_PT)
    axes.set_ylabel(y_label, fontsize=SMALL_PT)
