"""The types that settings and cards are made of."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
LEAST_PPI, MOST_PPI = 150, 4000
Ppi = Annotated[int, Field(ge=LEAST_PPI, le=MOST_PPI)]


class Strict(BaseModel):
    # Built on first use: a command that needs one of these shouldn't pay for all.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def but(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)
