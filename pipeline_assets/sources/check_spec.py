"""The `checks` key: each check's limits, and whether it blocks or warns."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pipeline_assets.sources.base_model import Model, Share, SpecError


class Check(Model):
    action: Literal["block", "warn"] = Field("block", description="What a failure does.")


class RateCheck(Check):
    max: Share | None = Field(None, description="The highest share that passes.")


class VolumeCheck(Check):
    min: int | None = Field(None, ge=0, description="The fewest rows that pass.")
    max: int | None = Field(None, ge=0, description="The most rows that pass.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise SpecError(f"is above `max` ({self.max}). Swap them.", "min")
        return self


def _rate_check(description: str) -> Any:
    return Field(default_factory=RateCheck, description=description)


class Checks(Model):
    volume: VolumeCheck = Field(
        default_factory=VolumeCheck, description="There are rows, and about as many as usual."
    )
    null_rate: RateCheck = _rate_check("No field is emptier than it should be.")
    price_range: RateCheck = _rate_check("Prices lie between the field's min and max.")
    price_drift: RateCheck = _rate_check("Few prices moved over 5x or changed currency.")
    rejection_rate: RateCheck = _rate_check("Few rows are quarantined.")
    duplicate_rate: RateCheck = _rate_check("Few keys have rows that disagree.")
    fetch_errors: RateCheck = _rate_check("The crawl finished, and few pages failed.")
    completeness: RateCheck = _rate_check("Each list was read to its end.")
    key_churn: RateCheck = _rate_check("Keys come and go about as they usually do.")
    value_drift: Check = Field(
        default_factory=Check, description="Each field still means what it did."
    )
    one_of: RateCheck = _rate_check("Values are among their field's `one_of`.")
    rules: RateCheck = _rate_check("Few rows break each rule.")
    pandera: RateCheck = _rate_check("Rows fit the source's own Pandera schema.")
    by: str | None = Field(
        None, description="A field whose values are checked one by one, in place of the hosts."
    )

    def named(self, name: str) -> Check:
        """The settings of a built-in check, or of the rule with that name."""
        return getattr(self, name) if name in Checks.model_fields else self.rules
