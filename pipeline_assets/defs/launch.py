"""The command line's runs: executed in its own process, and kept in Dagster's history.

How a run went is left in its `Terminal`.
"""

from collections.abc import Mapping, Sequence
from datetime import date

import dagster as dg

from pipeline_assets.crawl.plan import can_fetch
from pipeline_assets.defs import compat
from pipeline_assets.defs.assets import source_assets
from pipeline_assets.defs.deliveries import delivery_definitions, delivery_job_name
from pipeline_assets.defs.in_process import execute, open_instance
from pipeline_assets.defs.jobs import accept_job, daily_job, rebuild_job
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import PARSED_RECORDS, RAW_PAGES, Scope, Terminal
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets.delivery.deliver import loads_version
from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.stages import no_archive_notice


class Launcher:
    def __init__(self, source: Source, terminal: Terminal) -> None:
        self._source = source
        self._terminal = terminal
        self._scope = Scope(source.project, terminal=terminal)
        self._outline = Outline.of(source)

    def run(self, days: Sequence[date], full: bool, reread_files: bool = False) -> None:
        source, ledger = self._source, Ledger.of(self._source)
        # Days before the first and after the last with any work would only fill the history.
        if useful := [day for day in days if can_fetch(source, day) or ledger.crawls(day)]:
            configs = {RAW_PAGES: {"full": full}, PARSED_RECORDS: {"reread_files": reread_files}}
            self._launch(daily_job(self._scope, source.name), useful, configs)
        if notice := no_archive_notice(source, [d for d in days if not can_fetch(source, d)]):
            self._terminal.say(notice)

    def accept(self, day: date, **acceptance: object) -> None:
        job = accept_job(self._scope, self._source.name)
        self._launch(job, [day], {PARSED_RECORDS: {"accept": acceptance}})

    def rebuild(self, drop_blocked: bool) -> None:
        job = rebuild_job(self._scope, self._outline, self._source)
        self._launch(job, [], {"rebuild": {"drop_blocked": drop_blocked}})

    def _launch(
        self,
        job: compat.AssetJob | dg.JobDefinition,
        days: Sequence[date],
        configs: Mapping[str, Mapping[str, object]],
    ) -> None:
        """The job, and then what the delivery sensors would do if there were a daemon."""
        scope, source, project = self._scope, self._source, self._source.project
        self._outline.save(project)
        with open_instance(project) as instance:
            assets = source_assets(scope, self._outline, source, days)
            ops = {scope.step_name(source.name, step): {"config": c} for step, c in configs.items()}
            tags = day_tags(days) if days else {}
            execute(scope, dg.Definitions(assets, jobs=[job]), job.name, instance, ops, tags)
            for target in filter(loads_version, targets_of(source)):
                definitions = delivery_definitions(scope, self._outline, source, target.name)
                name = delivery_job_name(scope, source.name, target.name)
                execute(scope, definitions, name, instance, {}, {})
