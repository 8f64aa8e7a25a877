"""Regular expressions that mean what they do in `re`, and cannot run away.

`re` cannot be stopped outside the main thread. So it gets only the texts on which it is sure to be
quick. The others go to `regex`, which has a timeout, in a spelling that it reads as `re` would:
left alone, its `\\w` would not match the end of "m²".
"""

import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

from pipeline_assets.project.errors import SourceError

_parser: Any = import_module("re._parser")
_SECONDS = 2.0
_CHARACTERS_PER_EXTRA_SECOND = 1_000_000
# The worst case that is left to `re`.
_MAX_STEPS = 1e9
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}
_ANCHORS = {
    "AT_BEGINNING": "^",
    "AT_BEGINNING_STRING": r"\A",
    "AT_END": "$",
    "AT_END_STRING": r"\Z",
}
_UNICODE_CLASSES = {"WORD": r"\p{L}\p{N}_", "SPACE": r"\s\x1c-\x1f", "DIGIT": r"\d"}
_ASCII_CLASSES = {"WORD": "A-Za-z0-9_", "SPACE": r"\x20\t-\r", "DIGIT": "0-9"}


class TimedRegex:
    def __init__(self, pattern: str, used_by: str, flags: int = re.DOTALL) -> None:
        """`used_by` names its place in the source file, for the error."""
        self._plain = re.compile(pattern, flags)
        self._tree = _parser.parse(pattern, flags)
        self._used_by = used_by
        self._longest_safe_text = int(_MAX_STEPS ** (1 / (_degree(self._tree) + 1)))
        self.groups = self._plain.groups

    def matches(self, text: str) -> list[re.Match[str]]:
        if len(text) <= self._longest_safe_text:
            return list(self._plain.finditer(text))
        seconds = _SECONDS + len(text) / _CHARACTERS_PER_EXTRA_SECOND
        try:
            return list(self._timed.finditer(text, timeout=seconds))
        except TimeoutError:
            raise SourceError(
                f"The regex of {self._used_by}, `{self._plain.pattern}`, was stopped after "
                f"{seconds:.0f} s on a text of {len(text):,} characters that begins "
                f"{text[:40]!r}. Rewrite it so that a text can match in only one way: avoid a "
                "repeat within a repeat, as in `(a+)+`, and several `.*` in a row."
            ) from None

    @cached_property
    def _timed(self) -> Any:
        flags = self._tree.state.flags
        spelled = f"(?{_letters(flags)}:{_spelled(self._tree, flags)})"
        return import_module("regex").compile(spelled)


def _subtrees(value: Any) -> Iterator[Any]:
    if isinstance(value, _parser.SubPattern):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _subtrees(item)


def _degree(tree: Any, is_repeated: bool = False) -> float:
    """One attempt takes at most the text's length to this power."""
    degree = 0.0
    for code, value in tree:
        is_repeat = code.name in _REPEATS
        varies = is_repeat and value[0] != value[1]
        if is_repeated and (varies or code.name == "BRANCH"):
            return float("inf")
        loops = is_repeat and value[1] > 1
        degree += (varies and loops) or code.name == "GROUPREF"
        degree += sum(_degree(inner, is_repeated or loops) for inner in _subtrees(value))
    return degree


def _spelled(tree: Any, flags: int) -> str:
    return "".join(_spelled_item(code.name, value, flags) for code, value in tree or ())


def _spelled_item(kind: str, value: Any, flags: int) -> str:
    match kind:
        case "LITERAL":
            return _character(value)
        case "NOT_LITERAL":
            return f"[^{_character(value)}]"
        case "ANY":
            return "."
        case "IN":
            return _spelled_class(value, flags)
        case "AT":
            return _ANCHORS.get(value.name) or _boundary(value.name == "AT_BOUNDARY", flags)
        case "BRANCH":
            return f"(?:{'|'.join(_spelled(branch, flags) for branch in value[1])})"
        case "SUBPATTERN":
            group, added, removed, inner = value
            switches = _letters(added) + f"-{_letters(removed)}".rstrip("-")
            flags = flags & ~re.ASCII if added & re.UNICODE else flags
            return f"({'' if group else f'?{switches}:'}{_spelled(inner, flags | added)})"
        case "ATOMIC_GROUP":
            return f"(?>{_spelled(value, flags)})"
        case "ASSERT" | "ASSERT_NOT":
            sign = "<" * (value[0] < 0) + ("=" if kind == "ASSERT" else "!")
            return f"(?{sign}{_spelled(value[1], flags)})"
        case "GROUPREF":
            return rf"\g<{value}>"
        case "GROUPREF_EXISTS":
            return f"(?({value[0]}){_spelled(value[1], flags)}|{_spelled(value[2], flags)})"
        case "FAILURE":
            return "(?!)"
    least, most, inner = value
    limit = "" if most == _parser.MAXREPEAT else most
    return f"(?:{_spelled(inner, flags)}){{{least},{limit}}}{_REPEATS[kind]}"


def _spelled_class(items: Any, flags: int) -> str:
    members, complements = "", []
    for code, value in items:
        if code.name == "LITERAL":
            members += _character(value)
        elif code.name == "RANGE":
            members += "-".join(map(_character, value))
        elif code.name == "CATEGORY" and "_NOT_" in value.name:
            complements.append(f"[^{_category(value.name, flags)}]")
        elif code.name == "CATEGORY":
            members += _category(value.name, flags)
    is_negated = items[0][0].name == "NEGATE"
    if not complements:
        return f"[{'^' * is_negated}{members}]"
    choices = [*complements, *([f"[{members}]"] if members else [])]
    if len(choices) == 1 and not is_negated:
        return choices[0]
    return f"(?:(?{'!' if is_negated else '='}{'|'.join(choices)})(?s:.))"


def _boundary(is_wanted: bool, flags: int) -> str:
    word = f"[{_category('WORD', flags)}]"
    boundary = f"(?<={word})(?!{word})|(?<!{word})(?={word})"
    return f"(?:{boundary})" if is_wanted else f"(?!{boundary})"


def _category(name: str, flags: int) -> str:
    return (_ASCII_CLASSES if flags & re.ASCII else _UNICODE_CLASSES)[name.rpartition("_")[2]]


def _character(code: int) -> str:
    return rf"\U{code:08x}"


def _letters(flags: int) -> str:
    return "".join(letter for flag, letter in _FLAGS.items() if flags & flag)
