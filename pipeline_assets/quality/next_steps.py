"""The commands that come next for a day that is blocked, or has held groups."""

import shlex
from datetime import date

from pipeline_assets.quality.baselines import Baseline
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.source import Source


def next_step(source: Source, day: date, verdict: Verdict, baseline: Baseline) -> str:
    name, summary = source.name, verdict.summary
    failed = {result.name for result in verdict.blockers}
    accept = f'pipeline accept {name} --day {day} --reason "..."'
    if not failed:
        if not (group := next(iter(verdict.held), "")):
            return ""
        return f"If a held group is right as it is: {accept} --group {shlex.quote(group)}"
    if "fetch_errors" in failed:
        lines = [f"To fetch today again, once the site answers: pipeline run {name}"]
        if not summary.rows:
            lines.append(f"If the source needs a fix, then: pipeline run {name} --day {day}")
        else:
            lines.append(f"To load the day without those pages: {accept}")
        return "\n".join(lines)
    lines = [f"Once it is fixed: pipeline run {name} --day {day}"]
    if summary.rows > summary.rejects:
        is_lasting = baseline.sizes and failed & {"volume", "null_rate"}
        option = " --new-baseline" if is_lasting else ""
        lines.append(f"If the data is right as it is: {accept}{option}")
    return "\n".join(lines)
