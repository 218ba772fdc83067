"""The files that make a folder a study. A wheel carries copies of the repository's, which pyproject.toml lists."""

import shutil
import subprocess
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
UNEDITED = Path(".sasfid")  # in a study: each renewable file as the package gave it, from which edits are told

# Version 0.1.0 kept no such copies, but `sasfid init` gave git these objects.
RENEWABLE = {
    "dvc.yaml": "ae7c5a20a4740697dbf67b27306b89e950623cb2",
    ".gitignore": "3e14cff13910afd15e1e8438c2effe6aa1add181",
    ".dvcignore": "1b162970cc3ac3a3dc7a3a5e80e968a9669db6a2",
    ".gitattributes": "650032e0872c1404773d369b83d2c79655fde465",
}


def is_study(folder: Path) -> bool:
    """One that `sasfid init` made, or a clone of one. A checkout holds the code itself, and git renews it."""
    pipeline, code = folder / "dvc.yaml", folder / "src/sas_fidelity"
    holds_code = code.exists() and not code.is_symlink()
    return not holds_code and pipeline.is_file() and (code.is_symlink() or b"sas_fidelity" in pipeline.read_bytes())


def is_current(study: Path, name: str) -> bool:
    unedited = _unedited(study, name)
    return unedited.is_file() and unedited.read_bytes() == (PROJECT / name).read_bytes()


def renew(study: Path, name: str) -> str | None:
    """Bring one file up to the package's, keeping the user's edits. Returns what is left for the user to do."""
    file, unedited, task = study / name, _unedited(study, name), None
    unedited.parent.mkdir(exist_ok=True)
    if not file.exists():
        shutil.copyfile(PROJECT / name, file)
    elif not is_current(study, name):
        if not unedited.exists():
            unedited.write_bytes(git(study, "cat-file", "blob", RENEWABLE[name]).stdout)
        task = _merge(study, name)
    shutil.copyfile(PROJECT / name, unedited)
    return task


def _merge(study: Path, name: str) -> str | None:
    """Lists of patterns take the lines of both sides, so only the pipeline can conflict."""
    file, is_list = study / name, name != "dvc.yaml"
    before = file.read_bytes()
    file.write_bytes(before.replace(b"\r\n", b"\n"))  # or an editor's line ends would count as edits to every line
    sides = [str(path.absolute()) for path in (file, _unedited(study, name), PROJECT / name)]
    labels = ("-L", "yours", "-L", "before", "-L", "new")
    if git(study, "merge-file", *["--union"] * is_list, *labels, *sides).returncode == 0:
        return None
    kept = study / f"{name}.yours"
    kept.write_bytes(before)
    return f"{file}: your edits and the new version change the same lines; choose at each <<<<<<<. Yours is {kept}."


def _unedited(study: Path, name: str) -> Path:
    return study / UNEDITED / f"{name.lstrip('.')}.unedited"


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
