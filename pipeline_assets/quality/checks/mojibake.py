"""Detects text that was decoded in the wrong encoding."""

import polars as pl

# UTF-8 read as Latin-1 or Windows-1252: a lead byte, then continuation bytes.
_CONTINUATION = r"[\u{80}-\u{BF}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = rf"[ÂÃÄÅÐÑ]{_CONTINUATION}|[à-ï]{_CONTINUATION}{{2}}"


def looks_garbled(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_MOJIBAKE)


def has_turned_garbled(now: pl.Expr, was: pl.Expr) -> pl.Expr:
    # In any one-byte encoding, each byte of the old text becomes a character of the new.
    is_misread = (was.str.len_bytes() == now.str.len_chars()) | (_lost(now) > _lost(was))
    had_accents = was.str.len_bytes() > was.str.len_chars()
    is_same_text = _plain(now) == _plain(was)
    return (is_misread & had_accents & is_same_text) | (looks_garbled(now) & ~looks_garbled(was))


def _plain(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"[^!-~]|\?", "")


def _lost(text: pl.Expr) -> pl.Expr:
    return text.str.count_matches(r"[?\u{FFFD}]")
