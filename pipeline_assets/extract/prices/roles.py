"""Reads an amount's roles from the words around it and from class names."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from pipeline_assets.extract.html.text import AnyElement
from pipeline_assets.extract.prices import vocabulary
from pipeline_assets.extract.prices.vocabulary import Role

Roles = frozenset[Role]

NO_ROLES: Roles = frozenset()
_TAX = frozenset({Role.NET, Role.GROSS})
# These hold from anywhere in a label. The others must lead straight to the amount.
_FAR_REACHING = frozenset({Role.RESTRICTED, Role.RECURRING, Role.EXTRA, Role.PRICE})
_MOSTLY_BEFORE = frozenset({Role.FORMER, Role.EXTRA, Role.NEUTRAL})
_REACH = 60
_NAME_ATTRIBUTES = frozenset(
    "class id itemprop data-testid data-test data-test-id data-qa data-price-type".split()
)
# A letter of a script that puts spaces between words.
_LETTER = r"[^\W\d\u0e00-\u0e7f\u2e80-\ud7ff]"
_WORD = re.compile(r"[^\W\d]{2}")
_SENTENCE_END = re.compile(r"\w{5}\. |[!?;|•] |\d,-")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NAME_WORD = re.compile(r"[a-z]+")


def _phrases(table: Mapping[Role, str]) -> str:
    groups = "|".join(f"(?P<{role}>{phrases})" for role, phrases in table.items())
    return rf"(?:{groups})(?!(?<={_LETTER}){_LETTER})"


# Compiled on first use, since most prices come with no words.
@cache
def _before() -> re.Pattern[str]:
    return re.compile(rf"(?!(?<={_LETTER}){_LETTER}|(?<=\d)\d| )" + _phrases(vocabulary.BEFORE))


@cache
def _after() -> re.Pattern[str]:
    return re.compile(rf"[ (*,]*{_phrases(vocabulary.AFTER)}(?! ?:)")


@cache
def _names() -> list[tuple[Role, re.Pattern[str]]]:
    return [(role, re.compile(names)) for role, names in vocabulary.NAMES.items()]


@cache
def _buy() -> re.Pattern[str]:
    return re.compile(rf"\W*(?:{vocabulary.BUY})")


@lru_cache(maxsize=4096)
def roles_before(text: str) -> Roles:
    """The roles that a label gives to the amount after it."""
    label = _SENTENCE_END.split(text[-_REACH:].lower().replace("’", "'"))[-1].lstrip()
    if not label:
        return NO_ROLES
    roles: set[Role] = set()
    end = len(label)
    for phrase in reversed(list(_before().finditer(label))):
        if _WORD.search(label, phrase.end(), end):
            roles.add(Role.WORDED)
        role, end = Role(str(phrase.lastgroup)), phrase.start()
        if role in _FAR_REACHING or not _is_cut_off(role, roles):
            roles.add(role)
    if _WORD.search(label, 0, end):
        roles.add(Role.WORDED)
    if Role.WORDED in roles and roles & {Role.PRICE, Role.CURRENT}:
        roles.remove(Role.WORDED)
        if roles <= {Role.PRICE, Role.NEUTRAL}:
            roles.add(Role.QUALIFIED)
    return frozenset(roles)


def _is_cut_off(role: Role, nearer: set[Role]) -> bool:
    """Whether the words between a phrase and the amount take its meaning away."""
    if role is Role.NO_PRICE:
        return not nearer <= {Role.NEUTRAL}
    if role is Role.CURRENT:
        return not nearer.isdisjoint({Role.WORDED, Role.NO_PRICE, Role.FORMER, Role.REGULAR})
    return Role.WORDED in nearer or (Role.CURRENT in nearer and role not in _TAX)


def roles_after(text: str, before: Roles = NO_ROLES, is_between: bool = False) -> tuple[Roles, str]:
    """The roles that a text gives to the amount before it, and the rest of the text.

    Text that `is_between` two amounts may be the label of the second.
    """
    roles = set()
    while phrase := _after().match(text[:_REACH].lower()) if text else None:
        role = Role(str(phrase.lastgroup))
        if is_between and "(" in phrase[0] and not text[phrase.end() :].strip():
            break  # as in "£10 (inc VAT £12)"
        # In "ex VAT £10 inc VAT £12" each label comes first.
        if (role in _TAX and before & _TAX) or (is_between and _is_a_label(role, phrase[0])):
            break
        roles.add(role)
        text = text[phrase.end() :]
    return frozenset(roles), text


def _is_a_label(role: Role, phrase: str) -> bool:
    """Whether a phrase mostly comes before its amount: "Club price" does, "with code" does not."""
    if role is Role.RESTRICTED:
        return len(phrase.split()) == 1 or Role.PRICE in roles_before(phrase)
    return role in _MOSTLY_BEFORE


def roles_of_element(element: AnyElement) -> Roles:
    names = [value for name, value in element.items() if name in _NAME_ATTRIBUTES]
    return roles_of_names(" ".join(names)) if names else NO_ROLES


@lru_cache(maxsize=8192)
def roles_of_names(names: str) -> Roles:
    """The roles that class names, ids or JSON keys give."""
    words = name_words(names)
    return frozenset(role for role, pattern in _names() if pattern.search(words))


def name_words(names: str) -> str:
    """`oldPrice` and `old-price` as "old price", with a bar between one name and the next."""
    kept = re.sub(vocabulary.STATE_NAME, "", _CAMEL_HUMP.sub("-", names[:300]).lower())
    return " | ".join(" ".join(_NAME_WORD.findall(name)) for name in kept.split())


def says_buy(text: str) -> bool:
    """Whether it is the text of a buy button."""
    return len(text) <= 40 and _buy().match(text.lower()) is not None
