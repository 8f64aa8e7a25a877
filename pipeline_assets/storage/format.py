"""`data/FORMAT`, the version of the stored format."""

from pathlib import Path

from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.files import write_atomically

FORMAT_VERSION = 2


def check_format(project: Project) -> None:
    if (stamp := project.data / "FORMAT").exists():
        check_stamp(stamp.read_text(), project.data)


def prepare_data(project: Project) -> None:
    """Call before writing anything, so that an earlier release refuses the folder from then on."""
    stamp = project.data / "FORMAT"
    if not stamp.exists() or check_stamp(stamp.read_text(), project.data) < FORMAT_VERSION:
        write_atomically(stamp, b"%d\n" % FORMAT_VERSION)


def check_stamp(stamp: str, place: Path | str) -> int:
    if stamp.strip() not in map(str, range(1, FORMAT_VERSION + 1)):
        raise PipelineError(
            f"{place} is in format {stamp.strip()}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade pipeline-assets; nothing was changed."
        )
    return int(stamp)
