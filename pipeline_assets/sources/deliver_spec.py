"""The `deliver` key: where a source's rows go besides the warehouse."""

from pydantic import Field, field_validator

from pipeline_assets.project.secrets import PLACEHOLDER
from pipeline_assets.sources.base_model import Model, SpecError, Texts

TARGET_FORMS = (
    "Write postgresql://HOST/DATABASE, mongodb://HOST/DATABASE, sqlite:///FILE, "
    "s3://BUCKET/PREFIX, or a folder such as ./exports."
)
_KIND_BY_START = {
    "postgresql://": "postgresql",
    "postgres://": "postgresql",
    "mongodb://": "mongodb",
    "mongodb+srv://": "mongodb",
    "sqlite:///": "sqlite",
    "s3://": "s3",
}
_FOLDER_STARTS = ("file://", "/", "./", "../", "~/")


def target_kind(url: str) -> str | None:
    for start, kind in _KIND_BY_START.items():
        if url.startswith(start):
            return kind if url != start else None
    # A bare word or a mistyped URL must not become a folder by that name.
    is_folder = url.startswith(_FOLDER_STARTS) or ("/" in url and not {":", "@"} & set(url))
    return "folder" if is_folder else None


class DeliverySettings(Model):
    deliver: Texts = Field(
        (), repr=False, description="Databases and folders that get the checked rows."
    )

    @field_validator("deliver")
    @classmethod
    def _targets_are_known(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        # No message quotes the URL, which may hold a password.
        for index, url in enumerate(urls):
            if not (PLACEHOLDER.match(url) or target_kind(url)):
                raise SpecError(f"is not a target. {TARGET_FORMS}", index)
            if url in urls[:index]:
                raise SpecError("lists a target twice. Remove one.", index)
        return urls
