"""An output of a wide stage, put together from parts, of which only the changed ones are made again.

DVC deletes a stage's outputs as it starts, but its cache still holds them. Each output lists its parts in keys.json,
with a hash of all that went into each. A part whose hash is unchanged is linked back from the cache.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import sha256
from sas_fidelity.runtime.resume import link, resumable

KEYS = Path("keys.json")


class Assembly:
    def __init__(self, out: Path, stack: ExitStack, resume_inputs: tuple[object, ...]) -> None:
        self.keys, self.kept = dict[str, str](), set[str]()
        self._out, self._stack, self._resume_inputs = out, stack, resume_inputs
        self._cached = _last_output(out)
        self._last_keys = json.loads(self._cached[KEYS].read_bytes()) if KEYS in self._cached else {}

    def part(self, name: str, *inputs: object) -> Path:
        """The part's folder, with whatever is finished: all of it, what a killed try left, or nothing.

        The `repr` of the `inputs` must be the same on every machine.
        """
        key = self.keys[name] = sha256([repr(inputs)])
        files = {inside: file for inside, file in self._cached.items() if inside.is_relative_to(name)}
        if key != self._last_keys.get(name) or not all(map(Path.exists, files.values())):
            return self._stack.enter_context(resumable(self._out / name, key, *self._resume_inputs))
        for inside, file in files.items():
            link(file, self._out / inside)
        self.kept.add(name)
        return (self._out / name).absolute()


@contextmanager
def assembling(out: Path, *resume_inputs: object) -> Iterator[Assembly]:
    """New parts reach `out` when the block ends. A killed try's work serves only with the same `resume_inputs`."""
    with ExitStack() as stack:
        assembly = Assembly(out, stack, resume_inputs)
        yield assembly
    write_text(out / KEYS, json.dumps(assembly.keys, indent=2, sort_keys=True) + "\n")
    if assembly.kept:
        made = ", ".join(name for name in assembly.keys if name not in assembly.kept) or "nothing"
        print(f"{out.as_posix()}: kept {len(assembly.kept)} unchanged parts, and made {made}.")


def _last_output(out: Path) -> dict[Path, Path]:
    """The cache's file for each of the output's, as dvc.lock has it, if only parameters and data have changed since.

    Where nothing has changed, the run was forced.
    """
    name, lock = os.environ.get("DVC_STAGE"), Path("dvc.lock")
    if not (name and lock.exists() and f"path: {out.as_posix()}\n" in lock.read_text("utf-8")):
        return {}
    from dvc.dependency import ParamsDependency  # half a second, which a first run is spared
    from dvc.repo import Repo

    with Repo() as repo:
        stage = repo.stage.get_target(name)
        changed = [dependency for dependency in stage.deps if dependency.workspace_status()]
        is_code = [not (isinstance(own, ParamsDependency) or own.def_path.startswith("data/")) for own in changed]
        if not changed or any(is_code) or stage.cmd_changed:
            return {}
        return {
            Path(*parts): Path(output.cache.oid_to_path(digest.value))
            for output in stage.outs
            if Path(output.def_path) == out
            for parts, _, digest in output.get_obj() or ()
        }
