"""A transfer's record in plain words: what was found, what to do next, and what to read with care."""

from sas_fidelity.core.labels import listed
from sas_fidelity.sim_to_real.records import NEGLIGIBLE_LOSS, Estimate, TransferRecord

_WELL_FITTED, _NEARLY_PERFECT, _WIDE_REACH = 0.9, 0.995, 0.05


def with_interval(loss: Estimate) -> str:
    return f"{loss.value:z.3f} ({loss.low:z.3f} to {loss.high:z.3f})"


def is_settled(loss: Estimate) -> bool:
    """Whether an interval that holds 0 also rules out any loss that matters."""
    return loss.high <= _WIDE_REACH


def measured_count(record: TransferRecord, count: int) -> str:
    return f"{count} measured {record.unit}" + "s" * (count != 1)


def headline(record: TransferRecord) -> str:
    before, after = record.measured_accuracy.value, record.simulated_accuracy.value
    if record.loss is None:
        return (
            f"The classifier did not learn, so no loss can be given. Trained on measurements it reached a balanced"
            f" accuracy of {before:.2f}, where guessing gives {1 / len(record.classes):.2f}."
        )
    both = f"from {before:.3f} to {after:.3f}, on {measured_count(record, record.tested_scenes)} held out in turn"
    if record.finding == "no loss shown":
        return f"No loss was shown from training on the simulation: {with_interval(record.loss)}. Accuracy went {both}."
    worst = record.classes[0]
    return (
        f"Training on the simulation loses {with_interval(record.loss)} of balanced accuracy, {both}. The worst class"
        f" is {worst.label!r}, which loses {worst.measured_accuracy - worst.simulated_accuracy:.2f}"
        + (f" and is most often mistaken for {worst.taken_for!r}." if worst.taken_for else ".")
    )


def next_steps(record: TransferRecord) -> list[str]:
    worst = record.classes[0]
    if record.loss is None:
        if record.training_accuracy < _WELL_FITTED:
            return ["It did not even fit its training chips. Give it more steps, or try a larger network of your own."]
        return ["It only learnt its training chips by heart. Check that the labels are in order, or add scenes."]
    if record.finding == "no loss shown":
        if not is_settled(record.loss):
            return [
                f"A loss of up to {record.loss.high:.2f} could still hide here. More measured scenes would show it."
            ]
        return ["For this task and this classifier, the simulation serves about as well as the measurements do."]
    steps = [f"Look first at how {worst.label!r} is simulated, and at {worst.taken_for!r}, which it is taken for."]
    if not worst.simulated_chips:
        steps = [f"Simulate {worst.label!r}."]
    if needed := record.scenes_needed:
        steps.append(
            f"Or add {measured_count(record, needed)} to the simulation: that brought the loss under {NEGLIGIBLE_LOSS},"
            f" against training on all {record.training_scenes}."
        )
    elif needed == 0:
        steps.append(f"Over all classes, though, the loss is under {NEGLIGIBLE_LOSS}.")
    elif (most := record.mixtures[-1]).measured_scenes and most.loss:
        steps.append(f"Adding {measured_count(record, most.measured_scenes)} still left {most.loss.value:.3f} of it.")
    return steps


def cautions(record: TransferRecord) -> list[str]:
    notes = []
    if missing := [own.label for own in record.classes if not own.simulated_chips]:
        notes.append(f"The simulation has no {listed(missing)}, and the loss counts that.")
    if record.only_simulated:
        notes.append(f"No measured chip is {listed(record.only_simulated)}, so those simulated chips were left out.")
    if record.unit == "run":
        notes.append(
            "The measured scenes are not known, so runs of neighbouring chips were held out. If a scene spans two runs,"
            " measured training looks too good, and the loss too large."
        )
    if record.loss is None:
        return notes
    if record.training_accuracy < _WELL_FITTED:
        notes.append(
            f"The classifier fits only {record.training_accuracy:.2f} of its own training chips. One that is larger,"
            " or trained for longer, may lose more."
        )
    if record.accuracy_on_simulation < record.measured_accuracy.low - _WIDE_REACH:
        notes.append(
            f"Even on held-out simulated scenes, simulated training reached only {record.accuracy_on_simulation:.2f}:"
            " the simulated classes are harder to tell apart than the measured ones, or have too few chips."
        )
    if record.finding == "no loss shown" and record.simulated_accuracy.value >= _NEARLY_PERFECT:
        notes.append("A task this easy can hide a loss that a harder one would show.")
    return notes
