"""From scored pairs to matches: each pair against its rivals, the prices and the owner's answers."""

import polars as pl

COUNTED = ("sure", "confirmed")
FAR_APART = "the prices are far apart"
_PAIR = ["product", "key"]
# A title that so many rows share names no one product.
_MOST_NAMESAKES = 20
# In log odds. A listing is one product, while a shop may list a product twice.
_LISTING_RIVAL, _PRODUCT_RIVAL, _MOST_LEAD = 1.5, 1.0, 2.0
_SURE_STRENGTH, _SURE_LEAD = 1.0, 0.5
_REVIEW_ODDS = 2.0
_P0, _P1, _P2, _CAP, _NEG, _TAKEN = 1.0, 2.5, 3, 4, 1.0, 1.0
_SIDES = ("ours", "key"), ("theirs", "product")
# Two listings with one title and prices this far apart are variants that the title does not name.
_VARIANT_PRICES = 1.25


def decide(
    products: pl.DataFrame,
    listings: pl.DataFrame,
    pairs: pl.DataFrame,
    answers: pl.DataFrame,
    price_gap: float,
) -> pl.DataFrame:
    """One shop's matches: `product`, `key`, `method`, `score`, `status` and `reason`.

    `products` has `product`, `id` and `price`; `listings` has `key`, `id` and `price`; `answers`
    has `product`, `key` and `is_match`.
    """
    answers = answers.join(products, on="product", how="semi").join(listings, on="key", how="semi")
    scored = (
        pairs.lazy()
        .join(_with_namesakes(products, "product", "ours"), on="ours")
        .join(_with_namesakes(listings, "key", "theirs"), on="theirs")
    )
    confirmed = answers.lazy().filter("is_match")
    undecided = (
        scored.join(answers.lazy(), on=_PAIR, how="anti")
        .join(confirmed, on="key", how="anti")
        .join(confirmed, on="product", how="anti")
    )
    answered = answers.lazy().select(
        *_PAIR,
        method=pl.lit("manual"),
        score=pl.col("is_match").cast(pl.Float64),
        status=pl.when("is_match").then(pl.lit("confirmed")).otherwise(pl.lit("rejected")),
        reason=pl.lit(None, pl.String),
    )
    return pl.concat([_judged(undecided, price_gap), answered]).collect()


def _with_namesakes(items: pl.DataFrame, name: str, side: str) -> pl.LazyFrame:
    price = pl.col("price").cast(pl.Float64)
    spread = price.max().over("id") / price.min().over("id")
    return (
        items.lazy()
        .select(
            name,
            pl.col("id").alias(side),
            price.alias(f"{side}_price"),
            pl.len().over("id").alias(f"{side}_namesakes"),
            spread.alias(f"{side}_spread"),
        )
        .filter(pl.col(f"{side}_namesakes") <= _MOST_NAMESAKES)
    )


def _judged(pairs: pl.LazyFrame, price_gap: float) -> pl.LazyFrame:
    ratio = pl.col("ours_price") / pl.col("theirs_price")
    # A price only orders the doubtful pairs, so that a sale does not undo a match.
    distance = pl.when(ratio.is_finite() & (ratio > 0)).then(ratio.log().abs())
    pairs = pairs.with_columns(distance=distance).with_columns(
        priced=pl.col("strength") + (_P0 - _P1 * pl.col("distance")).clip(-_P2, None).fill_null(0)
    )
    pairs = _with_free_leads(_with_leads(pairs, "strength"), "priced")
    odds = (
        pl.col("priced").clip(None, _CAP)
        + _NEG * pl.min_horizontal("priced_over_ours", "priced_over_theirs").clip(None, 0)
        + _LISTING_RIVAL * pl.col("priced_over_ours").clip(None, _MOST_LEAD)
        + _PRODUCT_RIVAL * pl.col("priced_over_theirs").clip(None, _MOST_LEAD)
    )
    is_by_title = pl.col("method") == "title"
    has_variants = pl.max_horizontal("ours_spread", "theirs_spread") > _VARIANT_PRICES
    doubts = {
        "another product fits about as well": (pl.col("strength_over_ours") < _SURE_LEAD)
        | (pl.col("ours_namesakes") > 1),
        "another listing fits better": pl.col("strength_over_theirs") < 0,
        "one title has several prices": has_variants,
        "the titles have little in common": pl.col("strength") < _SURE_STRENGTH,
    }
    is_outranked = pl.col("strength_over_ours") < -_MOST_LEAD
    reason = pl.coalesce(
        pl.when(pl.col("doubt") != "").then("doubt"),
        *(pl.when(is_by_title & holds).then(pl.lit(text)) for text, holds in doubts.items()),
        pl.when(is_outranked).then(pl.lit("another product fits better")),
        pl.when(pl.col("distance").exp() > price_gap).then(pl.lit(FAR_APART)),
    )
    status = pl.when(reason.is_null()).then(pl.lit("sure")).otherwise(pl.lit("review"))
    is_listed = reason.is_null() | (reason == FAR_APART) | (odds > _REVIEW_ODDS)
    score = (1 / (1 + (-odds / 2).exp())).cast(pl.Float64).round(3)
    return pairs.filter(is_listed).select(
        *_PAIR, "method", score=score, status=status, reason=reason
    )


def _with_leads(pairs: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """How far each pair is ahead of its best rival for the listing, and of that for the product."""
    value = pl.col(column)
    for rival, item in _SIDES:
        pairs = _with_best_rival(pairs, value, rival, item)
        pairs = pairs.with_columns((value - pl.col("rival")).alias(f"{column}_over_{rival}"))
    return pairs


def _with_free_leads(pairs: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """Like `_with_leads`, but a rival counts for less if it has a better partner elsewhere."""
    pairs, value = _with_leads(pairs, column), pl.col(column)
    pairs = pairs.with_columns(
        (value + _TAKEN * pl.col(f"{column}_over_{other}").clip(None, 0)).alias(f"free_{rival}")
        for rival, other in (("ours", "theirs"), ("theirs", "ours"))
    )
    for rival, item in _SIDES:
        pairs = _with_best_rival(pairs, pl.col(f"free_{rival}"), rival, item)
        pairs = pairs.with_columns((value - pl.col("rival")).alias(f"{column}_over_{rival}"))
    return pairs


def _with_best_rival(pairs: pl.LazyFrame, value: pl.Expr, rival: str, item: str) -> pl.LazyFrame:
    """Adds `rival`: the highest value among the item's pairs with another title."""
    pairs = pairs.with_columns(first=value.max().over(item))
    leader = pl.when(value == pl.col("first")).then(rival).min().over(item)
    pairs = pairs.with_columns(leads=pl.col(rival) == leader)
    second = pl.when(~pl.col("leads")).then(value).max().over(item)
    return pairs.with_columns(rival=pl.when("leads").then(second).otherwise("first").fill_null(-99))
