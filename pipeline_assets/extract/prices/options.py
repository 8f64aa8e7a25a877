"""Weighs the amounts on controls: add-ons to tick, and sizes to choose from."""

import re
from collections import defaultdict

from pipeline_assets.extract.html.text import AnyElement
from pipeline_assets.extract.prices.entries import AMONG_WORDS, NAMED_LEVELS, PLAIN, Entry
from pipeline_assets.extract.prices.vocabulary import Role

_UNSELECTED = 0.2
_ONE_OF_SEVERAL = 0.5
_SELECTED_CLASS = re.compile(r"(?<![a-z])(?<!not-)(?:selected|active|checked)(?![a-z])")


def weigh_options(entries: list[Entry]) -> None:
    """A box to tick holds an add-on. Of the prices of several options, the selected one counts."""
    chosen: list[AnyElement] = []
    for entry in entries:
        for box in entry.lineage[:NAMED_LEVELS]:
            control = _control(box)
            if control is not None and control.get("type") == "checkbox":
                entry.candidate.roles |= {Role.EXTRA}
            elif is_selected(box) or (control is not None and control.get("checked") is not None):
                chosen.append(box)
    for options in _option_lists(entries):
        for entry in options:
            if not any(box in chosen for box in entry.lineage):
                entry.candidate.weight *= _ONE_OF_SEVERAL
    for box in chosen:
        rivals = {*box.itersiblings(str(box.tag)), *box.itersiblings(str(box.tag), preceding=True)}
        others = [entry for entry in entries if not rivals.isdisjoint(entry.lineage)]
        for entry in entries if others else ():
            if entry in others:
                entry.candidate.weight *= _UNSELECTED
            elif box in entry.lineage and Role.WORDED in entry.candidate.roles:
                entry.candidate.roles -= {Role.WORDED}
                entry.candidate.weight /= AMONG_WORDS


def _option_lists(entries: list[Entry]) -> list[list[Entry]]:
    """The amounts on buttons, labels or links that stand side by side."""
    lists: defaultdict[object, dict[AnyElement, Entry]] = defaultdict(dict)
    for entry in entries:
        if (option := entry.option) is not None and entry.candidate.roles <= PLAIN:
            lists[option.getparent(), option.tag].setdefault(option, entry)
    return [list(options.values()) for options in lists.values() if len(options) > 1]


def _control(box: AnyElement) -> "AnyElement | None":
    """The input that a label or a short row belongs to."""
    if box.tag != "label":
        return box[0] if 0 < len(box) <= 4 and box[0].tag == "input" else None
    for control in box.iter("input"):
        return control
    before = box.getprevious()
    return before if before is not None and before.tag == "input" else None


def is_selected(box: AnyElement) -> bool:
    states = map(box.get, ("aria-current", "aria-selected", "aria-checked", "aria-pressed"))
    return "true" in states or _SELECTED_CLASS.search(box.get("class", "").lower()) is not None
