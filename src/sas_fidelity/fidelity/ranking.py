"""`gap` and `compare`: how far one simulator lies from the measurements, and which of several lies closest."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.architecture import Design
from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.flags import Screen
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.errors import InputError, announce, naming, printable
from sas_fidelity.core.labels import listed
from sas_fidelity.fidelity.arguments import (
    AnyChips,
    Networks,
    RangeAxes,
    Scales,
    checked_count,
    checked_networks,
    checked_schedule,
    checked_sides,
    checked_switch,
    comparison_maker,
)
from sas_fidelity.fidelity.findings import Gap, Verdict
from sas_fidelity.fidelity.gap import (
    FEWEST_SCENES,
    Sample,
    Samples,
    gap_and_parts,
    gap_between,
    gap_classes,
    p_closer,
    samples_of,
)
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.fidelity.versions import SECOND_MEASURED, Ranking, Version, Versions
from sas_fidelity.statistics.bank import FAMILIES, STATISTICS, chip_statistics

MOST_VERSIONS = 50
ByName = Mapping[str, ArrayLike | None] | None


def gap(
    measured: AnyChips,
    simulated: AnyChips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    seed: int = 0,
    *,
    measured_labels: ArrayLike | None = None,
    simulated_labels: ArrayLike | None = None,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
) -> Gap:
    """How much farther a simulated chip lies from a measured one than chips lie from their own kind.

    The unit is the distance between two measured chips, so 0 is no difference and 1 is twice as far. It trains
    nothing. The arguments are those of `score`; with labels on both sides, it is the mean of the classes' gaps.
    """
    groups, labels = (measured_groups, simulated_groups), (measured_labels, simulated_labels)
    sides = checked_sides((measured, simulated), groups, scale, range_axis, labels)
    seed = checked_count("seed", seed)
    comparison = comparison_maker(sides, independent, match_levels, dynamic_range_db, range_axis)(seed)
    samples = samples_of(comparison)
    found = gap_between(*samples, seed, comparison.grouped)
    _note_classes_left_out(*samples)
    if (screen := comparison.screen([own.statistics for own in samples])).is_copied:
        announce(f"a small gap says nothing of this simulator. {screen.sentences()[0]}")
    return found


def _note_classes_left_out(measured: Sample, simulated: Sample) -> None:
    """Or a simulator that draws no mines would seem to have no gap."""
    labels = set() if measured.labels is None else set(measured.labels.tolist())
    if left_out := sorted(labels - set(gap_classes(measured, simulated))):
        announce(f"the gap leaves out {listed(left_out)}, of which a side has fewer than {FEWEST_SCENES} scenes")


class _Given(NamedTuple):
    chips: AnyChips
    groups: ArrayLike | None
    labels: ArrayLike | None
    scale: Scales
    range_axis: RangeAxes


def compare(
    measured: AnyChips,
    simulated: Mapping[str, AnyChips],
    measured_groups: ArrayLike | None = None,
    simulated_groups: ByName = None,
    independent: bool = False,
    networks: Networks = None,
    seed: int = 0,
    *,
    measured_labels: ArrayLike | None = None,
    simulated_labels: ByName = None,
    second_measured: AnyChips | None = None,
    second_groups: ArrayLike | None = None,
    second_labels: ArrayLike | None = None,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    train: bool = True,
    schedule: Schedule | Mapping[str, Any] | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Versions:
    """Rank simulators by their gaps to one measured set, and test each pair. Those that copy its chips come last.

    `simulated`, its groups and its labels are mappings from the simulators' names. `second_measured`, such as another
    survey, shows how far real is from real. Without `train` no network is trained: that takes seconds, and leaves α
    out. The other arguments are those of `score`, whose verdict each simulator gets.
    """
    groups, labels = _by_name("groups", simulated_groups, simulated), _by_name("labels", simulated_labels, simulated)
    given = {name: _Given(own, groups[name], labels[name], scale, range_axis) for name, own in simulated.items()}
    if second_measured is not None:
        as_measured = (_for_the_measured(scale), _for_the_measured(range_axis))
        given[SECOND_MEASURED] = _Given(second_measured, second_groups, second_labels, *as_measured)
    seed, train = checked_count("seed", seed), checked_switch("train", train)

    comparisons: dict[str, Comparison] = {}
    for name, own in given.items():  # all are checked before any is measured
        with naming(name):
            pairs = (measured, own.chips), (measured_groups, own.groups)
            sides = checked_sides(*pairs, own.scale, own.range_axis, (measured_labels, own.labels))
            comparison = comparison_maker(sides, independent, match_levels, dynamic_range_db, own.range_axis)(seed)
            if train:
                comparison.is_test(seed)
            comparisons[name] = comparison.without_zeta()
    chosen = checked_networks(networks, sides[0].values.shape[1:])[0] if train else {}
    schedule = checked_schedule(schedule, device)

    samples, screens = _described(comparisons)
    _check_classes(samples)
    versions = [_version(name, comparisons[name], samples[name], screens[name], seed) for name in given]
    _note_classes_left_out(*next(iter(samples.values())))
    if train:
        verdicts = _verdicts(comparisons.values(), chosen, schedule, seed, progress)
        versions = [own.model_copy(update={"verdict": found}) for own, found in zip(versions, verdicts, strict=True)]

    second = None if second_measured is None else versions.pop()
    ranking = Ranking(
        measured_source=printable(sides[0].source),
        versions=sorted(versions, key=lambda version: (version.screen.is_copied, version.gap.value)),
        second_measured=second,
        p_closer=p_closer({name: own for name, own in samples.items() if comparisons[name].grouped}),
    )
    return Versions(ranking, comparisons)


def _described(comparisons: Mapping[str, Comparison]) -> tuple[dict[str, Samples], dict[str, Screen]]:
    """One comparison's ζ is held at a time. The measured statistics are taken once for each view of those chips."""
    samples, screens, measured = {}, {}, {}
    for name, comparison in comparisons.items():
        own = comparison.without_zeta()
        view = own.scales[0], own.dynamic_range_db, own.level_map
        if view not in measured:
            measured[view] = chip_statistics(own.zeta[0], own.dynamic_range_db)
        statistics = measured[view], chip_statistics(own.zeta[1], own.dynamic_range_db)
        samples[name], screens[name] = samples_of(own, statistics), own.screen(statistics)
    return samples, screens


