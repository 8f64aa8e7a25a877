"""The run config that the UI's launchpad offers."""

import dagster as dg
from pydantic import Field


class FetchConfig(dg.Config):
    full: bool = Field(
        False, description="Fetch every page anew, trusting no ETag, sitemap date or watermark."
    )
    fetch: bool = Field(
        True, description="Set to false to send no request, and use what the archive has for today."
    )


class Acceptance(dg.Config):
    reason: str = Field(description="Why the rows are right. It is kept beside the archive.")
    new_baseline: bool = Field(
        False, description="Compare later days with this one, and not with earlier ones."
    )
    groups: list[str] = Field([], description="Accept only these held groups. Empty accepts all.")


class ParseConfig(dg.Config):
    accept: Acceptance | None = Field(
        None, description="Waive the checks that this day failed, for exactly the rows it had then."
    )
    reread_files: bool = Field(
        False, description="Give past days the present files of the transform, not their copies."
    )


class RebuildConfig(dg.Config):
    drop_blocked: bool = Field(
        False, description="Let loaded days that no longer pass the checks leave the table."
    )
