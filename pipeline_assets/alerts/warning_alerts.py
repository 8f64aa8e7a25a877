"""Telling the owner, once, of each thing that the checks warn of."""

from collections.abc import Mapping
from datetime import date, timedelta

from pipeline_assets.alerts.state import Alert, State
from pipeline_assets.warehouse.load_gate import CheckedCrawl

# A flaky list loses keys on some days and not on others, and that is one piece of news.
_RECURRING = "completeness flaky "
_RECURS_WITHIN = timedelta(days=30)
_DAYS_SHOWN = 3


def warning_digest(source: str, state: State, loaded: Mapping[date, CheckedCrawl]) -> Alert | None:
    """Of the days that a run loaded. A warning is news again after a day without it."""
    sections, held = [], dict[str, None]()
    for day, (_, verdict) in sorted(loaded.items()):
        if state.warned_on and day < state.warned_on:
            continue
        news = [
            warning
            for warning in verdict.warnings
            if not state.warned.keys() >= set(warning.topics)
        ]
        if news:
            lines = [
                f"{day} was loaded, with warnings.",
                *(warning.explanation() for warning in news),
            ]
            sections.append("\n".join(filter(None, [*lines, verdict.next_step])))
            held |= dict.fromkeys(
                verdict.held
                if any(" held " in t for warning in news for t in warning.topics)
                else ()
            )
        # An hourly source keeps the day's warnings, so that they are not told every other hour.
        state.warned = {
            topic: last
            for topic, last in state.warned.items()
            if last == day or (topic.startswith(_RECURRING) and day - last <= _RECURS_WITHIN)
        } | {topic: day for warning in verdict.warnings for topic in warning.topics}
        state.warned_on = day
    if not sections:
        return None
    named = ", ".join(list(held)[:3]) + f" and {len(held) - 3} more" * (len(held) > 3)
    title = f"{source} holds {named}" if held else f"{source} has warnings"
    earlier = [
        f"{len(sections) - _DAYS_SHOWN} earlier days had warnings too: pipeline status {source}"
    ]
    body = earlier * (len(sections) > _DAYS_SHOWN) + sections[-_DAYS_SHOWN:]
    return Alert(kind="warning", title=title, body="\n\n".join(body))
