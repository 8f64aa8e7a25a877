"""Reading a large crawl's pages on workers, some segments to a step."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, groupby, islice

from pipeline_assets.cluster.memos import sharing_readings
from pipeline_assets.cluster.scratch import on_scratch
from pipeline_assets.frontier.page_parser import ParseJob
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.replay import Replay
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import no_progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.json_document import JsonDocument

_SIZE_VARIABLE = "PIPELINE_PAGES_PER_STEP"
# Starting a step costs as much as reading some thousands of small pages.
_USUAL_SIZE = "5000"


class ReadTask(JsonDocument):
    jobs: list[ParseJob]


def plan_readings(source: Source, days: Iterable[date]) -> Iterator[ReadTask]:
    """The pages that no machine has read yet. If one step would do, the home machine keeps it."""
    with ParsePool(source) as parse_pool:
        tasks = _in_steps(_unread(source, days, parse_pool), _pages_per_step(source))
        if len(first := list(islice(tasks, 2))) > 1:
            yield from chain(first, tasks)
        parse_pool.finish()


def read_pages(source: Source, task: ReadTask) -> None:
    with on_scratch(source) as here, sharing_readings(here) as parse_pool:
        parse_pool.prepare(task.jobs)


def _unread(source: Source, days: Iterable[date], parse_pool: ParsePool) -> Iterator[ParseJob]:
    seen: set[bytes] = set()
    for crawl in (crawl for day in days for crawl in Ledger.of(source).crawls(day)[-1:]):
        jobs = Replay(source.spec, crawl, parse_pool, no_progress).last_pages()
        fresh = {key: job for key, job in parse_pool.unknown(jobs) if key not in seen}
        seen.update(fresh)
        yield from sorted(fresh.values(), key=lambda job: job.entry.segment)


def _in_steps(jobs: Iterable[ParseJob], size: int) -> Iterator[ReadTask]:
    step: list[ParseJob] = []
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
