"""The fit block of params.yaml, and what the stage stores."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.fidelity.gap import FEWEST_SCENES
from sas_fidelity.fitting.records import FitRecord
from sas_fidelity.fitting.search import call_budget
from sas_fidelity.fitting.space import Space, Values
from sas_fidelity.simulation.model import Model
from sas_fidelity.study.common.params import Density
from sas_fidelity.study.runs.networks import Names

_DENSITY = TypeAdapter[int | None](Density | None)


class FitSettings(Settings):
    """Each of `parameters` is a name in `model`, such as ripples.amplitude_m, or density."""

    enabled: bool
    networks: Names
    scenes: Annotated[int, Field(ge=FEWEST_SCENES, le=1000)]  # of each call
    max_calls: int | None
    rough: bool
    parameters: dict[str, list[int | float | None] | None]  # None drops one, which `dvc exp run -S` cannot do otherwise

    @property
    def fitted(self) -> dict[str, list[int | float | None]]:
        return {name: given for name, given in self.parameters.items() if given is not None}

    @model_validator(mode="after")
    def _possible(self) -> Self:
        space = Space.of(self.fitted)
        for name, given in self.fitted.items():
            for value in space.ranges.get(name, given):
                try:
                    self.applied({name: value}, Model())
                except ValidationError as error:
                    raise ValueError(f"parameters.{name} cannot be {value}: {error.errors()[0]['msg']}") from None
        if self.max_calls is not None and self.max_calls < (least := call_budget(space, self.rough)[0]):
            raise ValueError(f"max_calls must be {least} or more for these parameters")
        return self

    def applied(self, values: Values, model: Model) -> tuple[Model, int | None]:
        """The model with these values, and the density: the dense limit unless it is among them."""
        fields: dict[str, Any] = model.model_dump()
        for name, value in values.items():
            if name.startswith("ripples."):
                fields["ripples"][name.removeprefix("ripples.")] = value
            elif name != "density":
                fields[name] = value
        density = values.get("density")
        return Model.model_validate(fields), _DENSITY.validate_python(density and round(float(density)))

    def start(self, model: Model) -> Values:
        """As near to `model` as is allowed. A cutoff that is off lies above its range."""
        space, start = Space.of(self.fitted), dict[str, Any]()
        own = model.model_dump() | {f"ripples.{name}": value for name, value in model.ripples}
        for name, (low, high) in space.ranges.items():
            start[name] = high if own.get(name) is None else min(max(own[name], low), high)
        for name, options in space.choices.items():
            start[name] = own[name] if name in own and own[name] in options else options[0]
        return start


class ModelFit(Settings):
    """With no record, the stage was off or left out. The verdicts are of the starting model and of the fitted one."""

    format_version: Literal[1] = 1
    record: FitRecord | None = None
    verdict_before: Verdict | None = None
    verdict_after: Verdict | None = None
    left_out: dict[str, str] = Field(default_factory=dict)
