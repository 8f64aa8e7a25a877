"""Makes one day of an export, and takes it to each target that is to have that day."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline_assets.exports.documents import Documents, write_documents
from pipeline_assets.exports.export import CURRENT, Export
from pipeline_assets.exports.queries import uses_day
from pipeline_assets.exports.receipts import read_receipt, update_receipt
from pipeline_assets.exports.targets import WORKBOOK, Target
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.derived import CheckResult, Outcome, RunOptions, today_in
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.files import replacing


def export_day(export: Export, day: date, options: RunOptions) -> Outcome | None:
    run = _Run(export, day, options)
    return run.outcome() if options.is_named or export.is_owed(day, run.inputs) else None


class _Run:
    def __init__(self, export: Export, day: date, options: RunOptions) -> None:
        self._export, self._day, self._options = export, day, options
        self.inputs = export.inputs(day)
        self._has_figures = export.has_figures(self.inputs)
        self._is_newest = export.is_newest(day)
        self._sends_again = options.is_named and options.full
        self._lines = [f"{export.name} {day}:"]
        self._errors: list[str] = []

    def outcome(self) -> Outcome | None:
        targets = self._chosen_targets()
        rows = self._deliver(targets) if targets else {}
        if self._errors:
            raise PipelineError(" ".join(self._lines + self._errors))
        if not targets and not self._is_newest:
            if self._options.is_named:
                self._options.say(" ".join(self._lines))
            return None
        behind = [each for each in self.inputs if each.is_behind]
        self._record(
            spec_digest=self._export.spec_digest,
            inputs_digest=digest_of(self.inputs),
            is_final=self._has_figures and not behind,
        )
        check = CheckResult(CURRENT, not behind, " ".join(map(str, behind or self.inputs)))
        metadata = {f"rows in {sheet}": count for sheet, count in rows.items()}
        return Outcome(" ".join(self._lines), metadata, [check])

    def _chosen_targets(self) -> list[Target]:
        chosen = []
        for target in self._export.targets:
            with self._attempting(target):
                self._export.check(target)
                why_not = self._why_no_file if target.is_file else self._why_no_mail
                if why := why_not(target):
                    self._lines.append(f"Left out {target.label}: {why}.")
                else:
                    chosen.append(target)
        return chosen

    def _why_no_file(self, target: Target) -> str:
        undated = [name for name, sql in self._export.spec.sheets.items() if not uses_day(sql)]
        if undated and not self._is_newest:
            return f"the sheet {undated[0]} has no $day, so it would show a later day"
        if not target.is_dated and (last := max([self._day, *self._export.days()])) > self._day:
            return f"it holds {last}. For a file for each day, put {{day}} in its name"
        # A workbook can say that its figures are old, and yesterday's must not pass for today's.
        can_warn = target.suffix == WORKBOOK and self._is_newest
        return "" if self._has_figures or can_warn else "there are no figures of that day"

    def _why_no_mail(self, target: Target) -> str:
        is_recent = self._day >= today_in(self._export.timezone) - timedelta(days=1)
        if not self._is_newest:
            return "only the newest day is sent"
        if not self._has_figures:
            return "it is sent once there are figures of that day"
        if self._sends_again:
            return ""
        again = f"pipeline run {self._export.name} --day {self._day} --full"
        if not is_recent:
            return f"a past day is sent only by `{again}`"
        is_owed = target.recipients.keys() - self._sent_to()
        return "" if is_owed else f"it has that day already. To send it again: {again}"

    def _deliver(self, targets: list[Target]) -> dict[str, int]:
        """Returns each sheet's number of rows."""
        suffixes = {target.suffix for target in targets}
        with TemporaryDirectory() as folder:
            documents = write_documents(
                self._export, self._day, self.inputs, suffixes, Path(folder), self._options.say
            )
            if self._sends_again:
                self._record(sent_to=())
            for target in targets:
                with self._attempting(target):
                    (self._write if target.is_file else self._send)(target, documents)
        self._lines += documents.cuts
        return documents.rows

    def _write(self, target: Target, documents: Documents) -> None:
        # Recorded first, so that no earlier day can replace the file after a crash.
        self._record()
        with replacing(target.path(self._day)) as scratch:
            shutil.copyfile(documents.files[target.suffix], scratch)
        self._lines.append(f"Wrote {target.label.replace('{day}', str(self._day))}.")

    def _send(self, target: Target, documents: Documents) -> None:
        refused = 0
        for recipient, send in target.recipients.items():
            if recipient in (sent_to := self._sent_to()):
                continue
            if send(documents.message):
                self._record(sent_to=(*sent_to, recipient))
            else:
                refused += 1
        if refused:
            size = documents.message.attachment.stat().st_size // 1000
            whom = f" for {refused} of {len(target.recipients)} recipients"
            raise PipelineError(
                f"It could not be reached, or refused the message ({size:,} KB)"
                f"{whom * (len(target.recipients) > 1)}. Check its host, login and addresses."
            )
        self._lines.append(f"Sent to {target.label}.")

    @contextmanager
    def _attempting(self, target: Target) -> Iterator[None]:
        """One target's trouble does not keep the export from the others."""
        try:
            yield
        except PipelineError as error:
            self._errors.append(f"Failed at {target.label}: {error}")
        except OSError as error:
            # Without the path, part of which may be a secret.
            self._errors.append(
                f"Failed at {target.label}: {error.strerror}. Check the path and its permissions, "
                "and close the file if a program has it open."
            )

    def _sent_to(self) -> tuple[str, ...]:
        return read_receipt(self._export.project, self._export.name, self._day).sent_to

    def _record(self, **changes: object) -> None:
        update_receipt(self._export.project, self._export.name, self._day, changes)
