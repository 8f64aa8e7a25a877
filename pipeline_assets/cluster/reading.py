"""Reading a large crawl's pages on workers, some segments to a step."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, groupby, islice

from pipeline_assets.cluster.memos import sharing_readings
from pipeline_assets.cluster.scratch import on_scratch
from pipeline_assets.parse.replay import Replay
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import no_progress
from pipeline_assets.project.stored import Stored
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.walk.reading import Job
from pipeline_assets.walk.readings import Readings

_SIZE_VARIABLE = "PIPELINE_PAGES_PER_STEP"
# Starting a step costs as much as reading some thousands of small pages.
_USUAL_SIZE = "5000"


class ReadTask(Stored):
    jobs: list[Job]


def plan_readings(source: Source, days: Iterable[date]) -> Iterator[ReadTask]:
    """The pages that no machine has read yet. If one step would do, the home machine keeps it."""
    with Readings(source) as readings:
        tasks = _in_steps(_unread(source, days, readings), _pages_per_step(source))
        if len(first := list(islice(tasks, 2))) > 1:
            yield from chain(first, tasks)
        readings.finish()


def read_pages(source: Source, task: ReadTask) -> None:
    with on_scratch(source) as here, sharing_readings(here) as readings:
        readings.prepare(task.jobs)


def _unread(source: Source, days: Iterable[date], readings: Readings) -> Iterator[Job]:
    seen: set[bytes] = set()
    for crawl in (crawl for day in days for crawl in Ledger.of(source).crawls(day)[-1:]):
        jobs = Replay(source.spec, crawl, readings, no_progress).last_pages()
        fresh = {key: job for key, job in readings.unknown(jobs) if key not in seen}
        seen.update(fresh)
        yield from sorted(fresh.values(), key=lambda job: job.entry.segment)


def _in_steps(jobs: Iterable[Job], size: int) -> Iterator[ReadTask]:
    step: list[Job] = []
    for _, of_one_segment in groupby(jobs, lambda job: job.entry.segment):
        step += of_one_segment
        if len(step) >= size:
            yield ReadTask(jobs=step)
            step = []
    if step:
        yield ReadTask(jobs=step)


def _pages_per_step(source: Source) -> int:
    written = source.project.environment().get(_SIZE_VARIABLE, _USUAL_SIZE)
    if not written.isdecimal():
        raise UsageError(f"{_SIZE_VARIABLE} is `{written}`. Set it to a number, such as 5000.")
    return int(written)
