"""Where an export goes: a file, or the recipients behind an Apprise URL."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pipeline_assets.alerts.channels import open_channel
from pipeline_assets.project.errors import PipelineError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.project.secrets import PLACEHOLDER, Secrets, names_in
from pipeline_assets.sources.source import digest_of
from pipeline_assets.warehouse.exports import SUFFIXES

if TYPE_CHECKING:
    from apprise import NotifyBase

WORKBOOK = ".xlsx"
_URL = re.compile(r"[A-Za-z0-9]+://")


class Message(NamedTuple):
    title: str
    body: str
    attachment: Path


def target_fault(target: str, sheets: int) -> str:
    """Why it is no target, or "". It never quotes the target, which may hold a password."""
    if _URL.match(target):
        return ""
    if (suffix := Path(target).suffix.lower()) not in SUFFIXES:
        return (
            f"is neither a file nor an Apprise URL. End a file with {', '.join(SUFFIXES)}; "
            "for mail, write mailtos://USER:${PASSWORD}@HOST?to=ADDRESS."
        )
    if re.search("[{}]", target.replace("{day}", "")):
        return "has a placeholder that is unknown. A file's name can have {day} and ${NAME}."
    if suffix != WORKBOOK and sheets > 1:
        return f"has a {suffix} file, which holds one sheet. Use {WORKBOOK}, or an export for each."
    return ""


@dataclass(frozen=True)
class Target:
    project: Project
    number: int
    written: str = field(repr=False)

    @property
    def label(self) -> str:
        """For messages. A URL may hold a password, so only its scheme is shown."""
        is_plain = "://" not in self.written or PLACEHOLDER.fullmatch(self.written)
        return self.written if is_plain else f"target {self.number} ({self.written.split(':')[0]})"

    @property
    def is_file(self) -> bool:
        return not _URL.match(self._revealed)

    @property
    def is_dated(self) -> bool:
        return "{day}" in self._revealed

    @property
    def suffix(self) -> str:
        return Path(self._revealed).suffix.lower() if self.is_file else WORKBOOK

    def path(self, day: date) -> Path:
        return self.project.root / Path(self._revealed.replace("{day}", str(day))).expanduser()

    def check(self, sheets: int) -> None:
        """What could not be checked in the export's file, without its secrets or Apprise."""
        if fault := target_fault(self._revealed, sheets):
            raise UsageError(f"It {fault}")
        if not self.is_file and not self.recipients:
            raise UsageError("It has no valid address. End it with ?to=ADDRESS.")

    @cached_property
    def recipients(self) -> dict[str, Callable[[Message], bool]]:
        """By a digest of each, a function that sends to it."""
        return dict(self._senders())

    def _senders(self) -> Iterator[tuple[str, Callable[[Message], bool]]]:
        from apprise.plugins.email import NotifyEmail

        for number, service in enumerate(open_channel(self.project, self.written)):
            if not service.attachment_support:
                raise PipelineError("Apprise cannot send attachments there. Use mail or a file.")
            if not isinstance(service, NotifyEmail):
                yield digest_of(self.written, number), partial(_send, service)
                continue
            # One by one, or a retry for an address that is refused would mail the others again.
            for name, address in service.targets:
                (single := copy(service)).targets = [(name, address)]
                yield digest_of(address.lower()), partial(_send, single)

    @cached_property
    def _revealed(self) -> str:
        return Secrets(names_in(self.written), self.project.environment()).reveal(self.written)


def _send(service: "NotifyBase", message: Message) -> bool:
    from apprise import Apprise, NotifyFormat
    from apprise.attachment.file import AttachFile

    title, body, path = message
    sender, file = Apprise(service), AttachFile(str(path))  # type: ignore[no-untyped-call]
    return bool(sender.notify(body, title, body_format=NotifyFormat.TEXT, attach=file))
