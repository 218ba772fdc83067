"""The base of every block of parameters, and the YAML that they are written in."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from sas_fidelity.core.errors import InputError

UNKNOWN_NAME = ("extra_forbidden", "unexpected_keyword_argument")  # pydantic's faults, in a model and in a dataclass


class Settings(BaseModel):
    """Frozen, with no unknown names, so that a typo is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Checked(Settings):
    """Settings that users write in Python, whose faults are an `InputError` of one line."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(first_fault(type(self).__name__, error)) from None

    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]  # so that a nested block's fault keeps its path


def cause_of(error: ValidationError) -> Mapping[str, Any]:
    """The first fault. A misspelt name also leaves one missing, and the misspelling is the cause."""
    return min(error.errors(), key=lambda fault: fault["type"] not in UNKNOWN_NAME)


def first_fault(name: str, error: ValidationError) -> str:
    fault = cause_of(error)
    return f"{'.'.join([name, *map(str, fault['loc'])])}: {fault['msg'].removeprefix('Value error, ')}"


@lru_cache(1)
def parsed_yaml(name: str, text: str) -> Any:
    """Callers share the result, and must not change it."""
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="safe").load(text)
    except (YAMLError, RecursionError, ValueError) as error:  # the last for a date that cannot be
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"{name} is not valid YAML{where}: {cause.splitlines()[0]}") from None
