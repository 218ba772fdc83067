"""The files that make a folder a study. A wheel carries copies of the repository's, which pyproject.toml lists."""

import shutil
import subprocess
from itertools import count
from pathlib import Path
from typing import Any

from sas_fidelity.runtime.atomic import replacing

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
    """Line by line. Lists of patterns take the lines of both sides, so only the pipeline can conflict."""
    file, is_list = study / name, name != "dvc.yaml"
    yours = file.read_bytes()
    with replacing(file) as scratch:
        scratch.write_bytes(yours.replace(b"\r\n", b"\n"))  # or an editor's line ends would count as edits
        sides = [str(path.absolute()) for path in (scratch, _unedited(study, name), PROJECT / name)]
        if git(study, "merge-file", *["--union"] * is_list, *sides).returncode == 0:
            return None
        kept = next(path for copy in count() if not (path := study / f"{name}.yours{copy or ''}").exists())
        kept.write_bytes(yours)
        shutil.copyfile(PROJECT / name, scratch)
        lost = _merge_entries(kept, _unedited(study, name), scratch)
    if not lost:
        print(f"{file} has your edits, though perhaps not your comments. Your file is kept as {kept}.")
        return None
    return f"{file} is renewed, but without {'; '.join(lost)}. Make those again where you need them, from {kept}."


def _merge_entries(yours: Path, unedited: Path, new: Path) -> list[str]:
    """Bring the edits into `new`, entry by entry. Returns those that have no place in it."""
    from ruamel.yaml import YAML, YAMLError

    yaml, lost = YAML(), list[str]()
    yaml.width = 120
    yaml.indent(mapping=2, sequence=4, offset=2)

    def merge(before: Any, own: Any, after: Any, place: str) -> Any:
        """None stands for an absent entry."""
        if own in (before, after):
            return after
        if after == before:
            return own
        if all(isinstance(side, dict) for side in (before, own, after)):
            for key in [key for key in {**before, **own} if own.get(key) != before.get(key)]:
                after[key] = merge(before.get(key), own.get(key), after.get(key), f"{place}.{key}".lstrip("."))
                if after[key] is None:
                    del after[key]
        elif all(isinstance(side, list) for side in (before, own, after)) and all(
            entry in own or entry in after
            for entry in before  # or both have changed one entry
        ):
            added = [entry for entry in own if entry not in before and entry not in after]
            return [*(entry for entry in after if entry in own or entry not in before), *added]
        else:
            lost.append(f"your edit of {place}")
        return after

    try:
        before, own = yaml.load(unedited), yaml.load(yours)
    except YAMLError:
        return ["your edits, since your file is not valid YAML"]
    if not (isinstance(before, dict) and isinstance(own, dict)):
        return ["any edits of yours, since git no longer has the file that they were made to"]
    yaml.dump(merge(before, own, yaml.load(new), ""), new)
    return lost


def _unedited(study: Path, name: str) -> Path:
    return study / UNEDITED / f"{name.lstrip('.')}.unedited"


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
