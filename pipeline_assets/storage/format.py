"""`data/FORMAT`, the version of the stored format."""

from pathlib import Path

from pipeline_assets.project.errors import Damaged, PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import report
from pipeline_assets.storage.files import write_atomically

FORMAT_VERSION = 3


def check_format(project: Project) -> int | None:
    """The version of `data/`; None if it is new, or has lost its stamp."""
    stamp = project.data / "FORMAT"
    # Looked at first: another process may begin a new folder meanwhile, with the stamp.
    is_in_use = (project.data / "archive").exists()
    if stamp.exists():
        version = check_stamp(stamp.read_bytes(), project.data)
    elif is_in_use:
        version = None
    else:
        return None
    if version is None:
        report(Damaged(stamp, "A run or `pipeline verify` writes it again."))
    return version


def prepare_data(project: Project) -> None:
    """Call before writing anything, so that an earlier release refuses the folder from then on."""
    if check_format(project) != FORMAT_VERSION:
        write_atomically(project.data / "FORMAT", b"%d\n" % FORMAT_VERSION)


def check_stamp(stamp: bytes, place: Path | str) -> int | None:
    """None for a stamp that is damaged."""
    if not stamp.strip().isdigit():
        return None
    if (version := int(stamp)) > FORMAT_VERSION:
        raise PipelineError(
            f"{place} is in format {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade pipeline-assets; nothing was changed."
        )
    return version
