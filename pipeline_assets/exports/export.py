"""A valid export in its project folder: what it reads, and for which days it is owed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.compare.comparison import Comparison, load_comparisons
from pipeline_assets.exports.inputs import Input, comparison_input, last_loaded, source_input
from pipeline_assets.exports.queries import qualifiers_in
from pipeline_assets.exports.receipts import read_receipt
from pipeline_assets.exports.spec import ExportSpec
from pipeline_assets.exports.targets import Target
from pipeline_assets.project.errors import PipelineError, SourceError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.project.secrets import names_in
from pipeline_assets.sources.base_model import SpecError, suggestion
from pipeline_assets.sources.derived import Outcome, RunOptions, load_files, today_in
from pipeline_assets.sources.loader import load_catalogue, load_source, source_files, yaml_files
from pipeline_assets.sources.source import Source, digest_of

CURRENT = "current_figures"
_BROKEN = "its figures may be old, since its file has a mistake"


@dataclass(frozen=True)
class Export:
    kind: ClassVar[str] = "export"
    asset: ClassVar[str] = "export"

    name: str
    spec: ExportSpec
    project: Project
    reads: Sequence[str]
    comparisons: Sequence[Comparison]

    @property
    def description(self) -> str:
        sheets, targets = ", ".join(self.spec.sheets), ", ".join(t.label for t in self.targets)
        return self.spec.description or f"{sheets}, once a day to {targets}."

    @property
    def enabled(self) -> bool:
        return self.spec.enabled

    @property
    def checks(self) -> Mapping[str, str]:
        return {CURRENT: "All that it reads has the day's own figures."}

    @property
    def timezone(self) -> str:
        zones = [c.timezone for c in self.comparisons] + [s.spec.timezone for s in self.sources]
        return self.spec.timezone or next(iter(zones), "UTC")

    @property
    def alerts(self) -> Sequence[str]:
        if self.spec.alerts is not None:
            return self.spec.alerts
        return [*dict.fromkeys(url for source in self.sources for url in source.spec.alerts)]

    @property
    def targets(self) -> list[Target]:
        return [Target(self.project, n, to) for n, to in enumerate(self.spec.to, start=1)]

    @property
    def sources(self) -> list[Source]:
        """With those that it reads through a comparison."""
        return [source for source in self._sources.values() if source]

    @property
    def spec_digest(self) -> str:
        return digest_of(self.spec.model_dump(include={"sheets", "to"}))

    def first_day(self) -> date:
        archives = (self.project.archive(name) for name in self._sources)
        stored = [day for archive in archives for day in day_folders(archive)[:1]]
        return min([today_in(self.timezone), *stored])

    def days(self) -> list[date]:
        """Those that have been exported."""
        return day_folders(self.project.parsed(self.name))

    def inputs(self, day: date) -> list[Input]:
        sources = [
            source_input(source, day) if source else Input(name, _BROKEN)
            for name, source in self._sources.items()
        ]
        return [*(comparison_input(each, day, sources) for each in self.comparisons), *sources]

    def has_figures(self, inputs: Sequence[Input]) -> bool:
        """Whether any table that its queries name has the day's own."""
        return any(each.is_loaded for each in inputs if each.name in self.reads)

    def is_newest(self, day: date) -> bool:
        """Whether tables such as `latest` show that day and no later one."""
        today = today_in(self.timezone)
        return all((last_loaded(source, today) or day) <= day for source in self.sources)

    def is_owed(self, day: date, inputs: Sequence[Input]) -> bool:
        # Without any figures of the day, there is only an earlier file to mark as out of date.
        is_late = any(each.is_due for each in inputs) and bool(self.days())
        if not (is_late or self.has_figures(inputs)):
            return False
        receipt = read_receipt(self.project, self.name, day)
        is_same = receipt.is_final or receipt.inputs_digest == digest_of(inputs)
        return not (is_same and receipt.spec_digest == self.spec_digest)

    def pending(self) -> Mapping[date, str]:
        today = today_in(self.timezone)
        # A crawl may end after midnight.
        days = filter(self.is_newest, (today - timedelta(days=1), today))
        inputs = {day: self.inputs(day) for day in days}
        return {
            day: digest_of(self.spec_digest, found)
            for day, found in inputs.items()
            if self.is_owed(day, found) and (day == today or self.has_figures(found))
        }

    def check(self, target: Target) -> None:
        target.check(len(self.spec.sheets))
        if target.is_file and target.path(today_in(self.timezone)).resolve() in self._read_files:
            raise UsageError("A comparison or a source reads that file. Choose another name.")

    def validate(self) -> str:
        unset = names_in(*self.spec.to) - self.project.environment().keys()
        for target in self.targets:
            try:
                if not unset & names_in(target.written):
                    self.check(target)
            except PipelineError as error:
                raise SourceError(f"exports/{self.name}.yaml: {target.label}: {error}") from None
        after = f", after {', '.join(self.reads)}" if self.reads else ""
        return after + "".join(f"; {name} is not set" for name in sorted(unset))

    def run(self, day: date, options: RunOptions, /) -> Outcome | None:
        from pipeline_assets.exports.run import export_day

        return None if options.rebuild else export_day(self, day, options)

    @cached_property
    def _read_files(self) -> set[Path]:
        """Catalogues, confirmed answers and watchlists, which are the user's own work."""
        comparisons = load_comparisons(self.project)[0]
        paths = [c.find_file(n) for c in comparisons for n in (c.spec.catalogue, c.spec.confirmed)]
        for source in load_catalogue(self.project).sources:
            paths += [source.find_file(start.file) for start in source.spec.start if start.file]
        return {path.resolve() for path in paths if path}

    @cached_property
    def _sources(self) -> dict[str, Source | None]:
        """None for a file that has a mistake."""
        compared = {comparison.name: comparison.reads for comparison in self.comparisons}
        names = (name for read in self.reads for name in compared.get(read, [read]))
        return {name: _valid_source(self.project, name) for name in dict.fromkeys(names)}


def load_exports(project: Project) -> tuple[list[Export], dict[str, SourceError]]:
    comparisons = load_comparisons(project)[0]
    return load_files(project, "exports", ExportSpec, partial(_export, comparisons))


def _export(comparisons: list[Comparison], name: str, spec: ExportSpec, project: Project) -> Export:
    files = (*source_files(project), *yaml_files(project.comparisons))
    known = {path.stem.lower(): path.stem for path in files}
    for index, after in enumerate(spec.after):
        if after.lower() not in known:
            hint = suggestion(after, known.values())
            raise SpecError(f"There is no source or comparison `{after}`. {hint}", "after", index)
    named = [word for sql in spec.sheets.values() for word in qualifiers_in(sql)]
    named += [after.lower() for after in spec.after]
    # A query that names none reads views of the user's own, which may read any.
    reads = [*dict.fromkeys(known[word] for word in named if word in known)] or [*known.values()]
    return Export(name, spec, project, reads, [c for c in comparisons if c.name in reads])


def _valid_source(project: Project, name: str) -> Source | None:
    try:
        return load_source(project, name)
    except PipelineError:
        return None
