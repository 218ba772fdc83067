"""params.yaml, and the blocks of it that every part of the study reads."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, TypeAdapter, ValidationError

from sas_fidelity.core.errors import InputError
from sas_fidelity.core.settings import UNKNOWN_NAME, Settings, cause_of, parsed_yaml

Seed = Annotated[int, Field(ge=0)]
SceneCount = Annotated[int, Field(ge=2, le=10_000)]
Density = Annotated[int, Field(ge=1, le=4096)]
DynamicRangeDb = Annotated[float, Field(ge=1, le=140)] | None
DEFAULT_RANGE_DB = 40.0


class Imaging(Settings):
    chip_px: Annotated[int, Field(ge=8, le=4096)]
    pixel_m: PositiveFloat
    field_of_view_deg: Annotated[float, Field(gt=0, le=180)]
    dynamic_range_db: DynamicRangeDb = Field(DEFAULT_RANGE_DB, exclude=True)  # for training; no chip depends on it

    @property
    def keywords(self) -> dict[str, Any]:
        """For `form_chips`."""
        return {"side_px": self.chip_px, "pixel_m": self.pixel_m, "field_of_view_deg": self.field_of_view_deg}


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
        loaded = parsed_yaml("params.yaml", Path("params.yaml").read_text(encoding="utf-8"))
    except UnicodeDecodeError:
        raise InputError("params.yaml is not UTF-8 text, which DVC needs; save it as that") from None
    if not isinstance(loaded, dict) or not loaded:
        found = "holds no lines of the form `name: value`" if loaded else "is empty"
        raise InputError(f"params.yaml {found}; `git checkout -- params.yaml` brings back the last that was committed")
    return loaded


def _first_fault(path: list[str], error: ValidationError) -> str:
    fault = cause_of(error)
    field = ".".join(map(str, [*path, *fault["loc"]]))
    if fault["type"] in UNKNOWN_NAME:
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
