"""The page of `sasfid compare`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_fidelity.classifier.normalisation import evenly
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.fidelity.findings import WHAT_THE_GAP_IS
from sas_fidelity.fidelity.relabelling import LEVEL
from sas_fidelity.fidelity.versions import SECOND_MEASURED, Ranking, Version, Versions
from sas_fidelity.report import blocks
from sas_fidelity.report.gallery import CHIPS_A_ROW, Row, named_row
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import (
    Answer,
    Block,
    Cell,
    Folded,
    Gallery,
    Picture,
    Reading,
    Section,
    Statement,
    Table,
)
from sas_fidelity.report.style import GREY, INK, SMALL_PT, TEXT_PT, house_style, literal, new_figure, tidy
from sas_fidelity.report.wording import measured_note

_MOST_ROWS = 8


def write_compare_page(path: Path, result: Versions) -> None:
    ranking = result.ranking
    ranked: list[Block] = [
        Statement(f"Closest: {ranking.versions[0].name}", ranking.sentence),
        Picture("Each gap, with its 95 % interval over scenes. Further left is better.", _figure(ranking)),
        _ranking_table(ranking),
    ]
    sets = [("measured", result.comparisons[ranking.versions[0].name].sides[0])]
    sets += [(name, comparison.sides[1]) for name, comparison in result.comparisons.items()]
    rows = [[name, f"{own.path}: {own.summary}"] for name, own in sets]
    read = Table("The chips that were compared.", ["Input", "What was read"], rows)
    settings = {f"{own.name}: {key}": value for own in ranking.everything for key, value in own.settings.items()}
    sections = [
        Section("Chips", _chip_blocks(result)),
        Section("Ranking", [*ranked, read], settings),
        Section("Where the gap lies", [_parts_table(ranking)]),
    ]
    lead = f"The gap says how far a simulator lies from the measurements. {WHAT_THE_GAP_IS}"
    if judged := [blocks.verdict_statement(own.name, own.verdict) for own in ranking.everything if own.verdict]:
        sections.append(Section("Verdicts", judged))
        lead = blocks.HOW_IT_IS_MEASURED
    write_page(path, "Which simulator is closest?", lead, _sources(ranking), sections, _answer(ranking, sets[0][1]))


def _sources(ranking: Ranking) -> str:
    sources = ", ".join(dict.fromkeys(own.source for own in ranking.versions))
    return f"{measured_note(ranking.measured_source)}; simulated side: {sources}"


def _answer(ranking: Ranking, measured: ChipSet) -> Answer:
    """The mark is that of the closest simulator: to come first is not to pass."""
    best, level = ranking.versions[0], ranking.level_with_best
    mark = blocks.verdict_mark(best)
    if best.gap.is_beyond_chance(LEVEL):
        mark = "failed"
    outcomes = {
        "passed": "and was not told from the measurements",
        "failed": "but still differs from the measurements",
        "undecided": "and has no verdict",
    }
    readings = [blocks.gap_reading(blocks.gap_text(best.gap), "Its gap")]
    if best.alpha is not None:
        readings.append(blocks.alpha_reading(f"{best.alpha:.2f}"))
    if ranking.second_measured:
        gap = blocks.gap_text(ranking.second_measured.gap)
        readings.append(Reading("Real to real", gap, f"The gap of the {SECOND_MEASURED}."))
    count = len(ranking.versions)
    data = f"{count} simulator{'s' * (count > 1)} against {measured.path or 'the measured chips'}: {measured.summary}"
    warnings = [f"Its lead over {', '.join(own.name for own in level)} may be chance."] * bool(level) + ranking.warnings
    headline = f"{best.name} is the closest, {outcomes[mark]}."
    return Answer(mark, headline, readings, data.rstrip(": ") + ".", _next_step(ranking), warnings)


def _next_step(ranking: Ranking) -> str:
    best = ranking.versions[0]
    if best.finding in ("copies", "too little variety"):
        return f"Take the copies out of {best.name}, and compare again. {' '.join(best.screen.sentences(False))}"
    if best.gap.p_value is None:
        return "Say which chips share a scene, with --groups, or pass --independent, so that the order can be tested."
    if not best.gap.is_beyond_chance(LEVEL):
        return f"The gap of {best.name} may be chance. Run sasfid transfer, to see if it trains a classifier well."
    family = max(best.parts, key=best.parts.__getitem__)
    return (
        f"The largest part of the gap of {best.name} lies in its {family}. Run sasfid score on it for a diagnosis, or"
        " sasfid fit to find better values of its parameters."
    )


def _ranking_table(ranking: Ranking) -> Table:
    trained, judged = bool(ranking.versions[0].verdict), any(own.finding for own in ranking.everything)

    def row(own: Version) -> list[Cell]:
        p_value = ranking.p_closer.get(ranking.versions[0].name, {}).get(own.name)
        cells: list[Cell] = [own.name, blocks.gap_text(own.gap), blocks.p_text(p_value)]
        return cells + [blocks.alpha_gauge(own.alpha)] * trained + [blocks.verdict_cell(own)] * judged

    caption = "p is that of the claim that the first lies closer than this one, in a test paired over measured scenes."
    columns = ["Name", "Gap", "p", *["α, from 0 to 1"] * trained, *["Verdict"] * judged]
    return Table(caption, columns, list(map(row, ranking.everything)))


def _parts_table(ranking: Ranking) -> Table:
    caption = (
        "What each family of statistics adds to the gap. One fault can move several families. In chips without a"
        " target, the highlight and the shadow are the brightest and the darkest patch."
    )
    rows = [[own.name, *(f"{part:.3f}" for part in own.parts.values())] for own in ranking.everything]
    return Table(caption, ["Name", *map(str.capitalize, ranking.versions[0].parts)], rows)


@house_style()
def _figure(ranking: Ranking) -> Figure:
    figure = new_figure(0.8 + 0.3 * len(ranking.everything), 5.0)
    draw_ranking(figure.subplots(), ranking)
    return figure


def draw_ranking(axes: Axes, ranking: Ranking) -> None:
    for place, own in enumerate(ranking.everything):
        is_real = own.name == SECOND_MEASURED
        axes.plot(np.array([own.gap.low, own.gap.high], float), [place] * 2, color=GREY)
        axes.plot(own.gap.value, place, "o", color=INK, markerfacecolor="white" if is_real else INK)
    axes.axvline(0, color=GREY, linewidth=0.6)
    names = [literal(own.name, 22) + " (copies)" * own.screen.is_copied for own in ranking.everything]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(ranking.everything) - 0.5, -0.5)
    axes.set_xlabel("Gap to the measurements (best is 0)", fontsize=TEXT_PT)
    axes.set_title(literal(_sources(ranking)), fontsize=SMALL_PT, fontstyle="italic")
    tidy(axes)


def _chip_blocks(result: Versions) -> list[Block]:
    def row(name: str, side: int) -> Row:
        comparison = result.comparisons[name]
        return named_row(comparison, side, evenly(len(comparison.sides[side].values), CHIPS_A_ROW))

    names = [own.name for own in result.ranking.everything[:_MOST_ROWS]]
    rows = [(name if name == SECOND_MEASURED else f"{n}. {name}", row(name, 1)) for n, name in enumerate(names, 1)]
    shown = {"measured": row(names[0], 0), **dict(rows[:2])}
    others = [Folded("The other sets", [Gallery("The closest first.", dict(rows[2:]))])] if rows[2:] else []
    return [Gallery("Some measured chips, and some of the closest simulators'.", shown), *others]
