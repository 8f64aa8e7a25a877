"""Sending alerts through Apprise. What a channel does not take stays in the outbox."""

import logging
import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from pipeline_assets.alerts.state import Alert, State, editing_state, state_path
from pipeline_assets.project.errors import PipelineError, explained_os_errors
from pipeline_assets.project.folder import Project
from pipeline_assets.project.formatting import harmless
from pipeline_assets.project.secrets import Secrets, names_in
from pipeline_assets.sources.source import Source, digest_of

if TYPE_CHECKING:
    from apprise import Apprise

Say = Callable[[str], None]
_MOST_WAITING = 50
# A channel is left alone for this round after so many failures.
_FAILURES_PER_ROUND = 3
_TRIES_WITH_TEXT = 3
_REFUSED_TEXT = "This channel did not take the alert's text. For the details: pipeline status"
# A refusal is quick. A failure that takes this many seconds is a timeout.
_SLOW = 3
_LATE = timedelta(minutes=5)
# Chat services ring everyone for these, even in plain text.
_MENTION = re.compile(r"(?<![\w/])@(?=\w)|<[@!]")


@contextmanager
def raising(source: Source) -> Iterator[State]:
    """The source's state. Alerts that the block adds to the outbox lose their secrets."""
    with editing_state(source.project, source.name) as state:
        state.channels = list(source.spec.alerts)
        waiting = len(state.outbox)
        try:
            yield state
        finally:
            for alert in state.outbox[waiting:]:
                alert.body = concealed(source, alert.body)


@contextmanager
def never_failing(source: str, say: Say) -> Iterator[None]:
    """Trouble with notifying fails no run, and with one source blinds no sensor to the others."""
    try:
        with explained_os_errors():
            yield
    except PipelineError as error:
        say(f"{source}: {error}")
    except Exception as error:
        # Its message is not ours, and may quote a URL with a token in it.
        place = traceback.extract_tb(error.__traceback__)[-1]
        say(f"{source}: unexpected {type(error).__name__} at {place.filename}:{place.lineno}.")


def concealed(source: Source, text: str) -> str:
    environment = source.project.environment()
    names = filter(environment.get, names_in(source.spec.model_dump_json()))
    return Secrets(names, environment).conceal(text)


def send_outbox(project: Project, source: str, say: Say, down: set[str] | None = None) -> None:
    """`down` gathers the channels that time out, so that a caller need not wait for one twice."""
    if not state_path(project, source).exists():
        return
    down = set() if down is None else down
    with editing_state(project, source) as state:
        for number, channel in enumerate(state.channels, start=1):
            if channel not in down and (error := _send_all(project, channel, state.outbox, down)):
                say(f"{source}: alert channel {number}: {error} The alert is kept for later.")
        everyone = set(map(digest_of, state.channels))
        waiting = [alert for alert in state.outbox if not everyone.issubset(alert.sent_to)]
        state.outbox = waiting[-_MOST_WAITING:]


def _send_all(
    project: Project, channel: str, outbox: list[Alert], down: set[str]
) -> PipelineError | None:
    """Sends in order, and goes on past an alert that is refused. Returns the last failure."""
    mark = digest_of(channel)
    waiting = [alert for alert in outbox if mark not in alert.sent_to]
    errors: list[PipelineError] = []
    while waiting and len(errors) < _FAILURES_PER_ROUND:
        alert, began = waiting.pop(0), time.monotonic()
        failures = alert.failures.get(mark, 0)
        try:
            _send_or_shorten(project, channel, alert, failures)
            alert.sent_to.append(mark)
            down.discard(channel)
        except PipelineError as error:
            errors.append(error)
            alert.failures[mark] = failures + 1
            # The least tried go next, so that every alert gets its turn.
            waiting.sort(key=lambda other: other.failures.get(mark, 0))
            if time.monotonic() - began > _SLOW:
                down.add(channel)
    return errors[-1] if errors else None


def _send_or_shorten(project: Project, channel: str, alert: Alert, failures: int) -> None:
    """An alert whose text a channel keeps refusing goes out with its title alone."""
    try:
        send(project, channel, alert)
    except PipelineError:
        if failures < _TRIES_WITH_TEXT:
            raise
        send(project, channel, alert.model_copy(update={"body": _REFUSED_TEXT}))


def open_channel(project: Project, channel: str) -> "Apprise":
    import apprise

    # Its log lines quote URLs and replies, which may hold tokens.
    logging.getLogger("apprise").disabled = True
    url = Secrets(names_in(channel), project.environment()).reveal_url(channel)
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Pipeline Assets"))
    if not sender.add(url):
        raise PipelineError("Apprise does not know this URL. Check it against Apprise's docs.")
    # By default Apprise sends a text that is over the service's limit, which refuses it.
    if not re.search(r"[?&]overflow=", url):
        for service in sender:
            service.overflow_mode = apprise.OverflowMode.SPLIT
    return sender


def send(project: Project, channel: str, alert: Alert) -> None:
    import apprise

    sender = open_channel(project, channel)
    body = _MENTION.sub("\\g<0>\u200b", harmless(alert.body))
    if datetime.now(UTC) - alert.raised_at > _LATE:
        body += f"\n\nSent late: this was raised at {alert.raised_at:%Y-%m-%d %H:%M} UTC."
    # Declared as text, it is escaped for the channels that take HTML or Markdown.
    if not sender.notify(body, alert.title, alert.kind, body_format=apprise.NotifyFormat.TEXT):
        raise PipelineError("It could not be reached, or refused the alert.")
