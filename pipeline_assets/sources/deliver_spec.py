"""The `deliver` key: where a source's rows go besides the warehouse."""

import re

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
_DATA_FILE = re.compile(
    r"\.(csv|tsv|txt|xlsx?|ods|json|jsonl|ndjson|xml|parquet|db|sqlite3?|duckdb|zip|gz)$", re.I
)


def target_kind(url: str) -> str | None:
    for start, kind in _KIND_BY_START.items():
        if url.startswith(start):
            return kind if url != start else None
    # A bare word or a mistyped URL must not become a folder by that name.
    is_folder = url.startswith(_FOLDER_STARTS) or ("/" in url and not {":", "@"} & set(url))
    return "folder" if is_folder else None


def target_fault(url: str) -> str:
    """Why `url` is no target, or "". It never quotes the URL, which may hold a password."""
    kind = target_kind(url)
    is_path = kind in ("folder", "s3") or not (kind or ":" in url)
    # A bucket's name may end like a file's.
    if is_path and _DATA_FILE.search(re.sub(r"^s3://[^/]*", "", url)):
        return (
            "names a file, but a path gets a folder of Parquet files. For a daily file, write "
            'exports/NAME.yaml, or run `pipeline query "FROM SOURCE.latest" --output FILE` once; '
            "for SQLite, write "
            "sqlite:///FILE; for a folder by this name, end it with a slash."
        )
    return "" if kind else f"is not a target. {TARGET_FORMS}"


class DeliverySettings(Model):
    deliver: Texts = Field(
        (), repr=False, description="Databases and folders that get the checked rows."
    )

    @field_validator("deliver")
    @classmethod
    def _targets_are_known(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        for index, url in enumerate(urls):
            if not PLACEHOLDER.match(url) and (fault := target_fault(url)):
                raise SpecError(fault, index)
            if url in urls[:index]:
                raise SpecError("lists a target twice. Remove one.", index)
        return urls
