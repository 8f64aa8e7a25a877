"""A YAML file as plain values, with the line of each."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from pipeline_assets.project.errors import SourceError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 50
Location = tuple[str | int, ...]


@dataclass
class YamlFile:
    label: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Location, int] = field(default_factory=dict)

    def nearest(self, location: Location) -> Location:
        """The part of `location` that the file has; expanded shorthands add steps that it lacks."""
        found: Location = ()
        for step in location:
            if (*found, step) in self.lines:
                found = (*found, step)
        return found

    def mistake(self, line: int, message: str) -> SourceError:
        return SourceError(f"{self.label}:{line}: {message}")


def read_yaml(path: Path, label: str) -> YamlFile:
    file = YamlFile(label)
    if path.stat().st_size > MAX_BYTES:
        raise file.mistake(1, "is over 1 MB. Move long lists of URLs to a watchlist.")
    # YAML 1.2, in which `No`, `on` and `12:30` are text.
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        root = yaml.compose(path.read_bytes())
        if root is not None and not isinstance(root, MappingNode):
            raise file.mistake(1, "must hold `key: value` lines, such as `start: https://...`.")
        if root is not None:
            file.values = _plain(root, (), file, yaml)
    except MarkedYAMLError as error:
        raise file.mistake(*_explain(error)) from None
    except YAMLError:
        raise file.mistake(1, "is not UTF-8 text. Save it as UTF-8.") from None
    return file


def _explain(error: MarkedYAMLError) -> tuple[int, str]:
    problem = str(error.problem or error.context).strip()
    if "depth" in problem:
        return error.problem_mark.line + 1, f"is nested over {MAX_DEPTH} deep. Flatten it."
    if r"\t" in problem:
        fix = "Indent with spaces, not tabs."
    elif "escape" in problem:
        fix = "Put a regular expression in single quotes."
    else:
        fix = "Check the indentation, and quote a value that has `: `, `#`, `*`, `[` or `{` in it."
    unclosed = error.context_mark and any(word in str(error.context) for word in ("flow", "quoted"))
    mark = error.context_mark if unclosed else error.problem_mark or error.context_mark
    return mark.line + 1, f"is not valid YAML: {problem}. {fix}"


def _plain(node: Node, at: Location, file: YamlFile, yaml: YAML) -> Any:
    line = node.start_mark.line + 1
    # Aliases can make a small file stand for a huge one, or for itself.
    if len(file.lines) > MAX_VALUES or len(at) > MAX_DEPTH:
        raise file.mistake(line, "expands to too many values. Use fewer YAML aliases.")
    if isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            file.lines[*at, index] = item.start_mark.line + 1
        return [_plain(item, (*at, index), file, yaml) for index, item in enumerate(node.value)]
    if isinstance(node, MappingNode):
        return _mapping(node, at, file, yaml)
    if str(node.tag).endswith(":timestamp"):
        return node.value
    value = yaml.constructor.construct_object(node)
    # These values may be meant as text, so `01234` and `1.10` keep their digits.
    may_be_text = "default" in at[-1:] or at[-2:-1] in (("map",), ("cookies",))
    if type(value) in (int, float) and (may_be_text or "for_each" in at[:1]):
        if re.match(r"0\w|\+", node.value):
            return node.value
        if re.fullmatch(r"-?\d+\.\d+", node.value):
            return Decimal(node.value)
    return value


def _mapping(node: MappingNode, at: Location, file: YamlFile, yaml: YAML) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    explicit: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key.value, str):
            raise file.mistake(line, "has a list or mapping as a key. Put the value in quotes.")
        if key.value in explicit:
            first = file.lines[*at, key.value]
            raise file.mistake(line, f"`{key.value}` is already on line {first}. Keep one.")
        if key.value == "<<" and isinstance(value, MappingNode):
            merged |= _plain(value, (*at, "<<"), file, yaml)
            continue
        file.lines[*at, key.value] = line
        explicit[key.value] = _plain(value, (*at, key.value), file, yaml)
    return merged | explicit
