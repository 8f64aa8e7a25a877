"""Values as YAML on one line, quoted wherever they could be read as anything but themselves."""

import json
import re
from typing import Any

_PLAIN = re.compile(r"[A-Za-z_.](?:[\w ./()=>+*~@%-]|:(?=\S))*(?<![ :])", re.ASCII)
_NOT_TEXT = re.compile(r"true|false|null|\.inf|\.nan|\.[\d_].*|\.\.\..*", re.IGNORECASE)


def flow_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow_yaml(k)}: {flow_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow_yaml, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value) and not _NOT_TEXT.fullmatch(value):
        return value
    if not value.isprintable():
        escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
        return f'"{"".join(escaped)}"'
    if "'" in value and not re.search(r'["\\]', value):
        return f'"{value}"'
    return "'" + value.replace("'", "''") + "'"
