"""Validate every parameter, before any other stage has deleted its outputs."""

from pathlib import Path

from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.study.checks import checked_study
from sas_fidelity.study.sets.sources import named_paths

STAMP = Path(".sasfid/checked.yaml")

# DVC reads this as a parameter of `inputs`. Its own `always_changed` would mark every study as stale for good.
_TEXT = """\
# The parameters are valid. While they name outside files this is NaN, which never equals itself, so that DVC
# has `inputs` look at those files on every run.
outside_files: {}
# What the `fit` stage watches, since DVC fails on a block that params.yaml lacks.
fit: {}
"""


def main() -> None:
    study = checked_study()
    outside_files = ".nan" if named_paths(study.measured, study.simulated) else "none"
    write_text(STAMP, _TEXT.format(outside_files, fit.model_dump_json() if (fit := study.enabled_fit) else "none"))
