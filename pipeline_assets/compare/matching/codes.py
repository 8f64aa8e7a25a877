"""Compares the model numbers of two titles."""

import re
from typing import NamedTuple

from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.word_weights import Weigh
from pipeline_assets.compare.matching.words import abbreviates

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_COLOUR_ENDINGS = ("bk", "blk", "wh", "wht", "slv", "sil")
_DIGITS = re.compile(r"\d+")


class Codes(NamedTuple):
    # How rare and long the best code is that both titles have, and the best that is only alike.
    same: float = 0.0
    similar: float = 0.0
    # The one that both have.
    shared: str = ""
    # Both have codes, and none is alike.
    clash: bool = False
    # Two differ only in their digits, as the models of one range do.
    are_siblings: bool = False


_NONE = Codes()


def compare_codes(ours: Title, theirs: Title, weigh: Weigh) -> Codes:
    if not (ours.codes or theirs.codes):
        return _NONE
    same, similar, shared = 0.0, 0.0, ""
    for title, other in ((ours, theirs), (theirs, ours)):
        for code in title.codes:
            rarity = (0.5 + weigh(code) / 2) * min(1.0, len(code) / 6)
            likeness, is_same = _best_likeness(code, title, other)
            similar = max(similar, rarity * likeness)
            if is_same and rarity * likeness > same:
                same, shared = rarity * likeness, code
    is_open = bool(ours.codes and theirs.codes) and not same
    shapes = {_DIGITS.sub("0", code) for code in ours.codes if is_open and not code.isdigit()}
    are_siblings = is_open and any(_DIGITS.sub("0", code) in shapes for code in theirs.codes)
    return Codes(same, similar - same, shared, is_open and not similar, are_siblings)


def _best_likeness(code: str, title: Title, other: Title) -> tuple[float, bool]:
    """From 0 to 1, and whether the other title has this very model."""
    if code in other.codes or code in other.joined or _is_spaced_out(code, other):
        # AB100 names a family where both titles go on to AB100X and AB100Y.
        longer = _has_longer(title, code) + _has_longer(other, code)
        if longer == 2 or _is_only_fitted(code, title, other):
            return 0.6, False
        return 0.85 if longer else 1.0, True
    best = 0.0
    for rival in (*other.codes, *other.joined):
        likeness = _likeness(code, rival, title, other)
        if likeness == 1 and not (_has_longer(title, code) or _has_longer(other, rival)):
            return 0.9, True
        best = max(best, likeness)
    return best, False


def _is_spaced_out(code: str, title: Title) -> bool:
    """As in "1EG0 052 01"."""
    return (
        len(code) > 7 and title.compact.endswith(code) and not any(code in c for c in title.codes)
    )


def _has_longer(title: Title, code: str) -> bool:
    return any(other.startswith(code) and other != code for other in title.codes)


def _is_only_fitted(code: str, title: Title, other: Title) -> bool:
    """A case for a phone has the phone's model number. Its own, if any, comes last."""
    if (code in title.fits) == (code in other.fits):
        return False
    fitting, fitted = (title, other) if code in title.fits else (other, title)
    if code == fitting.mpn or code in fitting.compact.removesuffix(fitting.fits):
        return False
    is_its_own = fitting.compact.endswith(code) and fitting.first_word == fitted.first_word
    return not is_its_own or fitting.fits.startswith((code, fitted.first_word + code))


def _likeness(code: str, rival: str, title: Title, other: Title) -> float:
    short, long = (code, rival) if len(code) < len(rival) else (rival, code)
    if len(short) < 4:
        return 0.0
    if (at := long.find(short)) >= 0:
        before, after = long[:at], long[at + len(short) :]
        # AB100 is not AB1000.
        if (before[-1:] + short[0]).isdigit() and before:
            return 0.0
        if (short[-1] + after[:1]).isdigit() and after:
            return 0.0
        if before:
            is_same = not after and len(short) > (4 if short.isdigit() else 6)
        else:
            is_same = len(short) > 4 and _is_colour(after, short[-1], title, other)
        return 1.0 if is_same else 0.9 * min(1.0, len(short) / 6)
    # They part only in letters at the end, as for a colour or a region.
    stem = code.rstrip(_LETTERS)
    if len(stem) < 4 or stem != rival.rstrip(_LETTERS):
        return 0.0
    endings = (code[len(stem) :], rival[len(stem) :])
    named = title.colours & other.colours
    return 1.0 if any(all(abbreviates(end, c) for end in endings) for c in named) else 0.6


def _is_colour(ending: str, before: str, title: Title, other: Title) -> bool:
    """Whether an ending that only one code has stands for a colour that the titles name."""
    if len(ending) == 1 and title.colours and title.colours == other.colours:
        return True
    if not (colours := title.colours | other.colours):
        return ending in _COLOUR_ENDINGS
    return any(abbreviates(end, colour) for end in (ending, before + ending) for colour in colours)
