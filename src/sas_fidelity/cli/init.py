"""`sasfid init`: a study of one's own, run by the installed package."""

import shutil
import subprocess
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Annotated, Any

import typer

from sas_fidelity.cli.project_files import PACKAGE, PROJECT, RENEWABLE, UNEDITED, git, is_study, renew
from sas_fidelity.core.errors import InputError

_COPIED_ONCE = ("params.yaml", ".dvc/config", ".dvc/.gitignore")
FILES = (*_COPIED_ONCE, *RENEWABLE)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder, or a study to renew.")],
    small: Annotated[bool, typer.Option("--small", help="Parameters that run every stage in two minutes.")] = False,
) -> None:
    """Make a DVC project that runs the study, or renew one after an upgrade.

    Its src/sas_fidelity is a link to the installed package, so DVC notices an upgrade. In a study that exists, this
    command renews the link, dvc.yaml and the ignore files, and keeps your edits, parameters, data and runs.
    """
    if shutil.which("git") is None:
        raise InputError("git is not installed, and DVC needs it")
    if is_study(folder):
        _renew_study(folder)
        return
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder; name a new one")
    for name in _COPIED_ONCE:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROJECT / name, folder / name)
    if small:
        from ruamel.yaml import YAML

        change_params(folder / "params.yaml", YAML().load(Path(__file__).with_name("small.yaml")))
    _furnish(folder)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    subprocess.run(["git", "add", "."], cwd=folder, check=True)
    commit = git(folder, "commit", "--message", "Start a study")
    print(f"Made a study in {folder}. Edit params.yaml there if you wish, then run `dvc repro`.")
    if commit.returncode:
        print("Git could not make the first commit, which `dvc exp` needs. Run `git commit` there to see why.")


def _renew_study(folder: Path) -> None:
    from sas_fidelity.study.needs import check_no_strangers

    check_no_strangers(folder)  # before they become outputs
    tasks = _furnish(folder)
    git(folder, "rm", "-r", "--cached", "--force", "--ignore-unmatch", "src/sas_fidelity", "data/inputs/links")
    git(folder, "add", str(UNEDITED), "src/.gitignore")
    if tasks:
        raise InputError(" ".join(tasks))
    print(f"{folder} is a study already. Its link, dvc.yaml and ignore files now suit this installation, with your")
    print("edits kept. Commit what `git status` shows, and run `dvc repro`.")


def _furnish(folder: Path) -> list[str]:
    """Write all that follows the installation, and return what is left for the user to do."""
    from sas_fidelity.stages.link import link_package

    link_package(folder, PACKAGE)
    ignored = folder / "src/.gitignore"  # not in the root's, which a checkout shares
    lines = ignored.read_bytes().splitlines() if ignored.exists() else []
    ignored.write_bytes(b"\n".join(dict.fromkeys([*lines, b"/sas_fidelity"])) + b"\n")
    return [task for name in RENEWABLE if (task := renew(folder, name))]


def change_params(path: Path, changes: Mapping[str, Any]) -> None:
    from ruamel.yaml import YAML

    yaml = YAML()  # keeps the comments
    yaml.preserve_quotes, yaml.width = True, 120
    yaml.representer.add_representer(type(None), lambda own, _: own.represent_scalar("tag:yaml.org,2002:null", "null"))
    params = yaml.load(path)
    _override(params, changes)
    yaml.dump(params, path)


def _override(params: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            _override(params[key], value)
        else:
            params[key] = value
