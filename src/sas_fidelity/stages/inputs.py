"""List and link the files in use outside the project.

Later stages depend on the lists of content hashes, which are the same on every machine. DVC never walks a data set:
while a parameter names one, this stage runs every time, and reads only the files that have changed.
"""

import json
import shutil
from pathlib import Path

from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import file_sha256, sha256
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.stages.beyond import TransferSettings
from sas_fidelity.stages.imaging import Imaging
from sas_fidelity.stages.project import INPUTS, LEFT_OUT, LINKS, Density, Params, Scenes
from sas_fidelity.stages.sources import TABLE, Measured, Reading, Simulated, outside_files

_HASHED = LINKS / "hashed.json"


def main() -> None:
    params = Params()
    measured, simulated = params.read("measured", Measured), params.read("simulated", Simulated)
    imaging, letters = params.read("imaging", Imaging), params.read("transfer", TransferSettings).needs_letters
    densities = {params.read("background.density", Density), *params.read("sweep.densities", list[Density])}
    inputs = outside_files(measured, simulated, params.read("scenes", Scenes), densities, letters)
    hashes = _hashes([file for found in inputs.values() for file in found.files.values()])
    # DVC fails on a listed parameter that params.yaml lacks, so those with defaults reach it through these files.
    options = measured.model_dump(include=set(Reading.model_fields))
    if measured.table:  # by its link, since its own path belongs to one machine
        options["groups"] = (TABLE / Path(measured.table).name).as_posix()
    reading = {"reading": options, "chip_px": imaging.chip_px}
    for name, found in inputs.items():
        shutil.rmtree(LINKS / name, ignore_errors=True)
        for inside, file in found.files.items():
            (LINKS / name / inside).parent.mkdir(parents=True, exist_ok=True)
            (LINKS / name / inside).symlink_to(file.resolve())
        listed = {inside.as_posix(): hashes[file] for inside, file in found.files.items()}
        notes = found.notes | (reading if found.notes.get("pings") == 0 else {})
        _write(INPUTS / f"{name}.json", {"format_version": 1, "sha256": listed} | notes)
    _write(LEFT_OUT, measured.missing)
    _write(INPUTS / "levels.json", {"match": measured.match_levels, "dynamic_range_db": imaging.dynamic_range_db})


def _hashes(files: list[Path]) -> dict[Path, str]:
    """A file is read again if anything about it differs, including the time of its last change, which no copy keeps."""
    states = {file: _state(file) for file in files}
    known = json.loads(_HASHED.read_bytes()) if _HASHED.exists() else {}
    new = [file for file, state in states.items() if state not in known]
    known.update(zip(map(states.get, new), parallel_map(file_sha256, new, "hashing" if new else None), strict=True))
    _write(_HASHED, {state: known[state] for state in states.values()})
    return {file: known[state] for file, state in states.items()}


def _state(file: Path) -> str:
    status = file.stat()
    return sha256([repr((file.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))])


def _write(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")
