"""The optional networks of the study. With both off, this writes an empty list of records."""

from pathlib import Path

from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.stages.project import Params, why_left_out
from sas_fidelity.stages.tuning import Tuning


def main(models: str, out: str) -> None:
    tuning = Params().read("tuning", Tuning)
    comparisons = {name: chips for name, chips in tuning.comparisons.items() if not why_left_out(*chips)}
    write_text(Path(models, "conditions.txt"), "".join(f"{name}\n" for name in comparisons))
    if comparisons:
        from sas_fidelity.stages.extra_networks import train_extra_networks  # loads torch

        train_extra_networks(tuning, comparisons, Path(models), Path(out))
    else:
        write_text(Path(out), "[]")
