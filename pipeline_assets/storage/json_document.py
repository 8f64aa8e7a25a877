"""Small JSON documents kept under `data/`."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pipeline_assets.project.errors import Damaged
from pipeline_assets.storage.store import keep


class JsonDocument(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    # What to do about a damaged one.
    FIX: ClassVar[str] = "Restore it from a backup."

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise Damaged(path, cls.FIX) from None

    def write(self, path: Path) -> None:
        keep(path, self.model_dump_json(indent=2).encode())
