"""An export's file."""

from typing import Self

from pydantic import Field, model_validator

from pipeline_assets.exports.queries import query_fault
from pipeline_assets.exports.targets import target_fault
from pipeline_assets.project.secrets import names_in
from pipeline_assets.sources.alert_spec import Channels
from pipeline_assets.sources.base_model import Model, SpecError, Texts
from pipeline_assets.sources.locale_names import Timezone
from pipeline_assets.warehouse.workbooks import sheet_name_fault

WARNINGS_SHEET = "Read first"


class ExportSpec(Model):
    description: str = Field("", description="Shown in Dagster, and at the top of the mail.")
    sheets: dict[str, str] = Field(
        min_length=1, description="Each sheet's query, by its name. `$day` is the day."
    )
    to: Texts = Field(
        min_length=1, repr=False, description="Files, or Apprise URLs that take attachments."
    )
    after: Texts = Field((), description="Sources and comparisons that it reads through a view.")
    alerts: Channels | None = Field(
        None, repr=False, description="Who hears of a failure. By default, its sources' channels."
    )
    timezone: Timezone | None = Field(
        None, description="Where the day starts. By default, as in the first thing that it reads."
    )
    enabled: bool = Field(True, description="False pauses the export.")

    @model_validator(mode="after")
    def _sheets_are_sound(self) -> Self:
        taken = {WARNINGS_SHEET.lower()}
        for name, sql in self.sheets.items():
            if fault := sheet_name_fault(name) or query_fault(sql):
                raise SpecError(fault, "sheets", name)
            if name.lower() in taken:
                raise SpecError("is the name of another sheet. Rename it.", "sheets", name)
            taken.add(name.lower())
        return self

    @model_validator(mode="after")
    def _targets_are_known(self) -> Self:
        for index, target in enumerate(self.to):
            if not names_in(target) and (fault := target_fault(target, len(self.sheets))):
                raise SpecError(fault, "to", index)
            if target in self.to[:index]:
                raise SpecError("lists a target twice. Remove one.", "to", index)
        return self
