"""From scored pairs to matches: each pair against its rivals, the prices and the answers."""

import polars as pl

COUNTED = ("sure", "confirmed")
FAR_APART = "the prices are far apart"
_PAIR = ["product", "key"]
# Each side's column of titles, and the item for which that side's titles compete.
_SIDES = ("ours", "key"), ("theirs", "product")
# A title that so many rows share names no one product, and nor does such a GTIN.
_MOST_NAMESAKES, _MOST_TITLES_A_GTIN = 20, 3
# Two listings with one title and prices this far apart are variants that the title does not name.
_VARIANT_PRICES = 1.25
# The rest is in log odds, fitted to the train pairs of benchmarks/matching.py.
_SURE_STRENGTH, _SURE_LEAD, _REVIEW_ODDS = 0.25, 0.5, 2.0
# What equal prices add, what each factor of e between them takes away, and the most that they can.
_SAME_PRICE, _PRICE_GAP, _WORST_PRICE = 1.0, 3.0, -3.5
# A listing is one product, while a shop may list a product twice.
_LISTING_LEAD, _PRODUCT_LEAD, _TRAILING = 1.5, 1.0, 0.5
# No more than this counts of a pair's strength, or of its lead.
_ENOUGH = 2.0


def decide(
    products: pl.DataFrame,
    listings: pl.DataFrame,
    pairs: pl.DataFrame,
    answers: pl.DataFrame,
    max_price_ratio: float,
) -> pl.DataFrame:
    """One shop's matches: `product`, `key`, `method`, `score`, `status` and `reason`.

    `products` has `product`, `id` and `price`; `listings` has `key`, `id` and `price`; `answers`
    has `product`, `key` and `is_match`.
    """
    answers = answers.join(products, on="product", how="semi").join(listings, on="key", how="semi")
    # Numbers group faster than text.
    products, listings = products.with_row_index("p"), listings.with_row_index("k")
    ids = products.select("p", "product"), listings.select("k", "key")
    given = answers.join(ids[0], on="product").join(ids[1], on="key")
    confirmed = given.filter("is_match")
    undecided = (
        pairs.join(_with_namesakes(products, "p", "ours"), on="ours")
        .join(_with_namesakes(listings, "k", "theirs"), on="theirs")
        .join(given, on=["p", "k"], how="anti")
        .join(confirmed, on="k", how="anti")
        .join(confirmed, on="p", how="anti")
        .rename({"p": "product", "k": "key"})
    )
    judged = _judged(undecided.lazy(), max_price_ratio).collect()
    answered = answers.select(
        *_PAIR,
        method=pl.lit("manual"),
        score=pl.col("is_match").cast(pl.Float64),
        status=pl.when("is_match").then(pl.lit("confirmed")).otherwise(pl.lit("rejected")),
        reason=pl.lit(None, pl.String),
    )
    named = products["product"].gather(judged["product"]), listings["key"].gather(judged["key"])
    return pl.concat([judged.with_columns(named), answered])


def _with_namesakes(items: pl.DataFrame, name: str, side: str) -> pl.DataFrame:
    price = pl.col("price").cast(pl.Float64)
    return items.select(
        name,
        pl.col("id").alias(side),
        price.alias(f"{side}_price"),
        pl.len().over("id").alias(f"{side}_namesakes"),
        (price.max().over("id") / price.min().over("id")).alias(f"{side}_spread"),
    ).filter(pl.col(f"{side}_namesakes") <= _MOST_NAMESAKES)


