"""The servers that a project uses when it spans several machines. By default there are none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from pipeline_assets.project.errors import UsageError

_SCHEMES = {
    "PIPELINE_STORE": ("s3://",),
    "PIPELINE_POSTGRES": ("postgresql://", "postgres://"),
    "PIPELINE_REDIS": ("redis://", "rediss://"),
}
VARIABLES = tuple(_SCHEMES)
REDIS_UNUSABLE = "The server that PIPELINE_REDIS names cannot be used. Check it, and run again."


@dataclass(frozen=True)
class Servers:
    store: str
    postgres: str = field(repr=False)
    # With it, pages are fetched and parsed on workers.
    redis: str = field(repr=False)

    @classmethod
    def named_in(cls, environment: Mapping[str, str]) -> Self:
        urls = {name: environment.get(name, "").strip() for name in _SCHEMES}
        for name, schemes in _SCHEMES.items():
            if urls[name] and not urls[name].startswith(schemes):
                raise UsageError(f"{name} must begin with {schemes[0]}. Correct it.")
            if urls["PIPELINE_REDIS"] and not urls[name]:
                raise UsageError(
                    f"PIPELINE_REDIS puts work on workers, which also need {name}. "
                    "Set it in .env or the environment."
                )
        store, postgres, redis = urls.values()
        return cls(store.rstrip("/"), postgres, redis)
