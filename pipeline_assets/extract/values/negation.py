"""The `contains` option: whether a text affirms a phrase, rather than denying or promising it."""

import re

_CLAUSE_END = re.compile(r"[.,](?!\d)|[;!|()\n•·]|\s[-–—/]\s")
_DENIED_BEFORE = re.compile(
    r"(?:(?<!\w)(?:not|no longer|never|none|nothing|no (?:items?|units?|products?|sizes?)|when|once"
    r"|until|will|similar|other|usually|normally|soon|expected|due|nicht|keine?|bald|demnächst|pas|plus|bientôt|non|não|niet|inte"
    r"|ikke|ej|nie|není|не|нет|скоро|próximamente|binnenkort)|n['’]t)(?:\W+\w+){0,3}\W*$"
    r"|(?<![\w.,])(?:no|0|zero|out of|sin|sem|geen|brak)(?: (?:left|items?|units?|pcs))?\W*$"
    r"|(?<![^\W_])(?:un|non|nie|ne|не)-?$"
)
_LATER_AFTER = re.compile(
    r"\W*(?:again )?(?:soon|shortly|later|tomorrow|next|bald|demnächst|bientôt|pronto|binnenkort"
    r"|(?:on|from|by|ab|am) (?:\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d)"
    r"|in \d+(?:\W+\d+)? (?:\w+ )?(?:day|week|month)|alerts?|notifications?)"
    r"|\s*[:?]\s*(?:no|0|false|nein|non)(?!\w|[.,]\d)"
)
# "Indisponible" denies "disponible", but "instock" does not deny "stock".
_NEGATED_BY_IN = re.compile(r"dispon|activ|valid|elig|compat")


def affirms(text: str, phrase: str) -> bool:
    """Whether `text` has `phrase` without a negation. Both must be case-folded."""
    for found in re.finditer(re.escape(phrase), text):
        before = _CLAUSE_END.split(text[max(found.start() - 60, 0) : found.start()])[-1]
        after = _CLAUSE_END.split(text[found.end() : found.end() + 60])[0]
        is_prefixed = before.endswith("in") and _NEGATED_BY_IN.match(phrase)
        if not (is_prefixed or _DENIED_BEFORE.search(before) or _LATER_AFTER.match(after)):
            return True
    return False
