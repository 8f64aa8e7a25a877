"""The columns of the frames that a comparison passes from step to step."""

from collections.abc import Mapping

import polars as pl

from pipeline_assets.extract.columns import DIGITS

PRICE = pl.Decimal(*DIGITS["price"])
_Columns = Mapping[str, pl.DataType | type[pl.DataType]]
_ITEM: _Columns = {
    **dict.fromkeys(("title", "brand", "mpn", "gtin", "url"), pl.String),
    "shown_price": PRICE,
    "shown_currency": pl.String,
}
PRODUCTS: _Columns = {"product": pl.String, **_ITEM}
ANSWERS: _Columns = {
    **dict.fromkeys(("product", "source", "key"), pl.String),
    "is_match": pl.Boolean,
}