def _judged(pairs: pl.LazyFrame, max_price_ratio: float) -> pl.LazyFrame:
    ratio = pl.col("ours_price") / pl.col("theirs_price")
    distance = pl.when(ratio.is_finite() & (ratio > 0)).then(ratio.log().abs())
    # A price only orders the doubtful pairs, so that a sale does not undo a match.
    by_price = (_SAME_PRICE - _PRICE_GAP * distance).clip(_WORST_PRICE, None).fill_null(0)
    pairs = pairs.with_columns(priced=pl.col("strength") + by_price)
    pairs = _with_free_leads(_with_leads(pairs, "strength"), "priced")
    over_ours, over_theirs = pl.col("priced_over_ours"), pl.col("priced_over_theirs")
    odds = (
        pl.col("priced").clip(None, _ENOUGH)
        + _LISTING_LEAD * over_ours.clip(None, _ENOUGH)
        + _PRODUCT_LEAD * over_theirs.clip(None, _ENOUGH)
        + _TRAILING * pl.min_horizontal(over_ours, over_theirs).clip(None, 0)
    )
    reason = pl.coalesce(
        pl.when(pl.col("doubt") != "").then("doubt"),
        *(pl.when(holds).then(pl.lit(text)) for text, holds in _doubts().items()),
        pl.when(distance.exp() > max_price_ratio).then(pl.lit(FAR_APART)),
    )
    pairs = pairs.with_columns(reason=reason, odds=odds)
    is_sure, by_gtin = pl.col("reason").is_null(), pl.col("method") == "gtin"
    is_likely = pl.col("odds") > _REVIEW_ODDS
    is_listed = is_sure | by_gtin | is_likely | (pl.col("reason") == FAR_APART)
    # A listing that is surely one product is not offered as another.
    is_taken = is_sure.any().over("key") & ~is_sure
    return pairs.filter(is_listed & ~is_taken).select(
        *_PAIR,
        "method",
        score=pl.when(by_gtin & is_sure)
        .then(1.0)
        .otherwise((1 / (1 + (-pl.col("odds") / 2).exp())).cast(pl.Float64).round(3)),
        status=pl.when(is_sure).then(pl.lit("sure")).otherwise(pl.lit("review")),
        reason="reason",
    )


def _doubts() -> dict[str, pl.Expr]:
    """What the other pairs say against one whose titles agree."""
    by_gtin, by_title = pl.col("method") == "gtin", pl.col("method") == "title"
    sharing = pl.max_horizontal(by_gtin.sum().over(side) for side in ("ours", "theirs"))
    namesakes = pl.col("ours_namesakes") * pl.col("theirs_namesakes")
    is_tied = (pl.col("strength_over_ours") < _SURE_LEAD) | (pl.col("ours_namesakes") > 1)
    has_variants = pl.max_horizontal("ours_spread", "theirs_spread") > _VARIANT_PRICES
    return {
        "many titles have this GTIN": by_gtin & (sharing > _MOST_TITLES_A_GTIN * namesakes),
        "another product fits about as well": ~by_gtin & is_tied,
        "another listing fits better": ~by_gtin & (pl.col("strength_over_theirs") < 0),
        "one title has several prices": by_title & has_variants,
        "the titles have little in common": pl.col("strength") < _SURE_STRENGTH,
    }


def _with_leads(pairs: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """How far each pair is ahead of its best rival for the listing, and of that for the product."""
    for rival, item in _SIDES:
        pairs = _with_lead(pairs, column, pl.col(column), rival, item)
    return pairs


def _with_free_leads(pairs: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """Like `_with_leads`, but a rival counts for less if it has a better partner elsewhere."""
    pairs = _with_leads(pairs, column).with_columns(
        (pl.col(column) + pl.col(f"{column}_over_{other}").clip(None, 0)).alias(f"free_{rival}")
        for rival, other in (("ours", "theirs"), ("theirs", "ours"))
    )
    for rival, item in _SIDES:
        pairs = _with_lead(pairs, column, pl.col(f"free_{rival}"), rival, item)
    return pairs


def _with_lead(
    pairs: pl.LazyFrame, column: str, value: pl.Expr, rival: str, item: str
) -> pl.LazyFrame:
    """Of `column` over the highest `value` among the item's pairs with another title."""
    pairs = pairs.with_columns(first=value.max().over(item))
    leader = pl.when(value == pl.col("first")).then(rival).min().over(item)
    pairs = pairs.with_columns(leads=pl.col(rival) == leader)
    second = pl.when(~pl.col("leads")).then(value).max().over(item)
    best = pl.when("leads").then(second).otherwise("first").fill_null(-99)
    return pairs.with_columns((pl.col(column) - best).alias(f"{column}_over_{rival}"))
