"""A valid source in its project folder, and the digests that say when its results are stale."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from pipeline_assets.project.folder import Project
from pipeline_assets.sources.base_model import SpecError
from pipeline_assets.sources.spec import Level, Spec

_EXTRACTION_KEYS = {*Level.model_fields, "locale", "currency", "timezone", "sites"}


def digest_of(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Source:
    name: str
    spec: Spec
    project: Project
    # Days whose transform gets the project's present files, in place of their archived copies.
    reread_days: frozenset[date] = frozenset()

    def __post_init__(self) -> None:
        """Gives each `requests` function its code, since worker processes get only the spec."""
        for depth, level in enumerate(self.spec.levels):
            if (function := level.requests) and not function.code:
                if not (path := self.module_file(function.reference)):
                    module = function.reference.partition(":")[0]
                    message = f"There is no module `{module}` in the project folder."
                    raise SpecError(message, *["follow"] * depth, "requests")
                function.code, function.path = path.read_bytes(), path
                function.project_root = self.project.root

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.spec.timezone)).date()

    def today(self) -> date:
        return self.day_of(datetime.now(UTC))

    @property
    def is_scheduled(self) -> bool:
        return self.spec.enabled and self.spec.schedule is not None

    def find_file(self, name: str) -> Path | None:
        """A file that the source names, beside it or in the project folder."""
        candidates = (self.project.sources / name, self.project.root / name)
        return next((path for path in candidates if path.is_file()), None)

    def module_file(self, reference: str) -> Path | None:
        """The file of the module in a `module:name`."""
        module = reference.partition(":")[0].replace(".", "/")
        return self.find_file(f"{module}.py") or self.find_file(f"{module}/__init__.py")

    @cached_property
    def crawl_digest(self) -> str:
        """Changes with whatever decides which pages are fetched."""
        keys = {"link", "next", "each", "descend", "requests", "unpack"}
        links = [
            level.model_dump(include=keys, exclude_defaults=True) for level in self.spec.levels
        ]
        starts = self._dump({"start", "first_page", "for_each"})
        return digest_of(starts, links, self.spec.fetch.hosts)

    @cached_property
    def extraction_digest(self) -> str:
        """Changes with whatever decides what one page gives."""
        return digest_of(self._dump(_EXTRACTION_KEYS), list(self.spec.all_fields))

    @cached_property
    def field_digests(self) -> dict[str, str]:
        """For each field, what changes with whatever decides its values."""
        shared = self._dump({"locale", "currency", "timezone"}), self._code(self.spec.transform)
        variants = [self.spec.all_fields, *(site.fields for site in self.spec.sites.values())]
        return {
            name: digest_of(
                shared,
                [v[name].model_dump(exclude_defaults=True) for v in variants if name in v],
            )[:8]
            for name in self.spec.all_fields
        }

    @cached_property
    def parse_digest(self) -> str:
        return digest_of(
            self.extraction_digest,
            self._dump({"key", "duplicates", "transform", "incremental", "first_page"}),
            self.spec.fetch.hosts,
            self._code(self.spec.transform),
        )

    @cached_property
    def config_digest(self) -> str:
        """What a verdict is bound to."""
        gate = self._dump({"checks", "rules", "pandera", "mode", "remove_after"})
        schema = [self._code(self.spec.pandera)] if self.spec.pandera else []
        return digest_of(self.parse_digest, gate, *schema)

    def _code(self, reference: str | None) -> str:
        path = self.module_file(reference) if reference else None
        return path.read_bytes().hex() if path else ""

    def _dump(self, keys: set[str]) -> object:
        # Defaults are left out, so that a release with a new key makes nothing stale.
        return self.spec.model_dump(include=keys, exclude_defaults=True, mode="json")
