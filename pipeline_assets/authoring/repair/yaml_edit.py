"""Adds a selector to the others in a source file, keeping its comments and layout."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.authoring.yaml_text import flow_yaml
from pipeline_assets.sources.base_model import as_list
from pipeline_assets.sources.field_spec import SELECTOR_KEYS
from pipeline_assets.sources.yaml_file import Location

# Replace the text from one position to another.
_Edit = tuple[int, int, str]


class NotEditable(Exception):
    """The selector is not written in this file: an alias or the defaults supply it."""


def with_selector(text: str, at: Location, path: SelectorPath) -> str:
    node = _yaml().compose(text)
    values = _yaml().load(text)
    holder = values
    for step in at:
        if (node := _child(node, step)) is None:
            raise NotEditable
    for step in at[:-1]:
        holder = holder[step]
    if "&" in text[node.start_mark.index :][:1]:
        raise NotEditable
    edits, expected = _edits(text, node, holder[at[-1]], path, is_field=at[-2:-1] == ("fields",))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    holder[at[-1]] = expected
    try:
        if _yaml().load(text) == values:
            return text
    except YAMLError:
        pass
    raise NotEditable


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _child(node: Node, key: str | int) -> Any:
    pairs = node.value if isinstance(node, MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _edits(
    text: str, node: Any, old: Any, path: SelectorPath, is_field: bool
) -> tuple[list[_Edit], Any]:
    """The edits, and the value that they should make."""
    new, is_last = path.written, path.is_fallback

    def extended(node: Node, old: Any, new: Any) -> tuple[list[_Edit], list[Any]]:
        edits = (_appended if is_last else _prepended)(text, node, old, new)
        return edits, [*as_list(old), new] if is_last else [new, *as_list(old)]

    if not isinstance(old, dict):
        return extended(node, old, new)
    if "select" in old and (listed := _child(node, "select")):
        edits, selectors = extended(listed, old["select"], new)
        return edits, old | {"select": selectors}
    selector_keys = {name: value for name, value in old.items() if name in SELECTOR_KEYS}
    steps = {name: value for name, value in selector_keys.items() if name != path.key}
    takes_list = path.key in ("css", "xpath") and steps == path.refinements
    if takes_list and (listed := _child(node, path.key)):
        edits, selectors = extended(listed, old[path.key], path.text)
        return edits, old | {path.key: selectors}
    if node.flow_style and selector_keys == old:
        return extended(node, old, new)
    pairs = [(name, value) for name, value in node.value if name.value in selector_keys]
    if not pairs:
        raise NotEditable
    selectors = [selector_keys, new] if is_last else [new, selector_keys]
    first = f"select: {flow_yaml(selectors)}" if is_field else flow_yaml(selectors)
    if is_field and not node.flow_style:
        indent = _newline(text) + " " * (node.start_mark.column + 2)
        first = "select:" + "".join(f"{indent}- {flow_yaml(selector)}" for selector in selectors)
    edits = [(pairs[0][0].start_mark.index, _end(text, pairs[0][1]), first)]
    edits += [_removal(text, name, value, bool(node.flow_style)) for name, value in pairs[1:]]
    options = {name: value for name, value in old.items() if name not in selector_keys}
    return edits, options | {"select": selectors} if is_field else selectors


def _prepended(text: str, node: Node, old: Any, new: Any) -> list[_Edit]:
    if not isinstance(node, SequenceNode):
        both = f"[{flow_yaml(new)}, {_as_item(text, node, old)}]"
        return [(node.start_mark.index, _end(text, node), both)]
    if node.flow_style:
        first = node.value[0].start_mark.index
        return [(first, first, f"{flow_yaml(new)}, ")]
    dash, indent = _first_dash(text, node)
    return [(dash, dash, f"- {flow_yaml(new)}{_newline(text)}{indent}")]


def _appended(text: str, node: Node, old: Any, new: Any) -> list[_Edit]:
    if not isinstance(node, SequenceNode):
        both = f"[{_as_item(text, node, old)}, {flow_yaml(new)}]"
        return [(node.start_mark.index, _end(text, node), both)]
    end = _end(text, node.value[-1])
    if node.flow_style:
        return [(end, end, f", {flow_yaml(new)}")]
    # The last item keeps its comment.
    end += len(re.split(r"[\r\n]", text[end:], maxsplit=1)[0])
    return [(end, end, f"{_newline(text)}{_first_dash(text, node)[1]}- {flow_yaml(new)}")]


def _first_dash(text: str, node: SequenceNode) -> tuple[int, str]:
    """Its position and its indent."""
    dash = text.rindex("-", 0, node.value[0].start_mark.index)
    return dash, " " * (dash - text.rfind("\n", 0, dash) - 1)


def _as_item(text: str, node: Node, value: Any) -> str:
    """The value as it can stand between brackets."""
    is_quoted = isinstance(node, ScalarNode) and node.style in ("'", '"')
    if is_quoted or (isinstance(node, MappingNode) and node.flow_style):
        return text[node.start_mark.index : _end(text, node)]
    return flow_yaml(value)


def _removal(text: str, name: Node, value: Node, in_flow: bool) -> _Edit:
    start, end = name.start_mark.index, _end(text, value)
    if in_flow:
        return text.rindex(",", 0, start), end, ""
    # A comment after the value stays, on a line of its own.
    rest = re.compile(r"[ \t]*(\r?\n|\Z)?").match(text, end)
    assert rest
    return (text.rfind("\n", 0, start) + 1 if rest[1] is not None else start), rest.end(), ""


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _end(text: str, node: Node) -> int:
    """Where the value's own text ends. A block's mark lies beyond what follows it."""
    if isinstance(node, SequenceNode | MappingNode) and not node.flow_style:
        last = node.value[-1]
        return _end(text, last[1] if isinstance(node, MappingNode) else last)
    return len(text[: node.end_mark.index].rstrip())
