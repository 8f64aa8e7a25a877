"""Nuxt 3's payload: one flat array in devalue's format, whose values refer to others by index."""

from typing import Any

_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef", "NuxtError", "Island")
_LITERALS = ("Date", "BigInt", "Object", "URL")
_MAX_WRAPPERS = 20


def unflattened(flat: list[Any]) -> Any:
    """The payload's root, which may hold cycles."""
    built = [_empty(item) for item in flat]

    def at(index: Any) -> Any:
        for _ in range(_MAX_WRAPPERS):
            # A negative index stands for `undefined`, NaN and the like.
            if type(index) is not int or not 0 <= index < len(flat):
                break
            if _tag(flat[index]) not in _WRAPPERS:
                return built[index]
            index = flat[index][-1]
        return None

    for item, value in zip(flat, built, strict=True):
        tag = _tag(item)
        if isinstance(item, dict):
            value.update((key, at(index)) for key, index in item.items())
        elif tag in ("Map", "null"):
            keys = item[1::2] if tag == "null" else map(at, item[1::2])
            pairs = zip(keys, map(at, item[2::2]), strict=False)
            value.update((str(key), v) for key, v in pairs if isinstance(key, str | int))
        elif isinstance(item, list) and tag in ("", "Set"):
            value.extend(map(at, item[1:] if tag else item))
    return at(0)


def _tag(item: Any) -> str:
    return item[0] if isinstance(item, list) and item and isinstance(item[0], str) else ""


def _empty(item: Any) -> Any:
    tag = _tag(item)
    if isinstance(item, dict) or tag in ("Map", "null"):
        return {}
    if isinstance(item, list) and tag in ("", "Set"):
        return []
    if tag:
        return item[-1] if tag in _LITERALS else None
    return item
