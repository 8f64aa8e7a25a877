"""Reads JavaScript's literals. What only running the code could tell is unknown, never guessed.

chompjs gives `undefined`, `!0` and a variable's name as text, and fails on any arithmetic.
"""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from pipeline_assets.extract.document import parse_json
from pipeline_assets.extract.products.script_json import decode_at

UNKNOWN: Any = object()
# Each may be left open, so that a failed match is never tried again from its next quote.
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
REGEX = r"(?<=[(,=:!&|?]) ?/(?![*/])(?:[^/\\\n\[]|\\.|\[[^\]\n]{0,80}\]){1,200}+/"
_NUMBER = r"0[xX][\da-fA-F]{1,30}|(?:\d[\d_]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,3})?"
_TOKEN = re.compile(
    rf"(?:\s++|{COMMENT})*+(?:(?P<string>{STRING})|(?P<number>{_NUMBER})|(?P<name>[\w$]++)"
    rf"|(?P<other>{REGEX}|.|\Z))",
    re.DOTALL,
)
_ESCAPE = re.compile(
    r"\\(?:u\{([\da-fA-F]{1,5})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\r\n|.))", re.S
)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None, "NaN": None}
_CALL = re.compile(r"\s*(JSON\.parse|decodeURIComponent|new Date|Object\.freeze)\s*\(")
_FUNCTION = re.compile(r"\s*\(\s*function\s*\(([\w$,\s]*)\)\s*\{")
_ARGUMENTS = re.compile(r"\s*(\)?)\s*\(")
_MEMBER = re.compile(r"\s*([\w$]+)(?:\.([\w$]+)|\[(\d{1,6})\]|\[\"([^\"]*)\"\])\s*=")
_EMPTY_ARRAY = re.compile(r"\s*Array\(\d+\)")
_JSON_START = re.compile(r'\s*(?=(?:\[\s*)?\{\s*")')
_ENDS = (",", ";", ")", "]", "}", "")
# A failure costs time in proportion to the script's length.
_MAX_JSON_FAILURES = 20


def parse_literal(text: str) -> Any:
    """A text that is one object or array. Raises ValueError."""
    reader = LiteralReader(text)
    with suppress(EOFError, RecursionError):
        value = reader.value() if text.lstrip().startswith(("{", "[")) else UNKNOWN
        if value is not UNKNOWN and not text[reader.position :].strip("; \t\r\n"):
            return value
    raise ValueError("is not a JavaScript literal")


def string_value(token: str) -> str:
    text = _ESCAPE.sub(_unescaped, token[1:-1])
    # Joins the halves of a character that was escaped as two.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _unescaped(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(int(digits, 16))
    return "" if match[4] in ("\n", "\r\n") else _ESCAPED.get(match[4], match[4])


