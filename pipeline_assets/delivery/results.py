"""The results and errors of a delivery."""

from dataclasses import dataclass
from datetime import date

from pipeline_assets.delivery.targets import Target
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.quality.ledger import Ledger


@dataclass(frozen=True)
class Refusal:
    key: str
    reason: str


@dataclass(frozen=True)
class Delivered:
    rows: int
    sent: int
    deleted: int
    refusals: tuple[Refusal, ...] = ()


class RowsRefused(Exception):
    """At least one row of a batch does not fit the target. Holds the target's reason."""


def not_ours(what: str, name: str) -> PipelineError:
    return PipelineError(
        f"It has a {what} `{name}` that no delivery made, which was left as it is. "
        f"Rename that {what} or the source, or deliver to another place."
    )


def refuse_older_history(target: Target, theirs: date | None, first_loaded: date) -> None:
    """A second project, or this one after losing data/, would erase the days that it lacks."""
    ours = min([first_loaded, *Ledger.of(target.source).archived_days()])
    if theirs and theirs < ours:
        raise PipelineError(
            f"Its `{target.source.name}` goes back to {theirs}, and this project only to {ours}, "
            "so it was left as it is. Restore data/, or rename or delete it there to begin again."
        )
