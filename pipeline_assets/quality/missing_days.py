"""Notices about days that a project once had, and that its tables cannot show."""

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.project.folder import Project
from pipeline_assets.project.formatting import counted
from pipeline_assets.sources.derived import derived_files
from pipeline_assets.sources.loader import source_files
from pipeline_assets.sources.source import Source


def lost_days_notice(source: Source) -> str:
    """Names the pruned days whose parsed rows are gone too; "" if there are none."""
    archive, parsed = source.project.archive(source.name), source.project.parsed(source.name)
    pruned = (day for day in day_folders(archive) if any(archive.glob(f"{day}/*/pruned.json")))
    if not (lost := [day for day in pruned if not any(parsed.glob(f"{day}/*/rows.parquet"))]):
        return ""
    return (
        f"{source.name} has neither pages nor parsed rows for {counted(len(lost), 'pruned day')}, "
        f"from {lost[0]} to {lost[-1]}, so a rebuild cannot bring them back. Restore {parsed} "
        f"from a backup, then run: pipeline rebuild {source.name}"
    )


def orphan_notices(project: Project) -> list[str]:
    """One for each archive that has no source file, as after a rename."""
    names = {path.stem for path in (*source_files(project), *derived_files(project))}
    folders = (path for path in sorted(project.data.glob("archive/*")) if path.name not in names)
    return [
        f"data/archive/{folder.name} holds {counted(len(days), 'day')}, but there is no "
        f"sources/{folder.name}.yaml. If you renamed the file, rename it back, or give its folders "
        "in data/archive and data/parsed the new name and run `pipeline rebuild NEW_NAME`. "
        "To retire a source, keep its file with `enabled: false`."
        for folder in folders
        if (days := day_folders(folder))
    ]
