"""A source's targets: what each is called, and where it is."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pipeline_assets.delivery.credential_filter import without_credentials
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.secrets import PLACEHOLDER, Secrets, names_in
from pipeline_assets.sources.deliver_spec import target_fault, target_kind
from pipeline_assets.sources.source import Source


@dataclass(frozen=True)
class Target:
    source: Source
    name: str
    written: str = field(repr=False)

    @property
    def shown(self) -> str:
        return without_credentials(self.written)

    @property
    def lock(self) -> Path:
        return self.source.project.lock(f"delivery-{self.source.name}.{self.name}")

    @property
    def scratch(self) -> Path:
        return self.source.project.cache(self.source.name) / self.name

    def address(self) -> tuple[str, str]:
        """The kind and the URL, with `${NAME}` filled in."""
        secrets = Secrets(names_in(self.written), self.source.project.environment())
        url = secrets.reveal(self.written)
        if (fault := target_fault(url)) or not (kind := target_kind(url)):
            raise UsageError(f"Its value {fault}")
        is_parsed_as_url = kind in ("postgresql", "mongodb")
        return kind, secrets.reveal_url(self.written) if is_parsed_as_url else url

    def local_path(self, written: str) -> Path:
        return self.source.project.root / Path(written).expanduser()


def targets_of(source: Source) -> list[Target]:
    targets: dict[str, Target] = {}
    for url in source.spec.deliver:
        variable = PLACEHOLDER.match(url)
        word = re.sub(r"[^a-z0-9]", "_", variable[1].lower()) if variable else target_kind(url)
        name, number = f"to_{word}", 1
        while name in targets:
            number += 1
            name = f"to_{word}_{number}"
        targets[name] = Target(source, name, url)
    return list(targets.values())
