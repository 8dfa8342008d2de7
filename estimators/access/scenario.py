"""A change to an airport: new values, modes or services laid over its file, and changes to the parties' columns."""

from typing import Any, Literal

from pydantic import Field, model_validator

from estimators.access.airport import Airport
from estimators.choice.specification import Formula
from estimators.errors import InputError
from estimators.support.documents import Document, explain, merged

Overlay = dict[str, Any]
_SETTLED = ("shares", "choice_model", "parties")


class Scenario(Document):
    format: Literal[1] = 1
    name: str = ""
    change: dict[str, Formula] = Field(default_factory=dict)
    """New values for columns of the parties, each in terms of the old ones."""
    change_for: Literal["everyone", "passengers", "employees"] = "everyone"
    flights: Overlay = Field(default_factory=dict)
    values: Overlay = Field(default_factory=dict)
    zones: Overlay = Field(default_factory=dict)
    passengers: Overlay = Field(default_factory=dict)
    employees: Overlay = Field(default_factory=dict)
    services: Overlay = Field(default_factory=dict)
    parking: Overlay = Field(default_factory=dict)
    grams_per_mile: Overlay = Field(default_factory=dict)

    @model_validator(mode="after")
    def _leaves_the_calibration_alone(self) -> "Scenario":
        for market, overlay in (("passengers", self.passengers), ("employees", self.employees)):
            settled = [key for key in _tidied(overlay) if key in _SETTLED]
            segments = _tidied(_tidied(overlay).get("segments"))
            settled += [f"segments.{name}.shares" for name, keys in segments.items() if "shares" in _tidied(keys)]
            if settled:
                raise ValueError(f"{market}.{settled[0]} describes today, so it belongs in the airport's file")
        for name, keys in self.parking.items():
            if "full_today" in _tidied(keys):
                raise ValueError(f"parking.{name}.full_today describes today. In a scenario, give `spaces`")
        return self

    def changes(self, market: str) -> dict[str, str]:
        return self.change if self.change_for in ("everyone", market) else {}

    def applied_to(self, airport: Airport) -> Airport:
        overlay = {
            key: table for key, table in self if key in Airport.model_fields and isinstance(table, dict) and table
        }
        try:
            return Airport.model_validate(merged(airport.model_dump(), overlay))
        except ValueError as error:
            raise InputError(explain(error)) from None


def _tidied(table: Any) -> dict[str, Any]:
    """A table with its keys spelt as the airport will read them. Anything else is left for validation to refuse."""
    return {key.strip().lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
