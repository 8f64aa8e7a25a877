"""A YAML file with a mistake shows as one more asset, `NAME/source_file`, which fails."""

from collections.abc import Mapping

import dagster as dg

from pipeline_assets.defs.scope import Scope
from pipeline_assets.derived import load_derived
from pipeline_assets.project.errors import SourceError, UsageError
from pipeline_assets.sources.derived import derived_files
from pipeline_assets.sources.loader import identifier, load_source, source_files
from pipeline_assets.sources.source import digest_of


def broken_source_definitions(scope: Scope, errors: Mapping[str, SourceError]) -> dg.Definitions:
    if not errors:
        return dg.Definitions()
    # A file may be broken by its very name.
    names = {identifier(name): name for name in errors}
    assets = {name: _file_asset(scope, name, errors[name]) for name in names.values()}
    job = dg.define_asset_job(
        scope.name("check_source_files"),
        list(assets.values()),
        description="Reads the source files that had a mistake when the definitions were loaded.",
    )

    @dg.sensor(
        name=scope.name("mark_broken_sources"),
        description="Turns a broken source file's asset red, by a run that names the mistake.",
        job=job,
        minimum_interval_seconds=15,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def mark_broken_sources() -> list[dg.RunRequest] | dg.SkipReason:
        # Once for each saved version of a file.
        return [
            dg.RunRequest(
                digest_of(path.name, path.stat().st_mtime_ns, errors[path.stem]),
                asset_selection=[assets[path.stem].key],
            )
            for path in (*source_files(scope.project), *derived_files(scope.project))
            if path.stem in assets
        ] or dg.SkipReason("The broken files are gone. Reload the definitions.")

    return dg.Definitions(assets=[*assets.values()], jobs=[job], sensors=[mark_broken_sources])


def _file_asset(scope: Scope, name: str, error: SourceError) -> dg.AssetsDefinition:
    @dg.asset(
        key=scope.key(identifier(name), "source_file"),
        description=f"ERROR: {error}",
        group_name=scope.name(name),
        kinds={"yaml"},
    )
    def source_file() -> dg.MaterializeResult[None]:
        try:
            derived = load_derived(scope.project)
            if name in derived.broken:
                raise derived.broken[name]
            if name not in derived.items:
                load_source(scope.project, name)
        except UsageError as mistake:
            raise dg.Failure(str(mistake), allow_retries=False) from None
        return dg.MaterializeResult(metadata={"next step": "It is valid. Reload the definitions."})

    return source_file