class LiteralReader:
    """Reads one script from `position` on. Raises RecursionError on very deep nesting."""

    def __init__(self, script: str) -> None:
        self._script = script
        self._names: dict[str, Any] = {}
        self._json_failures = 0
        self.position = 0

    def value(self) -> Any:
        """The expression that starts here, or UNKNOWN. Stops before what ends it."""
        value = self._operand()
        following = self._peek()
        is_new_statement = following.lastgroup == "name" and "\n" in following[0]
        if following["other"] in _ENDS or is_new_statement:
            return value
        self._skip()
        return UNKNOWN

    def _operand(self) -> Any:
        script, start = self._script, self.position
        if self._json_failures < _MAX_JSON_FAILURES and (json := _JSON_START.match(script, start)):
            value, end = decode_at(script, json.end())
            if value is not None:
                self.position = end
                return value
            self._json_failures += 1
        if (token := self._peek())["other"] in _ENDS:
            return UNKNOWN
        self.position = token.end()
        if text := token["string"]:
            is_plain = text[1:].endswith(text[0]) and not (text[0] == "`" and "${" in text)
            return string_value(text) if is_plain else UNKNOWN
        if token["number"]:
            return _number(token["number"])
        if token["name"]:
            return self._named(token["name"], start)
        return self._after_sign(token["other"], start)

    def _named(self, name: str, start: int) -> Any:
        if call := _CALL.match(self._script, start):
            self.position = call.end()
            return _called(call[1], self._items(")"))
        if array := _EMPTY_ARRAY.match(self._script, start):
            self.position = array.end()
            return []
        if name == "void":
            self._operand()
            return None
        return self._names[name] if name in self._names else _CONSTANTS.get(name, UNKNOWN)

    def _after_sign(self, sign: str, start: int) -> Any:
        if sign == "{":
            return self._object()
        if sign == "[":
            return self._items("]")
        if function := _FUNCTION.match(self._script, start):
            return self._function_result(function)
        if sign == "(":
            inner = self.value()
            self._close()
            return inner
        if sign in "-+!" and type(operand := self._operand()) in (int, Decimal):
            return not operand if sign == "!" else -operand if sign == "-" else operand
        return UNKNOWN

    def _object(self) -> dict[str, Any]:
        members = {}
        while (key := self._peek())["other"] not in _ENDS or key["other"] == ",":
            if key["other"] == ",":
                self.position = key.end()
            elif not key["other"] and (colon := self._peek(key.end()))["other"] == ":":
                self.position = colon.end()
                name = (
                    string_value(key["string"]) if key["string"] else key["name"] or key["number"]
                )
                members[name] = _known(self.value())
            else:
                self._skip()
        self._close()
        return members

    def _items(self, closing: str) -> list[Any]:
        items = []
        while self._peek()["other"] != closing:
            items.append(_known(self.value()))
            if (comma := self._peek())["other"] != ",":
                break
            self.position = comma.end()
        self._close()
        return items

    def _function_result(self, function: re.Match[str]) -> Any:
        """Nuxt 2 writes `(function(a, b) {b.x = a; return {y: b}}(1, {}))`."""
        self.position = function.end()
        self._close()
        # A function within such a one is left alone: each level would double the reading.
        if self._names or not (call := _ARGUMENTS.match(self._script, self.position)):
            self._close()
            return UNKNOWN
        self.position = call.end()
        names = map(str.strip, function[1].split(","))
        self._names = {"": None} | dict(zip(names, self._items(")"), strict=False))
        if not call[1]:
            self._close()
        end, self.position = self.position, function.end()
        while member := _MEMBER.match(self._script, self.position):
            self.position = member.end()
            _assign(self._names.get(member[1]), member, _known(self.value()))
            self.position = self._peek().end()
        statement = self._peek()
        self.position = statement.end()
        result = self.value() if statement["name"] == "return" else UNKNOWN
        self.position, self._names = end, {}
        return result

    def _peek(self, position: int | None = None) -> re.Match[str]:
        token = _TOKEN.match(self._script, self.position if position is None else position)
        assert token
        return token

    def _skip(self, stops: tuple[str, ...] = _ENDS) -> None:
        """Moves to the next of `stops` that is not within brackets."""
        depth = 0
        while (sign := (token := self._peek())["other"]) != "" and (depth or sign not in stops):
            depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
            self.position = token.end()

    def _close(self) -> None:
        """Moves past the bracket that closes the open one."""
        self._skip((")", "]", "}"))
        if not (closing := self._peek())["other"]:
            raise EOFError
        self.position = closing.end()


def _known(value: Any) -> Any:
    return None if value is UNKNOWN else value


def _number(text: str) -> Any:
    if text[1:2] in ("x", "X"):
        return int(text, 16)
    # In old code, 010 is eight.
    if re.match(r"0\d", text) or len(text) > 100:
        return UNKNOWN
    digits = text.replace("_", "")
    return int(digits) if digits.isdecimal() else Decimal(digits)


def _called(function: str, arguments: list[Any]) -> Any:
    if len(arguments) == 1 and function == "Object.freeze":
        return arguments[0]
    if len(arguments) != 1 or not isinstance(text := arguments[0], str):
        return UNKNOWN
    if function != "JSON.parse":
        return text if function == "new Date" else unquote(text)
    with suppress(ValueError):
        return parse_json(text)
    return UNKNOWN


def _assign(target: Any, member: re.Match[str], value: Any) -> None:
    if isinstance(target, dict):
        target[member[2] or member[3] or member[4]] = value
    elif isinstance(target, list) and member[3] and int(member[3]) == len(target):
        target.append(value)
