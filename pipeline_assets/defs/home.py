"""The folder in which Dagster keeps the project's run history."""

import json
import re
from importlib import metadata
from pathlib import Path

from pipeline_assets.project.errors import required_extra
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.format import prepare_data

NO_COMPUTE_LOGS = {
    "module": "dagster._core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}
_STORAGE_VARIABLE = "PIPELINE_DAGSTER_STORAGE"


def dagster_environment(project: Project) -> dict[str, str]:
    """Prepare the folder, and return the variables that point Dagster at it."""
    prepare_data(project)
    home = project.dagster_home
    settings, own = home / "dagster.yaml", project.root / "dagster.yaml"
    # Dagster reads settings from its home only. A home that the user chose keeps its own.
    if home.is_relative_to(project.data) or not settings.exists():
        wanted = (own if own.exists() else Path(__file__).with_name("dagster.yaml")).read_bytes()
        wanted += _server_settings(project, wanted)
        if not settings.exists() or settings.read_bytes() != wanted:
            write_atomically(settings, wanted)
    # SQLAlchemy would choose a driver that Dagster does not work with.
    postgres = re.sub(r"^\w+", "postgresql+psycopg2", project.servers.postgres)
    # Dagster stores a run's times in the session's zone, and reads them as UTC.
    storage = {_STORAGE_VARIABLE: postgres, "PGTZ": "UTC"} if postgres else {}
    return storage | {
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PIPELINE_HOME": str(project.root),
    }


def _server_settings(project: Project, chosen: bytes) -> bytes:
    """The sections that the project's servers call for, unless the user has written their own."""
    sections: dict[str, object] = {}
    if project.servers.postgres:
        with required_extra("cluster", "PIPELINE_POSTGRES"):
            metadata.version("dagster-postgres")
        sections["storage"] = {"postgres": {"postgres_url": {"env": _STORAGE_VARIABLE}}}
    if project.servers.redis:
        # A worker would write them to its own disk, under this machine's path.
        sections["compute_logs"] = NO_COMPUTE_LOGS
    return "".join(
        f"\n{name}: {json.dumps(section)}\n"
        for name, section in sections.items()
        if not re.search(rf"(?m)^{name}:".encode(), chosen)
    ).encode()
