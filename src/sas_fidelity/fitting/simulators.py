"""A user's simulator, as a function or as any program: one call of it, and what tells that it has changed."""

import inspect
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np

from sas_fidelity.chip_files.formats.probing import SUFFIXES
from sas_fidelity.chip_files.loading import read_chip_set
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from sas_fidelity.fitting.space import Values
from sas_fidelity.runtime.fingerprints import files_sha256, sha256
from sas_fidelity.runtime.tether import run_tethered

_OWN_FIELDS = ("seed", "out", "parameters")
_CODE = (".py", ".m", ".p", ".jl", ".r", ".lua", ".sh", ".bat", ".ps1")
_SETTINGS = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".json", ".xml")
_LOG_BYTES, _LOG_LINES = 600, 3
_CALL_PICKLED = "import pathlib, pickle, sys; pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())()"


class CallError(Exception):
    """A call gave no chips. The message says why, in one line."""


@dataclass(frozen=True)
class Function:
    """`simulate(values, seed)`, whose result `as_side` checks. With `apart`, each call has a process of its own."""

    simulate: Callable[[Values, int], Any]
    as_side: Callable[[Any], ChipSet]
    apart: bool

    @property
    def name(self) -> str:
        return str(getattr(self._plain, "__name__", type(self._plain).__name__))

    @property
    def fingerprint(self) -> str:
        """Of its own text, and of the Python files beside its module."""
        text, files = self.name, list[Path]()
        with suppress(OSError, TypeError):  # typed at a prompt, or compiled
            text = inspect.getsource(self._plain)
        with suppress(OSError, TypeError):
            module = Path(inspect.getfile(self._plain))
            files = _with_siblings(module) if module.is_file() else []
        return sha256([text, files_sha256(*files)])

    @property
    def _plain(self) -> Any:
        function = getattr(self.simulate, "func", self.simulate)  # of a partial
        return inspect.unwrap(function) if inspect.isroutine(function) else type(function)

    def __call__(self, values: Values, seed: int, timeout_s: float | None) -> ChipSet:
        simulate, as_side = self.simulate, self.as_side
        if not self.apart:
            return as_side(simulate(dict(values), seed))
        with TemporaryDirectory() as scratch:
            call, out = Path(scratch, "call"), Path(scratch, "chips.npz")
            try:
                call.write_bytes(cloudpickle.dumps(lambda: np.savez(out, **arrays_of(as_side(simulate(values, seed))))))
            except (TypeError, cloudpickle.pickle.PicklingError) as error:
                raise CallError(f"it cannot go to another process ({error}); leave out jobs and timeout_s") from None
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            _run([sys.executable, "-c", _CALL_PICKLED, str(call)], Path(scratch), timeout_s, environment)
            with np.load(out) as arrays:
                return chip_set_of(arrays)


