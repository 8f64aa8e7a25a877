"""The command line's runs: executed in its own process, and kept in Dagster's history.

How a run went is left in its `Terminal`.
"""

import os
from collections.abc import Mapping, Sequence
from datetime import date

import dagster as dg

from pipeline_assets.crawl.plan import can_fetch
from pipeline_assets.defs import compat
from pipeline_assets.defs.assets import source_assets
from pipeline_assets.defs.build import runtime
from pipeline_assets.defs.deliveries import delivery_definitions, delivery_job_name
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.defs.jobs import accept_job, daily_job, rebuild_job
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import PARSED_RECORDS, RAW_PAGES, Scope, Terminal
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets.delivery.deliver import loads_version
from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.stages import no_archive_notice
from pipeline_assets.storage.locks import locked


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
        os.environ.update(dagster_environment(project))
        self._outline.save(project)
        # Two first runs at once would both try to create Dagster's tables.
        with locked(project.lock("dagster")):
            instance = compat.instance_without_capture(str(project.dagster_home))
        with instance:
            assets = source_assets(scope, self._outline, source, days)
            ops = {scope.step_name(source.name, step): {"config": c} for step, c in configs.items()}
            tags = day_tags(days) if days else {}
            self._execute(dg.Definitions(assets, jobs=[job]), job.name, instance, ops, tags)
            for target in filter(loads_version, targets_of(source)):
                definitions = delivery_definitions(scope, self._outline, source, target.name)
                name = delivery_job_name(scope, source.name, target.name)
                self._execute(definitions, name, instance, {}, {})

    def _execute(
        self,
        definitions: dg.Definitions,
        job_name: str,
        instance: dg.DagsterInstance,
        ops: Mapping[str, object],
        tags: Mapping[str, str],
    ) -> None:
        job = dg.Definitions.merge(definitions, runtime(self._scope)).resolve_job_def(job_name)
        config = {"ops": ops, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
        try:
            job.execute_in_process(config, instance=instance, tags=tags)
        except dg.Failure:
            if self._terminal.error is None:
                raise
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
