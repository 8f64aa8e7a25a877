"""What keeps a pair from being sure. Each answer is a reason for the review file, or empty."""

from collections.abc import Sequence

from pipeline_assets.compare.matching.codes import Codes
from pipeline_assets.compare.matching.measures import Measure
from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.vocabulary import (
    ACCESSORIES,
    ALTERNATIVES,
    CONDITIONS,
    CONTENTS,
    EDITIONS,
    KINDS,
)
from pipeline_assets.compare.matching.words import Coverage, is_number, names_brand

OTHER_SIZE = "the sizes differ"


def other_variant(ours: Title, theirs: Title) -> str:
    if ours.colours - theirs.colours and theirs.colours - ours.colours:
        return "the colours differ"
    if ours.clothing_size and theirs.clothing_size and ours.clothing_size != theirs.clothing_size:
        return OTHER_SIZE
    if ours.shoe_sizes and theirs.shoe_sizes and set(ours.shoe_sizes).isdisjoint(theirs.shoe_sizes):
        return OTHER_SIZE
    if _is_reordered(ours, theirs):
        return "the order differs"
    our_sizes, their_sizes = ours.sizes.measures, theirs.sizes.measures
    if our_sizes == their_sizes or not (our_sizes and their_sizes) or _hold_as_much(ours, theirs):
        return ""
    return OTHER_SIZE * bool(_odd(our_sizes, their_sizes) & _odd(their_sizes, our_sizes))


def _is_reordered(ours: Title, theirs: Title) -> bool:
    """Pegasus 40 in size 44 is not Pegasus 44 in size 40."""
    if any(pair[::-1] in theirs.ordered and pair not in theirs.ordered for pair in ours.ordered):
        return True
    return any(
        word == other_word and number in theirs.words and other_number in ours.words
        for word, number in ours.numbered
        if (word, number) not in theirs.numbered
        for other_word, other_number in theirs.numbered
        if (other_word, other_number) not in ours.numbered
    )


def _odd(measures: Sequence[Measure], others: Sequence[Measure]) -> set[str]:
    return {each.dimension for each in measures if not any(map(each.equals, others))}


def _hold_as_much(ours: Title, theirs: Title) -> bool:
    """One title gives a multipack's total, and the other its parts."""
    a, b = ours.sizes, theirs.sizes
    return bool(a.pack) != bool(b.pack) and bool(
        a.amount and b.amount and a.amount.equals(b.amount)
    )


def other_pack(ours: Title, theirs: Title, is_silence_one: bool) -> str:
    """With `is_silence_one`, a title that gives no count stands for a single piece."""
    a, b = ours.sizes, theirs.sizes
    if is_silence_one and a.container and b.container and a.container != b.container:
        return f"one has {a.container} and the other {b.container}"
    if a.counts == b.counts or _hold_as_much(ours, theirs):
        return ""
    are_told = (a.pack or a.amount) and (b.pack or b.amount)
    return "the pack counts differ" if is_silence_one or are_told else ""


def is_other_brand(ours: Title, theirs: Title) -> bool:
    if not (ours.brand and theirs.brand) or names_brand(ours, theirs.brand):
        return False
    return ours.brand not in theirs.compact and theirs.brand not in ours.compact


def _other_numbers(ours: Title, theirs: Title, covered: Sequence[Coverage]) -> list[str]:
    """Those that are in no model number and are no size, if each title has as many of its own."""
    numbers = [
        [w for w in side.unexplained if is_number(w) and w not in title.code_words]
        for title, side in zip((ours, theirs), covered, strict=True)
    ]
    # "Series 4" is no answer to "720p".
    lengths = [sorted(len(number.partition(".")[0]) for number in side) for side in numbers]
    if len(lengths[0]) != len(lengths[1]) or any(
        abs(a - b) > 1 for a, b in zip(*lengths, strict=True)
    ):
        return []
    return numbers[0] + numbers[1]


def odd_beside_mpn(ours: Title, theirs: Title, covered: Sequence[Coverage]) -> list[str]:
    """The words that make two products of one maker's code, which may be that of a style."""
    odd = [word for side in covered for word in side.unexplained if word in KINDS]
    for group in ALTERNATIVES:
        if (a := ours.words & group) and (b := theirs.words & group) and a != b:
            odd += a | b
    if len(ours.words & theirs.words) < 2:
        return odd
    # So end the titles of two variants, in a colour or a flavour that is on no list.
    endings = [ours.last_word, theirs.last_word]
    are_own = [side.unexplained for side in covered] == [endings[:1], endings[1:]]
    odd += endings * (are_own and ours.last_word not in ours.code_words)
    return odd + _other_numbers(ours, theirs, covered)


def doubt_beside_gtin(ours: Title, theirs: Title) -> str:
    """Shops give a multipack the code of what is in it, and a used item that of a new one."""
    conditions = (ours.words ^ theirs.words) & CONDITIONS
    return other_pack(ours, theirs, is_silence_one=False) or only_one_says([*conditions])


def odd_beside_code(
    ours: Title, theirs: Title, covered: Sequence[Coverage], codes: Codes
) -> list[str]:
    """The words that make two products of one model number in their titles."""
    odd = odd_beside_mpn(ours, theirs, covered)
    sides = (ours, theirs, covered[0]), (theirs, ours, covered[1])
    for title, other, side in sides:
        # In "Garmin suction mount 0101082303", the number is the mount's own.
        is_its_own = title.compact.endswith(codes.shared) and title.first_word in other.words
        is_accessory = is_its_own or not ACCESSORIES.isdisjoint(other.words)
        odd += [
            word
            for word in side.unexplained
            if (word in ACCESSORIES and not is_accessory)
            or word in CONTENTS
            # A tool is sold with its batteries and without them.
            or (word.endswith(" ah") and not is_accessory)
            or (word in EDITIONS and codes.shared + word in title.compact)
        ]
        odd += [code for code in title.added_codes if code not in other.compact]
    # Shops call many things a kit, so it counts only where one title is the other with more.
    if not all(side.unexplained for side in covered):
        odd += ["kit"] * any("kit" in side.unexplained for side in covered)
    # Many makers sell a CR2032.
    leading = [t.first_word for t, _, side in sides if t.first_word in side.unexplained]
    if len(leading) == 2 and len(codes.shared) < 8 and not names_brand(ours, theirs.brand):
        odd += leading
    return odd


def only_one_says(words: Sequence[str]) -> str:
    return f"only one says {', '.join(sorted(set(words))[:4])}" if words else ""