@dataclass(frozen=True)
class Program:
    """A simulator in any language, which `fit` takes in place of a function.

    A command, word by word, in which {seed}, {out}, {parameters} and each parameter's {name} are filled in.

    {out} is an empty folder, for the chips; a file {out}.mat or the like serves too. {parameters} is a JSON file of all
    the values. `reading` holds the options of `read_chip_set`, and the command runs in `folder`.
    """

    command: Sequence[str | Path]
    reading: Mapping[str, Any] = field(default_factory=dict)
    folder: Path | str = field(default_factory=Path.cwd)
    as_side: Callable[[ChipSet], ChipSet] = field(default=lambda side: side, repr=False)

    @property
    def name(self) -> str:
        return " ".join(self._words)

    @property
    def _words(self) -> list[str]:
        return list(map(str, self.command))

    @property
    def fingerprint(self) -> str:
        """Of the command, its program, the code and settings that it names, and the code beside that code."""
        words = {*self._words, *re.findall(r"[\w./\\-]+", self.name)}
        named = [Path(self.folder, name) for word in words for name in (word, f"{word}.m", f"{word}.py")]
        files = [file for file in named if file.suffix.lower() in _CODE + _SETTINGS and os.path.isfile(file)]  # noqa: PTH113
        beside = [each for file in files if file.suffix.lower() in _CODE for each in _with_siblings(file)]
        program = [found] if (found := shutil.which(self._words[0])) else []
        return sha256([repr((self._words, self.reading)), files_sha256(*program, *sorted({*files, *beside}))])

    def check(self, names: Collection[str]) -> None:
        """That the command can hear of each parameter, and of where to write."""
        if isinstance(self.command, str | Path) or not self.command:
            raise InputError("give the simulator's command word by word, as in: -- python simulate.py {seed} {out}")
        if taken := [name for name in names if name in _OWN_FIELDS]:
            raise InputError(f"a parameter cannot be called {taken[0]}, since the command's {{{taken[0]}}} is taken")
        for name in ["out", *(() if "{parameters}" in self.name else names)]:
            if f"{{{name}}}" not in self.name:
                other = "the path to write to" if name == "out" else "its value, or {parameters} for a JSON file of all"
                raise InputError(f"the simulator's command lacks {{{name}}}; put that where it takes {other}")

    def __call__(self, values: Values, seed: int, timeout_s: float | None) -> ChipSet:
        with TemporaryDirectory() as scratch:
            out, listed = Path(scratch, "chips"), Path(scratch, "parameters.json")
            out.mkdir()
            listed.write_text(json.dumps(values), encoding="utf-8")
            fields = values | {"seed": seed, "out": out, "parameters": listed}
            filled = {f"{{{name}}}": str(value) for name, value in fields.items()}
            pattern = re.compile("|".join(map(re.escape, filled)))
            command = [pattern.sub(lambda found: filled[found[0]], word) for word in self._words]
            _run(command, Path(scratch), timeout_s, folder=Path(self.folder))
            tables = {name: self.reading[name] for name in ("groups", "labels") if self.reading.get(name)}
            reading = {**self.reading, **{name: str(own).replace("{out}", str(out)) for name, own in tables.items()}}
            try:
                side = read_chip_set(_written(out), **reading)
            except InputError as error:
                raise CallError(str(error).replace(str(out), "{out}")) from None
        return self.as_side(replace(side, path="the simulator's output"))


def _written(out: Path) -> Path:
    """The folder, or the one file of chips beside it. A log may lie beside either."""
    beside = sorted(out.parent.glob(f"{out.name}.*"))
    files = [file for file in beside if file.suffix.lower() in SUFFIXES]
    if len(files) > 1:
        raise CallError(f"it wrote {{out}}{files[0].suffix} and {{out}}{files[1].suffix}; write one, or fill {{out}}")
    if found := files or ([out] if any(out.iterdir()) else beside):
        return found[0]
    raise CallError("it ended without writing anything to {out}")


def _run(
    command: Sequence[str],
    scratch: Path,
    timeout_s: float | None,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> None:
    log = scratch / "printed"
    status = run_tethered(command, log, timeout_s, environment, folder)
    if status is None:
        raise CallError(f"it gave no answer in {timeout_s:g} s, and was ended")
    if status:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _LOG_BYTES))
            lines = [line.strip() for line in file.read().decode(errors="replace").splitlines() if line.strip()]
        raise CallError(f"it ended with status {status}" + ": " * bool(lines) + " / ".join(lines[-_LOG_LINES:]))


def _with_siblings(file: Path) -> list[Path]:
    return sorted(file.resolve().parent.glob(f"*{file.suffix}"))


def arrays_of(side: ChipSet) -> dict[str, Any]:
    return {name: value for name, value in vars(side).items() if value is not None}


def chip_set_of(arrays: Mapping[str, Any]) -> ChipSet:
    known = {name: arrays[name] for name in ChipSet.__dataclass_fields__ if name in arrays}
    return ChipSet(**{name: array if array.ndim else array.item() for name, array in known.items()})
