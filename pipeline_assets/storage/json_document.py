"""Small JSON documents kept under `data/`."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pipeline_assets.project.errors import PipelineError
from pipeline_assets.storage.store import keep


class JsonDocument(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise PipelineError(
                f"{path} is damaged. Restore it from a backup, or delete it if it is under "
                "data/parsed, where everything can be made again."
            ) from None

    def write(self, path: Path) -> None:
        keep(path, self.model_dump_json(indent=2).encode())
