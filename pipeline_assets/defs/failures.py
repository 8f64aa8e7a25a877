"""Our errors as Dagster's retries and failures."""

import dagster as dg

from pipeline_assets.defs.compat import cancel_run
from pipeline_assets.defs.scope import Scope
from pipeline_assets.project.errors import Blocked, PipelineError, SourceError, TransientError
from pipeline_assets.sources.source import Source

Context = dg.AssetExecutionContext | dg.OpExecutionContext
# On a run that failed in a way that trying again cannot fix.
NEEDS_OWNER_TAG = "pipeline/needs_owner"
_RETRIES = 3
# With the default `fetch.backoff`, a step waits 30 s, 60 s and 120 s.
_BACKOFFS_BEFORE_RETRY = 15


def retry_if_transient(context: Context, source: Source, error: Exception) -> None:
    may_pass = isinstance(error, TransientError) or not isinstance(error, PipelineError)
    if may_pass and context.retry_number < _RETRIES:
        seconds = _BACKOFFS_BEFORE_RETRY * source.spec.fetch.backoff * 2**context.retry_number
        raise dg.RetryRequested(_RETRIES, seconds) from error


def as_failure(context: Context, scope: Scope, error: PipelineError) -> dg.Failure:
    """The command line gets the first error to end on, and prints any later one."""
    if scope.terminal and scope.terminal.error:
        scope.terminal.say(str(error))
    elif scope.terminal:
        scope.terminal.error = error
    if not isinstance(error, TransientError | Blocked):
        context.instance.add_run_tags(context.run.run_id, {NEEDS_OWNER_TAG: "true"})
    return dg.Failure(str(error), allow_retries=False)


def broken_file(context: Context, error: SourceError) -> dg.Failure:
    message = f"{error}\nNothing was run. Fix the file, and launch again."
    cancel_run(context.instance, context.run, message)
    return dg.Failure(message, allow_retries=False)
