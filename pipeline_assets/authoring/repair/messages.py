"""Formats findings for the terminal."""

from pipeline_assets.authoring.repair.findings import Agreement, Finding, shown
from pipeline_assets.authoring.yaml_text import flow_yaml

_EXAMPLES = 3
_HEADINGS = {"gone": "gone", "changed": "left alone", "unsure": "not fixed"}


def headline(finding: Finding) -> str:
    name = finding.ref.name
    selector = flow_yaml(finding.path.written) if finding.path else ""
    if finding.outcome != "fixed":
        considered = f" The candidate was {selector}" if selector else ""
        return f"{name}: {_HEADINGS[finding.outcome]}: {finding.reason}.{considered}"
    if not (agreement := finding.agreement):
        return f"{name}: {selector}, as above"
    verb = "finds" if finding.ref.kind == "each" else "agrees on"
    unit = "pages" if finding.ref.kind in ("next", "descend", "expect") else "rows"
    return f"{name}: {selector} {verb} {agreement.agreeing:,} of {agreement.compared:,} {unit}"


def describe(finding: Finding) -> list[str]:
    agreement = finding.agreement
    if not agreement or not agreement.differing or finding.ref.kind == "each":
        return [headline(finding)]
    count = len(agreement.differing)
    if finding.outcome == "fixed":
        others = "the other differs" if count == 1 else f"the other {count:,} differ"
        return [f"{headline(finding)}; {others} like this:", *_examples(agreement)]
    summary = f"{count:,} of {agreement.compared:,} differ like this:"
    return [headline(finding), f"  {summary}", *_examples(agreement)]


def _examples(agreement: Agreement) -> list[str]:
    examples = agreement.differing[:_EXAMPLES]
    return [f"  {shown(pair.old)} -> {shown(pair.new)}  {pair.url}" for pair in examples]