def _verdicts(
    comparisons: Iterable[Comparison], networks: Mapping[str, Design], schedule: Schedule, seed: int, progress: bool
) -> list[Verdict | None]:
    from sas_fidelity.fidelity.running import run_jobs  # loads torch

    def job(comparison: Comparison) -> Job:
        return Job(Condition(name="compare", measured_source=""), lambda _: comparison.without_zeta(), networks, [seed])

    results = run_jobs(list(map(job, comparisons)), schedule, "training" if progress else None)
    return [result.records[0].condition.verdict for result in results]


def _by_name(field: str, given: ByName, simulated: Mapping[str, AnyChips]) -> Mapping[str, ArrayLike | None]:
    if not isinstance(simulated, Mapping) or not 1 <= len(simulated) <= MOST_VERSIONS:
        raise InputError(f"simulated must map 1 to {MOST_VERSIONS} names to chips, as in {{'v1': chips, 'v2': chips}}")
    for name in simulated:
        if not (isinstance(name, str) and name and name.isprintable()) or name == SECOND_MEASURED:
            raise InputError(f"simulated: {name!r} cannot be a simulator's name; use other printable text")
    if given is None:
        return dict.fromkeys(simulated)
    if not isinstance(given, Mapping) or given.keys() != simulated.keys():
        raise InputError(f"simulated_{field} must map the same names as simulated: {', '.join(simulated)}")
    return given


def _for_the_measured(option: Any) -> Any:
    """An option for both sides or for each, where both sides are measured."""
    return (option[0], option[0]) if isinstance(option, tuple | list) and option else option


def _check_classes(samples: Mapping[str, Samples]) -> None:
    """A simulator must not come first by leaving out the class that it draws worst."""
    classes = {name: set(gap_classes(*own)) for name, own in samples.items()}
    fullest = max(classes, key=lambda name: len(classes[name]))
    for name, own in classes.items():
        if (samples[name][1].labels is None) != (samples[fullest][1].labels is None):
            raise InputError(f"only one of {name} and {fullest} has labels, so their gaps would be on different scales")
        if missing := sorted(classes[fullest] - own):
            raise InputError(
                f"{name} has too few scenes of the class {printable(missing[0])}, which {fullest} has, so their gaps"
                " would be on different scales; add scenes, or leave the class out of all"
            )


def _version(name: str, comparison: Comparison, samples: Samples, screen: Screen, seed: int) -> Version:
    with naming(name):
        found, parts = gap_and_parts(*samples, seed, comparison.grouped)
    families = np.array([statistic.family for statistic in STATISTICS])
    by_family: dict[str, float] = {family: float(parts[families == family].sum()) for family in FAMILIES}
    settings = {key: str(value) for key, value in {"seed": seed, **comparison.settings}.items()}
    settings |= {f"sha256.{side}": digest for side, digest in comparison.hashes.items()}
    source = printable(comparison.sides[1].source)
    return Version(name=name, source=source, gap=found, parts=by_family, screen=screen, settings=settings)
