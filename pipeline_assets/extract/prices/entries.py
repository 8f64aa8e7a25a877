"""An amount in a page or a card, while what surrounds it is being read."""

import re

from pipeline_assets.extract.html.text import AnyElement
from pipeline_assets.extract.prices.line_amounts import LineAmount, read_amount
from pipeline_assets.extract.prices.picker import Candidate
from pipeline_assets.extract.prices.roles import NO_ROLES
from pipeline_assets.extract.prices.vocabulary import Role

NAMED_LEVELS = 4
AMONG_WORDS = 0.45
CALLED = frozenset({Role.PRICE, Role.CURRENT, Role.REGULAR})
UNKNOWN = frozenset({Role.WORDED, Role.QUALIFIED})
PLAIN = CALLED | {Role.NEUTRAL, Role.GROSS, *UNKNOWN}
_OPTION_TAGS = frozenset({"a", "button", "label"})
_BADGE = re.compile(r"\W*(?:\d\d? ?%\W*(?:\w+\W*)?)?")


class Entry:
    """A candidate, with where it stands in the text and in the tree."""

    def __init__(self, source: LineAmount, lineage: list[AnyElement], locale: str | None) -> None:
        self.source = source
        self.lineage = lineage
        amount, currency, options = read_amount(source, locale)
        self.candidate = Candidate(amount, currency, element=source.element, readings=options)
        self.candidate.shape = tuple(map(_kind, lineage[:NAMED_LEVELS]))
        self.label = NO_ROLES
        # The button, label or link that it stands on.
        self.option = next((box for box in lineage[:3] if box.tag in _OPTION_TAGS), None)
        # The text from the previous amount to this one, if they are close.
        self.gap: str | None = None

    def extend_over(self, later: "Entry") -> None:
        self.source = self.source._replace(last=later.source.last, after=later.source.after)


def _kind(box: AnyElement) -> tuple[object, ...]:
    """Later class names tell the rows of one list apart: `item first`, `item odd`."""
    return box.tag, *box.get("class", "").split()[:1]


def touches(entry: Entry) -> bool:
    """Whether at most punctuation or a percentage is between it and the previous amount."""
    return entry.gap is not None and _BADGE.fullmatch(entry.gap) is not None
