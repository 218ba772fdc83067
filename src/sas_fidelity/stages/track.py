"""Copy the run records into MLflow. Nothing depends on this stage."""

import os
from pathlib import Path

from sas_fidelity.fidelity.records import read_records
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.study.common import folders
from sas_fidelity.study.common.folders import real_root
from sas_fidelity.study.optional.fit_settings import ModelFit
from sas_fidelity.tracking.fits import fit_entry
from sas_fidelity.tracking.location import locate
from sas_fidelity.tracking.logging import track, track_entries

STAMP = folders.REPORTS / "tracked.txt"
RECORD_FILES = (
    *(folders.TARGET_RUNS, folders.SWEEP_RUNS, folders.OFF_SWEEP_RUNS),
    *(folders.LADDER_RUNS, folders.TRANSFER_RUNS, folders.FIT_RUNS, folders.EXTRA_RUNS),
)


def main() -> None:
    records = [record for file in RECORD_FILES for record in read_records(file)]
    label = os.environ.get("DVC_EXP_NAME")
    link = track(records, root=real_root(), weights_root=Path.cwd(), label=label)
    if fit := ModelFit.model_validate_json(folders.FIT.read_bytes()).record:
        track_entries([fit_entry(fit, label)], root=real_root())
    # The hash keeps this stamp from standing for other records, whose dvc.lock a pull or a checkout brings.
    write_text(
        STAMP,
        f"The run records with SHA-256 {files_sha256(*RECORD_FILES)} are in MLflow.\n"
        "Delete this file, and `dvc repro` checks them again.\n",
    )
    where = f": {link}" if locate(real_root()).is_server else "."
    print(f"{len(records)} runs are in MLflow. `sasfid ui` shows them{where}")
