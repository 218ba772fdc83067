"""Try every remedy: fit its strength on half of the scenes, and measure what it closes of the gap on the others."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from sas_fidelity.classifier.levels import by_rank
from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.remedies import Remedy, remedies
from sas_fidelity.diagnosis.stack import Stack
from sas_fidelity.diagnosis.views import Pair, View
from sas_fidelity.fidelity.gap import EMPHASIS, Ruler, Sample, gap_between
from sas_fidelity.fidelity.relabelling import LEVEL
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.statistics.bank import STATISTICS, chip_statistics

_FINALISTS, _OF_ONE_FAULT = 6, 2
_STEPS = np.array([0.3, 0.5, 0.7, 0.8, 0.9, 1.1, 1.25, 1.5, 2, 3])  # factors on a strength
# A picture's peak is often pinned to white, so that its brightest levels seem steadier than they can be known.
_PICTURES_SPREADS = np.array([2.0 * (own.family == "highlight" and own.unit == "dB") for own in STATISTICS])


class Trial(NamedTuple):
    side: int
    remedy: Remedy
    strength: float
    share: float  # of the gap, closed on the scenes that the strength was not fitted to
    overall: float  # the same on all the scenes, which is steadier

    @property
    def fault(self) -> str:
        return self.remedy.faults[self.side]


def _changed(view: View, own: Stack, remedy: Remedy, strength: float) -> Stack:
    level_db = remedy.change(own, strength)
    if view.levels_matched:
        level_db = np.array(list(map(by_rank, level_db, np.sort(own.level_db.reshape(len(level_db), -1)))))
    return replace(own, level_db=level_db)


def _statistics(view: View, own: Stack) -> Array:
    from_peak_db = own.level_db - own.level_db.max((1, 2), keepdims=True)
    return chip_statistics(np.maximum(1 + from_peak_db / np.float32(view.range_db / 2), -1), view.range_db)


class _Gauge:
    """The gap's numerator between some chips, in a unit that stays put when the measured chips are changed."""

    def __init__(self, sides: list[Sample], unit: Array) -> None:
        self.sides, self._unit = sides, unit
        self._pairs = {(a, b): sides[a].scenes[:, None] != sides[b].scenes for a, b in ((0, 1), (0, 0), (1, 1))}
        self.before = self.gap(0, sides[0].statistics)

    def gap(self, side: int, statistics: Array) -> float:
        """With those statistics in place of that side's."""
        both = [(statistics if own == side else self.sides[own].statistics) / self._unit for own in (0, 1)]
        between, *within = (
            cdist(both[a], both[b], "cityblock").mean(where=pairs) for (a, b), pairs in self._pairs.items()
        )
        return float(between - np.mean(within))

    def share(self, side: int, statistics: Array) -> float:
        return 1 - self.gap(side, statistics) / self.before if self.before > 0 else 0.0


class _Fit(NamedTuple):
    side: int
    remedy: Remedy
    strength: float
    statistics: Array
    gap: float
    next_strength: float
    hoped_gap: float


class Bench:
    """The trials of one view."""

    def __init__(self, view: View, ruler: Ruler | None = None) -> None:
        self.view = view
        fitting, testing = (
            [Sample(_statistics(view, own), own.scenes) for own in pair] for pair in (view.fitting, view.testing)
        )
        self._sides = [
            Sample(np.concatenate([one.statistics, other.statistics]), np.concatenate([one.scenes, other.scenes]))
            for one, other in zip(fitting, testing, strict=True)
        ]
        self._ruler = ruler or Ruler.of(self._sides[0])
        unit = np.maximum(self._ruler.spread, _PICTURES_SPREADS * (view.grey_scale is not None)) / EMPHASIS
        self._fitting, self._testing, self._whole = (_Gauge(own, unit) for own in (fitting, testing, self._sides))

    def trials(self, named: Collection[str]) -> list[Trial]:
        """Every remedy for a fault not yet named is tried once, and the most promising are fitted and tested."""
        offered = [(side, own) for side, own in remedies(self.view) if own.faults[side] not in named]
        fits = parallel_map(lambda own: self._fit(*own, own[1].strengths[1]), offered)
        fits.sort(key=lambda fit: fit.hoped_gap + fit.gap / 4)
        faults = [fit.remedy.faults[fit.side] for fit in fits]
        finalists = [fit for place, fit in enumerate(fits) if faults[:place].count(faults[place]) < _OF_ONE_FAULT]
        return parallel_map(self._finish, finalists[:_FINALISTS])

    def after(self, trial: Trial) -> "Bench":
        def mended(pair: Pair) -> Pair:
            own = _changed(self.view, pair[trial.side], trial.remedy, trial.strength)
            return pair._replace(**{pair._fields[trial.side]: replace(own, seed=own.seed + 4)})

        view = replace(self.view, fitting=mended(self.view.fitting), testing=mended(self.view.testing))
        return Bench(view, self._ruler)

    def sides_differ(self) -> bool:
        return (gap_between(self._sides[0], self._sides[1]).p_value or 1) <= LEVEL

    def variety_share(self) -> float:
        """What closes if the simulated statistics keep their means, and spread as widely as the measured."""
        measured, simulated = (own.statistics.std(0) for own in self._fitting.sides)
        tested = self._testing.sides[1].statistics
        wider = np.maximum(measured / (simulated + 1e-9), 1)
        return self._testing.share(1, tested.mean(0) + wider * (tested - tested.mean(0)))

    def _fit(self, side: int, remedy: Remedy, strength: float, last: _Fit | None = None) -> _Fit:
        """The next strength is the best if each chip's statistics move along the line from the last, or from none."""
        start, before = (last.strength, last.statistics) if last else (0, self._fitting.sides[side].statistics)
        after = _statistics(self.view, _changed(self.view, self.view.fitting[side], remedy, strength))
        strengths = np.unique(np.clip([strength, *(strength * _STEPS)], remedy.strengths[0], remedy.strengths[2]))
        slope = (after - before) / (strength - start)
        gaps = [self._fitting.gap(side, after + (own - strength) * slope) for own in strengths]
        best = float(strengths[np.argmin(gaps)])
        return _Fit(side, remedy, strength, after, self._fitting.gap(side, after), best, min(gaps))

    def _finish(self, fit: _Fit) -> Trial:
        fits = [fit]
        while len(fits) < 4 and all(abs(fits[-1].next_strength / own.strength - 1) > 0.05 for own in fits):
            fits.append(self._fit(fit.side, fit.remedy, fits[-1].next_strength, fits[-1]))
        side, remedy, strength, fitted, *_ = min(fits, key=lambda own: own.gap)
        tested = _statistics(self.view, _changed(self.view, self.view.testing[side], remedy, strength))
        overall = self._whole.share(side, np.concatenate([fitted, tested]))
        return Trial(side, remedy, strength, self._testing.share(side, tested), overall)
