"""`pipeline prune`."""

from rich.filesize import decimal

from pipeline_assets.cli.arguments import choose_stored, current_project
from pipeline_assets.cli.output import say, warn
from pipeline_assets.defs.history import prune_run_logs
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.formatting import counted
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.prune import PruneResult, prune


def prune_sources(names: list[str], keep_days: int, dry_run: bool, include_blocked: bool) -> int:
    """One source's trouble does not stop the others. Returns the gravest exit code."""
    catalogue, comparisons = choose_stored(names)
    errors: list[PipelineError] = list(catalogue.broken.values())
    for source in catalogue.sources:
        try:
            with open_source(source.project, source.name):
                pruning = prune(source, keep_days, warn, dry_run, include_blocked)
                _describe(source.name, pruning, dry_run)
        except PipelineError as error:
            errors.append(error)
    for comparison in comparisons if names else ():
        say(f"{comparison.name}: nothing to prune. A rebuild needs each day's catalogue.")
    # The history is the whole project's.
    runs, freed = (0, 0) if names else prune_run_logs(current_project(), keep_days, dry_run)
    if runs:
        did = "Would delete" if dry_run else "Deleted"
        say(f"{did} Dagster's logs of {counted(runs, 'run')}, which frees {decimal(freed)}.")
    for each in errors:
        warn(str(each))
    return min((error.exit_code for error in errors), default=0)


def _describe(name: str, pruning: PruneResult, dry_run: bool) -> None:
    days, size = pruning.days, decimal(pruning.freed_bytes)
    if days or pruning.freed_bytes:
        span = f", {days[0]} to {days[-1]}," if days else ""
        did = "would prune" if dry_run else "pruned"
        say(f"{name}: {did} {len(days):,} days{span} which frees {size}.")
    else:
        say(f"{name}: nothing to prune.")
    if waiting := pruning.never_loaded:
        say(
            f"  Kept {len(waiting):,} older days that are not in the warehouse. To load them: "
            f"pipeline run {name} --from {waiting[0]} --to {waiting[-1]}"
        )
    if blocked := pruning.blocked:
        say(
            f"  Kept {counted(len(blocked), 'blocked day')} that never loaded, from {blocked[0]} "
            f"to {blocked[-1]}. Repair or accept them, or delete them with --include-blocked."
        )
