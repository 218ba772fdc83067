"""The imaging block of params.yaml."""

from typing import Annotated, Any

from pydantic import Field, PositiveFloat

from sas_fidelity.core.settings import Settings

DynamicRangeDb = Annotated[float, Field(ge=1, le=140)] | None
PAPERS_RANGE_DB = 40.0


class Imaging(Settings):
    chip_px: Annotated[int, Field(ge=8, le=4096)]
    pixel_m: PositiveFloat
    field_of_view_deg: Annotated[float, Field(gt=0, le=180)]
    dynamic_range_db: DynamicRangeDb = Field(PAPERS_RANGE_DB, exclude=True)  # for training; no chip depends on it

    @property
    def keywords(self) -> dict[str, Any]:
        """For `form_chips`."""
        return {"side_px": self.chip_px, "pixel_m": self.pixel_m, "field_of_view_deg": self.field_of_view_deg}
