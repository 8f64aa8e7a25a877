"""The folder in which Dagster keeps the project's run history."""

import re
from importlib import metadata
from pathlib import Path

from pipeline_assets.defs.databases import check_databases
from pipeline_assets.project.errors import required_extra
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.format import prepare_data

_STORAGE_VARIABLE = "PIPELINE_DAGSTER_STORAGE"
_EVENT_LOG = b"\nevent_log_storage: {module: pipeline_assets.defs.compat.sqlite, class: EventLog}\n"


def dagster_environment(project: Project) -> dict[str, str]:
    """Prepare the folder, and return the variables that point Dagster at it."""
    prepare_data(project)
    check_databases(project)
    home = project.dagster_home
    settings, custom = home / "dagster.yaml", project.root / "dagster.yaml"
    # Dagster reads settings from its home only. A home that the user chose keeps its own.
    if home.is_relative_to(project.data) or not settings.exists():
        wanted = (
            custom if custom.exists() else Path(__file__).with_name("dagster.yaml")
        ).read_bytes()
        wanted += _storage_settings(project, wanted)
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


def _storage_settings(project: Project, chosen: bytes) -> bytes:
    """Dagster's storage, on the project's PostgreSQL if it has one, unless the user has chosen."""
    if re.search(rb"(?m)^(?:run_|event_log_|schedule_)?storage:", chosen):
        return b""
    if not project.servers.postgres:
        return _EVENT_LOG * project.dagster_home.is_relative_to(project.data)
    with required_extra("cluster", "PIPELINE_POSTGRES"):
        metadata.version("dagster-postgres")
    return f"\nstorage: {{postgres: {{postgres_url: {{env: {_STORAGE_VARIABLE}}}}}}}\n".encode()
