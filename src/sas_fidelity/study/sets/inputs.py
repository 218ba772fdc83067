"""List and link the files in use outside the project.

Later stages depend on the lists of content hashes, which are the same on every machine. DVC never walks a data set:
while a parameter names one, the `inputs` stage runs every time, and reads only the files that have changed.
"""

import json
import shutil
from pathlib import Path

from sas_fidelity.runtime.fingerprints import file_sha256, sha256
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.study.common.folders import INPUTS, LEFT_OUT, LINKS, write_json
from sas_fidelity.study.sets.sources import TABLE, Input, Measured, Reading

_HASHED = LINKS / "hashed.json"


def list_and_link(inputs: dict[str, Input], measured: Measured, chip_px: int) -> None:
    hashes = _hashes([file for found in inputs.values() for file in found.files.values()])
    options = measured.model_dump(include=set(Reading.model_fields))
    if measured.table:  # by its link, since its own path belongs to one machine
        options["groups"] = (TABLE / Path(measured.table).name).as_posix()
    reading = {"reading": options, "chip_px": chip_px}
    for name, found in inputs.items():
        shutil.rmtree(LINKS / name, ignore_errors=True)
        for inside, file in found.files.items():
            (LINKS / name / inside).parent.mkdir(parents=True, exist_ok=True)
            (LINKS / name / inside).symlink_to(file.resolve())
        listed = {inside.as_posix(): hashes[file] for inside, file in found.files.items()}
        notes = found.notes | (reading if found.notes.get("pings") == 0 else {})
        write_json(INPUTS / f"{name}.json", {"format_version": 1, "sha256": listed} | notes)
    write_json(LEFT_OUT, measured.missing)


def _hashes(files: list[Path]) -> dict[Path, str]:
    """A file is read again if anything about it differs, including the time of its last change, which no copy keeps."""
    states = {file: _state(file) for file in files}
    known = json.loads(_HASHED.read_bytes()) if _HASHED.exists() else {}
    new = [file for file, state in states.items() if state not in known]
    known.update(zip(map(states.get, new), parallel_map(file_sha256, new, "hashing" if new else None), strict=True))
    write_json(_HASHED, {state: known[state] for state in states.values()})
    return {file: known[state] for file, state in states.items()}


def _state(file: Path) -> str:
    status = file.stat()
    return sha256([repr((file.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))])
