"""The one place where a project's settings choose its locks and where its work runs.

They are imported by name, so that one machine never loads the `cluster` package. The store is
chosen by `data/STORE`, in `storage/store.py`.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from pipeline_assets.project.settings import Servers


@dataclass(frozen=True)
class Backends:
    servers: Servers

    @property
    def source_lock(self) -> Any:
        """Keeps a source from running twice; called like `storage.locks.local_source_lock`."""
        shared, local = (
            "cluster.postgres_locks:shared_source_lock",
            "storage.locks:local_source_lock",
        )
        return _load(shared if self.servers.postgres else local)

    @property
    def slot_server(self) -> Any:
        """A `crawl.host_slots.SlotServer`, which keeps each host's pace."""
        shared, local = "cluster.redis_slots:RedisSlotServer", "crawl.host_slots:FileSlotServer"
        return _load(shared if self.servers.redis else local)

    @property
    def runner(self) -> Any:
        """A `stages.Runner`, which fetches and parses pages."""
        shared, local = "cluster.runner:WorkerRunner", "stages:LocalRunner"
        return _load(shared if self.servers.redis else local)


def _load(name: str) -> Any:
    return resolve_name(f"pipeline_assets.{name}")
