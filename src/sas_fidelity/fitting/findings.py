"""An estimate in the user's units, with a flag on each parameter that the data do not fix."""

import numpy as np

from sas_fidelity.fidelity.gap import Ruler, Sample
from sas_fidelity.fitting.intervals import Estimate
from sas_fidelity.fitting.moments import Moments
from sas_fidelity.fitting.records import Difference, Flag, Parameter
from sas_fidelity.fitting.space import Point, Space, value_text
from sas_fidelity.statistics.bank import STATISTICS

_WIDEST_REACH, _ON_BOUND = 0.25, 0.005  # shares of a range
_CORRELATED, _MOST_RIVALS = 0.5, 3
_DIFFERENCES = 8


def findings(space: Space, found: Estimate, start: Point) -> list[Parameter]:
    values, starts, fields = space.values(found.point), space.values(start), {}
    for index, (name, own) in enumerate(space.ranges.items()):
        share, reach = found.point.shares[index], found.reach[index]
        flag, rivals = _flag(found, index)
        low, high = (own.value(np.clip(end, 0, 1)) for end in (share - reach, share + reach))
        rival_names = [list(space.ranges)[rival] for rival in rivals]
        fields[name] = {"low": low, "high": high, "allowed": own, "flag": flag, "rivals": rival_names}
    for index, (name, options) in enumerate(space.choices.items()):
        picks = {rival.picks[index] for rival in found.rivals} - {found.point.picks[index]}
        rival_names = [value_text(options[pick]) for pick in sorted(picks)]
        fields[name] = {"allowed": options, "flag": "close call" if picks else None, "rivals": rival_names}
    return [
        Parameter.model_validate({"parameter": name, "value": values[name], "start": starts[name], **fields[name]})
        for name in space.names
    ]


def _flag(found: Estimate, index: int) -> tuple[Flag | None, list[int]]:
    if found.reach[index] > _WIDEST_REACH:
        correlations = abs(found.correlations[index]) * (found.reach > _WIDEST_REACH)
        rivals = [other for other in np.argsort(-correlations) if other != index and correlations[other] > _CORRELATED]
        rivals = rivals[:_MOST_RIVALS]
        if rivals and found.reach_alone[index] < found.reach[index] * 0.7:
            return "trades off", rivals
    if found.reach_alone[index] <= _WIDEST_REACH and abs(found.point.shares[index] - 0.5) > 0.5 - _ON_BOUND:
        return "on a bound", []
    return ("unseen" if found.reach[index] > _WIDEST_REACH else None), []


def differences(measured: Sample, before: Sample, after: Sample) -> list[Difference]:
    """Those that chance explains least, after the fit."""
    wanted, first, last = (Moments.of(side.statistics, side.scenes) for side in (measured, before, after))
    errors = np.sqrt(sum((side.by_scene**2).sum(0) for side in (wanted, last))) + 1e-9
    unit = np.tile(Ruler.of(measured).spread, 2)
    return [
        Difference(
            statistic=STATISTICS[index % len(STATISTICS)].name,
            meaning=STATISTICS[index % len(STATISTICS)].meaning,
            of="mean" if index < len(STATISTICS) else "spread",
            before=(first.values - wanted.values)[index] / unit[index],
            after=(last.values - wanted.values)[index] / unit[index],
        )
        for index in np.argsort(-abs(last.values - wanted.values) / errors)[:_DIFFERENCES]
    ]
