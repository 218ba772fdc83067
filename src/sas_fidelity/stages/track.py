"""Copy the run records into MLflow. Nothing depends on this stage."""

import os
from pathlib import Path

from sas_fidelity.fidelity.records import read_records
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.sim_to_real.study_records import Transfer
from sas_fidelity.study.common import folders
from sas_fidelity.study.common.folders import real_root
from sas_fidelity.study.optional.fit_settings import ModelFit
from sas_fidelity.tracking.entries import entries_of
from sas_fidelity.tracking.experiments import BY_DENSITY
from sas_fidelity.tracking.fits import fit_entry
from sas_fidelity.tracking.location import locate
from sas_fidelity.tracking.logging import track_entries
from sas_fidelity.tracking.sweeps import sweep_entries
from sas_fidelity.tracking.transfers import transfer_entry

STAMP = folders.REPORTS / "tracked.txt"
RECORD_FILES = (
    *(folders.TARGET_RUNS, folders.SWEEP_RUNS, folders.OFF_SWEEP_RUNS),
    *(folders.LADDER_RUNS, folders.TRANSFER_RUNS, folders.FIT_RUNS, folders.EXTRA_RUNS),
)


def main() -> None:
    records = [record for file in RECORD_FILES for record in read_records(file)]
    label, transfers = os.environ.get("DVC_EXP_NAME"), Transfer.model_validate_json(folders.TRANSFER.read_bytes())
    entries = [entry for record in records for entry in entries_of(record, Path.cwd(), label)]
    entries += [transfer_entry(record, label) for record in transfers.records]
    if fit := ModelFit.model_validate_json(folders.FIT.read_bytes()).record:
        entries.append(fit_entry(fit, label))
    link = track_entries(entries, root=real_root())
    if sweeps := sweep_entries(read_records(folders.SWEEP_RUNS), label):
        track_entries(sweeps, root=real_root(), experiment=BY_DENSITY)
    # The hash keeps this stamp from standing for other records, whose dvc.lock a pull or a checkout brings.
    write_text(
        STAMP,
        f"The run records with SHA-256 {files_sha256(*RECORD_FILES, folders.TRANSFER)} are in MLflow.\n"
        "Delete this file, and `dvc repro` checks them again.\n",
    )
    where = f": {link}" if locate(real_root()).is_server else "."
    print(f"{len(entries)} runs are in MLflow. `sasfid ui` shows them{where}")
