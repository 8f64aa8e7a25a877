"""Keys and pages that have failed, or been quarantined, day after day."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import DAYS, STATUS
from pipeline_assets.quality.measures import Measure, event

_STUCK_DAYS = 3


def stuck(
    context: CheckContext,
    absences: Absences,
    status: str,
    offenders_of: Callable[[ParsedFiles], pl.LazyFrame | None],
    identity: Sequence[str],
    fix: str,
) -> Iterator[Measure]:
    """`offenders_of` gives a day's offenders, including those that have never loaded."""
    history = context.baseline.with_rows[: _STUCK_DAYS - 1]
    if context.by_group or len(history) < _STUCK_DAYS - 1:
        return
    frames = [absences.keys.filter(pl.col(STATUS) == status, pl.col(DAYS) >= _STUCK_DAYS).lazy()]
    if (rows := offenders_of(context.parsed)) is not None:
        types = [rows.collect_schema()[name] for name in identity]
        for earlier in (offenders_of(day.parsed) for day in history):
            # After a change of key, the earlier days' offenders are others.
            if earlier is None or [*map(earlier.collect_schema().get, identity)] != types:
                break
            rows = rows.join(earlier, on=identity, how="semi", maintain_order="left")
        else:
            frames.append(rows)
    columns = list(dict.fromkeys([*identity, "_url"]))
    found = pl.concat(frame.select(columns) for frame in frames)
    if len(keys := found.unique(identity, maintain_order=True).collect()):
        what = counted(len(keys), "page" if status == "failed" else "key")
        finding = f"{status.capitalize()} for {_STUCK_DAYS} days or more: {what}."
        subjects = [repr(key) for key in keys.select(identity).rows()]
        yield event(f"stuck {status}", finding, fix, keys.lazy(), subjects=subjects)
