"""The link from a study to the installed package, which git does not keep, because it holds a path of this machine.

DVC runs this from the installation, before any stage that depends on the link.
"""

from pathlib import Path

from sas_fidelity.core.errors import one_line_errors
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.study.common.folders import real_root

LINK = Path("src/sas_fidelity")
_STAMP = Path(".sasfid/linked.txt")  # git ignores it too, so a clone or a queued experiment lacks both


def link_package(study: Path, package: Path) -> None:
    """A study that holds the code itself, as a checkout does, keeps it."""
    link = study / LINK
    if link.is_symlink() or not link.exists():
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(package, target_is_directory=True)
    write_text(study / _STAMP, f"{LINK.as_posix()} leads to the code.\n")


if __name__ == "__main__":
    with one_line_errors():
        own = real_root() / LINK  # a queued experiment runs the code of the study that queued it
        link_package(Path(), (own if own.exists() else Path(__file__).parents[1]).resolve())
