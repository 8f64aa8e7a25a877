"""The `bool` type. Only a whole value counts: "not available" contains "available"."""

from pipeline_assets.extract.values.invalid import InvalidValue, Raw

_TRUE = (
    "true, t, yes, y, on, 1, ✓, ✔, ✅, ja, oui, sí, si, sì, sim, tak, ano, да, так, evet, kyllä, "
    "igen, ναι, はい, 是, 예, نعم, in stock, instock, available"
)
_FALSE = (
    "false, f, no, n, off, 0, ✗, ✘, ❌, nein, non, não, nee, nej, nei, nie, ne, нет, ні, hayır, "
    "ei, nem, όχι, いいえ, 否, 아니요, لا, out of stock, outofstock, not in stock, sold out, "
    "soldout, unavailable, not available"
)
_WORDS = dict.fromkeys(_TRUE.split(", "), True) | dict.fromkeys(_FALSE.split(", "), False)


def read_bool(raw: Raw) -> bool:
    if isinstance(raw, str):
        # U+FE0F asks for a tick to be drawn as an emoji.
        word = " ".join(raw.lower().split()).rstrip(".!\ufe0f")
        value = _WORDS.get(word.rpartition("schema.org/")[2])
        if value is not None:
            return value
    elif raw in (0, 1):
        return bool(raw)
    raise InvalidValue("is neither true nor false: use `contains` or `map` to say which")
