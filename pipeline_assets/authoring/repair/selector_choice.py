"""Deciding whether a selector is broken, and whether exactly one answer is safe to write."""

from collections.abc import Sequence

from pipeline_assets.authoring.repair.element_fingerprint import are_related
from pipeline_assets.authoring.repair.findings import Finding, shown
from pipeline_assets.authoring.repair.plausibility import Doubts
from pipeline_assets.authoring.repair.row_alignment import Pair
from pipeline_assets.authoring.repair.selector_refs import Slot
from pipeline_assets.authoring.repair.selector_search import Contender, Search
from pipeline_assets.authoring.yaml_text import flow
from pipeline_assets.sources.field_spec import NUMERIC_TYPES

# The share of rows that the checks let a required field miss.
_TOLERATED_LOSS = 0.05


def mend_values(slot: Slot, pairs: Sequence[Pair], deadline: float) -> Finding | None:
    """None if the selector still does its job. Raises TimeoutError at the deadline."""
    search = Search(slot, pairs, deadline)
    before = search.agreement(search.current)
    tolerated = max(3, _TOLERATED_LOSS * before.compared)
    is_lost = before.lost > before.compared / 2 or before.lost >= tolerated
    if not is_lost and before.agreeing >= before.compared / 2:
        return None
    contenders = sorted(search.contenders(), key=lambda candidate: candidate.path)
    check = Doubts(search, is_lost)
    objections = [check.about(candidate) for candidate in contenders]
    if plausible := [
        candidate for candidate, why in zip(contenders, objections, strict=True) if not why
    ]:
        return _settled(
            search,
            [candidate for candidate in plausible if not check.is_copy(candidate)] or plausible,
        )
    hint = ""
    if contenders:
        hint = f". {flow(contenders[0].path.written)} has like values, but {objections[0]}"
    if is_lost:
        rows = f"{before.lost:,} of {before.compared:,} rows"
        reason = f"it is lost in {rows}, and nothing has taken its place{hint}"
        return Finding(slot, "gone", reason)
    # One value that moves is what a watchlist is for.
    if before.compared < 3:
        return None
    return Finding(slot, "changed", f"it still matches, and gives other values{hint}", None, before)


def _settled(search: Search, plausible: list[Contender]) -> Finding:
    slot, old = search.slot, search.old_look
    if old.label and (
        labelled := [candidate for candidate in plausible if candidate.look.label == old.label]
    ):
        plausible = labelled
    # A position is worth considering only where nothing names the element.
    plausible = [
        candidate
        for candidate in plausible
        if not candidate.path.positional
        or not any(
            not other.path.positional and _same_place(candidate, other) for other in plausible
        )
    ]
    is_steady = slot.spec.type not in (*NUMERIC_TYPES, "bool")

    def mistakes(candidate: Contender) -> int:
        both = list(zip(candidate.values, search.wanted, strict=True))
        if is_steady:
            return sum(value != wanted for value, wanted in both)
        return sum((value is None) != (wanted is None) for value, wanted in both)

    best = min(
        plausible,
        key=lambda candidate: (
            mistakes(candidate),
            candidate.path.cost - 2 * old.likeness(candidate.look),
        ),
    )
    has_moved = bool(search.agreement(best.values).differing)
    for rival in (
        candidate
        for candidate in plausible
        if not is_steady or mistakes(candidate) == mistakes(best)
    ):
        either = f"{flow(best.path.written)} and {flow(rival.path.written)} both fit"
        for ours, theirs in zip(best.values, rival.values, strict=True):
            if ours != theirs and None not in (ours, theirs):
                example = f"one gives {shown(ours)} where the other gives {shown(theirs)}"
                return Finding(slot, "unsure", f"{either}, but {example}")
        is_tied = old.likeness(rival.look) >= old.likeness(best.look)
        is_open = slot.spec.type == "price" and not has_moved and not _same_place(best, rival)
        if is_open and is_tied and not best.look.words & old.words and _both_shown(best, rival):
            return Finding(slot, "unsure", f"{either}, and no price moved to tell them apart")
    return Finding(slot, "mended", path=best.path, agreement=search.agreement(best.values))


def _same_place(one: Contender, other: Contender) -> bool:
    both = [(a[0], b[0]) for a, b in zip(one.matches, other.matches, strict=True) if a and b]
    return sum(are_related(*pair) for pair in both) > len(both) / 2


def _both_shown(*contenders: Contender) -> bool:
    return all(candidate.look.tag not in ("meta", "script") for candidate in contenders)
