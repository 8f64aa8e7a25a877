"""Decides whether a selector is broken, and whether exactly one replacement is safe."""

from collections.abc import Sequence

from pipeline_assets.authoring.css_steps import words_of
from pipeline_assets.authoring.repair.element_fingerprint import are_related
from pipeline_assets.authoring.repair.findings import Finding, shown
from pipeline_assets.authoring.repair.plausibility import PlausibilityCheck
from pipeline_assets.authoring.repair.rewording import is_reworded, trace_of
from pipeline_assets.authoring.repair.row_alignment import Pair
from pipeline_assets.authoring.repair.selector_refs import SelectorRef
from pipeline_assets.authoring.repair.selector_search import Candidate, SelectorSearch
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.authoring.yaml_text import flow_yaml
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.sources.field_spec import NUMERIC_TYPES

# The share of rows that the checks let a required field miss.
_TOLERATED_LOSS = 0.05
_MARGINS = ("nav", "aside", "footer")


def repair_selector(ref: SelectorRef, pairs: Sequence[Pair], deadline: float) -> Finding | None:
    """None if the selector still works. Raises TimeoutError at the deadline."""
    search = SelectorSearch(ref, pairs, deadline)
    before = search.agreement(search.current)
    tolerated = max(3, _TOLERATED_LOSS * before.compared)
    is_lost = before.lost > before.compared / 2 or before.lost >= tolerated
    if not is_lost and before.agreeing >= before.compared / 2:
        return None
    if not is_lost and before.compared < 3 and _were_edited(search):
        return None
    rows = f"{before.lost:,} of {before.compared:,} rows"
    if unsearched := _unsearched(ref, pairs[0].new):
        reason = f"it is lost in {rows}, and no replacement is sought for {unsearched}"
        return Finding(ref, "unsure", reason) if is_lost else None
    candidates = sorted(search.candidates(), key=lambda candidate: candidate.path)
    check = PlausibilityCheck(search, is_lost)
    objections = [check.objection(candidate) for candidate in candidates]
    if plausible := [c for c, why in zip(candidates, objections, strict=True) if not why]:
        copies = {c.path for c in plausible if check.is_copy(c)}
        # A title's copy is as good as the title, but a number's may be another number tomorrow.
        originals = [c for c in plausible if search.is_distinctive or c.path not in copies]
        return _choose(search, originals or plausible, copies)
    hint = ""
    if candidates:
        hint = f". {flow_yaml(candidates[0].path.written)} has similar values, but {objections[0]}"
    if is_lost:
        # Any page may have a small number by chance.
        is_telling = search.is_distinctive or ref.spec.type in ("price", "text")
        if is_telling and (trace := hint.removeprefix(". ") or trace_of(search)):
            return Finding(ref, "unsure", f"it is lost in {rows}. {trace}")
        reason = f"it is lost in {rows}, and nothing has taken its place{hint}"
        return Finding(ref, "gone", reason)
    # With so few rows, a different value is just a change on the site.
    if before.compared < 3:
        return None
    return Finding(ref, "changed", f"it still matches, and gives other values{hint}", None, before)


def _unsearched(ref: SelectorRef, row: Scope) -> str:
    if ref.fixed_kind:
        return f"a `{ref.fixed_kind}` selector"
    return "the text of a PDF or a workbook" if row.document.is_binary and not row.cells else ""


def _were_edited(search: SelectorSearch) -> bool:
    """Whether the selector reads new wordings of its texts, whose old ones may linger elsewhere."""
    both = [(search.wanted[n], search.current[n]) for n in search.wrong]
    return all(isinstance(a, str) and isinstance(b, str) and is_reworded(a, b) for a, b in both)


def _choose(
    search: SelectorSearch, plausible: list[Candidate], copies: set[SelectorPath]
) -> Finding:
    ref, old = search.ref, search.old_fingerprint
    if old.label and (labelled := [c for c in plausible if c.fingerprint.label == old.label]):
        plausible = labelled
    # A position is worth considering only where nothing names the element.
    named = [candidate for candidate in plausible if not candidate.path.positional]
    plausible = [
        c for c in plausible if not (c.path.positional and any(_same_element(c, n) for n in named))
    ]
    is_stable = ref.spec.type not in (*NUMERIC_TYPES, "bool")

    def mistakes(candidate: Candidate) -> int:
        both = list(zip(candidate.values, search.wanted, strict=True))
        if is_stable:
            return sum(value != wanted for value, wanted in both)
        return sum((value is None) != (wanted is None) for value, wanted in both)

    def similarity(candidate: Candidate) -> int:
        return old.similarity(candidate.fingerprint)

    def cost(candidate: Candidate) -> float:
        path = candidate.path
        is_named = bool(words_of(path.text + path.jmespath) & words_of(str(ref.at[-1])))
        is_aside = _is_in_margin(candidate.matches) and not _is_in_margin(search.old_matches)
        return path.cost - 2 * similarity(candidate) - is_named + (path in copies) + 3 * is_aside

    best = min(plausible, key=lambda candidate: (mistakes(candidate), cost(candidate)))
    has_moved = bool(search.agreement(best.values).differing)
    for rival in (c for c in plausible if not is_stable or mistakes(c) == mistakes(best)):
        either = f"{flow_yaml(best.path.written)} and {flow_yaml(rival.path.written)} both fit"
        for ours, theirs in zip(best.values, rival.values, strict=True):
            if ours != theirs and None not in (ours, theirs):
                example = f"one gives {shown(ours)} where the other gives {shown(theirs)}"
                return Finding(ref, "unsure", f"{either}, but {example}")
        is_tied = similarity(rival) >= similarity(best) and not best.fingerprint.words & old.words
        is_open = ref.spec.type == "price" and not has_moved and not _same_element(best, rival)
        if rival is not best and is_open and is_tied and _both_shown(best, rival):
            return Finding(ref, "unsure", f"{either}, and no price moved to tell them apart")
    return Finding(ref, "fixed", path=best.path, agreement=search.agreement(best.values))


def _is_in_margin(rows: list[list[object]]) -> bool:
    """Menus and lists of related pages name this page's author or brand only by chance."""
    first = next((matches[0] for matches in rows if matches), None)
    return isinstance(first, Element) and next(first.iterancestors(*_MARGINS), None) is not None


def _same_element(one: Candidate, other: Candidate) -> bool:
    both = [(a[0], b[0]) for a, b in zip(one.matches, other.matches, strict=True) if a and b]
    return sum(are_related(*pair) for pair in both) > len(both) / 2


def _both_shown(*candidates: Candidate) -> bool:
    return all(candidate.fingerprint.tag not in ("meta", "script") for candidate in candidates)
