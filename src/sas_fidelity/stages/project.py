"""What every stage shares: params.yaml, the project's paths, and the note that travels with each data set."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from sas_fidelity.core.errors import InputError
from sas_fidelity.core.settings import Settings
from sas_fidelity.runtime.atomic import write_text

SONAR = Path("data/sonar")
INPUTS = Path("data/inputs")
LINKS = INPUTS / "links"
LEFT_OUT = INPUTS / "left_out.json"  # why the measured side has no targets, or no background
FEWEST_CHIPS = 8  # in each half of the split, as training asks; stages that make chips must not depend on its code
PARTS = ("targets", "background")

Seed = Annotated[int, Field(ge=0)]
Scenes = Annotated[int, Field(ge=2, le=10_000)]
Density = Annotated[int, Field(ge=1, le=4096)]


def real_root() -> Path:
    """The project itself, also from the temporary workspace of a queued experiment."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def scene_name(index: int) -> str:
    return f"scene_{index:04}.h5"


def scene_paths(folder: Path | str) -> list[Path]:
    return sorted(Path(folder).absolute().glob("scene_*.h5"))


class Params:
    """params.yaml, validated block by block. `used` keeps what was read, as flat text."""

    def __init__(self) -> None:
        self._all = _load_params()
        self.used: dict[str, str] = {}

    def read(self, key: str, kind: Any, default: Any = ...) -> Any:
        """The block at a dotted key, or with "" the whole file, as a `kind`. A `default` serves for an absent key."""
        path, value = key.split(".") if key else [], self._all
        for part in path:
            if not isinstance(value, dict) or part not in value:
                if default is ...:
                    raise InputError(f"params.yaml: {key} is missing")
                value = default
                break
            value = value[part]
        try:
            # By way of JSON, whose strict rules take a list for a tuple, but not 512.0 or "512" for a count.
            checked = TypeAdapter(kind).validate_json(json.dumps(_with_text_keys(value), default=str), strict=True)
        except ValidationError as error:
            raise InputError(f"params.yaml: {_first_fault(path, error)}") from None
        self.used |= flattened(key, TypeAdapter(kind).dump_python(checked, mode="json"))
        return checked


def _load_params() -> dict[str, Any]:
    """With the parser and the encoding that DVC uses, so that both read alike."""
    try:
        loaded = YAML(typ="safe").load(Path("params.yaml").read_text(encoding="utf-8"))
    except UnicodeDecodeError:
        raise InputError("params.yaml is not UTF-8 text, which DVC needs; save it as that") from None
    except (YAMLError, ValueError) as error:  # the second for a date that cannot be
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"params.yaml is not valid YAML{where}: {cause.splitlines()[0]}") from None
    if not isinstance(loaded, dict) or not loaded:
        found = "holds no lines of the form `name: value`" if loaded else "is empty"
        raise InputError(f"params.yaml {found}; `git checkout -- params.yaml` brings back the last that was committed")
    return loaded


def _first_fault(path: list[str], error: ValidationError) -> str:
    # A typo is both an unknown name and a missing one, and the unknown name is what the user must find.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    field = ".".join(map(str, [*path, *fault["loc"]]))
    if fault["type"] == "extra_forbidden":
        return f"{field} is not a parameter; check its spelling"
    if fault["type"] == "missing":
        return f"{field} is missing"
    if fault["type"] == "value_error":
        return f"{field}: {fault['ctx']['error']}".removeprefix(": ")
    return f"{field} is {fault['input']!r}: {fault['msg'][0].lower()}{fault['msg'][1:]}"


def _with_text_keys(value: Any) -> Any:
    """YAML may take a name for a date, which JSON cannot have as a key."""
    return {str(key): _with_text_keys(inner) for key, inner in value.items()} if isinstance(value, dict) else value


def flattened(key: str, value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        return {key: str(value)}
    return {name: text for part, inner in value.items() for name, text in flattened(f"{key}.{part}", inner).items()}


@contextmanager
def in_the_studys_words(*links: Path) -> Iterator[None]:
    """Refusals that were worded for `sasfid score` name the parameters instead, and files without these folders."""
    try:
        yield
    except InputError as error:
        text = re.sub(r"--(tile|crop)\b", "imaging.chip_px", str(error))
        text = re.sub(r"--dynamic-range(-db)?", "imaging.dynamic_range_db", text)
        text = re.sub(r"(?<!\S)--([a-z-]+)", lambda option: "measured." + option[1].replace("-", "_"), text)
        text = re.sub(r" \((match_levels|scale|range_axis)[^)]*\)", "", text).replace("pass measured.", "set measured.")
        for folder in links:
            text = text.replace(f"{folder}{os.sep}", "")
        raise type(error)(text) from None


class Origin(Settings):
    """What a user's files said of their chips, which the set's own files do not hold."""

    scenes: list[str]
    grouped: bool = True  # False where the scenes are only runs of neighbours
    counts: list[int] | None = None  # of chips; None where a scene has one for each of targets.nominal_m
    names: list[str] | None = None  # of all the chips
    scale: Literal["linear", "db", "display"] | None = "linear"
    range_axis: Literal["y", "x", "-y", "-x"] | None = "y"  # None where the user has not said
    is_picture: bool = False
    kind: str | None = "complex"


class About(Settings):
    """A folder's about.json: where its data came from, and every parameter that went into it."""

    format_version: Literal[1] = 1
    source: str
    settings: dict[str, str]
    gain_db: float | None = None
    origin: Origin | None = None
    left_out: str | None = None  # why the folder holds nothing else

    @property
    def grouped(self) -> bool:
        return self.origin is None or self.origin.grouped

    def write(self, folder: Path | str) -> None:
        write_text(Path(folder) / "about.json", self.model_dump_json(indent=2) + "\n")

    @classmethod
    def read(cls, folder: Path | str) -> "About":
        return cls.model_validate_json((Path(folder) / "about.json").read_bytes())


def why_left_out(*folders: Path | str) -> str | None:
    """The reason of the first of these sets, or folders of models, that was left out."""
    noted = (About.read(folder) for folder in folders if Path(folder, "about.json").exists())
    return next((about.left_out for about in noted if about.left_out), None)


def leave_out(folder: Path | str, reason: str) -> None:
    """DVC wants every output, so what the measured side cannot serve is a folder that says why it is empty."""
    About(source="none", settings={}, left_out=reason).write(folder)


def missing_parts() -> dict[str, str]:
    return dict(json.loads(LEFT_OUT.read_bytes()))


def supplied(name: str) -> Path | None:
    """The folder of an input from outside the project, or None where the study makes its own."""
    return LINKS.absolute() / name if listing(name)["sha256"] else None


def listing(name: str) -> dict[str, Any]:
    """An input's files with their hashes, and what the `inputs` stage noted of them."""
    return dict(json.loads((INPUTS / f"{name}.json").read_bytes()))
